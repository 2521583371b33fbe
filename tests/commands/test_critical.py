"""The replay of a step across streams and threads, and the rules that rest on it."""

import pytest

from made_kineto import bf16, f32
from made_steps import MadeSteps, looping
from profiler import PROF_ANALYZE, Trace, run

MARKER = "ProfilerStep#{}"
COMPUTE, UPLOADS = 7, 13


class MadePipeline(MadeSteps):
    """Each step computes for 2 ms on what the step before uploaded in 1.5 ms."""

    def __init__(self, waits_needlessly, records_waits):
        super().__init__()
        self.records_waits = records_waits
        self.last = {COMPUTE: [(0, 0), (0, 0)], UPLOADS: [(0, 0)]}  # ends, and the correlation ids of their events
        for number in range(12):
            with self.range(MARKER.format(number)):
                self.put(COMPUTE, "gemm", 2000, UPLOADS, -1)
                self.put(UPLOADS, "Memcpy HtoD (Pinned -> Device)", 1500, COMPUTE, -1 if waits_needlessly else -2)
                self.api("cudaEventSynchronize", max(1, self.last[COMPUTE][-2][0] + 2 - self.host_time))

    def put(self, stream, name, length, awaited, which):
        end, event = self.last[awaited][which]
        if self.records_waits:
            wait = {"stream": stream, "wait_on_stream": awaited, "wait_on_cuda_event_record_corr_id": event}
            call = {"correlation": len(self.events) + 1}
            self.add("cuda_sync", "Stream Wait Event", self.host_time, 1, {**wait, **call, "device": 0}, 0, stream)
            self.api("cudaStreamWaitEvent", 1, **call)
        launch = {"correlation": len(self.events) + 1}
        self.api("cudaLaunchKernel" if stream == COMPUTE else "cudaMemcpyAsync", 5, **launch)
        start = max(self.host_time, end + 3, self.last[stream][-1][0] + 1)
        category = "kernel" if stream == COMPUTE else "gpu_memcpy"
        self.add(category, name, start, length, {**launch, "device": 0, "stream": stream, "bytes": 10**8}, 0, stream)
        self.last[stream].append((start + length, len(self.events)))


def savings_us(trace):
    return {row["rule"]: row["saving_ns"] and row["saving_ns"] / 1000 for row in trace.rows("advice")}


def predicted_us(trace, *speed_ups):
    totals = trace.report("critical", *(word for each in speed_ups for word in ("--faster", each)))["totals"]
    assert totals["replayed_ns"] == pytest.approx(totals["step_ns"], rel=0.03)
    return totals["predicted_ns"] / 1000


@pytest.mark.parametrize("records_waits", [False, True])
def test_a_needless_wait_is_found_and_a_sound_pipeline_is_left_alone(records_waits):
    assert savings_us(MadePipeline(True, records_waits).trace()) == {"dependency": pytest.approx(1500, rel=0.1)}
    assert savings_us(MadePipeline(False, records_waits).trace()) == {}


def test_only_what_is_on_the_critical_path_is_worth_making_faster():
    trace = MadePipeline(waits_needlessly=False, records_waits=True).trace()
    first = trace.rows("critical")[0]
    assert (first["name"], first["kind"], first["share"]) == ("gemm", "kernel", pytest.approx(1, abs=0.01))
    assert predicted_us(trace, "HtoD=2") == pytest.approx(2000, rel=0.01)
    assert predicted_us(trace, "gemm=2") == pytest.approx(1500, rel=0.01)
    assert predicted_us(trace, "gemm=2", "HtoD=3") == pytest.approx(1000, rel=0.01)


@pytest.mark.parametrize("asked", ["gemm", "gemm=0", "=2", "gemm=fast", "nothing=2"])
def test_a_speed_up_that_makes_no_sense_is_refused(asked):
    result = run(PROF_ANALYZE, "critical", MadePipeline(False, False).trace().path, "--faster", asked)
    assert (result.returncode, asked in result.stderr) == (2, True)


def test_a_replay_that_is_far_off_promises_nothing():
    def step(made, *_):
        made.upload(3000, 10**7)
        made.gpu_time += 3000  # as if another program had the GPU
        made.kernel()
        made.wait()

    trace = looping(step, marker=MARKER).trace()
    assert trace.report("critical")["totals"]["predicted_ns"] is None
    assert savings_us(trace) == {"pageable_copy": None}
    assert "cannot say what a change would save" in trace.analyze("advice")


