"""How well advice predicts a fused optimiser, channels_last and torch.compile on models that it was not fitted to.

Usage: tests/bench/unseen_models.py FOLDER [MODEL...]
The models are timm's. They compile side by side and are then timed one at a time. FOLDER gets their traces.
"""

import json
import statistics
import subprocess
import sys
import time

from harness import PROF_ANALYZE, PROF_RUN, interleaved

MODELS = ("cspdarknet53", "mobilenetv2_100", "repvgg_a2", "deit_base_patch16_224", "mixer_b16_224")
RULES = ("optimizer", "layout", "fusion")
BATCH, STEPS, ROUNDS = 128, 4, 3


def make_step(name, fix):
    import timm
    import torch

    layout = torch.channels_last if fix == "layout" else torch.contiguous_format
    with torch.device("cuda"):
        model = timm.create_model(name).to(memory_format=layout)
        images, labels = torch.randn(BATCH, 3, 224, 224).to(memory_format=layout), torch.randint(1000, (BATCH,))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5, fused=True if fix == "optimizer" else None)
    run = torch.compile(model) if fix == "fusion" else model

    def step():
        start = time.perf_counter()
        with torch.autocast("cuda", torch.bfloat16):
            loss = torch.nn.functional.cross_entropy(run(images), labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()
        return 1000 * (time.perf_counter() - start)

    return step


def train(name, *fixes):
    """In a process of its own. Says when it is warm, waits for its turn, and prints each fix's milliseconds."""
    import torch

    steps = {fix: make_step(name, fix) for fix in fixes}
    for step in steps.values():
        step()
        torch.cuda.empty_cache()
    print(flush=True)
    sys.stdin.readline()
    turns = {fix: lambda step=step: statistics.median(step() for _ in range(STEPS)) for fix, step in steps.items()}
    print(json.dumps({fix: statistics.median(times) for fix, times in interleaved(turns, ROUNDS).items()}), flush=True)


def start(name, *fixes, trace=None):
    launcher = [PROF_RUN, "-qfo", trace, "--"] if trace else []
    command = [*launcher, sys.executable, __file__, "--child", name, "none", *fixes]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def judge(name, bare, recorded, trace):
    measured = json.loads(bare.communicate("\n")[0])
    recorded.communicate("\n")
    rows = json.loads(subprocess.check_output([PROF_ANALYZE, "advice", trace, "--format", "json"]))["rows"]
    predicted = {row["rule"]: (place, (row["saving_ns"] or 0) / 1e6) for place, row in enumerate(rows, 1)}
    for rule in RULES:
        said = "{1:.2f} ms as finding {0}".format(*predicted[rule]) if rule in predicted else "nothing"
        saved = measured["none"] - measured[rule]
        print(f"{name}, {rule}: {saved:.2f} of {measured['none']:.2f} ms saved; predicted {said}", flush=True)


def main(folder, names):
    traces = {name: f"{folder}/{name}.profdb" for name in names}
    processes = {name: (start(name, *RULES), start(name, trace=trace)) for name, trace in traces.items()}
    for pair in processes.values():
        for process in pair:
            process.stdout.readline()
    for name, trace in traces.items():
        judge(name, *processes[name], trace)


if __name__ == "__main__":
    train(*sys.argv[2:]) if sys.argv[1] == "--child" else main(sys.argv[1], sys.argv[2:] or MODELS)
