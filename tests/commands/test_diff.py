"""Comparing two runs."""

import itertools
import random

import pytest

from made_kineto import bf16, f32
from made_steps import MadeSteps, batches, looping, noisy_run
from profiler import PROF_ANALYZE, SHARED, Trace, run


def saved(made, name):
    return made.save(name)


def gate(before, after, *options):
    return run(PROF_ANALYZE, "diff", before, after, "--fail-above", 5, *options)


def noisy_pair(seed, steps, noise, change, **scene):
    chance = random.Random(seed)
    sizes = [chance.randrange(100, 400) for _ in range(steps)]
    return [
        noisy_run(chance, sizes, noise, **scene, **own).save(name)
        for name, own in (("before.json", {}), ("after.json", change))
    ]


def product(tensor, kernel, *lengths):
    each = itertools.cycle(lengths)

    def step(made):
        made.call("aten::mm", tensor(512, 512), tensor(512, 512), kernel=kernel, length=next(each))
        made.wait()

    return step


def test_an_operator_matches_across_types_and_kernels():
    before = saved(looping(product(f32, "ampere_sgemm_128x32_nn", 300)), "before.json")
    after = saved(looping(product(bf16, "nvjet_tst_128x256_64x4_2x1_v_bz_NNT", 100), count=9), "after.json")
    report = Trace(before).report("diff", after)
    [row] = report["rows"]
    assert (row["name"], row["before_ns"], row["after_ns"], row["verdict"]) == ("aten::mm", 300_000, 100_000, "faster")
    assert (row["before_tensor_cores"], row["after_tensor_cores"], row["before_bytes"] / row["after_bytes"]) == (
        False,
        True,
        2,
    )
    assert report["totals"]["verdict"] == "faster"
    assert "ampere_sgemm_128x32_nn gave way to nvjet" in Trace(before).analyze("diff", after)


@pytest.mark.parametrize(
    ("before", "after", "verdict", "status"),
    [
        ([1000], [1015], "same", 0),
        ([1000], [1040], "slower", 0),
        ([1000], [1100], "slower", 1),
        ([800, 1200], [900, 1300], "same", 0),
    ],
)
def test_a_change_is_real_beyond_the_noise_and_two_percent(before, after, verdict, status):
    files = [saved(looping(product(f32, "k", *each)), f"{i}.json") for i, each in enumerate((before, after))]
    assert Trace(files[0]).report("diff", files[1])["totals"]["verdict"] == verdict
    assert run(PROF_ANALYZE, "diff", *files, "--fail-above", 5).returncode == status


def test_an_inner_loop_is_not_compared_with_an_outer_one():
    long, short = saved(batches(2000, 200), "long.json"), saved(batches(380, 200), "short.json")
    for files in ((long, short), (short, long)):
        result = run(PROF_ANALYZE, "diff", *files)
        assert (result.returncode, "different loops" in result.stderr) == (2, True)


@pytest.mark.parametrize("launches", [500, 700])
def test_a_short_last_step_is_no_change(launches):
    long, short = saved(batches(2000, 200), "long.json"), saved(batches(launches, 200), "short.json")
    assert Trace(long).report("diff", short)["totals"]["verdict"] == "same"


def test_two_ranges_of_one_trace():
    made = MadeSteps()
    for _ in range(4):
        for name, kernels in (("old", ["a", "b"]), ("new", ["a", "c"])):
            with made.range(name):
                for kernel in kernels:
                    made.kernel(kernel, 50 if kernel == "c" else 100)
                made.wait()
    report = made.trace().report("diff", "--before", "old", "--after", "new")
    assert [(row["name"], row["verdict"]) for row in report["rows"]] == [
        ("b", "removed"),
        ("c", "added"),
        ("a", "same"),
    ]
    assert (report["totals"]["before_ns"], report["totals"]["after_ns"]) == (200_000, 150_000)


