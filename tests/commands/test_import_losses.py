"""What other profilers' files have lost, or hold in a form that is not understood."""

import json
from pathlib import Path

import pytest

from made_kineto import H100, MadeKineto, bf16
from made_steps import MadeSteps
from profiler import Trace


def launch_in_vain(made, name="cudaLaunchKernel"):
    made.api(name, 5, correlation=len(made.events) + 1)


@pytest.mark.parametrize(
    "name", ["cudaLaunchKernel", "cuLaunchKernelEx", "hipExtModuleLaunchKernel", "cudaGraphLaunch"]
)
def test_a_launch_without_its_kernel_is_a_loss(name):
    made = MadeSteps()
    launch_in_vain(made, name)
    made.kernel()
    launch_in_vain(made, name)
    for harmless in ("cudaMemcpyAsync", "cudaLaunchHostFunc", "hipLaunchHostFunc"):
        launch_in_vain(made, harmless)
    trace = made.trace()
    assert (trace.warnings(), trace.totals()["complete"]) == ({"launches_without_work": 2}, False)
    trace.export()
    assert Trace("export.json").warnings() == trace.warnings()


def test_with_every_kernel_lost_the_summary_does_not_deny_the_work():
    made = MadeSteps()
    launch_in_vain(made)
    assert "There is no GPU work" not in made.trace().analyze("summary")


@pytest.mark.parametrize("is_begun_in_trace", [True, False])
def test_a_captured_launch_is_no_loss_on_any_thread(is_begun_in_trace):
    made = MadeSteps()
    if is_begun_in_trace:
        made.api("cudaStreamBeginCapture", 5)
    launch_in_vain(made)
    made.events[-1]["tid"] = 10
    made.api("cudaStreamEndCapture", 5)
    launch_in_vain(made)
    made.kernel()
    made.events.reverse()
    assert made.trace().warnings() == {"launches_without_work": 1}


@pytest.mark.parametrize(
    ("category", "name"),
    [("cuda_runtime", "INVALID"), ("cuda_driver", "<unknown>"), ("xpu_runtime", "urEnqueueKernelLaunch")],
)
def test_a_kernel_keeps_its_operator_whatever_its_launch_is_called(category, name):
    made = MadeKineto().call("aten::mm", bf16(8, 8), bf16(8, 8))
    made.events[0] |= {"cat": category, "name": name}
    trace = made.trace()
    assert (trace.named("ops")["aten::mm"]["self_gpu_ns"], trace.warnings()) == (100_000, {})


@pytest.mark.parametrize(
    ("kind", "name", "count"),
    [
        ("process_name", "/device:GPU:0", 2),
        ("process_labels", "GPU 3", 2),
        ("process_name", "GPU0", 2),
        ("process_name", "Ascend Hardware", 2),
        ("thread_name", "Stream #13(Compute)", 2),
        ("process_name", "GPU Process", None),
        ("process_name", "/host:CPU", None),
    ],
)
def test_events_on_a_device_that_are_not_understood_are_a_loss(kind, name, count):
    place = {"pid": 1, "tid": 13}
    events = [{"ph": "X", "cat": "gpu", "name": "fusion", "ts": 10 * i, "dur": 5, **place} for i in range(2)]
    key = kind.partition("_")[2]
    Path("made.json").write_text(json.dumps([*events, {"ph": "M", "name": kind, "args": {key: name}, **place}]))
    trace = Trace("made.json")
    assert (trace.warnings().get("unknown_device_events"), trace.totals()["complete"]) == (count, count is None)


def test_an_id_with_a_decimal_point_is_that_number():
    made = MadeKineto().call("aten::relu", bf16(8))
    made.events[0] |= {"pid": 9.0, "tid": 9.0}
    trace = made.trace()
    assert trace.rows("sql", "SELECT DISTINCT pid, tid FROM slices") == [{"pid": 9, "tid": 9}]
    assert trace.named("ops")["aten::relu"]["self_gpu_ns"] == 100_000


@pytest.mark.parametrize(("second", "name"), [(H100["name"], H100["name"]), ("another", None)])
def test_a_device_that_is_not_listed_is_of_the_only_model_that_is(second, name):
    made = MadeKineto(deviceProperties=[H100, {**H100, "id": 1, "name": second}])
    with made.operator("aten::relu"):
        made.kernel(device=2)
    [row] = made.trace().rows("devices")
    assert (row["device"], row["name"]) == (2, name)


def test_work_of_an_unknown_category_is_a_loss():
    made = MadeKineto()
    made.kernel(category="privateuse1_kernel")
    assert made.trace().warnings()["unknown_device_events"] == 1
