"""The viewer and the reports on 50 million events against a thousandth of that, in interleaved rounds. A third
trace is as long, and its operators have 200,000 distinct shapes.

Usage: tests/bench/view.py FOLDER [ROUNDS]

The traces are made in FOLDER, about 10 GB, unless they are there.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import BUILD, PROF_ANALYZE

TRACES = {"short": (50_000, 1), "long": (50_000_000, 1), "varied": (50_000_000, 200_000)}  # events and shapes


def forget(trace):
    """Drops the file from the page cache."""
    with trace.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def drive(trace):
    with tempfile.TemporaryDirectory() as home:
        environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "XDG_CONFIG_HOME": home, "XDG_RUNTIME_DIR": home}
        environment["QT_LOGGING_RULES"] = "default.warning=false"
        with subprocess.Popen([BUILD / "tests/drive_viewer", trace], stdout=subprocess.PIPE, env=environment) as viewer:
            first, with_summary, *frames = map(float, viewer.stdout)
            usage = os.wait4(viewer.pid, 0)[2]
    return {
        "first full frame, ms": first,
        "the same with the summary, ms": with_summary,
        "median frame, ms": statistics.median(frames),
        "99th-percentile frame, ms": statistics.quantiles(frames, n=100)[98],
        "frames": len(frames),
        "peak memory, MB": usage.ru_maxrss * 1024 / 1e6,
    }


def measure(trace):
    forget(trace)
    figures = {f"cold: {name}": value for name, value in drive(trace).items()} | drive(trace)
    for report in ("summary", "kernels", "ops"):
        start = time.perf_counter()
        subprocess.run([PROF_ANALYZE, report, trace], stdout=subprocess.DEVNULL, check=True)
        figures[f"prof-analyze {report}, ms"] = 1e3 * (time.perf_counter() - start)
    return figures


def main(folder, rounds="5"):
    traces = [Path(folder) / f"{name}.profdb" for name in TRACES]
    for trace, sizes in zip(traces, TRACES.values(), strict=True):
        if not trace.exists():
            subprocess.run([BUILD / "tests/make_trace", trace, *map(str, sizes)], check=True)
    results = [[measure(trace) for trace in traces] for _ in range(int(rounds))]
    for name in results[0][0]:
        short, *others = (statistics.median(each[side][name] for each in results) for side in range(len(traces)))
        print(f"{name:40} {short:8.1f}", *(f"{figure:8.1f} x{figure / short:<6.2f}" for figure in others))


if __name__ == "__main__":
    main(*sys.argv[1:])
