"""Each way of finding steps, on loops whose steps are known."""

import random

import pytest

from made_kineto import f32, i64
from made_steps import MadeSteps, looping
from profiler import PROF_ANALYZE, run


def found(made, *options):
    totals = made.trace().report("steps", *options)["totals"]
    return totals["step_source"], totals["steps"]


def kernel_and_wait(made):
    made.kernel()
    made.wait()


def forward_and_backward(made):
    made.call("aten::mm", length=200)
    made.call("autograd::engine::evaluate_function: MmBackward0", kernel="gradient", length=400)


def update(made, size):
    with made.range("Optimizer.step#Adam.step"):
        made.call("aten::_foreach_add_", (f32(size),), kernel="adam", length=20)


@pytest.mark.parametrize(
    ("marker", "options", "source"),
    [
        ("ProfilerStep#{}", [], "profiler_step"),
        ("ProfilerStep#{}", ["--step", "ProfilerStep"], "range"),
        ("iteration {}", [], "range"),
        ("frame {} of 6", [], "pattern"),
        ("frame {} of 6", ["--step", "frame [0-9]+ of 6"], "range"),
    ],
)
def test_ranges(marker, options, source):
    assert found(looping(kernel_and_wait, marker=marker), *options) == (source, 6)


@pytest.mark.parametrize("name", ["batch", "fra", "frame ("])
def test_a_named_range_must_exist(name):
    result = run(PROF_ANALYZE, "steps", looping(kernel_and_wait, marker="frame").trace().path, "--step", name)
    assert (result.returncode, f"no range named '{name}'" in result.stderr) == (2, True)


def test_a_range_called_step_around_the_optimiser_alone_is_no_step():
    def step(made):
        for _ in range(4):
            forward_and_backward(made)
        with made.range("step"):
            update(made, 100)

    assert found(looping(step)) == ("optimizer", 6)


@pytest.mark.parametrize(
    "updates", [[(1, 100)], [(4, 100)], [(1, 100), (0, 200)], [(2, 100), (1, 200)], [(1, 100)] * 5 + [(1, 200)]]
)
def test_a_step_holds_every_optimiser_and_every_accumulated_pass(updates):
    def step(made):
        for passes, size in updates:
            for _ in range(passes):
                forward_and_backward(made)
            update(made, size)
        made.wait()

    launches = sum(2 * passes + 1 for passes, _ in updates)
    assert [row["launches"] for row in looping(step, 12).trace().rows("steps")] == [launches] * 12


def test_an_optimiser_whose_tensors_vary_ends_a_step_each_time():
    chance = random.Random(0)

    def step(made):
        forward_and_backward(made)
        update(made, chance.choice([100, 200, 300]))

    assert found(looping(step, 40)) == ("optimizer", 40)


def call_model(made, name="Net_0", length=100):
    with made.module(name):
        for layer in range(3):
            with made.module(f"Linear_{layer}"):
                made.call("aten::linear", length=length)


def test_calls_of_a_model_with_nothing_between_them():
    assert found(looping(call_model, 20)) == ("forward", 20)


def test_a_guided_sampler_calls_its_model_twice_in_a_step():
    made = MadeSteps()
    for _ in range(3):
        for _ in range(10):
            call_model(made)
            made.call("aten::select")
            call_model(made)
            for name in ("aten::sub", "aten::mul", "aten::add"):
                made.call(name, length=10)
        call_model(made, "Decoder_0")
        made.wait()
    assert found(made) == ("forward", 30)


def test_waiting_for_requests_is_a_pause():
    chance = random.Random(0)
    made = MadeSteps()
    for _ in range(50):
        made.host_time += chance.expovariate(1 / 5000) + 500
        for _ in range(chance.randrange(1, 9)):
            made.call("aten::to", length=1)
        call_model(made, length=300)
        made.wait()
    totals = made.trace().report("steps")["totals"]
    assert (totals["steps"], totals["median_ns"]) == (50, pytest.approx(930_000, rel=0.03))


