"""Trains for three epochs of 12 steps, each followed by 4 steps of evaluation, and saves after the second.

Each training step keeps a megabyte, if the argument is "leak". It saves in every step, if that is "results".
"""

import pickle
import sys
import time

import torch
from torch import nn

model = nn.Sequential(nn.Linear(64, 256), nn.ReLU(), nn.Linear(256, 1))
optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
batch, kept = torch.ones(32, 64), []


class Slow:
    def __reduce__(self):
        time.sleep(0.3)
        return int, ()


for epoch in range(3):
    model.train()
    for _ in range(12):
        optimiser.zero_grad()
        model(batch).square().mean().backward()
        optimiser.step()
        pickle.dumps(batch)
        held = torch.empty(1_000_000, dtype=torch.uint8)  # leaks
        if "leak" in sys.argv:
            kept.append(held)
        if "results" in sys.argv:
            torch.save(batch, "result.pt")
    model.eval()
    with torch.no_grad():
        for _ in range(4):
            model(batch).sum().item()
    if epoch == 1:
        torch.save([model.state_dict(), Slow()], "model.pt")
