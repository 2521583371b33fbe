"""Trains on the CPU until it is ended, alone or under torchrun. Before that it runs a steady loop of another kind."""

import itertools
import os
import time

import torch
from torch import distributed, nn
from torch.profiler import record_function

model = nn.Linear(64, 64)
if "RANK" in os.environ:
    distributed.init_process_group("gloo")
    model = nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
for _ in range(100):
    with record_function("validate"):
        time.sleep(0.02)
for number in itertools.count():
    for _ in range(2):
        with record_function("half"):
            # The first steps get ever faster.
            time.sleep(0.02 + max(0, 20 - number) / 200)
            model(torch.randn(8, 64)).sum().backward()
    with record_function(f"update {number}"):
        pass
    optimizer.step()
