"""A stand-in for vLLM that decodes in real graphs."""

from pathlib import Path

import pytest

from profiler import ROOT, Trace, record, run, torch_python

pytestmark = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs an NVIDIA GPU")

STEPS = [("prefill", 200, None)] + 2 * [("decode", 2, 4)] + [("mixed", 302, None)] + 6 * [("decode", 5, 8)]


def serving(*arguments):
    return [torch_python(), ROOT / "tests/programs/server/serve.py", "vllm", *arguments]


def check_steps_and_products(trace):
    first, *steps = [(row["phase"], row["tokens"], row["padded_tokens"]) for row in trace.rows("steps")]
    # torch.profiler may set itself up during the first.
    assert first in (STEPS[0], ("warm_up", *STEPS[0][1:]))
    assert steps == STEPS[1:]
    products = [row for row in trace.rows("roofline", "--phase", "decode") if row["name"] == "aten::mm"]
    assert {row["flops"] / row["calls"] for row in products} >= {2 * 8 * 4096 * 4096, 2 * 8 * 4096 * 3 * 4096}


def test_a_recording_has_its_steps_and_their_padding():
    check_steps_and_products(record(serving()))


def test_replays_take_their_shapes_from_the_trace_of_the_capture():
    result = run(*serving("profile"))
    assert result.returncode == 0, result.stderr
    check_steps_and_products(Trace("profile"))
