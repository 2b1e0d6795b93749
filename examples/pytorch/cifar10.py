"""Trains a small network on CIFAR-10, given as a folder with train/CLASS/*.jpg and test/CLASS/*.jpg."""

import argparse
from pathlib import Path

import torch
from torch import nn

import stoker.torch

BATCH_SIZE = 64
MEAN, STD = [0.4914, 0.4822, 0.4465], [0.2470, 0.2435, 0.2616]


def open_loaders(root, seed):
    train = stoker.torch.Loader("cifar10", {"data": root / "train"}, batch_size=BATCH_SIZE, seed=seed)
    test = stoker.torch.Loader(
        {
            "source": {"op": "image_folder", "root": root / "test", "classes": train.classes},
            "graph": [{"op": "decode_image"}, {"op": "normalize", "mean": MEAN, "std": STD}],
            "outputs": ["image", "label"],
        }
    )
    return train, test


def network():
    def block(inputs, outputs):
        return nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.MaxPool2d(2), nn.BatchNorm2d(outputs), nn.ReLU()

    return nn.Sequential(*block(3, 16), *block(16, 32), *block(32, 64), nn.Flatten(), nn.Linear(64 * 4 * 4, 10))


def accuracy_after_training(train, test, epochs, seed, device="cpu"):
    torch.manual_seed(seed)
    model = network().to(device, memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.005, total_steps=epochs * len(train))
    for _ in range(epochs):
        for batch in train:
            loss = nn.functional.cross_entropy(model(batch["image"].to(device)), batch["label"].to(device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()

    model.eval()
    with torch.inference_mode():
        right = torch.cat([model(batch["image"].to(device)).argmax(1) == batch["label"].to(device) for batch in test])
    return right.sum().item() / len(right)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    train, test = open_loaders(arguments.data, arguments.seed)
    print(f"test accuracy {accuracy_after_training(train, test, arguments.epochs, arguments.seed, train.device):.1%}")
