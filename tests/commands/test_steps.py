"""Steps and their ledgers."""

import json
import random

import pytest

from made_kineto import f32
from made_steps import MadeSteps, batches, looping
from profiler import PROF_ANALYZE, SHARED, Trace, built, run

ACCOUNTS = ("compute_ns", "communication_ns", "copy_ns", "idle_ns")
LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"


def shared(name):
    path = SHARED / "traces" / name
    return json.loads(path.read_text()).items() if path.exists() else []


def training(made):
    made.work(300, LOADER)
    made.upload(50, 1000)
    made.kernel("forward", 400)
    made.kernel("ncclDevKernel_AllReduce", 70)
    made.wait()


def evaluation(made):
    made.kernel("infer", 30)
    made.kernel("argmax", 10)
    made.wait()


@pytest.mark.parametrize(
    ("marker", "options"), [("ProfilerStep#{}", []), ("batch {}", ["--step", "batch"]), (None, [])]
)
def test_the_ledger_of_a_known_step(marker, options):
    rows = looping(training, marker=marker).trace().rows("steps", *options)
    assert [row["step"] for row in rows] == [1, 2, 3, 4, 5, 6]
    for row in rows[1:]:
        assert [row[key] for key in ("span_ns", *ACCOUNTS)] == [825_000, 400_000, 70_000, 50_000, 305_000]
        assert {cause: ns for cause, ns in row["idle_by_cause"].items() if ns} == {
            "data_loading": 300_000,
            "launch": 5000,
        }


def test_a_step_ends_with_its_gpu_work_when_the_host_runs_ahead():
    rows = looping(lambda made: made.kernel(length=1000), marker="ProfilerStep#{}").trace().rows("steps")
    assert [(row["span_ns"], row["idle_ns"]) for row in rows] == [(1_005_000, 5000)] + [(1_000_000, 0)] * 5


@pytest.mark.parametrize("has_optimizer", [False, True])
def test_evaluation_between_epochs_is_a_kind_of_its_own(has_optimizer):
    made = MadeSteps()
    for _ in range(3):
        for _ in range(8):
            training(made)
            if has_optimizer:
                made.work(1, "Optimizer.step#SGD.step")
        for _ in range(5):
            evaluation(made)
    rows = made.trace().rows("steps")
    kinds = {row["kind"] for row in rows if not row["warmup"]}
    by_kind = {kind: {row["compute_ns"] for row in rows if row["kind"] == kind} for kind in kinds}
    assert sorted(by_kind.values(), key=min) == [{40_000}, {400_000}]
    assert sum(row["compute_ns"] == 400_000 for row in rows) == 24


@pytest.mark.parametrize("launches", [400, 401, 500, 599, 700, 900, 1100])
def test_a_short_last_step_leaves_the_others_whole(launches):
    rows = batches(launches, 200).trace().rows("steps")
    assert [row["launches"] for row in rows] == [min(200, left) for left in range(launches, 0, -200)]


def test_a_first_step_without_the_others_pause_is_set_apart():
    def step(made):
        made.kernel()
        made.wait()
        made.host_time += 1000

    report = looping(step).trace().report("steps")
    assert [row["warmup"] for row in report["rows"]] == [True] + [False] * 5
    assert report["totals"]["step_ns"] == 1_105_000


def test_jitter_in_short_kernels_makes_no_kinds():
    made = MadeSteps()
    for length in (1, 9, 2, 12, 1, 8):
        made.kernel(length=length)
        made.wait()
    assert len({row["kind"] for row in made.trace().rows("steps") if not row["warmup"]}) == 1


def test_layers_are_not_steps():
    made = MadeSteps()
    for name in ["embed", *["attend", "project"] * 12, "head"]:
        made.kernel(name)
    assert [row["launches"] for row in made.trace().rows("steps")] == [26]


def test_a_loop_that_only_waits_now_and_then_has_a_step_for_each_turn():
    made = MadeSteps()
    made.kernel("fill")
    for turns in (5, 40):
        for name in ["product", "activation"] * turns:
            made.kernel(name)
        made.wait()
    assert [row["launches"] for row in made.trace().rows("steps")] == [2] * 45


