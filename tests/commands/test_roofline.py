"""The roofline report, on imported traces."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from made_kineto import H100, MadeKineto, Tensor, bf16, f32, i64
from profiler import PROF_ANALYZE, SHARED, Trace, run

REFERENCE = SHARED / "traces/reference"
PUBLIC = SHARED / "traces/public"
SQUARES = [f32(4096, 4096), f32(4096, 4096)]
SQUARE_FLOPS = 2 * 4096**3


def entries(path):
    return json.loads(path.read_text()).items() if path.exists() else []


def reference(name):
    if not REFERENCE.exists():
        pytest.skip("needs ../shared/traces")
    return Trace(REFERENCE / f"{name}.json.gz")


def flops_as_pytorch_counts(row):
    if "cudnn_attention" in row["name"] or "efficient_attention" in row["name"]:
        return 2 * row["flops"]
    if row["name"] == "aten::addmm":
        return row["flops"] - row["calls"] * row["shapes"][1][0] * row["shapes"][2][1]
    return row["flops"] if row["name"].endswith("mm") or "convolution" in row["name"] else 0


@pytest.mark.parametrize(("name", "expected"), entries(REFERENCE / "pytorch_reference.json"), ids=lambda x: str(x)[:20])
def test_reference_traces(name, expected):
    rows = Trace(REFERENCE / name).rows("roofline")
    assert sum(map(flops_as_pytorch_counts, rows)) == sum(expected["flop_counter"].values())
    assert {row["basis"] for row in rows if row["shapes"]} == {"modelled"}
    assert max(row["efficiency"] or 0 for row in rows) <= 1.05


@pytest.mark.parametrize(
    ("name", "products"),
    [
        pytest.param(name, facts["published"]["gemms"]["value"], id=name)
        for name, facts in entries(PUBLIC / "expected.json")
        if "gemms" in facts.get("published", {})
    ],
)
def test_published_products(name, products):
    rows = Trace(PUBLIC / name).rows("roofline")
    for each in products:
        shapes = [[each["M"], each["K"]], [each["K"], each["N"]]]
        [row] = [row for row in rows if row["name"] == each["name"] and row["shapes"][each["bias"] :][:2] == shapes]
        calls = each["calls"]
        assert (row["calls"], row["flops"], row["bytes"]) == (calls, calls * each["flops"], calls * each["bytes"])
        assert row["gpu_ns"] == pytest.approx(1000 * each["gpu_us"], abs=1)


def test_fusing_moves_a_third_of_the_bytes():
    eager, fused = (reference(name).rows("roofline") for name in ("pointwise", "pointwise_fused"))
    for row in eager + fused:
        assert (row["bound"], row["bytes_per_s"]) == ("bandwidth", pytest.approx(3e12, rel=0.05))
    assert sum(row["bytes"] for row in eager) == 3 * sum(row["bytes"] for row in fused)


def test_large_products_are_bound_by_compute_and_a_small_one_by_latency():
    assert {row["bound"] for row in reference("gpt_small").rows("roofline", "--match", "mm$")} == {"compute"}
    assert [row["bound"] for row in reference("small_matmul").rows("roofline")] == ["latency"]


def test_the_outermost_modelled_operator_that_launches_work_owns_its_helpers():
    made = MadeKineto()
    for _ in range(2):
        # As under autocast: the outer product only casts, and calls another.
        with made.operator("aten::mm", *SQUARES):
            made.call("aten::copy_", bf16(4096, 4096), f32(4096, 4096), length=40)
            made.call("aten::mm", bf16(4096, 4096), bf16(4096, 4096), length=200)
        with made.operator("aten::nll_loss_backward", f32(), f32(4, 1000), i64(4)):
            made.call("aten::fill_", f32(4, 1000), 0, length=7)
            made.kernel("Memset (Device)", 1, category="gpu_memset")
            made.kernel(length=2)
        made.call("aten::copy_", f32(9), f32(9), kernel="Memcpy HtoD (Pageable -> Device)", category="gpu_memcpy")
    rows = made.trace().rows("roofline")
    assert {row["short_name"]: (row["calls"], row["gpu_ns"], row["kernel_ns"], row["flops"]) for row in rows} == {
        "mm": (2, 400_000, 400_000, 2 * SQUARE_FLOPS),
        "copy_": (2, 80_000, 80_000, 0),
        "nll_loss_backward": (2, 20_000, 18_000, 8),
    }


def test_a_copy_inside_one_just_like_it_is_counted_once():
    made = MadeKineto()
    with made.operator("aten::copy_", f32(9), f32(9)):
        made.call("aten::copy_", f32(9), f32(9))
        made.kernel("Memcpy DtoH (Device -> Pageable)", category="gpu_memcpy")
    assert [(row["calls"], row["bytes"]) for row in made.trace().rows("roofline")] == [(1, 72)]


def test_products_of_one_shape_but_another_precision_or_stride_have_rows_of_their_own():
    made = MadeKineto()
    for kernel in ("ampere_sgemm_128x64_nn", *2 * ["cutlass_80_tensorop_s1688gemm_64x64_32x6_nn_align4"]):
        with made.operator("aten::mm", *SQUARES):
            made.kernel("Memset (Device)", 1, category="gpu_memset")
            made.kernel(kernel)
    for stride in (1, 2):
        made.call("aten::cudnn_convolution", f32(1, 1, 4, 4), f32(1, 1, 1, 1), [0], [stride], [1], 1)
    assert sorted((row["type"], row["calls"], row["flops"]) for row in made.trace().rows("roofline")) == [
        ("fp32", 1, 8),
        ("fp32", 1, 32),
        ("fp32", 1, SQUARE_FLOPS),
        ("tf32", 2, 2 * SQUARE_FLOPS),
    ]


def test_the_table_fits_a_narrow_terminal():
    lines = reference("gpt_small").analyze("roofline", env={"COLUMNS": 80}).splitlines()
    assert max(map(len, lines)) <= 80


def test_a_call_that_the_selected_time_cuts_counts_whole_or_not_at_all():
    made = MadeKineto()
    for _ in range(3):
        with made.operator("aten::mm", *SQUARES):
            made.kernel("prepare", 10)
            made.kernel("multiply", 2990)
    for options, calls in (["--to", "1005us"], 1), (["--from", "1005us"], 2), (["--from", "2ms", "--to", "4005us"], 1):
        [row] = made.trace().rows("roofline", *options)
        assert (row["calls"], row["gpu_ns"], row["flops"]) == (calls, calls * 3_000_000, calls * SQUARE_FLOPS)


@pytest.mark.parametrize(
    ("kernel", "number_type", "peak"),
    [
        ("ampere_sgemm_128x64_nn", "fp32", 67e12),
        ("cutlass_80_tensorop_s1688gemm_64x64_32x6_nn_align4", "tf32", 494.7e12),
    ],
)
def test_the_kernel_decides_the_roof_of_float32(kernel, number_type, peak):
    [row] = MadeKineto().call("aten::mm", *SQUARES, kernel=kernel, length=2500).trace().rows("roofline")
    assert (row["type"], row["bound"], row["fits_in_cache"]) == (number_type, "compute", False)
    assert row["efficiency"] == pytest.approx(SQUARE_FLOPS / peak / 2.5e-3)
    assert "H100 datasheet" in row["roof"]


@pytest.mark.parametrize(
    ("work", "length", "blocks", "bound", "efficiency"),
    [
        ("flops=1; bytes=335e6", 200, 66, "bandwidth", 0.5),
        ("flops=1; bytes=335e6", 200, 65, "latency", 0.5),
        ("flops=1; bytes=335e6", 50, 66, "bandwidth", 2),
        ("flops=1; bytes=3.35e6", 200, 66, "latency", 0.005),
        ("flops=1; bytes=33.5e6", 5, 66, "bandwidth", None),
        ("flops=67e8; bytes=33.5e6", 200, 66, "compute", 0.5),
        ("bytes=335e6", 125, 66, "bandwidth", 0.8),
        ("bytes=335e6", 200, 66, "unknown", 0.5),
        ("bytes=3.35e6", 200, 66, "unknown", 0.005),
        ("flops=67e8", 125, 66, "compute", 0.8),
    ],
)
def test_bounds(work, length, blocks, bound, efficiency):
    made = MadeKineto()
    made.kernel("mine", length, grid=[blocks, 1, 1])
    [row] = made.trace().rows("roofline", "--work", f"mine: {work}")
    assert (row["bound"], row["efficiency"]) == (bound, efficiency and pytest.approx(efficiency))


def test_rows_are_ranked_by_time_above_the_bound_and_totals_split_it():
    made = MadeKineto().call("aten::mm", *SQUARES, length=2100).call("aten::relu", f32(1 << 26), length=1000)
    made.kernel("mine", 5000)
    report = made.trace().report("roofline")
    assert [row["short_name"] for row in report["rows"]] == ["mine", "relu", "mm"]
    assert report["totals"]["coverage"] == pytest.approx(31 / 81)
    for totals in (report["totals"], made.trace().totals()):
        assert [totals[f"{bound}_bound_ns"] for bound in ("compute", "bandwidth", "unknown")] == [2.1e6, 1e6, 5e6]
    assert "bound by  unknown 5.00 ms, compute 2.10 ms, bandwidth 1.00 ms" in made.trace().analyze("summary")
    assert "--work 'mine: flops=...; bytes=...'" in made.trace().analyze("roofline")


def test_without_roofs_the_work_is_known_and_the_bound_is_not():
    trace = MadeKineto({**H100, "name": "Some GPU"}).call("aten::mm", *SQUARES).trace()
    [row] = trace.rows("roofline")
    assert (row["flops"], row["bound"], row["efficiency"], row["roof"]) == (SQUARE_FLOPS, "unknown", None, None)
    assert "prof-run --calibrate" in trace.analyze("roofline")


def test_collectives_have_bus_bandwidth_and_no_roof():
    made = MadeKineto()
    facts = {"Collective name": "allreduce", "In msg nelems": 1000, "Out msg nelems": 1000, "Group size": 4}
    with made.operator("c10d::allreduce_"), made.operator("record_param_comms", **facts, dtype="Float"):
        made.kernel("ncclDevKernel_Generic", 2)
    made.call("c10d::_allgather_base_", f32(8000), f32(1000), kernel="ncclDevKernel_Generic", length=2)
    made.call("c10d::reduce_", (f32(10),), kernel="ncclDevKernel_Generic", length=2)
    made.kernel("ncclKernel_SendRecv", 2)
    rows = made.trace().named("roofline")
    assert {name: (row["bytes"], row["bus_bytes_per_s"]) for name, row in rows.items()} == {
        "c10d::allreduce_": (4000, 3e9),
        "c10d::_allgather_base_": (32000, 14e9),
        "c10d::reduce_": (40, 2e7),
        "ncclKernel_SendRecv": (None, None),
    }
    assert {(row["bound"], row["efficiency"]) for row in rows.values()} == {("communication", None)}


def test_the_chart_keeps_names_as_text():
    name = '<script>alert("&")</script>\x07'
    made = MadeKineto().call("aten::mm", *SQUARES, length=2100)
    made.kernel(name, 300)
    made.trace().analyze("roofline", "--svg", "chart.svg", "--work", "*: flops=1e9; bytes=1e9")
    chart = ElementTree.parse("chart.svg").getroot()
    assert not chart.findall(".//{*}script")
    texts = [element.text for element in chart.findall(".//{*}text")]
    assert {"mm", "memory 3.35 TB/s", "fp32 67.0 TFLOP/s"} <= set(texts)
    assert any(text.startswith(name[:-1]) for text in texts)


def test_a_chart_without_points_is_refused():
    made = MadeKineto()
    made.kernel()
    result = run(PROF_ANALYZE, "roofline", made.trace().path, "--svg", "chart.svg")
    assert (result.returncode, "nothing to draw" in result.stderr, Path("chart.svg").exists()) == (2, True, False)


def test_a_kernel_that_starts_early_is_not_charged_for_its_wait():
    made = MadeKineto()
    for _ in range(4):
        made.call("aten::relu", bf16(8192, 8192), length=160)
        made.gpu_time -= 60
    trace = made.trace()
    [row] = trace.rows("roofline")
    assert (row["gpu_ns"], row["waiting_ns"]) == (460_000, 180_000)
    assert row["efficiency"] == pytest.approx(4 * 4 * 8192**2 / 3.35e12 / 460e-6)
    totals = trace.totals()
    assert totals["bandwidth_bound_ns"] + totals["waiting_ns"] == totals["kernel_ns"] == 640_000


def test_kernels_that_really_overlap_keep_their_times():
    made = MadeKineto().call("aten::relu", bf16(8192, 8192), length=300)
    made.gpu_time -= 200
    made.call("aten::cos", bf16(8192, 8192), length=100)
    made.call("aten::sin", bf16(8192, 8192), length=200, stream=8)
    times = {name: row["gpu_ns"] for name, row in made.trace().named("roofline").items()}
    assert times == {"aten::relu": 300_000, "aten::cos": 100_000, "aten::sin": 200_000}


def test_far_below_both_roofs_neither_is_the_bound():
    trace = MadeKineto().call("aten::relu", bf16(8192, 8192), length=8000).trace()
    [row] = trace.rows("roofline")
    assert (row["bound"], round(row["efficiency"], 2)) == ("neither", 0.01)
    assert trace.totals()["neither_bound_ns"] == 8_000_000
    assert "far below both roofs" in " ".join(trace.analyze("explain", "1").split())


@pytest.mark.parametrize(("rows", "length", "bound"), [(8192, 5000, "unknown"), (1, 25, "bandwidth")])
def test_without_its_peak_a_product_is_scored_only_if_memory_explains_it(rows, length, bound):
    inputs = [Tensor(shape, "c10::Float4_e2m1fn_x2") for shape in ([rows, 8192], [8192, 9000])]
    made = MadeKineto().call("aten::mm", *inputs, length=length)
    [row] = made.trace().rows("roofline")
    assert (row["peak_flops_per_s"], row["bound"], row["efficiency"] is None) == (None, bound, bound == "unknown")


def test_a_product_of_a_sparse_library_is_not_taken_for_dense():
    made = MadeKineto().call("aten::mm", *SQUARES, kernel="void cusparse::csrmm_alg2_kernel<float>(int)")
    assert made.trace().rows("roofline")[0]["flops"] is None


def test_a_name_too_long_for_the_runtimes_demangler():
    symbol = "_ZN7cutlass6kernelI" + "".join(f"N4part8Number{i:02}E" for i in range(100)) + "EEvv"
    [row] = MadeKineto().call("mine::op", kernel=symbol).trace().rows("kernels")
    assert row["name"] == f"void cutlass::kernel<{', '.join(f'part::Number{i:02}' for i in range(100))}>()"


@pytest.mark.parametrize(
    "symbol",
    ["_Z1f" + 16_000 * "P" + "i", "_Z1f1AIiE" + "".join(f"S_IS{i:X}_S{i:X}_E" for i in range(15)) * 3],
    ids=["deep", "wide"],
)
def test_a_symbol_that_is_costly_to_demangle_does_no_harm(symbol):
    [row] = MadeKineto().call("mine::op", kernel=symbol).trace().rows("kernels")
    assert len(row["name"]) <= 1 << 20


def test_what_works_in_place_fits_the_cache_by_the_bytes_that_it_touches():
    [row] = MadeKineto().call("aten::relu_", f32(15_000_000), length=28).trace().rows("roofline")
    assert (row["fits_in_cache"], row["efficiency"]) == (True, None)
