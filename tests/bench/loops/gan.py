"""Train a DCGAN on pictures of coloured blobs, now and then drawing samples from fixed noise."""

import torch
from own_clock import Clock
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
BATCH, WIDTH = (128, 128) if DEVICE.type == "cuda" else (16, 16)
LATENT = 100
EPOCHS = 4


def blobs(count):
    axis = torch.linspace(-1, 1, 32)
    x, y = torch.rand(2, count, 1, 1, 1) - 0.5
    shape = torch.exp(-8 * ((axis.view(1, 32) - x) ** 2 + (axis.view(32, 1) - y) ** 2))
    return 2 * shape * torch.rand(count, 3, 1, 1) - 1


def up(inputs, outputs, stride=2, padding=1):
    return [nn.ConvTranspose2d(inputs, outputs, 4, stride, padding, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]


def down(inputs, outputs):
    return [nn.Conv2d(inputs, outputs, 4, 2, 1, bias=False), nn.BatchNorm2d(outputs), nn.LeakyReLU(0.2)]


def initialise(module):
    if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
        nn.init.normal_(module.weight, std=0.02)


def main():
    torch.manual_seed(0)
    loader = DataLoader(TensorDataset(blobs(40 * BATCH)), BATCH, shuffle=True)
    generator = nn.Sequential(
        *up(LATENT, 4 * WIDTH, stride=1, padding=0),
        *up(4 * WIDTH, 2 * WIDTH),
        *up(2 * WIDTH, WIDTH),
        nn.ConvTranspose2d(WIDTH, 3, 4, 2, 1),
        nn.Tanh(),
    )
    discriminator = nn.Sequential(
        nn.Conv2d(3, WIDTH, 4, 2, 1),
        nn.LeakyReLU(0.2),
        *down(WIDTH, 2 * WIDTH),
        *down(2 * WIDTH, 4 * WIDTH),
        nn.Conv2d(4 * WIDTH, 1, 4),
        nn.Flatten(0),
    )
    generator.apply(initialise).to(DEVICE)
    discriminator.apply(initialise).to(DEVICE)
    optimiser_g = torch.optim.Adam(generator.parameters(), lr=2e-4, betas=(0.5, 0.999))
    optimiser_d = torch.optim.Adam(discriminator.parameters(), lr=2e-4, betas=(0.5, 0.999))
    criterion = nn.BCEWithLogitsLoss()
    fixed_noise = torch.randn(64, LATENT, 1, 1, device=DEVICE)

    clock = Clock(with_loading=True)
    samples, losses = [], []
    for epoch in range(EPOCHS):
        for (real,) in loader:
            with clock.step():
                real = real.to(DEVICE)
                ones = torch.ones(len(real), device=DEVICE)

                optimiser_d.zero_grad()
                loss_real = criterion(discriminator(real), ones)
                loss_real.backward()
                fake = generator(torch.randn(len(real), LATENT, 1, 1, device=DEVICE))
                loss_fake = criterion(discriminator(fake.detach()), torch.zeros_like(ones))
                loss_fake.backward()
                optimiser_d.step()

                optimiser_g.zero_grad()
                loss_g = criterion(discriminator(fake), ones)
                loss_g.backward()
                optimiser_g.step()
                losses.append(((loss_real + loss_fake).item(), loss_g.item()))

            if len(losses) % 25 == 0:
                with torch.no_grad():
                    samples.append(generator(fixed_noise).cpu())
                print(f"epoch {epoch}: D {losses[-1][0]:.3f}, G {losses[-1][1]:.3f}, spread {samples[-1].std():.3f}")
    clock.report()


if __name__ == "__main__":
    main()
