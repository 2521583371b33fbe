"""The work of library calls, XLA's instructions and Triton's kernels, from the real libraries."""

import importlib.util
from pathlib import Path

import pytest

from profiler import built, record, script

pytestmark = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs an NVIDIA GPU")

SIDE = 1024


def record_script(name, needs, *arguments, **variables):
    if importlib.util.find_spec(needs) is None:
        pytest.skip(f"needs {needs}")
    trace = record([*script(name), *arguments], env={"XLA_PYTHON_CLIENT_PREALLOCATE": "false", **variables})
    assert trace.warnings() == {}
    return trace


def record_torch(case):
    return record_script("torch_other_work.py", "triton", case)


def lines_of(name, *comments):
    lines = script(name)[1].read_text().splitlines()
    return {number for number, line in enumerate(lines, 1) if line.rpartition("# ")[2] in comments}


def test_library_calls_have_their_work_and_their_lines():
    trace = record([built("tests/library_calls")], env={"CUBLAS_LOGINFO_DBG": 1, "CUBLAS_LOGDEST_DBG": "own.log"})
    rows = trace.named("roofline")
    *expected, (_, thrust_line, *_) = (line.rsplit(",", 3) for line in trace.result.stdout.splitlines())
    found = {
        name: [rows[name][key] or 0 for key in ("line", "flops", "bytes")] for name, *_ in expected if name in rows
    }
    assert found == {name: [int(number) for number in numbers] for name, *numbers in expected}
    assert {row["line"] for row in trace.rows("kernels", "--match", "DeviceReduce")} == {int(thrust_line)}
    assert [row["shapes"][0] for row in trace.rows("ops", "--by", "shape", "--match", "nccl::")] == [[4000]]
    assert "cublasSgemm" in Path("own.log").read_text()


@pytest.mark.parametrize("flags", ["", "--xla_gpu_enable_triton_gemm=false", "--xla_gpu_enable_command_buffer="])
def test_a_convolutional_jax_model(flags):
    trace = record_script("jax_convolutions.py", "flax", XLA_FLAGS=flags)
    totals = trace.report("steps")["totals"]
    assert totals["phase"] == "training"
    assert totals["flops_per_step"] == pytest.approx(int(trace.result.stdout), rel=0.02)
    steady = trace.report("roofline", "--steps", "4:11")
    assert steady["totals"]["coverage"] > 0.95
    assert max(row["efficiency"] or 0 for row in steady["rows"]) < 1.05
    products = [row for row in steady["rows"] if row["type"] in ("bf16", "tf32")]
    assert {row["line"] for row in products} == lines_of("jax_convolutions.py", "convolution", "dense", "classes")


def test_triton_kernels_launched_by_hand_and_from_a_graph():
    trace = record_torch("by_hand")
    rows = trace.named("roofline")
    work = {
        name: [rows[f"triton::{name}"][key] for key in ("calls", "flops", "bytes")] for name in ("product", "stated")
    }
    assert work == {"product": [2, 2 * 2 * SIDE**3, 2 * 6 * SIDE**2], "stated": [2, 2 * 7 * SIDE**2, 2 * SIDE]}
    assert {rows["triton::product"]["line"]} == lines_of("torch_other_work.py", "product")
    assert trace.report("roofline")["totals"]["compiling_ns"] > 0


def test_inductors_template_of_a_product():
    [row] = record_torch("templates").rows("roofline", "--match", "triton_tem")
    assert row["flops"] == row["calls"] * 2 * 256 * 512 * SIDE


def test_flex_attention_counts_the_blocks_that_its_mask_keeps():
    rows = record_torch("flex").rows("roofline", "--match", "triton_tem")
    forward = 2 * 8 * (36 * 128 * 128) * 128
    assert {row["flops"] / row["calls"] for row in rows if row["flops"]} == {forward, 2.5 * forward}


def test_cudnns_graphs():
    rows = record_torch("libraries_alone").rows("roofline", "--match", "cudnn::")
    attention = 2 * 8 * SIDE * SIDE * 128
    assert {(row["name"], row["flops"]) for row in rows} == {
        ("cudnn::attention", attention),
        ("cudnn::attention", attention / 2),
        ("cudnn::convolution", 2 * 8 * 32 * 32 * 32 * 16 * 9),
    }


def test_a_library_supplies_only_the_work_that_an_operator_lacks():
    flops = {row["name"]: row["flops"] for row in record_torch("operators").rows("roofline") if row["flops"]}
    assert {name: amount for name, amount in flops.items() if name.startswith("cu")} == {
        "cusparseSpMM": 2 * SIDE**2,
        "cublasStrsm": SIDE**3,
    }
    assert flops["aten::_fft_r2c"] == flops["aten::_fft_c2r"] == 2.5 * SIDE**2 * 20
