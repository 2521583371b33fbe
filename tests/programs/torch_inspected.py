"""A Triton kernel with strided loads beside a sound one, and small products of each type."""

import torch
import triton
import triton.language as tl

SIDE, SMALL = 4096, 768


@triton.jit
def read_columns(x, y, SIDE: tl.constexpr):
    places = tl.arange(0, SIDE)
    column = tl.load(x + places * SIDE + tl.program_id(0))  # uncoalesced
    tl.store(y + tl.program_id(0) * SIDE + places, column)


@triton.jit
def read_rows(x, y, SIDE: tl.constexpr):
    places = tl.program_id(0) * SIDE + tl.arange(0, SIDE)
    tl.store(y + places, tl.load(x + places))


torch.set_float32_matmul_precision("high")
torch.manual_seed(0)
x, y = torch.randn(2, SIDE, SIDE, device="cuda")
factors = [x[:SMALL, :SMALL].to(kind).contiguous() for kind in (torch.bfloat16, torch.float16, torch.float32)]
for _ in range(24):
    read_columns[(SIDE,)](x, y, SIDE)
    read_rows[(SIDE,)](y, x, SIDE)
    total = sum((each @ each).sum().item() for each in factors)
print(total)