@pytest.mark.parametrize(("size", "is_blamed"), [(4, True), (10**6, False)])
def test_a_wait_is_not_blamed_if_the_host_works_on_what_it_brings(size, is_blamed):
    def step(made, *_):
        made.kernel(length=2000)
        made.kernel("Memcpy DtoH (Device -> Pinned)", 20, category="gpu_memcpy", bytes=size)
        made.wait()
        made.work(1500)

    assert ("synchronization" in savings_us(looping(step, marker=MARKER).trace())) == is_blamed


@pytest.mark.parametrize(
    ("name", "launches", "fix"),
    [("aten::_cudnn_attention_forward", True, "enable_cudnn_sdp"), ("aten::svd", False, "Run it on the GPU")],
)
def test_an_operator_that_stalls_the_host(name, launches, fix):
    def step(made, *_):
        with made.operator(name, f32(4)):
            made.host_time += 20_000
            if launches:
                made.kernel()
        made.call("aten::relu", f32(4), length=1000)
        made.wait()

    first = looping(step, marker=MARKER).trace().rows("advice")[0]
    assert (first["rule"], first["saving_ns"]) == ("host_operator", pytest.approx(20e6, rel=0.01))
    assert fix in first["fix"]


@pytest.mark.parametrize(
    ("last", "saving"), [("_foreach_addcdiv_", 8000 - 1000 * 7 / 4 / 0.85), ("_fused_adamw_", None)]
)
def test_an_optimiser_that_is_not_fused(last, saving):
    def step(made, *_):
        made.call("aten::relu", f32(4), length=5000)
        with made.range("Optimizer.step#AdamW.step"):
            for name in [*7 * ["_foreach_mul_"], last]:
                made.call("aten::" + name, (f32(1000),), length=1000)
        made.wait()

    assert savings_us(looping(step, marker=MARKER).trace()).get("optimizer") == pytest.approx(saving, rel=0.01)


@pytest.mark.parametrize(("channels_of_weights", "saving"), [(64, 1000 + 0.58 * 2000), (8, None)])
def test_converting_layouts_counts_unless_convolutions_are_grouped(channels_of_weights, saving):
    def step(made, *_):
        with made.operator("aten::cudnn_convolution", bf16(8, 64, 56, 56), bf16(64, channels_of_weights, 3, 3)):
            made.kernel("void cudnn::engines_precompiled::nchwToNhwcKernel<float>(int)", 1000)
            made.kernel("sm90_xmma_fprop_implicit_gemm_bf16bf16_bf16f32", 3000)
        made.call(
            "aten::native_batch_norm", kernel="void batch_norm_collect_statistics_kernel<float>(int)", length=2000
        )
        made.wait()

    assert savings_us(looping(step, marker=MARKER).trace()).get("layout") == pytest.approx(saving, rel=0.01)


@pytest.mark.parametrize("checkpoints", [1, 3])
def test_checkpoints_count_once_it_is_known_how_often_they_come(checkpoints):
    made = MadeSteps()
    for number in range(16):
        with made.range(MARKER.format(number)):
            made.call("aten::relu", f32(4), length=10_000)
            made.wait()
        if number % 4 == 3 and number // 4 < checkpoints:
            with made.operator("torch.save (saving)"):
                made.host_time += 80_000
    assert savings_us(made.trace()).get("checkpoint") == (pytest.approx(15_000, rel=0.02) if checkpoints > 1 else None)


def test_launches_beside_a_graph_are_not_told_to_become_one():
    def step(made, *_):
        launch = {"correlation": len(made.events) + 1}
        made.api("cudaGraphLaunch", 5, **launch)
        for node in range(50):
            made.add("kernel", "node", made.host_time + 2 * node, 1, {**launch, "device": 0, "stream": 7}, 0, 7)
        made.gpu_time = made.host_time + 100
        for _ in range(20):
            with made.operator("aten::relu", f32(4)):
                made.host_time += 40
                made.kernel(length=2)

    first = looping(step, marker=MARKER).trace().rows("advice")[0]
    assert (first["rule"], first["facts"]["launches"]) == ("launch_overhead", 20)
    assert "reduce-overhead" not in first["fix"]


def test_an_export_keeps_no_number_of_a_call_that_it_has_renumbered():
    events = MadePipeline(True, True).trace().export()["traceEvents"]
    waits = [event["args"] for event in events if event.get("name") == "Stream Wait Event"]
    assert {wait["wait_on_cuda_event_record_corr_id"] for wait in waits} == {-1}
    assert savings_us(Trace("export.json")) == {"dependency": pytest.approx(1500, rel=0.1)}