def test_warm_up_is_set_apart_and_a_slow_step_gets_its_cause():
    made = MadeSteps()
    for number in range(8):
        with made.range(f"ProfilerStep#{number}"):
            if number == 0:
                made.api("cudaMalloc", 5000)
            if number == 5:
                made.work(2000, LOADER)
            training(made)
    trace = made.trace()
    assert [row["warmup_reason"] for row in trace.rows("steps")] == ["first allocations"] + [None] * 7
    assert "Step 6 at 9.12 ms takes 2.83 ms: 2.00 ms more in data loading." in trace.analyze("steps")


def test_reading_stacks_is_the_recordings_cost():
    made = MadeSteps()
    for number in range(8):
        with made.range(f"ProfilerStep#{number}"):
            if number == 5:
                made.add("overhead", "Reading Python's stack", made.host_time, 2000, {})
                made.host_time += 2000
            made.work(100)
            training(made)
    rows = made.trace().rows("steps")
    assert (rows[5]["warmup"], rows[5]["recording_ns"] - rows[4]["recording_ns"]) == (False, 2_000_000)
    assert "2.00 ms more in the profiler's own work." in made.trace().analyze("steps")


def test_steps_select_the_events_of_any_report():
    trace = looping(training).trace()
    assert trace.named("kernels", "--steps", "2:4")["forward"]["calls"] == 3
    assert [row["step"] for row in trace.rows("steps", "--steps", "5:")] == [5, 6]
    for bad, message in (("9:9", "the trace has 6 steps"), ("0:2", "count from 1"), ("a", "such as 3:10")):
        result = run(PROF_ANALYZE, "kernels", trace.path, "--steps", bad)
        assert (result.returncode, message in result.stderr) == (2, True)


@pytest.mark.parametrize("options", [[], ["--step", "st.p"]])
def test_every_step_of_a_long_run_counts(options):
    assert run(built("tests/make_trace"), "long.profdb", 600_000).returncode == 0
    trace = Trace("long.profdb")
    report = trace.report("steps", *options)
    count = trace.value("SELECT count(*) FROM slices WHERE name = 'step'")
    assert ([row["step"] for row in report["rows"]], report["totals"]["steps"]) == (list(range(1, count + 1)), count)
    assert sum(row["compute_ns"] for row in report["rows"]) == trace.totals()["kernel_ns"]
    assert trace.rows("steps", "--steps", "100:101", *options) == report["rows"][99:101]


def test_rare_stalls_in_a_long_run_count_in_their_true_share():
    made = MadeSteps()
    for number in range(12_000):
        with made.range(f"ProfilerStep#{number}"):
            made.work(2_000_000 if number % 1000 == 999 else 0, LOADER)
            made.kernel(length=995)
            made.wait()
    report = made.trace().report("summary")
    assert [report["step"][key] for key in ("median_ns", "step_ns", "p95_ns")] == [1_000_000, 3_000_000, 1_000_000]
    assert report["ledger"]["idle_by_cause"]["data_loading"] == 2_000_000
    [finding] = report["advice"]
    assert (finding["rule"], finding["saving_ns"]) == ("data_loading", pytest.approx(2e6, rel=0.01))
    headline = "A step usually takes 1.00 ms, but 3.00 ms on average, and the GPU is idle for 67% of that"
    assert headline in made.trace().analyze("summary")


def test_the_headline_is_of_the_program_without_the_profiler():
    def step(made):
        for _ in range(50):
            made.work(10)
            made.call("aten::relu", length=5)
        made.wait()

    trace = looping(step, marker="ProfilerStep#{}").trace()
    totals = trace.report("steps")["totals"]
    assert totals["unrecorded_step_ns"] == pytest.approx(totals["median_ns"] - totals["recording_ns"], rel=0.01)
    assert (totals["recording_ns"] > 0.2 * totals["median_ns"], totals["unrecorded_basis"]) == (True, "estimated")
    assert f"takes about {totals['unrecorded_step_ns'] / 1000:.0f} us without the profiler" in trace.analyze("summary")


def test_recording_costs_nothing_while_the_gpu_has_a_backlog():
    def step(made):
        made.work(500)
        made.kernel(length=2000)
        for _ in range(50):
            made.call("aten::relu", length=5)
        made.wait()

    totals = looping(step, marker="ProfilerStep#{}").trace().report("steps")["totals"]
    assert totals["recording_ns"] < 20_000


@pytest.mark.parametrize("path", sorted(SHARED.glob("traces/*/**/*.gz")), ids=lambda path: path.name)
def test_every_ledger_adds_up(path):
    report = Trace(path).report("steps")
    if report["rows"]:
        assert sum(phase["total_ns"] for phase in report["totals"]["phases"]) == Trace(path).totals()["wall_ns"]
    for row in report["rows"]:
        assert min(row[key] for key in ACCOUNTS) >= 0
        assert sum(row[key] for key in ACCOUNTS) == row["span_ns"]
        assert sum(row["idle_by_cause"].values()) == row["idle_ns"]


