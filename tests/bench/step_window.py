"""What `prof-run --steps` costs before its window, and how near its measured step is to the program's own clock.

Usage: tests/bench/step_window.py FOLDER JOB...
FOLDER gets the traces. turns.py says what a JOB is.
"""

import statistics
import subprocess
import sys
from pathlib import Path

from harness import PROF_RUN, with_quartiles
from turns import ask, median_ms, report, take_turns, workers

PROCESSES = 3
ROUNDS = 12
SECONDS_A_TURN = 0.08
SECONDS_TO_SETTLE = 4
# The clock times the second that ends this long before the window.
ARMING_S = 0.33


def compare_costs(job, bare, waiting):
    ask(waiting, SECONDS_TO_SETTLE)
    before, after = take_turns({"bare": bare, "waiting": waiting}, ROUNDS, SECONDS_A_TURN).values()
    change = statistics.median(after) / statistics.median(before) - 1
    print(f"{job}: {with_quartiles(before, 3)} ms bare, {with_quartiles(after, 3)} waiting: {change:+.1%} (target 2%)")


def compare_clocks(process, trace):
    with subprocess.Popen([PROF_RUN, "-q", "--start", str(process.pid), "--steps", "20"], stdout=subprocess.DEVNULL):
        [stamps] = ask([process], SECONDS_TO_SETTLE + 1)
        process.communicate()
    totals = report("steps", trace)["totals"]
    [row] = report("sql", trace, "SELECT (origin_unix_ns + start_ns) / 1e9 AS start FROM trace")["rows"]
    own_ms = median_ms([stamp for stamp in stamps if 0 < row["start"] - ARMING_S - stamp < 1.1])
    ms = totals["unrecorded_step_ns"] / 1e6
    print(f"  {totals['steps']} steps by {totals['step_source']}, recorded at {totals['median_ns'] / 1e6:.3f} ms;")
    print(f"  {totals['unrecorded_basis']} {ms:.3f}, by its own clock {own_ms:.3f}: {ms / own_ms - 1:+.1%} (target 3%)")


def main(folder, *jobs):
    with workers() as start:

        def start_under_prof_run(job, trace, *options):
            return start(job, PROF_RUN, "-qf", "-o", Path(folder, f"{trace}.profdb"), *options, "--")

        teams = {
            job: (
                [start(job) for _ in range(PROCESSES)],
                [start_under_prof_run(job, f"{job}-{i}", "--steps", "20", "--delay", "1h") for i in range(PROCESSES)],
                start_under_prof_run(job, job, "--paused"),
            )
            for job in jobs
        }
        ask([process for bare, waiting, recorded in teams.values() for process in (*bare, *waiting, recorded)], 0)
        for job, (bare, waiting, recorded) in teams.items():
            compare_costs(job, bare, waiting)
            compare_clocks(recorded, Path(folder, f"{job}.1.profdb"))


if __name__ == "__main__":
    main(*sys.argv[1:])
