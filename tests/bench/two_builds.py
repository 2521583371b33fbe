"""Whether real jobs run slower under this build's prof-run than under another's.

Usage: tests/bench/two_builds.py OTHER_PROF_RUN JOB...
A JOB is one of shared/workloads/real_jobs.py.
"""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time

from harness import PROF_RUN, SHARED, interleaved, with_quartiles

# Processes differ in speed for as long as they live, so each build has several, and they take turns.
PROCESSES = 3
ROUNDS = 8
SECONDS_A_TURN = 0.2


def serve_turns(job):
    """In a process of its own. Answers each line of input with the median milliseconds of a turn's steps."""
    sys.path.insert(0, str(SHARED / "workloads"))
    sys.argv[1:] = [job]
    import real_jobs

    step = real_jobs.JOBS[job][0]()
    for _ in sys.stdin:
        ends = [time.monotonic()]
        while len(ends) < 4 or ends[-1] < ends[0] + SECONDS_A_TURN:
            step()
            if "torch" in sys.modules:
                sys.modules["torch"].cuda.synchronize()
            ends.append(time.monotonic())
        print(1000 * statistics.median(map(float.__sub__, ends[1:], ends)), flush=True)


@contextlib.contextmanager
def worker(prof_run, job):
    with tempfile.TemporaryDirectory() as scratch:
        command = [prof_run, "--quiet", "-o", f"{scratch}/run.profdb", "--", sys.executable, __file__, "--child", job]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            print(file=process.stdin, flush=True)
            yield process


def take_turn(process):
    print(file=process.stdin, flush=True)
    return float(process.stdout.readline())


def compare(job, workers):
    times = interleaved({key: lambda each=each: take_turn(each) for key, each in workers.items()}, ROUNDS)
    ours, others = ([ms for (build, _), turns in times.items() if build == which for ms in turns] for which in (0, 1))
    change = statistics.median(ours) / statistics.median(others) - 1
    print(f"{job}: {with_quartiles(ours, 3)} ms against {with_quartiles(others, 3)}: {change:+.1%} (target +2%)")
    print("  processes:", *(f"{key}: {statistics.median(turns):.3f}" for key, turns in times.items()), flush=True)


def main(other_prof_run, *jobs):
    builds = (PROF_RUN, other_prof_run)
    keys = [(build, number) for number in range(PROCESSES) for build in (0, 1)]
    with contextlib.ExitStack() as stack:
        teams = {job: {key: stack.enter_context(worker(builds[key[0]], job)) for key in keys} for job in jobs}
        everyone = [process for team in teams.values() for process in team.values()]
        for process in everyone:
            process.stdout.readline()
        for job, team in teams.items():
            compare(job, team)
        for process in everyone:
            process.stdin.close()


if __name__ == "__main__":
    serve_turns(sys.argv[2]) if sys.argv[1] == "--child" else main(*sys.argv[1:])
