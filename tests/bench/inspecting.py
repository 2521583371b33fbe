"""What --inspect costs beside Nsight Compute, what it covers, and whether kernels keep their times.

Usage: tests/bench/inspecting.py FOLDER
FOLDER gets the traces. It builds two programs of shared/workloads there, unless it has them.
"""

import json
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import PROF_ANALYZE, PROF_RUN, ROOT, SHARED, interleaved

WORKLOADS = SHARED / "workloads"
ROUNDS = 3


def built(folder, name):
    if not (folder / name).exists():
        options = ["-O3", "-arch=native", "-lineinfo", "-g", "-lcublas", "-lcufft"]
        subprocess.run(["nvcc", WORKLOADS / f"{name}.cu", *options, "-o", folder / name], check=True)
    return folder / name


def seconds_of(*command):
    start = time.monotonic()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - start


def report(name, trace, *options):
    return json.loads(subprocess.check_output([PROF_ANALYZE, name, trace, "--format", "json", *options]))


def compare_costs(folder):
    """Nsight Compute counts what the first two passes do, and samples stalls, in one launch of each kernel."""
    source = (ROOT / "collector/cuda/inspection/counter_pass.cpp").read_text().split("kTensorMetrics")[0]
    metrics = [name for name in re.findall(r'"(\w+\.(?:sum|max))"', source) if "bytes_op_" not in name]
    ncu = ["ncu", "-s", "31", "-c", "10", "--clock-control", "none", "--cache-control", "none", "-fo", folder / "ncu"]
    launchers = {
        "bare": [],
        "prof-run --inspect": [PROF_RUN, "-qfo", folder / "slow_kernels.profdb", "--inspect", "--"],
        "ncu": [*ncu, "--metrics", ",".join([*metrics, "group:smsp__pcsamp_warp_stall_reasons"])],
    }
    program = built(folder, "slow_kernels")
    runs = {name: lambda words=words: seconds_of(*words, program) for name, words in launchers.items()}
    print({name: round(statistics.median(times), 2) for name, times in interleaved(runs, ROUNDS).items()}, flush=True)
    for row in report("explain", folder / "slow_kernels.profdb", ".")["rows"]:
        print(row["short_name"], row["cause"], [each["line"] for each in row["lines"][:3]])


def compare_with_plain(folder, name, command):
    plain, inspected = folder / f"{name}.plain.profdb", folder / f"{name}.profdb"
    seconds_of(PROF_RUN, "-qfo", plain, "--", *command)
    seconds_of(PROF_RUN, "-qfo", inspected, "--inspect", "--", *command)
    phase = next(row["phase"] for row in reversed(report("steps", inspected)["rows"]))
    rows = report("roofline", inspected, "--phase", phase)["rows"]
    known = sum(row["kernel_ns"] for row in rows if row["basis"] in ("measured", "modelled"))
    before = {row["name"]: row["median_ns"] for row in report("kernels", plain)["rows"]}
    after = [row for row in report("kernels", inspected)["rows"] if row["share"] > 0.005]
    worst = max((row["median_ns"] / before[row["name"]] - 1 for row in after), key=abs)
    print(
        f"{name}: work of {known / sum(row['kernel_ns'] for row in rows):.1%}; kernels differ by {worst:+.1%} at most"
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    compare_costs(folder)
    compare_with_plain(folder, "native_solver", [built(folder, "native_solver")])
    for job in ("cupy_solver", "triton_kernels"):
        compare_with_plain(folder, job, [sys.executable, WORKLOADS / "real_jobs.py", job])
