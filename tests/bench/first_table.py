"""How soon after a PyTorch program's last step its table appears, side by side with torch.profiler.

Usage: tests/bench/first_table.py
"""

import contextlib
import subprocess
import sys
import time

from harness import PROF_RUN, SHARED

STEPS = 600


def train(mode):
    """In a process of its own. Prints the time of its last step."""
    sys.path.insert(0, str(SHARED / "workloads"))
    import torch
    import torch_models

    step = torch_models.WORKLOADS["lenet"]("cuda")
    torch_models.median_ms(step, 20, "cuda")
    with torch.profiler.profile(record_shapes=True) if mode == "profiler" else contextlib.nullcontext() as profiler:
        torch_models.median_ms(step, STEPS, "cuda")
        print(time.monotonic(), flush=True)
    if profiler:
        print(profiler.key_averages(group_by_input_shape=True).table(row_limit=8), file=sys.stderr, flush=True)


def seconds_to_table(mode, *launcher):
    pipe = subprocess.PIPE
    with subprocess.Popen([*launcher, sys.executable, __file__, mode], stdout=pipe, stderr=pipe, text=True) as process:
        shown = next(time.monotonic() for line in process.stderr if " Calls" in line)
        process.stderr.read()
        return shown - float(process.stdout.read())


def main():
    ours = seconds_to_table("ridgeline", PROF_RUN, "-f", "-o", "lenet.profdb", "--")
    theirs = seconds_to_table("profiler")
    print(f"table after {STEPS} steps: {ours:.2f} s against {theirs:.2f} s")
    print(f"  {theirs / ours:.1f} times sooner (target 10)")


if __name__ == "__main__":
    train(sys.argv[1]) if sys.argv[1:] else main()
