"""Sample images by DDIM with a small latent UNet and classifier-free guidance, decoding each at its end."""

import math
from itertools import pairwise

import torch
from own_clock import Clock
from torch import nn
from torch.nn import functional as F

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
WIDTH, SIZE = (192, 64) if DEVICE.type == "cuda" else (48, 24)
IMAGES, STEPS, GUIDANCE = 8, 45, 7.5
NO_LABEL = 10


class Residual(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.first = nn.Sequential(nn.GroupNorm(8, inputs), nn.SiLU(), nn.Conv2d(inputs, outputs, 3, padding=1))
        self.condition = nn.Sequential(nn.SiLU(), nn.Linear(WIDTH, outputs))
        self.second = nn.Sequential(nn.GroupNorm(8, outputs), nn.SiLU(), nn.Conv2d(outputs, outputs, 3, padding=1))
        self.skip = nn.Conv2d(inputs, outputs, 1) if inputs != outputs else nn.Identity()

    def forward(self, x, condition):
        return self.skip(x) + self.second(self.first(x) + self.condition(condition)[:, :, None, None])


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        w = WIDTH
        self.register_buffer("frequencies", torch.exp(-math.log(10_000) * torch.linspace(0, 1, w // 2)))
        self.time = nn.Sequential(nn.Linear(w, w), nn.SiLU(), nn.Linear(w, w))
        self.label = nn.Embedding(NO_LABEL + 1, w)
        self.stem = nn.Conv2d(4, w, 3, padding=1)
        self.down = nn.ModuleList([Residual(w, w), Residual(w, 2 * w), Residual(2 * w, 2 * w)])
        self.middle = Residual(2 * w, 2 * w)
        self.attention = nn.MultiheadAttention(2 * w, 4, batch_first=True)
        self.up = nn.ModuleList([Residual(4 * w, 2 * w), Residual(4 * w, w), Residual(2 * w, w)])
        self.head = nn.Sequential(nn.GroupNorm(8, w), nn.SiLU(), nn.Conv2d(w, 4, 3, padding=1))

    def forward(self, x, t, labels):
        angles = t * self.frequencies
        condition = self.time(torch.cat([angles.sin(), angles.cos()])) + self.label(labels)
        x, skips = self.stem(x), []
        for block in self.down:
            skips.append(block(x, condition))
            x = F.avg_pool2d(skips[-1], 2)
        x = self.middle(x, condition)
        tokens = x.flatten(2).transpose(1, 2)
        x = x + self.attention(tokens, tokens, tokens, need_weights=False)[0].transpose(1, 2).reshape(x.shape)
        for block in self.up:
            x = block(torch.cat([F.interpolate(x, scale_factor=2), skips.pop()], 1), condition)
        return self.head(x)


def make_decoder():
    layers = [nn.Conv2d(4, WIDTH, 3, padding=1)]
    for _ in range(3):
        layers += [nn.Upsample(scale_factor=2), nn.Conv2d(WIDTH, WIDTH, 3, padding=1)]
        layers += [nn.GroupNorm(8, WIDTH), nn.SiLU()]
    return nn.Sequential(*layers, nn.Conv2d(WIDTH, 3, 3, padding=1), nn.Sigmoid())


@torch.inference_mode()
def main():
    torch.manual_seed(0)
    unet, decoder, clock = UNet().to(DEVICE).eval(), make_decoder().to(DEVICE).eval(), Clock()
    alphas = torch.cumprod(1 - torch.linspace(1e-4, 0.02, 1000), 0).tolist()
    schedule = torch.linspace(999, 0, STEPS + 1).long().tolist()
    for label in range(IMAGES):
        labels = torch.tensor([NO_LABEL, label], device=DEVICE)
        latent = torch.randn(1, 4, SIZE, SIZE, device=DEVICE)
        for t, following in pairwise(schedule):
            with clock.step():
                free, conditioned = unet(torch.cat([latent, latent]), t, labels).chunk(2)
                noise = free + GUIDANCE * (conditioned - free)
                clean = ((latent - math.sqrt(1 - alphas[t]) * noise) / math.sqrt(alphas[t])).clamp(-3, 3)
                latent = math.sqrt(alphas[following]) * clean + math.sqrt(1 - alphas[following]) * noise
                spread = latent.std().item()
        image = (255 * decoder(latent)[0]).byte().permute(1, 2, 0).cpu()
        print(f"image {label}: {tuple(image.shape)}, latent spread {spread:.3f}")
    clock.report()


if __name__ == "__main__":
    main()