@pytest.mark.parametrize(("name", "expected"), shared("reference/pytorch_reference.json"), ids=lambda x: str(x)[:20])
def test_reference_traces_have_their_steps(name, expected):
    rows = Trace(SHARED / "traces/reference" / name).rows("steps")
    assert (len(rows), rows[-1]["warmup"]) == (expected["steps"], False)


@pytest.mark.parametrize(
    ("name", "published"),
    [
        (name, entry["published"]["gpu_timeline_ms"]["value"])
        for name, entry in shared("public/expected.json")
        if "computation_time" in entry.get("published", {}).get("gpu_timeline_ms", {}).get("value", {})
    ],
    ids=lambda x: str(x)[:30],
)
def test_published_timelines(name, published):
    trace = Trace(SHARED / "traces/public" / name)
    trace.analyze("import", "-o", "own.profdb")
    rows = trace.rows("steps")
    # The published figures leave it out. In these traces it overlaps nothing.
    unlaunched_ns = Trace("own.profdb").value(
        f"SELECT total(max(0, end_ns - max(start_ns, {rows[0]['start_ns']}))) FROM "
        "(SELECT start_ns, end_ns, launch_start_ns FROM kernels UNION ALL "
        "SELECT start_ns, end_ns, launch_start_ns FROM memsets) WHERE launch_start_ns IS NULL"
    )
    rows[0]["compute_ns"] -= unlaunched_ns
    for ours, theirs in zip(ACCOUNTS, ("computation_time", "exposed_comm_time", "exposed_memcpy_time"), strict=False):
        assert sum(row[ours] for row in rows) / 1e6 == pytest.approx(published[theirs], rel=1e-3, abs=1e-5)


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared/traces")
def test_published_step_and_communication():
    expected = dict(shared("public/expected.json"))
    name = "kineto/v100_resnet50_2021.json.gz"
    published = expected[name]["published"]["mean_step_us"]["value"]
    rows = Trace(SHARED / "traces/public" / name).rows("steps")
    ours = [(row["span_ns"], row["compute_ns"], row["copy_ns"], row["idle_by_cause"]["data_loading"]) for row in rows]
    theirs = (
        published["step"],
        published["Kernel"] + published["Memset"],
        published["Memcpy"],
        published["DataLoader"],
    )
    assert [sum(each) / len(rows) / 1000 for each in zip(*ours, strict=True)] == pytest.approx(theirs, rel=0.01)
    name = "kineto/mi300_resnet_ddp_rccl.json.gz"
    Trace(SHARED / "traces/public" / name).analyze("import", "-o", "own.profdb")
    first_ns = Trace("own.profdb").value("SELECT min(start_ns) FROM kernels WHERE launch_start_ns IS NOT NULL")
    [rank] = Trace("own.profdb").rows("ranks", "--from", f"{first_ns}ns")
    published = expected[name]["published"]["gpu_timeline_ms"]["value"]
    assert rank["communication_ns"] / 1e6 == pytest.approx(published["total_comm_time"], rel=1e-3)


def test_evaluation_after_the_last_optimiser_step_is_kept():
    made = MadeSteps()
    for _ in range(4):
        training(made)
        made.work(1, "Optimizer.step#SGD.step")
    for _ in range(5):
        evaluation(made)
    assert [row["compute_ns"] for row in made.trace().rows("steps")] == [400_000] * 4 + [40_000] * 5


def test_uploads_before_the_loop_and_the_profilers_closing_step_are_no_steps():
    made = MadeSteps()
    for _ in range(16):
        made.upload(10, 1000)
        made.wait()
    for _ in range(3):
        evaluation(made)
    assert [row["launches"] for row in made.trace().rows("steps")] == [2] * 3
    made = looping(training, count=1, marker="ProfilerStep#{}")
    made.work(10, "ProfilerStep#1")
    assert [(row["launches"], row["warmup"]) for row in made.trace().rows("steps")] == [(3, False)]


def test_a_cost_that_never_ends_is_not_warm_up():
    def step(made):
        made.api("cuModuleLoadData", 3000)
        evaluation(made)

    assert not any(row["warmup"] for row in looping(step, 20, "ProfilerStep#{}").trace().rows("steps"))


