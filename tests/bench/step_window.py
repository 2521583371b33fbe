"""What `prof-run --steps` costs before its window, and how near its measured step is to the program's own clock.

Usage: tests/bench/step_window.py FOLDER JOB...
FOLDER gets the traces. A JOB is one of real_jobs.py or torch_models.py in shared/workloads.
"""

import contextlib
import itertools
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from harness import PROF_ANALYZE, PROF_RUN, SHARED, interleaved, with_quartiles

# Processes differ in speed for as long as they live, so each kind has several, and they take turns.
PROCESSES = 3
ROUNDS = 10
SECONDS_A_TURN = 0.2
SECONDS_TO_SETTLE = 4
# The clock times the second that ends this long before the window.
ARMING_S = 0.33


def make_step(job, stamps):
    """Each of its steps adds a time to `stamps`. In generation those are its passes."""
    sys.path.insert(0, str(SHARED / "workloads"))
    sys.argv[1:] = [job]
    import real_jobs

    if job == "llama_generate":
        from transformers import LlamaForCausalLM

        LlamaForCausalLM.__call__ = lambda model, **inputs: (stamps.append(time.time()), model.forward(**inputs))[1]
        return real_jobs.JOBS[job][0]()
    if job in real_jobs.JOBS:
        step = real_jobs.JOBS[job][0]()
    else:
        import torch_models

        step = torch_models.WORKLOADS[job]("cuda")
    return lambda: (stamps.append(time.time()), step())


def serve_turns(job):
    """In a process of its own. Each line of input is a number of seconds, and gets the times of the steps in them."""
    stamps = []
    step = make_step(job, stamps)
    for line in sys.stdin:
        stamps.clear()
        while len(stamps) < 4 or stamps[-1] < stamps[0] + float(line):
            step()
        if "torch" in sys.modules:
            sys.modules["torch"].cuda.synchronize()
        print(json.dumps(stamps), flush=True)


def ask(processes, seconds):
    for process in processes:
        print(seconds, file=process.stdin, flush=True)
    return [json.loads(process.stdout.readline()) for process in processes]


def median_ms(stamps):
    return 1000 * statistics.median(later - earlier for earlier, later in itertools.pairwise(stamps))


def compare_costs(job, bare, waiting):
    ask(waiting, SECONDS_TO_SETTLE)
    turns = {each: lambda each=each: median_ms(*ask([each], SECONDS_A_TURN)) for each in bare + waiting}
    times = interleaved(turns, ROUNDS)
    before, after = ([ms for process in kind for ms in times[process]] for kind in (bare, waiting))
    change = statistics.median(after) / statistics.median(before) - 1
    print(f"{job}: {with_quartiles(before, 3)} ms bare, {with_quartiles(after, 3)} waiting: {change:+.1%} (target 2%)")
    print("  processes:", *(f"{statistics.median(each):.3f}" for each in times.values()), flush=True)


def report(*arguments):
    return json.loads(subprocess.check_output([PROF_ANALYZE, *arguments, "--format", "json"]))


def compare_clocks(process, trace):
    with subprocess.Popen([PROF_RUN, "-q", "--start", str(process.pid), "--steps", "20"], stdout=subprocess.DEVNULL):
        [stamps] = ask([process], SECONDS_TO_SETTLE + 1)
        process.communicate()
    totals = report("steps", trace)["totals"]
    [row] = report("sql", trace, "SELECT (origin_unix_ns + start_ns) / 1e9 AS start FROM trace")["rows"]
    own_ms = median_ms([stamp for stamp in stamps if 0 < row["start"] - ARMING_S - stamp < 1.1])
    ms = totals["unrecorded_step_ns"] / 1e6
    print(
        f"  {totals['steps']} steps by {totals['step_source']}, recorded at {totals['median_ns'] / 1e6:.3f} ms;",
        end=" ",
    )
    print(f"{totals['unrecorded_basis']} {ms:.3f}, by its own clock {own_ms:.3f}: {ms / own_ms - 1:+.1%} (target 3%)")


def main(folder, *jobs):
    with contextlib.ExitStack() as stack:

        def start(job, *options):
            launcher = [PROF_RUN, "-qf", *options, "--"] if options else []
            command = [*launcher, sys.executable, __file__, "--child", job]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            return stack.enter_context(subprocess.Popen(command, text=True, **pipes))

        waits = ("--steps", "20", "--delay", "1h")
        teams = {
            job: (
                [start(job) for _ in range(PROCESSES)],
                [start(job, *waits, "-o", Path(folder, f"{job}-{i}.profdb")) for i in range(PROCESSES)],
                start(job, "--paused", "-o", Path(folder, f"{job}.profdb")),
            )
            for job in jobs
        }
        ask([process for bare, waiting, recorded in teams.values() for process in (*bare, *waiting, recorded)], 0)
        for job, (bare, waiting, recorded) in teams.items():
            compare_costs(job, bare, waiting)
            compare_clocks(recorded, Path(folder, f"{job}.1.profdb"))
            for process in bare + waiting:
                process.stdin.close()


if __name__ == "__main__":
    serve_turns(sys.argv[2]) if sys.argv[1] == "--child" else main(*sys.argv[1:])
