"""The reports about steps on 50 million events against a thousandth of that, in interleaved rounds.

Usage: tests/bench/long_steps.py FOLDER [ROUNDS]

The traces are made in FOLDER, about 3 GB, unless they are there.
"""

import functools
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import BUILD, PROF_ANALYZE, interleaved

EVENTS = (50_000, 50_000_000)
STEPS_SELECTED = 5


def cost(arguments):
    """Milliseconds and megabytes. GNU time keeps this process's own memory out of it."""
    start = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", PROF_ANALYZE, *arguments], capture_output=True, check=True)
    return 1e3 * (time.perf_counter() - start), int(done.stderr.split()[-1]) * 1024 / 1e6


def commands_for(trace):
    listing = subprocess.run([PROF_ANALYZE, "steps", trace, "--format", "json"], capture_output=True, check=True)
    spare = len(json.loads(listing.stdout)["rows"]) - STEPS_SELECTED
    commands = {name: [name, trace] for name in ("summary", "steps", "advice")}
    for place, first in (("start", 2), ("middle", spare // 2), ("end", spare)):
        for name in ("summary", "steps", "kernels"):
            commands[f"{name} --steps at the {place}"] = [
                name,
                trace,
                "--steps",
                f"{first}:{first + STEPS_SELECTED - 1}",
            ]
    return commands | {"diff": ["diff", trace, trace], "steps as JSON": ["steps", trace, "--format", "json"]}


def main(folder, rounds="7"):
    traces = [Path(folder) / f"{events}.profdb" for events in EVENTS]
    for trace in traces:
        if not trace.exists():
            subprocess.run([BUILD / "tests/make_trace", trace, trace.stem], check=True)
    small, large = map(commands_for, traces)
    for name in small:
        measures = {side: functools.partial(cost, each[name]) for side, each in enumerate((small, large))}
        results = interleaved(measures, int(rounds))
        few, many = (statistics.median(ms for ms, _ in results[side]) for side in measures)
        print(f"{name:32} {few:7.1f} ms {many:7.1f} ms  x{many / few:.2f} {max(mb for _, mb in results[1]):5.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
