"""The FLOPs and bytes of one call of each kind of operator."""

import json
import math

import pytest

from made_kineto import MadeKineto, Tensor, bf16, f32, f64, flags, i64
from profiler import run, script, torch_python

NONE_2, NONE_3 = [None] * 2, [None] * 3
Q, KV = bf16(2, 8, 64, 16), bf16(2, 2, 64, 16)
Q_LATE, KV_LATE = bf16(2, 64, 8, 16), bf16(2, 64, 2, 16)
SCORE_FLOPS = 2 * 2 * 8 * 64 * 64 * (16 + 16)
Q_BYTES, KV_BYTES = 32768, 8192
PACKED, STARTS = [bf16(128, 8, 16), bf16(128, 2, 16), bf16(128, 2, 16)], Tensor([3], "int")
ATTENTION_BYTES = 2 * Q_BYTES + 2 * KV_BYTES
PAIR = (f32(10), f32(3, 5))
FP8_PAIR = [Tensor(shape, "c10::Float8_e4m3fn") for shape in ([2, 16], [16, 4])]

# Name, inputs, FLOPs and bytes.
CASES = [
    ("mm", [f32(2, 3), f32(3, 5)], 60, 4 * (6 + 15 + 10)),
    ("mm", [bf16(2, 3), bf16(3, 5), 6], 60, 2 * (6 + 15) + 40),
    ("addmm", [f32(5), f32(2, 3), f32(3, 5), 1, 1], 70, 4 * (5 + 6 + 15 + 10)),
    ("addmm", [f32(5), f32(2, 3), f32(3, 5), 0.0, 1], 60, 4 * (6 + 15 + 10)),
    ("bmm", [f32(4, 2, 3), f32(4, 3, 5, strides=[0, 5, 1])], 240, 4 * (24 + 15 + 40)),
    ("addmv_", [f64(2), f64(2, 3), f64(3), 0, 1], 12, 8 * (6 + 3 + 2)),
    ("_scaled_mm", [*FP8_PAIR, f32(), f32(), *NONE_2, 15, False], 256, 96 + 8 + 16),
    # As PyTorch 2.4 orders them.
    ("_scaled_mm", [*FP8_PAIR, bf16(4), 15, f32(), f32(), None, False], 264, 96 + 8 + 8 + 16),
    ("_scaled_mm", [*FP8_PAIR, None, 6, *NONE_3, False], 256, 96 + 32),
    ("_scaled_mm_v2", [*FP8_PAIR, (f32(2),), [0], [0], (f32(4),), [0], [0], None, 15], 256, 96 + 24 + 16),
    ("cudnn_convolution", [f32(1, 2, 8, 8), f32(3, 2, 1, 1), [0, 0], [2, 2], [1, 1], 1], 192, 4 * (32 + 6 + 48)),
    (
        "_cudnn_attention_forward",
        [Q, KV, KV, *NONE_3, 64, 64, True, 0.0, False],
        SCORE_FLOPS,
        2 * (Q_BYTES + KV_BYTES),
    ),
    (
        "_flash_attention_forward",
        [Q_LATE, KV_LATE, KV_LATE, *NONE_2, 64, 64, 0.0, True],
        SCORE_FLOPS / 2,
        2 * (Q_BYTES + KV_BYTES),
    ),
    (
        "_flash_attention_backward",
        [Q_LATE, Q_LATE, KV_LATE, KV_LATE, Q_LATE, f32(2, 8, 64), *NONE_2, 64, 64, 0.0, False],
        2.5 * SCORE_FLOPS,
        4 * (Q_BYTES + KV_BYTES),
    ),
    # 16 new queries see the 48 earlier keys and half of their own.
    (
        "_efficient_attention_forward",
        [bf16(1, 16, 1, 8), bf16(1, 64, 1, 8), bf16(1, 64, 1, 8), *[None] * 5, 0.0, 2],
        32 * (16 * 48 + 128),
        2 * (256 + 1024),
    ),
    ("add", [bf16(4, 1), f32(5), 1], 20, 8 + 20 + 80),
    ("add_", [bf16(4, 5), f32(5), 1], 20, 40 + 20 + 40),
    ("mul", [bf16(10), f64()], 10, 40),
    ("div", [i64(10), i64(10)], 10, 160 + 40),
    ("div", [i64(10), i64(), None], 10, 160),
    ("sub", [f64(), i64(10), 1], 10, 8 + 80 + 40),
    ("add", [bf16(10), Tensor([10], "c10::Half"), 1], 10, 40 + 40),
    ("clamp_min", [f32(10), 0, f32(10)], 10, 80),
    ("gt", [f32(10), 0], 10, 50),
    ("where", [flags(10), bf16(10), bf16(10, strides=[0])], 10, 10 + 20 + 2 + 20),
    ("copy_", [bf16(4, 5), f32(4, 5, strides=[0, 1]), False], 0, 40 + 20),
    ("fill_", [f32(10), 0], 0, 40),
    ("normal_", [f32(10), 0.0, 1.0], None, 40),
    ("native_dropout", [bf16(10), 0.1, True], 10, 50),
    ("sum", [f32(4, 5), [0], False, None], 20, 80 + 20),
    ("sum", [f32(4, 5), 7], 20, 80 + 8),
    ("sum", [bf16(4, 5), [0], False, 6], 20, 40 + 20),
    ("sum", [flags(4, 5), [0], False, None], 20, 20 + 40),
    ("argmax", [f32(4, 5), -1, False], 20, 80 + 32),
    ("_softmax", [bf16(4, 5), 1, True], 100, 40 + 80),
    ("native_layer_norm", [f32(4, 5), [5], f32(5), f32(5), 1e-05], 140, 160 + 40),
    (
        "native_layer_norm_backward",
        [f32(4, 5), f32(4, 5), [5], f32(4, 1), f32(4, 1), *NONE_2, [False, True, True]],
        240,
        160 + 32,
    ),
    ("nll_loss_forward", [f32(4, 1000), i64(4), None, 1, -100], 4, 32 + 16),
    ("nll_loss_backward", [f32(), f32(4, 1000), i64(4)], 4, 32 + 16000),
    ("mse_loss", [f32(10), f32(10), 0], 30, 120),
    ("max_pool2d_with_indices", [f32(1, 1, 5, 5), [2], [], [0], [1], True], 25, 100 + 9 * 12),
    ("upsample_nearest2d", [f32(1, 1, 2, 2), [4, 6]], 24, 16 + 96),
    ("reflection_pad2d", [f32(1, 4, 5), [1, 1, 0, 2]], 0, 80 + 4 * 6 * 7),
    ("index_select", [f32(1000, 8), 0, i64(3)], 0, 24 + 2 * 96),
    ("index_select", [f32(2, 8), 0, i64(30)], 0, 240 + 64 + 960),
    ("gather", [f32(1000, 8), 0, i64(3, 8, strides=[1, 0])], 0, 24 + 2 * 96),
    ("index", [f32(7, 1000, 2), (None, i64(3))], 0, 24 + 2 * 168),
    ("scatter_add_", [f32(1000), 0, i64(3), f32(3)], 3, 24 + 12 + 24),
    ("embedding_dense_backward", [f32(3, 8), i64(3), 1000, -1, False], 24, 96 + 24 + 32000),
    ("cat", [PAIR, 0], 0, 200),
    ("_foreach_add_", [PAIR, PAIR, 0.5], 25, 300),
    ("_foreach_sqrt", [PAIR], 25, 200),
    ("_fused_adamw_", [PAIR, PAIR, PAIR, PAIR, [], (f32(), f32())], 300, 700),
    # A causal window of 17 keys is a triangle without a smaller one.
    (
        "_flash_attention_forward",
        [Q_LATE, KV_LATE, KV_LATE, *NONE_2, 64, 64, 0.0, True, False, None, 16, 0],
        SCORE_FLOPS * (64**2 - 47**2) / 2 / 64**2,
        ATTENTION_BYTES,
    ),
    ("_flash_attention_forward", [*PACKED, STARTS, STARTS, 64, 64, 0.0, False], SCORE_FLOPS, ATTENTION_BYTES),
    ("_grouped_mm", [bf16(100, 8), bf16(4, 8, 16), Tensor([4], "int")], 2 * 100 * 128, 2 * (800 + 512 + 1600)),
    ("_grouped_mm", [bf16(8, 100), bf16(100, 16), Tensor([4], "int")], 2 * 100 * 128, 2 * (800 + 1600 + 512)),
    ("_grouped_mm", [bf16(1, 8), bf16(4, 8, 16), Tensor([4], "int")], 2 * 128, 2 * (8 + 128 + 16)),
    ("_fft_r2c", [f32(3, 16, 64), [1, 2], 0, True], 2.5 * 3072 * 10, 4 * 3072 + 8 * 48 * 33),
    ("_fft_c2r", [Tensor([3, 33], "c10::complex<float>"), [1], 0, 64], 2.5 * 192 * 6, 8 * 99 + 4 * 192),
    # Five steps of two sequences, through one layer of an LSTM with 3 inputs and a state of 4.
    (
        "_cudnn_rnn",
        [f32(5, 2, 3), (f32(16, 3), f32(16, 4), f32(16)), 4, f32(144), f32(1, 2, 4), None, *[0] * 7, False],
        2 * 10 * 112,
        4 * (30 + 112 + 40),
    ),
]

