"""Train an image classifier with PyTorch Lightning, validating and checkpointing after each epoch."""

import tempfile

import pytorch_lightning as pl
import torch
from own_clock import Clock
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset, random_split

CUDA = torch.cuda.is_available()
BATCH = 128 if CUDA else 16
WIDTH = 64 if CUDA else 8
CLASSES = 10


def block(inputs, outputs):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
        nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
        nn.MaxPool2d(2),
    )


class Classifier(pl.LightningModule):
    def __init__(self, width, lr=1e-3):
        super().__init__()
        self.save_hyperparameters()
        self.net = nn.Sequential(
            block(3, width),
            block(width, 2 * width),
            block(2 * width, 4 * width),
            nn.Flatten(),
            nn.Dropout(0.2),
            nn.Linear(4 * width * 4 * 4, CLASSES),
        )

    def training_step(self, batch, batch_idx):
        images, labels = batch
        loss = F.cross_entropy(self.net(images), labels)
        self.log("train_loss", loss, prog_bar=True)
        return loss

    def validation_step(self, batch, batch_idx):
        images, labels = batch
        logits = self.net(images)
        self.log("val_loss", F.cross_entropy(logits, labels), prog_bar=True)
        self.log("val_acc", (logits.argmax(1) == labels).float().mean(), prog_bar=True)

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=self.hparams.lr)


class BatchTimer(pl.Callback):
    def __init__(self, clock):
        self.clock = clock

    def on_train_batch_start(self, trainer, module, batch, batch_idx):
        self.clock.start()

    def on_train_batch_end(self, trainer, module, outputs, batch, batch_idx):
        outputs["loss"].item()
        self.clock.stop()


def main():
    pl.seed_everything(0)
    labels = torch.randint(CLASSES, (50 * BATCH,))
    images = 0.3 * torch.randn(CLASSES, 3, 32, 32)[labels] + torch.randn(len(labels), 3, 32, 32)
    train, val = random_split(TensorDataset(images, labels), [40 * BATCH, 10 * BATCH])
    clock = Clock(with_loading=True)
    with tempfile.TemporaryDirectory() as folder:
        trainer = pl.Trainer(
            max_epochs=4,
            accelerator="gpu" if CUDA else "cpu",
            devices=1,
            default_root_dir=folder,
            log_every_n_steps=10,
            callbacks=[BatchTimer(clock)],
        )
        trainer.fit(Classifier(WIDTH), DataLoader(train, BATCH, shuffle=True), DataLoader(val, BATCH))
    print(f"\nvalidation accuracy {trainer.callback_metrics['val_acc']:.3f}")
    clock.report()


if __name__ == "__main__":
    main()
