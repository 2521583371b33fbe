"""One step each of real jobs on an H200, which `prof-analyze export --steps` cut from their recordings."""

import pytest

from profiler import ROOT, Trace

TOKENS, WIDTH = 16 * 512, 1024
ENCODER_LAYER = 2 * TOKENS * WIDTH * (4 * WIDTH + 2 * 512 + 2 * 4096)


def step_of(job):
    return Trace(ROOT / f"tests/fixtures/steps/{job}.json.zst")


@pytest.mark.parametrize(
    ("job", "least"),
    {
        **dict.fromkeys(("jax_train", "lstm_train", "moe_train", "triton_kernels"), 0.95),
        **dict.fromkeys(("native_solver", "cupy_solver"), 0.85),
    }.items(),
)
def test_most_kernel_time_has_a_bound_and_none_beats_its_roof(job, least):
    roofline = step_of(job).report("roofline")
    assert roofline["totals"]["coverage"] >= least
    assert 0.5 < max(row["efficiency"] or 0 for row in roofline["rows"]) <= 1.05


@pytest.mark.parametrize(
    ("job", "flops"),
    [
        ("jax_train", 3 * 4 * ENCODER_LAYER),
        *((job, 2 * 4096**3) for job in ("triton_kernels", "native_solver", "cupy_solver")),
    ],
)
def test_products_have_the_flops_of_the_programs_shapes(job, flops):
    products = step_of(job).rows("roofline", "--match", "[gG]emm|Matmul|product")
    assert sum(row["flops"] for row in products) == flops


@pytest.mark.parametrize("name", ["tiled_product", "triton::tiled_product", "*"])
def test_declared_flops_keep_the_type_of_the_operator(name):
    trace = step_of("triton_kernels")
    modelled, declared = (
        trace.rows("roofline", "--match", "tiled", *options)[0]
        for options in ((), ("--work", f"{name}: flops=2*4096^3"))
    )
    assert declared["basis"] == ("modelled" if name == "*" else "declared")
    assert [declared[key] for key in ("type", "flops")] == [modelled[key] for key in ("type", "flops")]
