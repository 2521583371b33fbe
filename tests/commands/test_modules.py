"""The tree of modules, and how much of the GPU's peak a step uses."""

import pytest

from made_kineto import bf16
from made_steps import looping

SIDE = 4096
PRODUCT = 2 * SIDE**3
PEAK = 989.4e12
RECORDED = {"Sequence number": 7, "Fwd thread id": 0}  # for the backward pass


def step_of_a_model(made, *_):
    with made.module("Net_0"):
        for layer in range(2):
            with made.module(f"Block_{layer}"):
                made.call("aten::mm", bf16(SIDE, SIDE), bf16(SIDE, SIDE), length=200)
        made.call("aten::relu", bf16(SIDE, SIDE), length=50)
    made.call("aten::sum", bf16(SIDE, SIDE), length=30)
    made.wait()


def test_each_module_has_its_own_work_and_that_of_its_parts():
    rows = looping(step_of_a_model, marker="ProfilerStep#{}").trace().rows("modules")
    found = {row["name"]: (row["depth"], row["gpu_total_ns"] / 6000, row["self_gpu_ns"] / 6000) for row in rows}
    assert found == {"Net_0": (0, 450, 50), "Block_0": (1, 200, 200), "Block_1": (1, 200, 200), None: (0, 30, 30)}
    assert [row["flops"] for row in rows if row["depth"] == 1] == [6 * PRODUCT] * 2


def test_the_costliest_part_is_named_and_layers_can_stay_apart():
    def step(made, *_):
        with made.module("Net_0"):
            for layer in range(2):
                with made.module(f"Block_{layer}"):
                    for name, length in (("Attention_0", 100), ("Mlp_0", 80 + 40 * layer), ("Norm_0", 70)):
                        with made.module(name):
                            made.call("aten::mm", bf16(SIDE, SIDE), bf16(SIDE, SIDE), length=length + layer)
        made.wait()

    trace = looping(step, marker="ProfilerStep#{}").trace()
    assert trace.analyze("modules").startswith(
        "Net_0.Block_* (2 layers) takes 100% of the GPU's time. Its costliest part is Attention_0, with 37%, then Mlp_0"
    )
    assert trace.analyze("modules", "--each-layer").startswith("Net_0.Block_1 takes 54% of the GPU's time.")


def test_mfu_counts_only_products_over_the_whole_step():
    trace = looping(step_of_a_model, marker="ProfilerStep#{}").trace()
    totals = trace.report("steps")["totals"]
    assert totals["flops_per_step"] == 2 * PRODUCT
    assert totals["mfu"] == pytest.approx(2 * PRODUCT / PEAK / (totals["unrecorded_step_ns"] / 1e9), rel=1e-3)
    assert f"MFU {totals['mfu']:.0%}." in trace.analyze("summary")


def test_mfu_is_only_a_lower_bound_beside_unknown_work():
    def step(made, *_):
        made.call("mine::attention", bf16(SIDE, SIDE), length=300)
        step_of_a_model(made)

    assert "MFU at least" in looping(step, marker="ProfilerStep#{}").trace().analyze("summary")


def test_a_recomputed_product_is_left_out_of_mfu():
    def step(made, *_):
        square = bf16(SIDE, SIDE)
        with made.operator("autograd::engine::evaluate_function: CheckpointFunctionBackward"):
            with made.operator("aten::linear", square, square), made.operator("aten::mm", square, square, **RECORDED):
                made.kernel(length=200)
            with made.operator("MmBackward0"):
                made.call("aten::mm", square, square, length=200)
        made.wait()

    assert looping(step, marker="ProfilerStep#{}").trace().report("steps")["totals"]["flops_per_step"] == PRODUCT
