"""Each rule, on a step whose saving can be worked out by hand."""

import itertools

import pytest

from made_kineto import bf16, f32
from made_steps import MadeSteps, looping
from profiler import SHARED, Trace

LARGE = f32(1 << 26)
SCORES = bf16(96, 2048, 2048)


def healthy(made):
    made.call("aten::mm", bf16(8192, 8192), bf16(8192, 8192), kernel="nvjet_tst_128x256_64x4_2x1_v_bz_NNT", length=1500)


def data_loading(made):
    made.work(3000, "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__")
    made.kernel(length=2000)
    made.wait()


def launch_overhead(made):
    for _ in range(100):
        made.kernel(length=1)
        made.host_time += 10


def synchronization(made):
    made.work(1000)
    made.kernel(length=2000)
    made.wait()


def allocation(made):
    made.api("cudaMalloc", 3000)
    made.kernel(length=1000)


def pageable_copy(made):
    made.upload(10_000, 100_000_000)


def repeated_copy(made):
    with made.operator("aten::copy_", bf16(4096, 8192), bf16(4096, 8192)):
        made.upload(1400, 1 << 26, "Pinned")
    made.call("aten::mm", bf16(8192, 8192), bf16(8192, 4096), length=700)


def fusion(made):
    for name in ("cos", "sin", "tanh"):
        made.call(f"aten::{name}", LARGE, length=180)


def attention(made):
    made.call("aten::bmm", bf16(96, 2048, 64), bf16(96, 64, 2048), length=400)
    made.call("aten::_softmax", SCORES, -1, False, length=800)
    made.call("aten::bmm", SCORES, bf16(96, 2048, 64), length=400)


def tensor_cores(made):
    made.call("aten::mm", f32(4096, 4096), f32(4096, 4096), kernel="ampere_sgemm_128x32_nn", length=3000)


def underfilled(made):
    made.kernel(length=1000, grid=(33, 1, 1))


def exposed_communication(made):
    made.kernel(length=1000)
    made.kernel("ncclDevKernel_AllReduce", 400)


