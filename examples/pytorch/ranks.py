"""Data-parallel training in which rank 1 gets three times as much data. It needs no GPU.

torchrun --nproc-per-node 2 ranks.py
"""

import torch
import torch.distributed
from torch import nn


def main() -> None:
    torch.distributed.init_process_group("gloo")
    model = nn.parallel.DistributedDataParallel(nn.Sequential(nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 10)))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    batch = torch.randn(6000 if torch.distributed.get_rank() == 1 else 2000, 512)
    for _ in range(20):
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
    torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()
