"""How fast a small language model generates under prof-run --paused, before any window and after one.

Usage: tests/bench/paused.py [cpu|cuda]
"""

import contextlib
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time

from harness import PROF_RUN, ROOT

MODES = ("bare", "paused", "after a window")
# Processes differ in speed for as long as they live, so each mode has several, and they take turns.
PROCESSES = 4
TURNS = 5
REQUESTS_A_TURN = 4


@contextlib.contextmanager
def server(mode):
    with tempfile.TemporaryDirectory() as folder:
        launcher = [] if mode == "bare" else [PROF_RUN, "-q", "--paused", "-o", f"{folder}/run.profdb", "--"]
        command = [*launcher, sys.executable, ROOT / "examples/pytorch/generate.py", *sys.argv[1:]]
        with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0, start_new_session=True) as process:
            try:
                yield process
            finally:
                os.killpg(process.pid, signal.SIGKILL)


def warm_up(process, mode):
    for _ in range(3):
        process.stdout.readline()
    if mode == "after a window":
        for verb in ("--start", "--stop"):
            subprocess.run([PROF_RUN, "-q", verb, str(process.pid)], check=True, stdout=subprocess.DEVNULL)
            time.sleep(1)
    os.killpg(process.pid, signal.SIGSTOP)


def take_turn(process):
    """The median milliseconds a token. Only one server runs at a time."""
    os.set_blocking(process.stdout.fileno(), False)
    process.stdout.read()
    os.set_blocking(process.stdout.fileno(), True)
    os.killpg(process.pid, signal.SIGCONT)
    # The first request was stopped midway.
    times = [float(process.stdout.readline().split()[0]) for _ in range(1 + REQUESTS_A_TURN)][1:]
    os.killpg(process.pid, signal.SIGSTOP)
    return statistics.median(times)


def main():
    with contextlib.ExitStack() as stack:
        teams = [[stack.enter_context(server(mode)) for mode in MODES] for _ in range(PROCESSES)]
        for team in teams:
            for process, mode in zip(team, MODES, strict=True):
                warm_up(process, mode)
        rounds = [[take_turn(process) for process in team] for team in teams * TURNS]
    medians = list(map(statistics.median, zip(*rounds, strict=True)))
    for mode, ms in zip(MODES, medians, strict=True):
        print(f"{mode}: {ms:.3f} ms a token, {ms / medians[0]:.3f} of bare (target 1.03)")
    print("rounds:", *("/".join(f"{ms:.2f}" for ms in each) for each in rounds))


if __name__ == "__main__":
    main()