def test_runs_of_an_xla_module_and_never_its_autotuner():
    made = MadeSteps()
    with made.range("XlaCompile:#module=jit_update#"):
        for _ in range(50):
            with made.range("XlaModule:#hlo_module=trial#"):
                kernel_and_wait(made)
    for name in ["jit_fill"] * 30 + (["jit_update"] * 8 + ["jit_evaluate"] * 3) * 2:
        with made.range(f"XlaModule:#hlo_module={name}#"):
            made.work(1, "Thunk:#name=jit(f)/transpose(jvp(Net))/dot#" if name == "jit_update" else "Thunk:#name=dot#")
            made.kernel(name, 10 if name == "jit_fill" else 500)
        made.wait()
    report = made.trace().report("steps")
    assert report["totals"]["step_source"] == "xla"
    assert [row["phase"] for row in report["rows"]] == (["training"] * 8 + ["evaluation"] * 3) * 2


@pytest.mark.parametrize("turns", [lambda chance: chance.randrange(8, 30), lambda _: 20])
def test_a_solvers_time_steps_hold_its_inner_loop(turns):
    chance = random.Random(0)

    def step(made):
        made.kernel("right_hand_side")
        for _ in range(turns(chance)):
            for name in ("product", "dot", "update"):
                made.kernel(name, 10)
            made.wait()

    assert found(looping(step, 25)) == ("pattern", 25)


def test_batches_are_steps_and_epochs_are_not():
    def epoch(made):
        made.kernel("shuffle")
        for _ in range(20):
            made.upload(10, 100_000)
            kernel_and_wait(made)

    assert found(looping(epoch, 8)) == ("pattern", 160)


def test_copies_that_no_call_asked_for_are_no_steps():
    made = MadeSteps()
    made.kernel(length=1800)
    for number in range(30):
        made.add("gpu_memcpy", "Memcpy HtoD (Managed -> Device)", 50 * number + 20, 9, {"device": 0, "stream": 0}, 0, 0)
    assert found(made) == ("none", 1)


@pytest.mark.parametrize("diagnostic", [[], ["energy"], ["partial_sums", "sum"]])
def test_a_snapshot_every_ten_steps_is_not_the_step(diagnostic):
    made = MadeSteps()
    for number in range(100):
        for name in ("drift", "force"):
            made.kernel(name)
        made.wait()
        for name in diagnostic * (number % 10 == 9):
            made.kernel(name, 5)
        if number % 10 == 9:
            made.kernel("Memcpy DtoH (Device -> Pageable)", 5, category="gpu_memcpy", bytes=4096)
    assert found(made) == ("pattern", 100)


def test_training_without_an_optimiser_that_logs_now_and_then():
    made = MadeSteps()
    for number in range(60):
        made.work(20)
        forward_and_backward(made)
        made.call("aten::sub_", length=10)
        if number % 10 == 9:
            made.wait()
    assert found(made) == ("backward", 60)
    assert {row["launches"] for row in made.trace().rows("steps")} == {3}


def test_making_the_weights_of_a_model_that_is_called_once_is_no_loop():
    made = MadeSteps()
    for _ in range(140):
        made.call("aten::normal_", kernel="random", length=5)
    call_model(made, length=10_000)
    assert found(made) == ("none", 1)


def test_waiting_behind_work_from_before_the_trace_is_not_idling():
    made = MadeSteps()
    made.gpu_time = 150_000
    made.kernel(length=1000)
    [row] = made.trace().rows("steps")
    assert (row["span_ns"], row["idle_ns"]) == (1_000_000, 0)


def test_operators_of_every_thread_count_on_a_cpu():
    made = MadeSteps()
    for number in range(12):
        made.add("user_annotation", f"ProfilerStep#{number}", 1000 * number, 1000, {})
        made.add("cpu_op", "aten::mm", 1000 * number + 100, 800, {}, tid=20 + number % 3)
    assert {row["idle_by_cause"]["operators"] for row in made.trace().rows("steps")} == {800_000}


def test_the_layers_of_one_pass_are_no_steps_though_each_waits():
    made = MadeSteps()
    made.call("aten::embedding", f32(1000, 64), i64(4, 30), kernel="gather")
    for _ in range(24):
        made.call("aten::linear", kernel="product")
        made.wait()
    assert found(made) == ("none", 1)
