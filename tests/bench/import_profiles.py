"""Imports each profiler's file at two sizes, of which the larger is ten times the smaller.

Usage: tests/bench/import_profiles.py [STEPS [WRITER]]
"""

import multiprocessing
import sys
import tempfile
from pathlib import Path

from import_json import compare_with_smaller

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from made_kineto import bf16
from made_profiles import WRITERS
from made_steps import MadeSteps

STEPS = int(sys.argv[1]) if sys.argv[1:] else 22_000


def server(path, steps):
    """No two steps have the same lengths."""
    made = MadeSteps()
    for keys in range(100, 100 + steps):
        with made.range(f"step[DECODE bs=8 g_sq=8 g_sqsq=8 g_sqsk={keys} g_sk={keys}]"):
            made.call("vllm::unified_attention", bf16(8, 8, 64), bf16(8, 2, 64), bf16(8, 2, 64))
            made.call("aten::mm", bf16(8, 512), bf16(512, 512))
        made.wait()
    made.save(path)


def main():
    for write in [each for each in [*WRITERS, server] if sys.argv[2:] in ([], [each.__name__])]:
        with tempfile.TemporaryDirectory() as folder:
            smaller, larger, output = (Path(folder) / name for name in ("smaller", "larger", "out.profdb"))
            # In other processes, since a child's peak memory starts from its parent's.
            with multiprocessing.Pool(2) as pool:
                pool.starmap(write, [(smaller, STEPS), (larger, 10 * STEPS)])
            compare_with_smaller(f"{write.__name__}, {larger.stat().st_size / 1e6:.0f} MB", larger, smaller, output)


if __name__ == "__main__":
    main()
