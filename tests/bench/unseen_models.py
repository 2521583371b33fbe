"""How well advice predicts a fused optimiser and channels_last, on models that its rules were not fitted to.

Usage: tests/bench/unseen_models.py FOLDER [MODEL...]
The models are timm's. They import side by side and use the GPU one at a time. FOLDER gets their traces.
"""

import fcntl
import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import PROF_ANALYZE, PROF_RUN, interleaved

MODELS = ("resnet50", "efficientnet_b0", "regnety_032", "densenet121", "vgg16", "vit_large_patch32_224")
RULES = ("optimizer", "layout")
BATCH, STEPS, ROUNDS = 128, 4, 3


def make_step(name, fix):
    import timm
    import torch

    layout = torch.channels_last if fix == "layout" else torch.contiguous_format
    with torch.device("cuda"):
        model = timm.create_model(name).to(memory_format=layout)
        images, labels = torch.randn(BATCH, 3, 224, 224).to(memory_format=layout), torch.randint(1000, (BATCH,))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True if fix == "optimizer" else None)

    def step():
        start = time.perf_counter()
        with torch.autocast("cuda", torch.bfloat16):
            loss = torch.nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()
        return 1000 * (time.perf_counter() - start)

    return step


def train(folder, name, *fixes):
    """In a process of its own. Prints the median milliseconds of a step with each fix."""
    import timm  # noqa: F401  # before it takes the GPU

    with Path(folder, "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        steps = {fix: make_step(name, fix) for fix in fixes}
        turns = {fix: lambda step=step: statistics.median(step() for _ in range(STEPS)) for fix, step in steps.items()}
        print(json.dumps({fix: statistics.median(times) for fix, times in interleaved(turns, ROUNDS).items()}))


def judge(folder, name):
    child, trace = [sys.executable, __file__, "--child", folder, name, "none"], f"{folder}/{name}.profdb"
    with subprocess.Popen([PROF_RUN, "-q", "-f", "-o", trace, "--", *child], stdout=subprocess.DEVNULL):
        measured = json.loads(subprocess.check_output([*child, *RULES]))
    rows = json.loads(subprocess.check_output([PROF_ANALYZE, "advice", trace, "--format", "json"]))["rows"]
    predicted = {row["rule"]: (place, (row["saving_ns"] or 0) / 1e6) for place, row in enumerate(rows, 1)}
    for rule in RULES:
        said = "{1:.2f} ms as finding {0}".format(*predicted[rule]) if rule in predicted else "nothing"
        saved = measured["none"] - measured[rule]
        print(f"{name}, {rule}: {saved:.2f} of {measured['none']:.2f} ms saved; predicted {said}", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "--child":
        train(*sys.argv[2:])
    else:
        with ThreadPoolExecutor(len(MODELS)) as pool:
            list(pool.map(lambda name: judge(sys.argv[1], name), sys.argv[2:] or MODELS))