@pytest.mark.parametrize(
    ("step", "saving_us"),
    [
        (data_loading, 3000),
        (launch_overhead, 1500 - 303 - 200),
        (synchronization, 1000),
        (allocation, 2000),
        (pageable_copy, 8000),
        (repeated_copy, 1400),
        (fusion, 360),
        (attention, 1340),
        (tensor_cores, 2600),
        (underfilled, 375),
        (exposed_communication, 400),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_each_rule_leads_with_its_saving(step, saving_us):
    [best, *_] = looping(step, marker="ProfilerStep#{}").trace().rows("advice")
    assert best["rule"] == step.__name__
    assert best["saving_ns"] == pytest.approx(1000 * saving_us, rel=0.02)


def test_a_healthy_step_gets_no_advice():
    trace = looping(healthy, marker="ProfilerStep#{}").trace()
    assert trace.rows("advice") == []
    assert "No rule would save" in trace.analyze("advice")


@pytest.mark.parametrize(
    ("runs", "waits"),
    [([20] * 8, 7), ([20] * 3, None), ([100] + [1] * 30, None)],
    ids=["a solver's iterations", "a loss between the passes", "statistics at the end"],
)
def test_a_step_that_waits_split_is_not_told_to_become_one_graph(runs, waits):
    def step(made):
        for launches in runs:
            for _ in range(launches):
                with made.operator("aten::relu", f32(4)):
                    made.host_time += 40
                    made.kernel(length=2)
            with made.operator("aten::is_nonzero", f32(1)):
                made.wait()

    first = looping(step, marker="ProfilerStep#{}").trace().rows("advice")[0]
    assert (first["rule"], first["facts"].get("waits")) == ("launch_overhead", waits)
    assert ("torch.cuda.graph" if waits is None else "split the step 7 times, in aten::is_nonzero") in first["fix"]


@pytest.mark.parametrize(
    ("calls", "chain"),
    [
        ([("copy_", LARGE, LARGE)] * 3, None),
        ([("cos", LARGE), ("fill_", LARGE, 0)], None),
        ([("copy_", LARGE, LARGE), ("copy_", LARGE, LARGE), ("cos", LARGE)], ["copy_", "cos"]),
        ([("cos", LARGE), ("fill_", LARGE, 0), ("sin", LARGE)], ["fill_", "sin"]),
    ],
)
def test_a_chain_ends_at_a_call_that_cannot_have_read_the_last_result(calls, chain):
    def step(made):
        for name, *inputs in calls:
            made.call(f"aten::{name}", *inputs, length=180)

    rows = looping(step, marker="ProfilerStep#{}").trace().rows("advice")
    assert [row["facts"]["operators"] for row in rows] == ([chain] if chain else [])


def test_faster_kernels_save_nothing_while_the_host_is_the_limit():
    def step(made):
        made.work(5000)
        fusion(made)

    assert looping(step, marker="ProfilerStep#{}").trace().rows("advice") == []


@pytest.mark.parametrize(("waits_between", "savings_us"), [(False, []), (True, [1000])])
def test_the_last_wait_of_a_run_without_steps_costs_nothing(waits_between, savings_us):
    made = MadeSteps()
    made.kernel("first", length=1000)
    if waits_between:
        made.wait()
    made.work(3000)
    made.kernel("second", length=2000)
    made.wait()
    savings = [row["saving_ns"] / 1000 for row in made.trace().rows("advice")]
    assert savings == pytest.approx(savings_us, rel=0.02)


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared/traces")
def test_real_traces():
    def advice(name):
        return Trace(SHARED / f"traces/{name}.json.gz").rows("advice")

    resnet, pointwise = advice("public/kineto/v100_resnet50_2021")[0], advice("reference/pointwise")[0]
    # The GPU waits 59 ms for data. A host without the profiler's 13 ms would load that much earlier.
    assert (resnet["rule"], resnet["saving_ns"]) == ("data_loading", pytest.approx(59e6 - 13e6, rel=0.1))
    assert (pointwise["rule"], pointwise["saving_ns"]) == ("fusion", pytest.approx(357e3, rel=0.02))
    assert advice("public/kineto/h100_bert_small")[0]["rule"] == "launch_overhead"
    assert "fusion" not in [row["rule"] for row in advice("reference/pointwise_fused")]


@pytest.mark.parametrize("phase", [0, 1])
def test_a_stall_in_every_other_step_counts_half(phase):
    numbers = itertools.count(phase)

    def step(made):
        made.work(2000 * (next(numbers) % 2), "load_data")
        made.kernel(length=1000)
        made.wait()

    [row, *_] = looping(step, 200, "ProfilerStep#{}").trace().rows("advice")
    assert row["saving_ns"] == pytest.approx(1e6, rel=0.02)


def test_small_grids_side_by_side_fill_the_device():
    def step(made):
        start = made.gpu_time
        for stream in range(4):
            made.gpu_time = start
            made.kernel(length=1000, grid=(33, 1, 1), stream=stream)
        made.wait()

    assert looping(step, marker="ProfilerStep#{}").trace().rows("advice") == []


def test_idle_time_that_no_rule_explains_is_mentioned():
    def step(made):
        made.work(50_000, "tokenize")
        made.kernel()

    assert "No rule could judge" in looping(step, marker="ProfilerStep#{}").trace().analyze("advice")


def test_filters_choose_the_findings_that_text_shows():
    def step(made):
        made.work(3000, "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__")
        made.upload(2000, 8 << 20)
        made.kernel(length=1000)
        made.wait()

    trace = looping(step, marker="ProfilerStep#{}").trace()
    first, second, *_ = (row["rule"] for row in trace.rows("advice"))
    for options, shown in ((["--match", second], [second]), (["--limit", 1], [first]), (["--match", "none"], [])):
        for form in ("text", "markdown"):
            text = trace.analyze("advice", *options, "--format", form).replace("\\", "")
            assert [rule for rule in (first, second) if f"{rule}: saves" in text] == shown
            assert ("No row matches" in text) == (not shown)
