"""The steps of vLLM and SGLang, their graphs, and the work of their operators."""

import pytest

from made_kineto import MadeKineto, Tensor, bf16, f32, i64
from made_steps import MadeSteps
from profiler import ROOT, Trace, record, torch_python

DETAILED = "execute_102_context_1(sq100sk120sqsq10000sqsk12000)_generation_2(sq2sk70sqsq2sqsk70)"
SCORES = 12000 - (10000 - 100) / 2 + 70


def steps_of(trace, *keys):
    return [tuple(row[key] for key in keys) for row in trace.rows("steps")]


def serving(names):
    made = MadeSteps()
    for name in names:
        with made.range(name):
            made.call("aten::mm", bf16(8, 4096), bf16(4096, 4096), length=985)
        made.call("aten::argmax", f32(8, 100), length=10)
        made.wait()
        made.work(1000 * (len(names) > 9), "schedule")
    return made.trace()


@pytest.mark.parametrize(
    ("name", "phase", "tokens"),
    [
        ("execute_context_2(900)_generation_0(0)", "prefill", 900),
        ("execute_context_0(0)_generation_32(32)", "decode", 32),
        (DETAILED, "mixed", 102),
        ("step[EXTEND bs=15 toks=15360]", "prefill", 15360),
        ("step[DECODE bs=32]", "decode", 32),
        ("step[VERIFY bs=4 g_sq=16 g_sqsq=64 g_sqsk=400 g_sk=100]", "decode", 16),
        ("step[MIXED bs=3]", "mixed", None),
    ],
)
def test_a_steps_name_tells_its_phase_and_tokens(name, phase, tokens):
    trace = serving([name])
    assert steps_of(trace, "phase", "tokens", "launches") == [(phase, tokens, 2)]
    assert trace.report("steps")["totals"]["step_source"] == "server"


def test_passes_without_requests_and_of_a_draft_model_are_no_steps():
    names = ["step[DECODE bs=2]", "step[IDLE bs=0]", "step[DRAFT bs=2]", "execute_context_0(0)_generation_0(0)"]
    assert [row["name"] for row in serving(names).rows("steps")] == names[:1]


def test_decoding_has_its_rate_and_its_use_of_bandwidth():
    trace = serving(10 * ["step[DECODE bs=8]"])
    totals = trace.report("steps")["totals"]
    seconds = totals["unrecorded_step_ns"] / 1e9
    assert totals["tokens_per_second"] == pytest.approx(8 / seconds)
    assert totals["bandwidth_use"] == pytest.approx(2 * (4096 + 16) * 4096 / 3.35e12 / seconds, rel=0.01)
    assert "tokens a second, MFU" in " ".join(trace.analyze("summary").split())


def test_work_from_before_the_trace_is_not_the_first_steps_idle_time():
    made = MadeSteps()
    with made.range("step[EXTEND bs=1 toks=9]"):
        made.kernel(length=5)
        made.events[-1]["tid"] = made.events[-1]["args"]["stream"] = 2
        made.gpu_time = 500_000
        made.kernel(length=400_000)
    assert steps_of(made.trace(), "span_ns", "idle_ns") == [(400_000_000, 0)]


def capture(made, rows, widths):
    made.api("cudaStreamBeginCapture", 5)
    for width in widths:
        with made.operator("aten::mm", bf16(rows, 64), bf16(64, width)):
            made.api("cudaLaunchKernel", 5, correlation=len(made.events) + 1)
    made.api("cudaStreamEndCapture", 5)


def replay(made, nodes):
    launch = {"correlation": len(made.events) + 1}
    made.api("cudaGraphLaunch", 5, **launch)
    for _ in range(nodes):
        start = max(made.gpu_time, made.host_time)
        made.add("kernel", "gemm", start, 100, {**launch, "device": 0, "stream": 7}, 0, 7)
        made.gpu_time = start + 100


def served_from_graphs(pieces, nodes_replayed, lists_work_first=False):
    captures, served = MadeSteps(), MadeSteps()
    for rows in (16, 8, 4):
        captures.call("aten::mm", bf16(999, 64), bf16(64, 64))
        for widths in pieces:
            capture(captures, rows, widths)
    for tokens in (5, 4):
        with served.range(f"execute_context_0(0)_generation_{tokens}({tokens})"):
            for nodes in nodes_replayed:
                replay(served, nodes)
        served.wait()
    if lists_work_first:
        served.events.reverse()
    served.save("profile/rank0.json")
    captures.save("profile/capture_traces/rank0.json")
    return Trace("profile")


@pytest.mark.parametrize("lists_work_first", [False, True])
def test_replays_take_the_shapes_of_the_smallest_graph_that_holds_their_tokens(lists_work_first):
    trace = served_from_graphs([(10, 20), (30, 40), (50,)], [2, 2, 1], lists_work_first)
    assert sorted(row["flops"] for row in trace.rows("roofline")) == sorted(
        2 * rows * 64 * width for rows in (8, 4) for width in (10, 20, 30, 40, 50)
    )
    assert steps_of(trace, "tokens", "padded_tokens") == [(5, 8), (4, None)]
    assert trace.totals()["kernels"] == 10
    assert "capture" not in trace.analyze("roofline")
    assert "the trace of the graphs' capture" in " ".join(Trace("profile/rank0.json").analyze("roofline").split())


