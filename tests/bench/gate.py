"""How often `diff --fail-above 5` trips on made-up runs of 30 steps, when they are 10% slower and when they are not.

Usage: tests/bench/gate.py [TRIALS]
"""

import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import PROF_ANALYZE, ROOT

sys.path.insert(0, str(ROOT / "tests"))
from made_steps import noisy_run

STEPS = 30
# Each is how the runs differ from step to step, besides their noise.
SCENES = {
    "equal steps": {},
    "varying sizes": {"varies": True},
    "varying sizes, shuffled": {"varies": True, "shuffles": True},
    "varying work, equal shapes": {"varies": True, "shows_sizes": False},
    "a hiccup in each run": {"hiccups": 1},
}


def trips(scene, noise, slower, seed):
    folder = Path(f"trial-{seed}")
    folder.mkdir(exist_ok=True)
    chance = random.Random(f"{scene} {noise} {slower} {seed}")
    sizes = [chance.randrange(100, 400) for _ in range(STEPS)]
    files = [
        noisy_run(chance, sizes, noise, **SCENES[scene], **change).save(folder / name)
        for name, change in (("before.json", {}), ("after.json", slower))
    ]
    done = subprocess.run([PROF_ANALYZE, "diff", *files, "--fail-above", "5"], capture_output=True, check=False)
    if done.returncode > 1:
        sys.exit(done.stderr.decode())
    return done.returncode


def main(trials="200"):
    print(f"{'':28} {'noise':>6} {'unchanged':>10} {'GPU +10%':>10} {'host +10%':>10}")
    for scene in SCENES:
        for noise in (0.02, 0.05, 0.1) if scene == "equal steps" else (0.05,):
            rates = []
            for slower in ({}, {"slower_gpu": 0.1}, {"slower_host": 0.1}):
                with ThreadPoolExecutor(2) as pool:
                    count = int(trials)
                    rates.append(
                        sum(pool.map(trips, [scene] * count, [noise] * count, [slower] * count, range(count))) / count
                    )
            print(f"{scene:28} {noise:6.0%} " + " ".join(f"{rate:10.1%}" for rate in rates), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
