"""Trains on 32x32 images with DistributedDataParallel, and resumes from its checkpoint at any world size.

torchrun --nproc-per-node 2 ddp.py DATA checkpoint.pt
"""

import argparse
import os
from pathlib import Path

import torch
import torch.distributed as dist
from cifar10 import network
from torch import nn

import stoker.torch

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("checkpoint", type=Path, help="a file that every rank can read")
parser.add_argument("--epochs", type=int, default=5)
parser.add_argument("--batch-size", type=int, default=64, help="on each rank")
parser.add_argument("--save-every", type=int, default=100, help="steps between checkpoints")
arguments = parser.parse_args()

if torch.cuda.is_available():
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
dist.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
loader = stoker.torch.Loader("cifar10", {"data": arguments.data}, device="auto", batch_size=arguments.batch_size)
model = nn.parallel.DistributedDataParallel(network().to(loader.device))
optimizer = torch.optim.AdamW(model.parameters())
parts = {"model": model, "optimizer": optimizer, "loader": loader}

# How often this rank has trained on each sample in each epoch. It is here only to show that resuming is exact.
visits = torch.zeros(arguments.epochs, loader.state_dict()["fingerprints"]["samples"], dtype=torch.int32)

if arguments.checkpoint.exists():
    saved = torch.load(arguments.checkpoint, map_location="cpu")
    for name, part in parts.items():
        part.load_state_dict(saved[name])
    if loader.rank == 0:
        visits[: len(saved["visits"])] = saved["visits"][: arguments.epochs]


def save():
    """Keeps the weights and the loader's position in one file, so that a kill cannot part them."""
    total = visits.to(loader.device, copy=True)
    dist.all_reduce(total)
    if loader.rank == 0:
        partial = arguments.checkpoint.with_suffix(".partial")
        torch.save({name: part.state_dict() for name, part in parts.items()} | {"visits": total.cpu()}, partial)
        partial.replace(arguments.checkpoint)
        print(f"saved at epoch {loader.epoch}, sample {loader.state_dict()['offset']}", flush=True)


for epoch in range(loader.epoch, arguments.epochs):
    loader.set_epoch(epoch)
    for step, batch in enumerate(loader, 1):
        valid = batch["valid"]  # false for a filler row, which a new world size can need at an epoch's end
        losses = nn.functional.cross_entropy(model(batch["image"]), batch["label"], reduction="none")
        optimizer.zero_grad()
        (losses * valid.to(loader.device)).mean().backward()
        optimizer.step()
        visits[epoch].index_put_([batch["index"]], valid.int(), accumulate=True)
        if step % arguments.save_every == 0:
            save()
save()
dist.destroy_process_group()