def test_a_replay_with_other_nodes_than_any_capture_has_no_shapes():
    assert served_from_graphs([(10, 20)], [3]).report("roofline")["totals"]["coverage"] == 0


def fp8(*shape):
    return Tensor(list(shape), "c10::Float8_e4m3fn")


def i32(*shape):
    return Tensor(list(shape), "int")


X, WEIGHT = bf16(8, 64), bf16(64)
QUERY, NEW, PAGES = bf16(102, 8, 16), bf16(102, 2, 16), bf16(50, 16, 2, 16)
ATTENTION = (4 * 8 * 16 * SCORES, 2 * 32 * (102 * 8 + 190 * 2))
EXPERTS = [X, bf16(4, 32, 64), bf16(4, 64, 16), f32(8, 2), i32(8, 2)]
OF_EXPERTS = (2 * 8 * 2 * 3 * 16 * 64, 2 * 4 * 3 * 16 * 64 * (1 - 0.5**8) + 2048)
UNKNOWN = (None, None)

# Name, inputs, FLOPs and bytes.
CASES = [
    ("_C::rms_norm", [X, X, WEIGHT, 1e-6], (4 * 512, 2048 + 128)),
    ("sgl_kernel::fused_add_rmsnorm", [X, X, WEIGHT, 1e-6], (5 * 512, 4096 + 128)),
    ("_C::silu_and_mul", [X, bf16(8, 128)], (5 * 512, 3072)),
    ("_C::rotary_embedding", [i64(8), X, bf16(8, 32), 32, bf16(4096, 16), True], (3 * 384, 1536 + 64 + 256)),
    (
        "_C_cache_ops::reshape_and_cache_flash",
        [NEW, NEW, fp8(50, 16, 2, 16), fp8(50, 16, 2, 16), i64(51)],
        (0, 51 * (64 * 3 + 8)),
    ),
    ("_C::dynamic_per_token_scaled_fp8_quant", [fp8(8, 64), X, f32(8, 1), None], (1024, 512 + 1024 + 32)),
    ("_C::cutlass_scaled_mm", [bf16(8, 32), fp8(8, 64), fp8(64, 32), f32(1), f32(1), None], (32768, 3080)),
    ("sgl_kernel::fp8_scaled_mm", [fp8(8, 64), fp8(64, 32), f32(8), f32(32), 15, None], (32768, 3232)),
    ("_C::marlin_gemm", [X, None, i32(4, 64), None, bf16(1, 32), None, None, i32(4), 7, 8, 32, 64], (32768, 2640)),
    ("_C::awq_gemm", [X, i32(64, 4), bf16(1, 32), i32(1, 4), 8], (32768, 2640)),
    ("vllm::fused_experts", EXPERTS, OF_EXPERTS),
    ("vllm::fused_experts", [*EXPERTS, *9 * [False], i32(16)], UNKNOWN),
    ("sglang::inplace_fused_experts", [*EXPERTS, *21 * [False]], OF_EXPERTS),
    ("sglang::inplace_fused_experts", [*EXPERTS, *20 * [False], True], UNKNOWN),
    ("vllm::unified_attention_with_output", [QUERY, NEW, NEW, QUERY], ATTENTION),
    ("_vllm_fa3_C::fwd", [QUERY, PAGES, PAGES, *21 * [None], True, -1, -1], ATTENTION),
    ("_vllm_fa2_C::varlen_fwd", [QUERY, PAGES, PAGES, *12 * [None], True, -1, -1], ATTENTION),
    ("sgl_kernel::fwd", [QUERY, PAGES, PAGES, *21 * [None], True, 127, 0], UNKNOWN),
    ("aiter::mha_batch_prefill", [QUERY, PAGES, PAGES, *9 * [None], False, -1, -1], UNKNOWN),
]


@pytest.mark.parametrize(("name", "inputs", "work"), CASES, ids=[case[0] for case in CASES])
def test_the_work_of_an_operator(name, inputs, work):
    made = MadeKineto().call(name, *inputs)
    made.add("user_annotation", DETAILED, 0, 1, {})
    [row] = made.trace().rows("roofline")
    assert (row["flops"], row["bytes"]) == pytest.approx(work, rel=0.004)


def test_attention_is_unknown_without_lengths_and_where_an_inner_call_has_a_window():
    made = MadeSteps()
    with made.range("execute_context_1(100)_generation_2(2)"):
        made.call("vllm::unified_attention", QUERY, NEW, NEW)
    with made.range(DETAILED), made.operator("vllm::unified_attention", QUERY, NEW, NEW):
        made.call("_vllm_fa3_C::fwd", QUERY, PAGES, PAGES, *21 * [None], True, 127, 0)
    assert made.trace().report("roofline")["totals"]["coverage"] == 0


@pytest.mark.parametrize(
    ("server", "name"),
    [
        ("vllm", "execute_302_context_3(sq300sk300sqsq30000sqsk30000)_generation_2(sq2sk206sqsq2sqsk206)"),
        ("sglang", "step[MIXED bs=5 c_sq=302 c_sk=506 c_sqsq=30002 c_sqsk=30206]"),
    ],
)
def test_a_recording_names_a_servers_steps(server, name):
    trace = record([torch_python(), "-B", ROOT / "tests/programs/server/serve.py", server])
    assert [tokens for (tokens,) in steps_of(trace, "tokens")] == [200, 2, 2, 302] + 6 * [5]
    assert trace.rows("steps")[3]["name"] == name