NOT_MODELLED = [
    ("aten::mm", [f32(2, 3), f32(4, 5)]),
    ("aten::mm", [f32(2, 3)]),
    # A tensor without strides is sparse.
    ("aten::mm", [f32(2, 3, strides=[]), f32(3, 5)]),
    ("aten::mul", [f32(2, 3, strides=[]), f32(2, 3, strides=[])]),
    ("mine::mm", [f32(2, 3), f32(3, 5)]),
    ("aten::cudnn_convolution", [f32(1, 2, 8, 8), f32(3, 2, 1, 1), *NONE_3]),
    ("aten::cudnn_convolution", [f32(1, 2, 8, 8), f32(3, 2, 1, 1), [0], [0], [1], 1]),
    ("aten::index", [f32(1000), (flags(1000),)]),
    ("aten::add", [f32(-1), f32(3)]),
    ("aten::add", [f32(2), f32(3)]),
    ("aten::_foreach_mm", [(f32(2, 2),), (f32(2, 2),)]),
    ("aten::sum", [f32(4), [7], False, None]),
    # Two sequences of up to 100 tokens, which have 128 together.
    ("aten::_flash_attention_forward", [*PACKED, STARTS, STARTS, 100, 100, 0.0, False, False, None]),
    # A mask that keeps some blocks, in a trace that does not say how many.
    ("triton_tem_fused_flex_attention_0", [Q, KV, KV, Tensor([1, 1, 8], "int"), Q]),
]


