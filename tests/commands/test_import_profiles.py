"""The files of AMD's profilers, XProf, ONNX Runtime and PyTorch on Intel's GPUs."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

import made_profiles as made
from made_kineto import f32
from made_steps import MadeSteps
from profiler import PROF_ANALYZE, ROOT, Trace, run

JAX_PROFILE = ROOT / "tests/fixtures/xprof"
each_writer = pytest.mark.parametrize("write", made.WRITERS)


def figures(trace):
    totals = trace.totals()
    return totals["kernels"], totals["kernel_ns"], totals["memcpys"]


@each_writer
def test_work_is_joined_to_its_launches_and_steps(write):
    trace = Trace(write("profile", 6))
    assert figures(trace) == (12, 4_800_000, 6)
    assert trace.warnings() == {}
    assert {name: row["calls"] for name, row in trace.named("kernels").items()} == {"scale(float*)": 6, "blur": 6}
    assert [(row["span_ns"], row["launches"]) for row in trace.rows("steps")] == 6 * [(made.STEP_NS, 3)]
    assert [row["direction"] for row in trace.rows("copies")] == ["HtoD"]


@pytest.mark.parametrize("write", [made.rocprofv3, made.rocpd, made.rocpd_with_tracks])
def test_amds_grids_are_in_blocks_and_its_gpu_has_roofs(write):
    trace = Trace(write("profile", 2))
    shapes = trace.analyze("sql", "SELECT DISTINCT grid_x, block_x FROM kernels", "--format", "csv")
    assert shapes.split()[1:] == ["4,256"]
    assert "Roofs of AMD Instinct MI300X" in trace.analyze("devices")
    assert trace.named("api")["hipLaunchKernel"]["calls"] == 4


@each_writer
def test_a_compressed_file_reads_the_same(write):
    Path("profile.gz").write_bytes(gzip.compress(write("profile", 3).read_bytes()))
    assert figures(Trace("profile.gz")) == (6, 2_400_000, 3)


@each_writer
def test_a_file_that_is_cut_short_is_refused_or_says_so(write):
    whole = write("profile", 60).read_bytes()
    Path("cut").write_bytes(whole[: len(whole) * 3 // 4])
    result = run(PROF_ANALYZE, "summary", "cut")
    assert result.returncode in (0, 2)
    assert any(words in result.stdout + result.stderr for words in ("cut short", "damaged"))


def test_events_that_xprof_dropped_are_a_loss():
    trace = Trace(made.xplane("profile", 2, warning="Already too many activity events, drop the buffer"))
    assert (trace.warnings(), trace.totals()["complete"]) == ({"profiler_lost_events": 1}, False)


def test_kernels_on_a_row_of_unknown_meaning_are_a_loss():
    path = made.xprof_json("profile", 2)
    path.write_text(path.read_text().replace("Stream #13", "Queue 13"))
    assert Trace(path).warnings()["unknown_device_events"] == 6


def test_a_call_whose_first_kernel_lacks_its_instruction_counts_once():
    program = {"hlo_module": "jit_f", "program_id": 1}
    stats = [
        ("pad", {"hlo_op": "pad", **program}),
        ("turn", {}),
        ("unfold", {}),
        ("gemm", {"hlo_op": "conv", **program}),
    ]
    events = [
        (name, (1000 * i, 1000 * i + 500), {**given, "correlation_id": 9 if not given else i})
        for i, (name, given) in enumerate(stats)
    ]
    instructions = [("pad", "fusion"), ("turn", "fusion"), ("conv", "custom-call")]
    Path("profile").write_bytes(
        made.plane("/device:GPU:0", 13, "Stream #13", events) + made.plane_of_program("jit_f(1)", instructions)
    )
    [call] = [row for row in Trace("profile").rows("roofline") if row["gpu_ns"] == 1000]
    assert call["calls"] == 1


def test_kernels_alone_repeat_within_their_stream_and_have_no_critical_path():
    content = json.loads(made.rocprofv3("profile", 30).read_text())
    records = content["rocprofiler-sdk-tool"][0]["buffer_records"]
    kernels = records["kernel_dispatch"]
    for number, kernel in enumerate(kernels[::2]):
        start = kernel["start_timestamp"] + (number**3 % 7 - 2) * 100_000
        kernels.append({**kernel, "stream_id": {"handle": 9}, "start_timestamp": start, "end_timestamp": start + 10})
    records.update(hip_api=[], marker_api=[], memory_copy=[])
    trace = Trace(made.saved("kernels", content))
    assert trace.report("steps")["totals"]["median_ns"] == made.STEP_NS
    assert "% of it.\n" in trace.analyze("summary")
    assert ["only the GPU's work" in trace.analyze(name) for name in ("critical", "idle", "advice")] == 3 * [True]
    assert "host" not in trace.analyze("steps")


def test_onnx_nodes_have_their_modules_and_work():
    trace = Trace(made.onnx_runtime("profile", 2))
    product = trace.named("roofline")["onnx::MatMul"]
    assert (product["flops"], product["bytes"]) == (2 * 2 * 8 * 16 * 4, 2 * 4 * (128 + 64 + 32))
    assert trace.rows("modules")[0]["name"] == "head"


def test_the_time_between_onnx_runs_is_a_pause():
    events = json.loads(made.onnx_runtime("profile", 6).read_text())
    for event in events:
        event["ts"] += 9000 * (event["ts"] % 1_000_000 // 1000)
    assert Trace(made.saved("spread", events)).report("steps")["totals"]["median_ns"] == made.STEP_NS


def test_an_onnx_profile_must_be_closed_and_alone():
    Path("runs").mkdir()
    whole = made.onnx_runtime("runs/first.json", 2).read_text()
    Path("runs/second.json").write_text(whole.removesuffix("]"))
    assert Trace("runs/second.json").warnings() == {"file_cut_short": 1}
    assert "Give it alone" in run(PROF_ANALYZE, "summary", "runs").stderr


def test_intels_kernels_belong_to_their_operators():
    steps = MadeSteps()
    steps.call("aten::mm", f32(8, 8), f32(8, 8), length=800)
    for event in steps.events:
        if event["cat"] == "cuda_runtime":
            event.update(cat="xpu_runtime", name="urEnqueueKernelLaunch")
    trace = steps.trace()
    assert (trace.named("ops")["aten::mm"]["self_gpu_ns"], trace.warnings()) == (800_000, {})


def test_a_real_jax_profile_has_its_steps_work_and_lines():
    trace = Trace(JAX_PROFILE / "vm.xplane.pb")
    steps = trace.report("steps")["totals"]
    # Three layers of 4096 x 2048 x 2048, forward and twice backward, but for the first layer's input.
    assert (steps["phase"], steps["steps"]) == ("training", 8)
    assert steps["flops_per_step"] == pytest.approx(8 * 2 * 4096 * 2048 * 2048, rel=0.01)
    assert trace.report("roofline")["totals"]["coverage"] > 0.99
    assert "jax_profile.py:15" in trace.analyze("kernels")


def test_both_forms_of_a_jax_profile_agree_and_their_folder_counts_one():
    shutil.copytree(JAX_PROFILE, "logs/plugins/profile/run")
    kernels, kernel_ns, copies = figures(Trace(JAX_PROFILE / "vm.xplane.pb"))
    assert figures(Trace(JAX_PROFILE / "vm.trace.json.gz")) == (kernels, pytest.approx(kernel_ns, rel=1e-3), copies)
    assert figures(Trace("logs")) == (kernels, kernel_ns, copies)
