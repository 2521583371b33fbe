"""Scores the step finders against what programs say of themselves.

    finders.py shared                  every trace in ../shared whose steps are known
    finders.py record FOLDER [NAME...] records the programs in loops/, keeps their traces, and scores them
    finders.py score FOLDER            scores such a folder again

A trace is right if its count is within one of the truth, and its median within 5% where that is known.
"""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

from harness import HAS_GPU, PROF_ANALYZE, PROF_RUN, ROOT, SHARED

LOOPS = ROOT / "tests/bench/loops"


def totals_of(trace, phase):
    command = [PROF_ANALYZE, "steps", trace, "--format", "json", "--limit", "1", *(["--phase", phase] if phase else [])]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["totals"]


def score(cases):
    """Each case is a name, a trace and its truth."""
    right = []
    for name, trace, truth in cases:
        found = totals_of(trace, truth.get("phase"))
        is_right = abs(found["steps"] - truth["steps"]) <= 1
        line = f"{name:<48} {found['step_source']:<13} {found['steps']:>5} of {truth['steps']:<5}"
        if "recorded_ms" in truth:
            error = (found["median_ns"] or 0) / 1e6 / truth["recorded_ms"] - 1
            is_right = is_right and abs(error) <= truth.get("within", 0.05)
            line += f" median {error:+.1%} off {truth['recorded_ms']} ms"
        if "bare_ms" in truth:
            line += f", and without the profiler {found['unrecorded_step_ns'] / 1e6 / truth['bare_ms'] - 1:+.1%}"
        right.append(is_right)
        print("right" if is_right else "WRONG", line, flush=True)
    print(f"{sum(right)} of {len(right)} right")


def recordings_in(folder):
    for name, truth in json.loads((folder / "truth.json").read_text()).items():
        if "steps" in truth:
            yield name, next(folder.glob(f"{name}.profdb*")), truth


def with_and_without_marks(path):
    """A trace's own ProfilerStep ranges are the truth, which the other finders must reach without them."""
    trace = json.loads(gzip.decompress(path.read_bytes()))
    events = trace["traceEvents"] if isinstance(trace, dict) else trace
    launches = [event["ts"] for event in events if "Launch" in event.get("name", "") and event.get("ph") == "X"]
    marks = [event for event in events if event.get("name", "").startswith("ProfilerStep#")]
    steps = {
        mark["name"]
        for mark in marks
        if mark.get("cat") != "gpu_user_annotation" and any(0 <= at - mark["ts"] < mark["dur"] for at in launches)
    }
    if not steps:
        return
    name = str(path.relative_to(SHARED / "traces/public/kineto")).removesuffix(".json.gz")
    yield name, path, {"steps": len(steps)}
    events[:] = [event for event in events if not event.get("name", "").startswith("ProfilerStep#")]
    Path("unmarked.json").write_text(json.dumps(trace))
    yield f"{name}, unmarked", "unmarked.json", {"steps": len(steps)}


def shared_cases():
    yield from recordings_in(SHARED / "recordings")
    for name, truth in json.loads((SHARED / "traces/reference/pytorch_reference.json").read_text()).items():
        yield name, SHARED / "traces/reference" / name, {"steps": truth["steps"]}
    for path in sorted((SHARED / "traces/public/kineto").rglob("*.json.gz")):
        yield from with_and_without_marks(path)


def command_for(program, folder):
    if program.suffix == ".py":
        return [sys.executable, program.name]
    subprocess.run(["nvcc", "-O2", "-o", folder / program.stem, program], check=True)
    return [folder / program.stem]


def record(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    kept = folder / "truth.json"
    truths = json.loads(kept.read_text()) if kept.exists() else {}
    for program in sorted(LOOPS.glob("*.*")):
        if program.stem == "own_clock" or (names and program.stem not in names):
            continue
        if program.suffix == ".cu" and not HAS_GPU:
            continue
        command = [PROF_RUN, "-q", "-f", "-o", folder / f"{program.stem}.profdb", "--", *command_for(program, folder)]
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(command, cwd=LOOPS, env=environment, capture_output=True, text=True, check=False)
        if done.returncode == 0:
            truths[program.stem] = json.loads(done.stdout.splitlines()[-1])
        else:
            print(f"{program.name} cannot run here: {done.stderr.strip().splitlines()[-1:]}")
    kept.write_text(json.dumps(truths, indent=1))


def main(mode, folder=".", *names):
    if mode == "record":
        record(Path(folder).resolve(), names)
    score(shared_cases() if mode == "shared" else recordings_in(Path(folder)))


if __name__ == "__main__":
    main(*sys.argv[1:])