def work_of(name, inputs):
    [row] = MadeKineto().call(name, *inputs).trace().rows("roofline")
    return row["basis"], row["flops"], row["bytes"]


@pytest.mark.parametrize(("name", "inputs", "flops", "size"), CASES, ids=[case[0] for case in CASES])
def test_work(name, inputs, flops, size):
    assert work_of("aten::" + name, inputs) == ("modelled", flops, size)


@pytest.mark.parametrize(("name", "inputs"), NOT_MODELLED, ids=[case[0] for case in NOT_MODELLED])
def test_what_the_inputs_do_not_determine_is_unknown(name, inputs):
    assert work_of(name, inputs) == ("unknown", None, None)


def test_inductor_kernels_read_only_part_of_what_they_slice():
    inputs = [f32(3, 100), f32(100), 100]
    assert work_of("triton_poi_fused_add_0", inputs) == ("modelled", 100, 1600)
    assert work_of("triton_poi_fused_add_select_0", inputs) == ("modelled", 100, 800)
    assert work_of("triton_red_fused_sum_1", [f32(3, 100), f32(3), 3, 100]) == ("modelled", 300, 1212)


def test_inductors_templates():
    assert work_of("triton_tem_fused_addmm_relu_0", [bf16(8), bf16(4, 6), bf16(6, 8), bf16(4, 8)])[1] == 2 * 4 * 6 * 8
    assert work_of("triton_tem_fused_bmm_0", [bf16(3, 4, 6), bf16(3, 6, 8), bf16(3, 4, 8)])[1] == 2 * 3 * 4 * 6 * 8
    masked = [Q, KV, KV, Tensor([1, 1, 8], "int"), Q, [64 * 16]]
    assert work_of("triton_tem_fused_flex_attention_0", masked)[1] == SCORE_FLOPS / 4


def test_flash_attentions_own_package():
    inputs = [Q_LATE, KV_LATE, KV_LATE, 0.0, 0.25, True, -1, -1]
    assert work_of("flash_attn::_flash_attn_forward", inputs) == ("modelled", SCORE_FLOPS / 2, ATTENTION_BYTES)


def test_convolutions_agree_with_pytorch():
    result = run(torch_python(), script("torch_convolutions.py")[1])
    assert result.returncode == 0, result.stderr
    cases = json.loads(result.stdout)
    assert len(cases) > 20
    for case in cases:
        image, weights, output = (f32(*case[key]) for key in ("input", "weights", "output"))
        everything = 4 * sum(math.prod(tensor.shape) for tensor in (image, weights, output))
        options = case["options"]
        assert work_of("aten::convolution", [image, weights, None, *options])[1:] == (case["flops"], everything), case
        for mask in ([True, False, False], [True, True, False]):
            backward = work_of("aten::convolution_backward", [output, image, weights, [0], *options, mask])
            assert backward[1] == sum(mask) * case["flops"], case