def test_two_steps_of_one_trace():
    made = MadeSteps()
    for step in range(1, 9):
        with made.range(f"ProfilerStep#{step}"):
            made.kernel("a", 100 + step)
            made.wait()
    totals = made.trace().report("diff", "--before", "steps=3", "--after", "steps=6:8")["totals"]
    assert (totals["before_ns"], totals["after_ns"], totals["after_steps"]) == (103_000, 107_000, 3)


def test_runs_without_steps_compare_per_call():
    files = []
    for lengths in ([100, 100], [200]):
        made = MadeSteps()
        made.kernel("start", 10)
        for length in lengths:
            made.kernel("k", length)
        made.kernel("end", 10)
        files.append(saved(made, f"{len(lengths)}.json"))
    report = Trace(files[0]).report("diff", files[1])
    assert [report["rows"][0][key] for key in ("name", "before_ns", "after_ns")] == ["k", 100_000, 200_000]
    assert (report["totals"]["per"], report["totals"]["verdict"]) == ("call", "same")


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared/traces")
def test_reference_traces():
    def diff(before, after):
        return Trace(SHARED / f"traces/reference/{before}.json.gz").report(
            "diff", SHARED / f"traces/reference/{after}.json.gz"
        )

    convolutions = diff("conv_fp16", "conv_bf16")
    [row] = [row for row in convolutions["rows"] if "conv" in row["name"]]
    assert (convolutions["totals"]["verdict"], row["verdict"]) == ("same", "same")
    assert (row["before_tensor_cores"], row["after_tensor_cores"]) == (False, False)
    fused = diff("pointwise", "pointwise_fused")["totals"]
    assert (fused["verdict"], fused["before_ns"] / fused["after_ns"]) == ("faster", pytest.approx(3, rel=0.05))
    assert {row["verdict"] for row in diff("vgg16", "vgg16")["rows"]} == {"same"}


@pytest.mark.parametrize(("prefill", "decode", "verdict"), [(5000, 100, "faster"), (9000, 300, "slower")])
def test_every_kind_of_step_counts(prefill, decode, verdict):
    def serving(prefill_us, decode_us):
        def request(made):
            for name, length in [("prefill", prefill_us)] + [("decode", decode_us)] * 20:
                with made.range("ProfilerStep#1"):
                    made.kernel(name, length)
                    made.wait()

        return looping(request, 3)

    before, after = saved(serving(5000, 300), "before.json"), saved(serving(prefill, decode), "after.json")
    totals = Trace(before).report("diff", after)["totals"]
    assert (totals["verdict"], totals["after_ns"]) == (verdict, round(1000 * (prefill + 20 * decode) / 21))


def test_every_device_counts():
    def on_two(length):
        def step(made):
            made.kernel("first", 1000)
            made.kernel("second", length, device=1)
            made.wait()

        return looping(step, marker="ProfilerStep#{}")

    report = Trace(saved(on_two(50), "before.json")).report("diff", saved(on_two(500), "after.json"))
    assert [(row["name"], row["verdict"]) for row in report["rows"]] == [("second", "slower"), ("first", "same")]


def test_more_steps_give_more_power():
    statuses = [gate(*noisy_pair(1, steps, 0.3, {"slower_gpu": 0.09})).returncode for steps in (10, 1500)]
    assert statuses == [0, 1]


