"""A language model's prefill and decode are steps of different kinds."""

from made_kineto import f32, i64
from made_steps import MadeSteps
from profiler import lines_case, record


def kinds(trace, *options):
    return [row["kind"] for row in trace.rows("steps", *options)]


def forward(made, tokens, layer_us):
    made.call("aten::embedding", f32(1000, 64), i64(4, tokens), kernel="gather", length=10)
    for _ in range(3):
        made.call("aten::linear", f32(4, tokens, 64), f32(64, 64), kernel="gemm", length=layer_us)
    with made.operator("aten::item", f32()):
        made.wait()


def test_waiting_for_requests_is_in_no_step():
    made = MadeSteps()
    for _ in range(8):
        made.work(50_000, "waiting")
        made.call("aten::ones", kernel="fill", length=10)
        made.work(100)
        for tokens in [30, 1, 1, 1, 1]:
            forward(made, tokens, 300 if tokens > 1 else 200)
    trace = made.trace()
    report = trace.report("steps")
    assert report["totals"]["step_source"] == "generation"
    assert [(row["kind"], round(row["span_ns"], -5)) for row in report["rows"]] == 8 * (
        [("prefill", 900_000)] + 4 * [("decode", 600_000)]
    )
    summary = trace.analyze("summary")
    assert ("A decode step takes 61" in summary, "8 of 91" in summary, "(prefill, 131,577 tokens" in summary) == (
        True,
        True,
        True,
    )


def test_a_history_and_a_candidate_in_every_step_are_no_generation():
    made = MadeSteps()
    for _ in range(8):
        made.call("aten::embedding", f32(1000, 64), i64(4, 50), kernel="history")
        forward(made, 1, 100)
    assert kinds(made.trace()) == 8 * ["kind 1"]


def test_a_window_of_a_long_answer_decodes_and_its_cut_passes_are_no_steps():
    made = MadeSteps()

    def layers(count):
        for _ in range(count):
            made.call("aten::scaled_dot_product_attention", kernel="flash", length=4)
            made.call("aten::linear", f32(4, 1, 64), f32(64, 64), kernel="gemm", length=4)

    layers(5)
    for count in (8, 8, 8, 8, 3):
        made.wait()
        made.call("aten::embedding", f32(1000, 64), i64(4, 1), kernel="gather", length=4)
        layers(count)
    trace = made.trace()
    assert [(row["phase"], row["tokens"], row["launches"]) for row in trace.rows("steps")] == 4 * [("decode", 4, 17)]
    assert "recorded: before the first step" in trace.analyze("steps")


def test_single_ids_without_attention_are_no_generation():
    made = MadeSteps()
    for _ in range(8):
        forward(made, 1, 100)
    assert kinds(made.trace()) == 8 * ["kind 1"]


def test_real_pytorch():
    trace = record(lines_case("generate", 3, 5))
    rows = trace.rows("steps")
    assert [row["tokens"] for row in rows] == 3 * ([48] + 4 * [2])
    request = ["prefill"] + 4 * ["decode"]
    # A busy host can draw out the warm-up, but to no more than half of the steps.
    assert all(row["phase"] in (phase, "warm_up") for row, phase in zip(rows, 3 * request, strict=True))
    assert {row["warmup_reason"] for row in rows[5:]} <= {None, "a slow first run"}
    assert [row["phase"] for row in rows[10:]] == request
    assert rows[5]["start_ns"] - rows[4]["start_ns"] - rows[4]["span_ns"] >= 100_000_000
    last_operator = trace.value("SELECT max(start_ns) FROM slices WHERE name = 'aten::sum'")
    assert last_operator - rows[-1]["start_ns"] - rows[-1]["span_ns"] >= 100_000_000


def test_every_pass_of_a_long_run_counts():
    trace = record(lines_case("generate", 12, 600))
    assert [row["tokens"] for row in trace.rows("steps")] == 12 * ([48] + 599 * [2])
    assert trace.analyze("steps").startswith("A decode step")


def test_compiled_passes_after_an_eager_prefill():
    made = MadeSteps()
    for _ in range(3):
        made.work(50_000, "waiting")
        for position in range(6):
            with made.module("Model_0"):
                if position == 0:
                    made.call("aten::embedding", f32(1000, 64), i64(4, 30))
                    made.call("aten::linear", f32(4, 30, 64), f32(64, 64))
                else:
                    made.call("Torch-Compiled Region: 0/0", kernel="fused")
            made.call("aten::argmax")
            made.wait()
    rows = made.trace().rows("steps")
    assert [(row["phase"], row["tokens"]) for row in rows] == 3 * ([("prefill", 120)] + 5 * [("decode", 4)])
