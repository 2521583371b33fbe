"""Trains for three epochs of 12 steps, each followed by 4 steps of evaluation, and saves after the second.

With the argument "leak" each training step keeps a megabyte, and with "cache" the first ones do while later ones keep a
few bytes. With "results" each saves, and with "scaled" a third of them overflow.
"""

import pickle
import sys
import time

import torch
from torch import nn

model = nn.Sequential(nn.Linear(64, 256), nn.ReLU(), nn.Linear(256, 1))
optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
scaler = torch.amp.GradScaler("cpu", enabled="scaled" in sys.argv)
batch, kept = torch.ones(32, 64), []


class Slow:
    def __reduce__(self):
        time.sleep(0.3)
        return int, ()


for epoch in range(3):
    model.train()
    for step in range(12):
        optimiser.zero_grad()
        scaler.scale(
            model(batch).square().mean() * (torch.inf if scaler.is_enabled() and step % 3 == 0 else 1)
        ).backward()
        scaler.step(optimiser)
        scaler.update()
        pickle.dumps(batch)
        held = torch.empty(1_000_000, dtype=torch.uint8)  # leaks
        if "leak" in sys.argv:
            kept.append(held)
        if "cache" in sys.argv:
            kept.append(held if epoch == 0 else torch.empty(16))
            time.sleep(0.03)  # or a busy host could make all of the filling look like a slow start
        if "results" in sys.argv:
            torch.save(batch, "result.pt")
    model.eval()
    with torch.no_grad():
        for _ in range(4):
            model(batch).sum().item()
    if epoch == 1:
        torch.save([model.state_dict(), Slow()], "model.pt")