@pytest.mark.parametrize(
    ("scene", "paired_by"),
    [
        ({"varies": True, "shuffles": True}, "sizes"),
        ({"varies": True, "shows_sizes": False}, "position"),
        ({"hiccups": 1}, "sizes"),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_neither_varying_work_nor_a_hiccup_hides_or_makes_a_change(seed, scene, paired_by):
    assert gate(*noisy_pair(seed, 30, 0.03, {}, **scene)).returncode == 0
    before, after = noisy_pair(seed, 30, 0.03, {"slower_gpu": 0.1}, **scene)
    assert gate(before, after).returncode == 1
    assert Trace(before).report("diff", after)["totals"]["phases"][0]["paired_by"] == paired_by


def test_the_gate_judges_step_time_too_unless_told_not_to():
    files = noisy_pair(0, 20, 0.01, {"slower_host": 0.2})
    assert [gate(*files, *options).returncode for options in ([], ["--gate", "step"], ["--gate", "gpu"])] == [1, 1, 0]
    first, second, *_ = gate(*files).stdout.splitlines()
    assert (first.startswith("Step time"), first.endswith("slower.")) == (True, True)
    assert ("no real change. Idle time" in second, "mostly in other host work" in second) == (True, True)


def test_every_rank_is_compared():
    for folder, lengths in (("before", [100, 100]), ("after", [100, 200]), ("fewer", [100])):
        for rank, length in enumerate(lengths):
            made = looping(product(f32, "k", length), marker="ProfilerStep#{}")
            made.members["distributedInfo"] = {"rank": rank, "world_size": len(lengths)}
            made.save(f"{folder}/rank{rank}.json")
    report = Trace("before").report("diff", "after")
    assert [(row["rank"], row["verdict"]) for row in report["rows"]] == [(1, "slower"), (0, "same")]
    assert (report["totals"]["rank"], report["totals"]["verdict"]) == (1, "slower")
    assert "GPU time grew by more than 5% on rank 1." in gate("before", "after").stderr
    assert "Only BEFORE has rank 1." in gate("before", "fewer").stderr


def test_every_phase_is_compared():
    def with_evaluation(length):
        made = MadeSteps()
        for _ in range(2):
            for _ in range(20):
                made.call("aten::mm", length=1000)
                made.wait()
                made.work(1, "Optimizer.step#SGD.step")
            for _ in range(5):
                made.call("aten::bmm", kernel="infer", length=length)
                made.wait()
        return made

    result = gate(with_evaluation(100).save("before.json"), with_evaluation(130).save("after.json"))
    assert (result.returncode, "GPU time grew by more than 5% in evaluation." in result.stderr) == (1, True)
    assert "No real change in training." in result.stdout


@pytest.mark.parametrize("order", [1, -1])
def test_the_gate_never_passes_a_trace_that_lost_work(order):
    whole, lacking = (looping(product(f32, "k", 100), marker="ProfilerStep#{}") for _ in range(2))
    lacking.events.remove([event for event in lacking.events if event["cat"] == "kernel"][2])
    result = gate(*[whole.save("whole.json"), lacking.save("lacking.json")][::order])
    assert (result.returncode, "may lack GPU work (launches_without_work)" in result.stderr) == (1, True)


def test_rows_match_across_out_variants():
    def with_inputs(count):
        return looping(lambda made: made.call("aten::mm", *[f32(64, 64)] * count).wait())

    [row] = Trace(with_inputs(2).save("before.json")).rows("diff", with_inputs(3).save("after.json"))
    assert (row["before_ns"], row["after_ns"], row["verdict"]) == (100_000, 100_000, "same")


def test_rows_by_name_take_varying_shapes_together():
    before, after = noisy_pair(0, 30, 0.01, {"slower_gpu": 0.1}, varies=True)
    assert len(Trace(before).rows("diff", after)) > 20
    [row] = Trace(before).rows("diff", after, "--by", "name")
    assert (row["verdict"], row["after_ns"] / row["before_ns"]) == ("slower", pytest.approx(1.1, abs=0.01))


def test_logging_less_often_is_no_regression():
    result = gate(saved(batches(2000, 100), "before.json"), saved(batches(2000, 200), "after.json"))
    assert (result.returncode, "different loops" in result.stderr) == (2, True)


def test_a_gate_on_gpu_time_needs_gpu_work():
    made = MadeSteps()
    for number in range(6):
        made.add("user_annotation", f"ProfilerStep#{number}", 1000 * number, 1000, {})
        made.add("cpu_op", "aten::mm", 1000 * number, 800, {})
    file = made.save("cpu.json")
    assert [gate(file, file, *options).returncode for options in ([], ["--gate", "gpu"])] == [0, 1]