def test_a_step_that_runs_work_from_before_the_trace_is_set_apart():
    made = MadeSteps()
    made.add("kernel", "earlier", 0, 5000, {"device": 0, "stream": 7}, 0, 7)
    made.gpu_time = 5000
    for number in range(3):
        with made.range(f"ProfilerStep#{number}"):
            made.kernel(length=1000)
    rows = made.trace().rows("steps")
    assert [(row["launches"], row["warmup"]) for row in rows] == [(1, True), (1, False), (1, False)]


def test_setting_up_is_no_step_and_a_rare_long_gap_is_a_pause():
    made = MadeSteps()
    made.kernel("fill")
    for number in range(40):
        made.host_time += 1_000_000 if number in (0, 20) else 200
        made.kernel("loop")
    totals = made.trace().report("steps")["totals"]
    phases = {phase["phase"]: round(phase["total_ns"] / 1e9, 2) for phase in totals["phases"]}
    assert (totals["steps"], totals["median_ns"], phases["start_up"], phases["pause"]) == (40, 205_000, 1, 1)


def test_a_compilers_trials_are_not_steps():
    made = MadeSteps()
    with made.range("compile_fx (dynamo_timed)"):
        for _ in range(30):
            made.work(5000)
            made.call("aten::mm")
            made.wait()
    for _ in range(6):
        evaluation(made)
    assert {row["launches"] for row in made.trace().rows("steps") if not row["warmup"]} == {2}


def test_selecting_steps_or_time_while_the_host_runs_ahead():
    trace = looping(lambda made: made.call("aten::relu", length=1000), 10, "ProfilerStep#{}").trace()
    assert trace.named("ops", "--steps", "5:7")["aten::relu"]["calls"] == 3
    assert "Median of 3 steps" in trace.analyze("summary", "--steps", "5:7")
    [row] = trace.rows("steps", "--from", "5ms", "--to", "7ms")
    assert (row["span_ns"], row["compute_ns"]) == (2_000_000, 2_000_000)


def test_the_summary_leads_with_the_ledger_and_the_top_finding():
    def step(made):
        made.work(3000, LOADER)
        made.call("aten::relu", length=1000)
        made.wait()

    text = looping(step, marker="ProfilerStep#{}").trace().analyze("summary")
    parts = ["mostly waiting for data", "  compute  1.00 ms", "1. ~3.00 ms  The GPU waits", "Operator, per step"]
    assert sorted(parts, key=text.index) == parts
    assert len(text.splitlines()) < 24


def operators_per_step(step):
    lines = looping(step, marker="ProfilerStep#{}").trace().analyze("summary").partition("Operator, per step")[2]
    return {name: int(calls) for name, calls, *_ in map(str.split, lines.split("\n\n")[0].splitlines()[1:])}


def test_a_call_counts_once_though_other_operators_run_inside_it():
    def step(made):
        with made.operator("aten::_cudnn_rnn_backward"):
            made.kernel("cell")
            made.call("aten::copy_", f32(1000), f32(1000))
            made.kernel("cell")
        made.wait()

    assert operators_per_step(step) == {"_cudnn_rnn_backward": 1, "copy_": 1}


def test_a_kernel_does_not_share_a_row_with_an_operator_of_its_name():
    def step(made):
        made.call("aten::mm", f32(8, 8), f32(8, 8))
        made.kernel("mm")
        made.wait()

    assert operators_per_step(step) == {"aten::mm": 1, "mm": 1}


@pytest.mark.parametrize("seed", range(20))
def test_threads_that_launch_at_the_same_moments_have_sound_steps(seed):
    made, chance = MadeSteps(), random.Random(seed)
    for thread in range(4):
        host_us = gpu_us = 0
        for _ in range(60):
            launch = {"correlation": len(made.events) + 1}
            made.add("cuda_runtime", "cudaLaunchKernel", host_us, 1, launch, tid=9 + thread)
            gpu_us = max(gpu_us, host_us + chance.choice([0, 1, 300]))
            length = chance.choice([0, 1, 30])
            made.add("kernel", "k", gpu_us, length, {**launch, "device": 0, "stream": 7 + thread}, 0, 7 + thread)
            host_us, gpu_us = host_us + chance.choice([2, 3, 50]), gpu_us + length
    rows = made.trace().rows("steps")
    assert rows
    assert [row for row in rows if not 0 <= row["recording_ns"] <= row["span_ns"]] == []
