"""PyTorch on an NVIDIA GPU."""

from pathlib import Path

import pytest

from profiler import ROOT, SHARED, Trace, line_of, lines_case, record, recording, torch_case, torch_python, window

pytestmark = pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs an NVIDIA GPU")

WORKLOADS = SHARED / "workloads/torch_models.py"
NAMES = """lenet vgg16 gpt_micro gpt_small small_matmul pointwise pointwise_fused pointwise_graph
    conv_fp32 conv_fp16 conv_bf16"""


def share_with_shapes(trace, condition="1"):
    timed = f"FROM kernels WHERE {condition}"
    share = trace.value(f"SELECT total(duration_ns) FILTER (WHERE operator_inputs NOT NULL) / sum(duration_ns) {timed}")
    print(f"{share:.5f} of kernel time has an operator with shapes, where {condition}")
    return share


@pytest.mark.parametrize("name", NAMES.split())
def test_kernels_of_the_workloads_have_operators_with_shapes(name):
    if not WORKLOADS.exists():
        pytest.skip("needs ../shared/workloads")
    trace = record([torch_python(), WORKLOADS, name, "--steps", 20])
    assert share_with_shapes(trace) >= 0.99
    assert share_with_shapes(trace, "pass IS NOT 'compilation'") >= 0.99
    assert trace.totals()["complete"]
    if name == "pointwise_graph":
        assert trace.value("SELECT count(*) FROM kernels WHERE graph AND operator = name") >= 20


def test_a_captured_model_has_the_operators_of_its_eager_run():
    trace = record(torch_case("whole_graph"))
    assert share_with_shapes(trace, "graph") == 1
    kernels = "SELECT operator, operator_inputs, pass, count(*) / {} FROM kernels WHERE {} GROUP BY 1, 2, 3"
    [(start, end)] = trace.sql("SELECT start_ns, end_ns FROM slices WHERE name = 'eager'")
    assert trace.sql(kernels.format(20, "graph")) == trace.sql(
        kernels.format(1, f"launch_start_ns BETWEEN {start} AND {end}")
    )
    assert trace.named("ops")["aten::convolution_backward"]["replayed_calls"] == 20
    assert trace.warnings() == {}


@pytest.mark.parametrize("options", [[], ["--no-ops"]])
def test_torch_profiler_works_and_the_trace_says_what_it_missed(options):
    trace = record(torch_case("own_profiler"), *options)
    for name in ("first.json", "second.json"):
        [row] = Trace(name).rows("ops", "--match", "aten::sin")
        assert (row["calls"], Trace(name).totals()["kernels"], row["self_gpu_ns"] > 0) == (7, 7, True)
        assert 0 < Trace(name).rows("launches")[0]["queue_ns"] < 10_000_000
    assert trace.value("SELECT count(*) FROM kernels WHERE name LIKE '%sin_kernel%'") == 5
    assert trace.value("SELECT count(*) FROM slices WHERE name = 'aten::sin'") == (0 if options else 22)
    assert trace.warnings() == {"gave_way_to_profiler": 1}


def test_examples():
    trace = record([torch_python(), ROOT / "examples/pytorch/pointwise.py"])
    for name, operators in (("eager", 3), ("compiled", 1), ("graphed", 3)):
        kernels = trace.rows("ops", "--list", "--range", name)
        assert (len(kernels), len({row["operator"] for row in kernels})) == (100 * operators, operators)
        assert all(row["shapes"][0] == [1 << 22] for row in kernels)
    assert trace.named("ops")["torch.compile (compiling)"]["cpu_total_ns"] > 0
    print(trace.result.stderr, trace.analyze("ops", "--tree"), trace.analyze("ops"))
    trace = record([torch_python(), ROOT / "examples/pytorch/network.py"])
    assert {row["direction"] for row in trace.rows("ops", "--list")} == {"forward", "backward", "optimizer"}
    print(trace.result.stderr)


def test_lines_of_kernels():
    trace = record(lines_case("train", 300, "cuda"))
    tanh = trace.sql("SELECT pass, line, count(*) FROM kernels WHERE operator LIKE 'aten::tanh%' GROUP BY 1, 2")
    assert tanh == [("backward", line_of("tanh"), 600), ("forward", line_of("tanh"), 600)]
    items = dict(trace.sql("SELECT line, count(*) FROM memcpys WHERE direction = 'DtoH' GROUP BY 1"))
    assert items == {line_of("item"): 300, line_of("rare item"): 6}


