"""Work that PyTorch's own operators do not describe: `torch_other_work.py CASE`."""

import sys

import torch
import triton
import triton.language as tl
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.flex_attention import create_block_mask, flex_attention

SIDE = 1024


@triton.autotune([triton.Config({"TILE": 64}), triton.Config({"TILE": 128})], ["n"])
@triton.jit
def product(a, b, c, n, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for k in range(0, n, 32):
        inner = k + tl.arange(0, 32)
        total += tl.dot(tl.load(a + rows[:, None] * n + inner), tl.load(b + inner[:, None] * n + columns))
    tl.store(c + rows[:, None] * n + columns, total.to(tl.float16))


@triton.jit(launch_metadata=lambda grid, _, given: {"flops32": 7 * given["x"].numel(), "bytes": grid[0]})
def stated(x, TILE: tl.constexpr):
    tl.store(x + tl.program_id(0) * TILE + tl.arange(0, TILE), 1.0)


def by_hand():
    a, b, c = torch.ones(3, SIDE, SIDE, device="cuda", dtype=torch.float16)

    def both():
        product[lambda settings: 2 * (SIDE // settings["TILE"],)](a, b, c, SIDE)  # product
        stated[(SIDE,)](a, SIDE)

    both()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        both()
    graph.replay()
    assert c[0, 0].item() == SIDE


def templates():
    torch._inductor.config.max_autotune_gemm_backends = "TRITON"
    torch._inductor.config.test_configs.max_mm_configs = 1
    layer, x = torch.nn.Linear(512, SIDE).cuda().half(), torch.ones(256, 512).cuda().half()
    with torch.no_grad():
        torch.compile(lambda given: layer(given).relu(), mode="max-autotune-no-cudagraphs")(x)


def flex():
    query = torch.randn(2, 4, SIDE, 64, device="cuda", dtype=torch.bfloat16, requires_grad=True)
    mask = create_block_mask(lambda _b, _h, i, j: i >= j, None, None, SIDE, SIDE)
    attend = torch.compile(flex_attention)
    for _ in range(4):
        attend(query, query + 1, query + 2, block_mask=mask).sum().backward()


def libraries_alone():
    """As a C++ program would call cuDNN's graphs, with no operator around them."""
    query = torch.randn(2, 4, SIDE, 64, device="cuda", dtype=torch.bfloat16)
    images, weights = torch.randn(8, 16, 32, 32, device="cuda"), torch.randn(32, 16, 3, 3, device="cuda")
    torch.autograd._enable_record_function(False)
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        for is_causal in (False, True):
            torch.nn.functional.scaled_dot_product_attention(query, query, query, is_causal=is_causal)
    torch.nn.functional.conv2d(images, weights, padding=1)
    torch.autograd._enable_record_function(True)


def operators():
    x = torch.randn(SIDE, SIDE, device="cuda")
    torch.fft.irfft2(torch.fft.rfft2(x @ x))
    torch.eye(SIDE, device="cuda").to_sparse_csr() @ x
    torch.linalg.solve_triangular(x, x, upper=True)


globals()[sys.argv[1]]()
torch.cuda.synchronize()
