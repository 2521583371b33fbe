"""What recording adds to each launch of a storm of empty kernels, beside the floor and each peer that is installed.

Usage: tests/bench/launch_cost.py opencl|cuda [ROUNDS]
"""

import contextlib
import functools
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import BUILD, PROF_ANALYZE, PROF_RUN, interleaved, ns_per_launch, with_quartiles

# Long enough that prof-run, which stores events a second behind the clock, is busy for most of the run.
OPENCL_LAUNCHES = 1_500_000
CUDA_LAUNCHES_A_TURN = 10_000
CUDA_PROCESSES = 6
RECORD = [PROF_RUN, "-qo", "run.profdb", "--"]
WITH_LAUNCHER_STOPPED = ["sh", "-c", 'kill -STOP $PPID; "$@"; kill -CONT $PPID', "sh"]
OPENCL_FLOOR = {"OPENCL_LAYERS": BUILD / "tests/libopencl_floor.so"}


def find_nsys():
    """Nsight Compute brings one too."""
    beside_ncu = [path for root in ("/opt/nvidia", "/usr/local") for path in Path(root).glob("**/host/*/nsys")]
    return shutil.which("nsys") or next(iter(beside_ncu), None)


@contextlib.contextmanager
def running(launcher, floor, program, launches):
    """Afterwards, checks that what was to be measured was there."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "HOME": folder, "POCL_CACHE_DIR": folder, **floor}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen([*launcher, *program], cwd=folder, env=environment, text=True, **pipes) as process:
            yield process
            process.stdin.close()
            errors = process.stderr.read()
        # Drivers skip in silence a library that they cannot load.
        assert ("The floor is loaded" in errors) == bool(floor), errors
        if PROF_RUN in launcher:
            summary = subprocess.check_output([PROF_ANALYZE, "run.profdb", "--format", "json"], cwd=folder)
            totals = json.loads(summary)["totals"]
            assert (totals["complete"], totals["kernels"]) == (True, launches), totals


def next_time(process):
    return ns_per_launch(next(line for line in process.stdout if "ns_per_launch" in line))


def medians(results):
    for name, times in results.items():
        print(f"{name}: {with_quartiles(times)} ns a launch")
    return {name: statistics.median(times) for name, times in results.items()}


def opencl_storm(launcher, floor):
    program = [BUILD / "tests/opencl_cases", "storm", str(OPENCL_LAUNCHES)]
    with running(launcher, floor, program, OPENCL_LAUNCHES) as process:
        return next_time(process)


def measure_opencl(modes, rounds):
    return medians(interleaved({name: functools.partial(opencl_storm, *mode) for name, mode in modes.items()}, rounds))


def measure_cuda(modes, rounds):
    """Whole runs differ by more than the modes do, so live processes take short turns on one core after another."""
    program = [BUILD / "tests/cuda_cases", "storms", str(CUDA_LAUNCHES_A_TURN)]
    launches = (1 + rounds) * CUDA_LAUNCHES_A_TURN
    cores = itertools.cycle(sorted(os.sched_getaffinity(0)))
    results = {name: [] for name in modes}
    with contextlib.ExitStack() as stack:
        turns = [
            (name, stack.enter_context(running(*mode, program, launches)))
            for _ in range(CUDA_PROCESSES)
            for name, mode in modes.items()
        ]
        for _, process in turns:
            next_time(process)
        for core in itertools.islice(cores, rounds):
            for name, process in turns:
                print(core, file=process.stdin, flush=True)
                results[name].append(next_time(process))
        for _, process in turns:
            process.stdin.close()
    return medians(results)


def opencl_on_one_core(rounds):
    """There PoCL's threads cannot contend, which hides less of the collector's own time."""
    pin = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    modes = {
        "bare, one core": (pin, {}),
        "floor, one core": (pin, OPENCL_FLOOR),
        "collector, one core": (RECORD + WITH_LAUNCHER_STOPPED + pin, {}),
    }
    bare, floor, collected = measure_opencl(modes, rounds).values()
    print(f"On one core the floor takes {floor / bare:.2f} times as long as bare, the collector {collected / bare:.2f}")


def opencl(rounds=9):
    opencl_on_one_core(rounds)
    modes = {
        "bare": ([], {}),
        "floor": ([], OPENCL_FLOOR),
        "collector alone": (RECORD + WITH_LAUNCHER_STOPPED, {}),
        "recorded": (RECORD, {}),
    }
    if shutil.which("cliloader"):
        modes["cliloader"] = (["cliloader", "-cdt", "-ccl"], {})
    ns = measure_opencl(modes, rounds)
    print(f"The floor takes {ns['floor'] / ns['bare']:.2f} times as long as bare")
    print(f"The collector alone takes {ns['collector alone'] / ns['bare']:.2f} times as long as bare (target 1.4)")
    print(f"With draining it takes {ns['recorded'] / ns['bare']:.2f} times as long (target 2)")
    print(f"cliloader takes {ns['cliloader'] / ns['bare']:.2f}" if "cliloader" in ns else "cliloader is not installed")


def cuda(rounds=16):
    floor = {"CUDA_INJECTION64_PATH": BUILD / "tests/libcupti_floor.so"}
    modes = {"bare": ([], {}), "floor": ([], floor), "recorded": (RECORD, {})}
    if nsys := find_nsys():
        modes["nsys"] = ([nsys, "profile", "--trace=cuda", "--sample=none", "--cpuctxsw=none"], {})
    ns = measure_cuda(modes, rounds)
    added = {name: time - ns["bare"] for name, time in ns.items()}
    print(f"We add {added['recorded']:.0f} ns, {added['recorded'] / added['floor']:.2f} of the floor (target 1.1)")
    print(f"That is {added['recorded'] / added['nsys']:.2f} of nsys (target 1)" if nsys else "nsys is not installed")


if __name__ == "__main__":
    {"opencl": opencl, "cuda": cuda}[sys.argv[1]](*map(int, sys.argv[2:]))