def test_a_python_with_its_own_path_has_operators_from_the_start_of_cuda():
    trace = record(["env", "PYTHONPATH=.", *lines_case("train", 20, "cuda")])
    tanh = trace.sql("SELECT pass, line, count(*) FROM kernels WHERE operator LIKE 'aten::tanh%' GROUP BY 1, 2")
    assert tanh == [("backward", line_of("tanh"), 40), ("forward", line_of("tanh"), 40)]
    assert trace.totals()["complete"], trace.result.stderr


def test_libtorch_without_python_has_operators():
    trace = record([torch_python(), ROOT / "tests/programs/torch_library.py"])
    assert trace.sql("SELECT operator FROM kernels") == [("aten::copy_",)], trace.result.stderr
    assert trace.totals()["complete"], trace.result.stderr


def test_the_peak_is_pytorchs_own():
    trace = record(lines_case("peak", "cuda"), "--memory")
    report = trace.report("memory")
    totals = report["totals"]
    assert [totals["peak_bytes"], totals["peak_reserved_bytes"]] == list(map(int, trace.result.stdout.split()))
    assert {row["line"] for row in report["rows"] if row["device"] == 0} == set(
        map(line_of, ["kept", "parts", "whole"])
    )


def record_expandable_segments(*options):
    trace = record(lines_case("grow"), *options, env={"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"})
    allocated, reserved, is_expandable = map(int, trace.result.stdout.split())
    print(allocated, reserved, trace.analyze("memory"))
    assert (allocated >= 700 << 20, is_expandable) == (True, 1)
    return trace.report("memory"), allocated, reserved


def test_the_peak_with_expandable_segments_is_pytorchs_own():
    report, allocated, reserved = record_expandable_segments("--memory")
    totals = report["totals"]
    assert (totals["allocator"], totals["peak_bytes"], totals["peak_reserved_bytes"]) == (
        "pytorch",
        allocated,
        reserved,
    )
    assert {row["line"] for row in report["rows"] if row["device"] == 0} == {line_of("grown")}


def test_the_driver_hands_out_what_expandable_segments_reserve():
    report, _, reserved = record_expandable_segments()
    assert report["totals"]["allocator"] == "driver"
    assert report["totals"]["peak_bytes"] == pytest.approx(reserved, rel=0.05)


def test_running_out_of_gpu_memory():
    trace = record(lines_case("fill_the_gpu"), "--memory", status=1)
    print(trace.analyze("memory"))
    report = trace.report("memory")
    totals = report["totals"]
    assert (totals["out_of_memory"], totals["refused_bytes"], totals["line"]) == (True, 1 << 30, line_of("hoard"))
    assert (report["rows"][0]["line"], report["rows"][0]["bytes"]) == (line_of("hoard"), totals["in_use_bytes"])


def test_three_windows_of_a_model_that_generates():
    with recording([torch_python(), ROOT / "examples/pytorch/generate.py"], "--paused") as launcher:
        launcher.stdout.readline()
        windows = [window(launcher.pid, 2) for _ in range(3)]
        launcher.terminate()
    for trace in windows:
        print(trace.result.stderr)
        assert {row["kind"] for row in trace.rows("steps")} - {None} == {"prefill", "decode"}
        assert (trace.totals()["complete"], share_with_shapes(trace) >= 0.99) == (True, True)


def test_kernels_keep_their_launches_over_many_short_windows():
    with recording([torch_python(), ROOT / "examples/pytorch/generate.py"], "--paused") as launcher:
        launcher.stdout.readline()
        windows = [window(launcher.pid, 0.2) for _ in range(12)]
        launcher.terminate()
    assert [share_with_shapes(trace) >= 0.95 for trace in windows] == 12 * [True]


def test_a_graph_captured_while_paused_has_its_operators():
    with recording(lines_case("serve_a_graph"), "--paused") as launcher:
        windows = [window(launcher.pid) for _ in range(2)]
    for trace in windows:
        assert trace.sql("SELECT DISTINCT line, module FROM kernels WHERE operator = 'aten::sigmoid'") == [
            (line_of("sigmoid"), "Model")
        ]
        assert share_with_shapes(trace) == 1
