"""Train a small GPT with gradient accumulation, evaluating and saving a checkpoint at intervals."""

import math
import tempfile
from pathlib import Path

import torch
from own_clock import Clock
from torch import nn
from torch.nn import functional as F

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
BATCH, CONTEXT, WIDTH, LAYERS = (16, 256, 384, 4) if DEVICE.type == "cuda" else (4, 48, 64, 2)
VOCABULARY, HEADS = 256, 4
STEPS, ACCUMULATE = 80, 4
EVAL_EVERY, EVAL_BATCHES, SAVE_EVERY = 20, 10, 40


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.project = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH), nn.Dropout(0.1)
        )

    def forward(self, x):
        q, k, v = self.qkv(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        x = x + self.project(F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class GPT(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens = nn.Embedding(VOCABULARY, WIDTH)
        self.positions = nn.Parameter(torch.zeros(CONTEXT, WIDTH))
        self.blocks = nn.Sequential(*(Block() for _ in range(LAYERS)))
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, VOCABULARY))

    def forward(self, inputs, targets):
        logits = self.head(self.blocks(self.tokens(inputs) + self.positions))
        return F.cross_entropy(logits.flatten(0, 1), targets.flatten())


def get_batch(text):
    starts = torch.randint(len(text) - CONTEXT, (BATCH, 1))
    windows = text[starts + torch.arange(CONTEXT + 1)].to(DEVICE)
    return windows[:, :-1], windows[:, 1:]


@torch.no_grad()
def evaluate(model, text):
    model.eval()
    loss = sum(model(*get_batch(text)).item() for _ in range(EVAL_BATCHES)) / EVAL_BATCHES
    model.train()
    return loss


def main():
    torch.manual_seed(0)
    train, val = (torch.randint(1, 4, (100_000,)).cumsum(0) % VOCABULARY).split([90_000, 10_000])
    model, clock = GPT().to(DEVICE), Clock()
    optimiser = torch.optim.AdamW(model.parameters(), lr=2e-3, weight_decay=0.1)
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 10, 0.55 + 0.45 * math.cos(math.pi * step / STEPS))
    )
    with tempfile.TemporaryDirectory() as folder:
        for step in range(1, STEPS + 1):
            with clock.step():
                total = 0
                for _ in range(ACCUMULATE):
                    loss = model(*get_batch(train)) / ACCUMULATE
                    loss.backward()
                    total += loss.detach()
                nn.utils.clip_grad_norm_(model.parameters(), 1.0)
                optimiser.step()
                scheduler.step()
                optimiser.zero_grad()
                train_loss = total.item()
            if step % EVAL_EVERY == 0:
                print(f"step {step}: train loss {train_loss:.3f}, validation loss {evaluate(model, val):.3f}")
            if step % SAVE_EVERY == 0:
                checkpoint = {"step": step, "model": model.state_dict(), "optimiser": optimiser.state_dict()}
                torch.save(checkpoint, Path(folder) / "checkpoint.pt")
    clock.report()


if __name__ == "__main__":
    main()
