"""Trains a small vision transformer on made-up pictures. It is slow in two usual ways, and each option mends one."""

import argparse
import time

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.data import DataLoader

SIDE, PATCH, WIDTH, CLASSES = 128, 8, 1024, 100


class Pictures:
    def __init__(self) -> None:
        self.originals = torch.rand(32, 3, 192, 192)

    def __len__(self) -> int:
        return 1_000_000

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        return augment(self.originals[index % 32]), index % CLASSES


def augment(picture: Tensor) -> Tensor:
    turn = torch.eye(2, 3) + 0.1 * torch.randn(2, 3)
    grid = F.affine_grid(turn[None], [1, 3, SIDE, SIDE], align_corners=False)
    return F.grid_sample(picture[None], grid, mode="bicubic", align_corners=False)[0]


class Classifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layer = nn.TransformerEncoderLayer(WIDTH, 16, 4 * WIDTH, dropout=0.0, batch_first=True)
        self.patches = nn.Conv2d(3, WIDTH, PATCH, PATCH)
        self.encoder = nn.TransformerEncoder(layer, 3)
        self.head = nn.Linear(WIDTH, CLASSES)

    def forward(self, pictures: Tensor) -> Tensor:
        tokens = self.patches(pictures).flatten(2).transpose(1, 2)
        return self.head(self.encoder(tokens).mean(1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=0, help="processes that prepare batches")
    parser.add_argument("--amp", action="store_true", help="multiply in bfloat16")
    options = parser.parse_args()
    batches = DataLoader(Pictures(), batch_size=64, num_workers=options.workers, pin_memory=options.workers > 0)
    model = Classifier().cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    started = time.perf_counter()
    for step, (pictures, labels) in enumerate(batches, 1):
        pictures, labels = pictures.cuda(non_blocking=True), labels.cuda(non_blocking=True)
        with torch.autocast("cuda", torch.bfloat16, enabled=options.amp):
            loss = F.cross_entropy(model(pictures), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        latest = loss.item()
        if step % 100 == 0:
            print(f"step {step}: loss {latest:.2f}, {10 * (time.perf_counter() - started):.1f} ms a step", flush=True)
            started = time.perf_counter()


if __name__ == "__main__":
    main()
