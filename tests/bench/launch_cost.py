"""What recording adds to each launch of a storm of empty kernels, beside the floor and each peer that is installed.

Usage: tests/bench/launch_cost.py opencl|cuda [ROUNDS]
"""

import functools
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
LAUNCHES = {"opencl": 1_500_000, "cuda": 600_000}
RECORD = [PROF_RUN, "-qo", "run.profdb", "--"]
WITH_LAUNCHER_STOPPED = ["sh", "-c", 'kill -STOP $PPID; "$@"; kill -CONT $PPID', "sh"]
OPENCL_FLOOR = {"OPENCL_LAYERS": BUILD / "tests/libopencl_floor.so"}


def find_nsys():
    """Nsight Compute brings one too."""
    beside_ncu = [path for root in ("/opt/nvidia", "/usr/local") for path in Path(root).glob("**/host/*/nsys")]
    return shutil.which("nsys") or next(iter(beside_ncu), None)


def storm(api, launcher, floor):
    with tempfile.TemporaryDirectory() as folder:
        command = [*launcher, BUILD / f"tests/{api}_cases", "storm", str(LAUNCHES[api])]
        environment = {**os.environ, "HOME": folder, "POCL_CACHE_DIR": folder, **floor}
        result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        # Not by its status: the nsys inside Nsight Compute can record, but may fail to make its report.
        assert "ns_per_launch=" in result.stdout, result.stderr
        # Drivers skip in silence a library that they cannot load.
        assert ("The floor is loaded" in result.stderr) == bool(floor), result.stderr
        if PROF_RUN in launcher:
            summary = subprocess.check_output([PROF_ANALYZE, "run.profdb", "--format", "json"], cwd=folder)
            totals = json.loads(summary)["totals"]
            assert totals["complete"], totals
            assert totals["kernels"] == LAUNCHES[api], totals
    return ns_per_launch(result.stdout)


def measure(api, modes, rounds):
    results = interleaved({name: functools.partial(storm, api, *mode) for name, mode in modes.items()}, rounds)
    for name, times in results.items():
        print(f"{name}: {with_quartiles(times)} ns a launch")
    return {name: statistics.median(times) for name, times in results.items()}


def opencl_on_one_core(rounds):
    """There PoCL's threads cannot contend, which hides less of the collector's own time."""
    pin = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    modes = {
        "bare, one core": (pin, {}),
        "floor, one core": (pin, OPENCL_FLOOR),
        "collector, one core": (RECORD + WITH_LAUNCHER_STOPPED + pin, {}),
    }
    bare, floor, collected = measure("opencl", modes, rounds).values()
    print(f"On one core the floor takes {floor / bare:.2f} times as long as bare, the collector {collected / bare:.2f}")


def opencl(rounds):
    opencl_on_one_core(rounds)
    modes = {
        "bare": ([], {}),
        "floor": ([], OPENCL_FLOOR),
        "collector alone": (RECORD + WITH_LAUNCHER_STOPPED, {}),
        "recorded": (RECORD, {}),
    }
    if shutil.which("cliloader"):
        modes["cliloader"] = (["cliloader", "-cdt", "-ccl"], {})
    ns = measure("opencl", modes, rounds)
    print(f"The floor takes {ns['floor'] / ns['bare']:.2f} times as long as bare")
    print(f"The collector alone takes {ns['collector alone'] / ns['bare']:.2f} times as long as bare (target 1.4)")
    print(f"With draining it takes {ns['recorded'] / ns['bare']:.2f} times as long (target 2)")
    print(f"cliloader takes {ns['cliloader'] / ns['bare']:.2f}" if "cliloader" in ns else "cliloader is not installed")


def cuda(rounds):
    floor = {"CUDA_INJECTION64_PATH": BUILD / "tests/libcupti_floor.so"}
    modes = {"bare": ([], {}), "floor": ([], floor), "recorded": (RECORD, {})}
    if nsys := find_nsys():
        modes["nsys"] = ([nsys, "profile", "--trace=cuda", "--sample=none", "--cpuctxsw=none"], {})
    ns = measure("cuda", modes, rounds)
    added = {name: time - ns["bare"] for name, time in ns.items()}
    print(f"We add {added['recorded']:.0f} ns, {added['recorded'] / added['floor']:.2f} of the floor (target 1.1)")
    print(f"That is {added['recorded'] / added['nsys']:.2f} of nsys (target 1)" if nsys else "nsys is not installed")


if __name__ == "__main__":
    {"opencl": opencl, "cuda": cuda}[sys.argv[1]](int(sys.argv[2]) if len(sys.argv) > 2 else 9)
