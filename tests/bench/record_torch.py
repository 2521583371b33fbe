"""What recording adds to a PyTorch step, and how soon its table appears, side by side with torch.profiler.

Usage: tests/bench/record_torch.py FOLDER_OF_TORCH_MODELS [ROUNDS]
"""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(os.environ.get("RIDGELINE_BUILD", Path(__file__).resolve().parents[2] / "build"))
STEPS = {"lenet": 200, "gpt_micro": 50}
MODES = ("bare", "ridgeline", "profiler")
TABLE_STEPS = 600


def run_steps(folder, mode, ending, name, steps):
    """In a process of its own. Prints the median and mean milliseconds a step, and the time of the last step."""
    sys.path.insert(0, folder)
    import torch
    import torch_models

    step = torch_models.WORKLOADS[name]("cuda")
    torch_models.median_ms(step, 20, "cuda")
    with torch.profiler.profile(record_shapes=True) if mode == "profiler" else contextlib.nullcontext() as profiler:
        start = time.monotonic()
        median_ms = torch_models.median_ms(step, int(steps), "cuda")
        print(median_ms, 1000 * (time.monotonic() - start) / int(steps), time.monotonic(), flush=True)
        if mode == "profiler" and ending != "table":
            # Stopping it takes seconds, and is not what is measured.
            os._exit(0)
    if mode == "profiler":
        print(profiler.key_averages(group_by_input_shape=True).table(row_limit=8), file=sys.stderr, flush=True)


def measure(folder, mode, ending, name, steps):
    """Returns the median and mean milliseconds a step, and seconds from the last step to the table's titles."""
    with tempfile.TemporaryDirectory() as scratch:
        launcher = [BUILD / "bin/prof-run", "-o", f"{scratch}/run.profdb", "--"] if mode == "ridgeline" else []
        command = [*launcher, sys.executable, __file__, "--child", folder, mode, ending, name, str(steps)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            shown = [time.monotonic() for line in process.stderr if "# of Calls" in line]
            *step_ms, last_step = map(float, process.stdout.read().split())
    return step_ms, shown[0] - last_step if shown else None


def compare_steps(folder, name, rounds):
    results = [[measure(folder, mode, "exit", name, STEPS[name])[0] for mode in MODES] for _ in range(rounds)]
    for position, statistic in enumerate(("median", "mean")):
        times = [[step_ms[position] for step_ms in each] for each in results]
        bare, ours, theirs = map(statistics.median, zip(*times, strict=True))
        print(f"{name}, {statistic} step: {bare:.2f} ms bare, {ours:.2f} recorded, {theirs:.2f} under torch.profiler")
        print(f"  we add {(ours - bare) / (theirs - bare):.2f} of what it adds (target 0.55)")
        print("  rounds:", *("/".join(f"{ms:.2f}" for ms in each) for each in times), flush=True)


def compare_tables(folder):
    ours, theirs = (measure(folder, mode, "table", "lenet", TABLE_STEPS)[1] for mode in MODES[1:])
    print(f"table after {TABLE_STEPS} steps: {ours:.2f} s against {theirs:.2f} s")
    print(f"  {theirs / ours:.1f} times sooner (target 10)", flush=True)


def main(folder, rounds="5"):
    compare_tables(folder)
    for name in STEPS if int(rounds) > 0 else ():
        compare_steps(folder, name, int(rounds))


if __name__ == "__main__":
    run_steps(*sys.argv[2:]) if sys.argv[1] == "--child" else main(*sys.argv[1:])
