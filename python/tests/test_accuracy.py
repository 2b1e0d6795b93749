"""Models trained and run through Stoker, beside torchvision."""

import os
import runpy
import statistics
import tarfile
from pathlib import Path

import torch
from support import EXAMPLES, slow
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import ImageFolder

import stoker.torch


def corpus(path):
    return Path(os.environ["STOKER_CORPUS"], path)


class TorchvisionLoader(DataLoader):
    def __init__(self, root, steps, mean, std, **options):
        steps = transforms.Compose([*steps, transforms.ToTensor(), transforms.Normalize(mean, std)])
        super().__init__(ImageFolder(root, steps), **options)

    def __iter__(self):
        return ({"image": image, "label": label} for image, label in super().__iter__())


@slow
def test_cifar10_matches_torchvision(tmp_path):
    for split in "train", "test":
        with tarfile.open(corpus(f"classification/cifar10/{split}.tar.gz")) as archive:
            archive.extractall(tmp_path, filter="data")
    example = runpy.run_path(EXAMPLES / "cifar10.py")
    torch.set_num_threads(1)

    def torchvision_loaders(root, seed):
        augment = [transforms.RandomCrop(32, padding=4), transforms.RandomHorizontalFlip()]
        shared = {"mean": example["MEAN"], "std": example["STD"], "batch_size": example["BATCH_SIZE"]}
        train = TorchvisionLoader(root / "train", augment, shuffle=True, **shared)
        return train, TorchvisionLoader(root / "test", [], **shared)

    ours, theirs = (
        [example["accuracy_after_training"](*loaders(tmp_path, seed), epochs=5, seed=seed) for seed in range(3)]
        for loaders in (example["open_loaders"], torchvision_loaders)
    )
    print(f"accuracy by seed: Stoker {ours}, torchvision {theirs}")
    assert min(ours) > 0.35
    assert abs(statistics.mean(ours) - statistics.mean(theirs)) <= max(max(each) - min(each) for each in (ours, theirs))


@slow
@torch.inference_mode()
def test_a_pretrained_resnet_gives_torchvisions_answers():
    import timm

    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    torch.set_num_threads(1)
    root, steps = corpus("imagenet"), [transforms.Resize(256), transforms.CenterCrop(224)]
    ours = stoker.torch.Loader("imagenet-val", {"data": root}, device="cpu", batch_size=10)
    theirs = TorchvisionLoader(root, steps, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225], batch_size=10)
    same = torch.cat(
        [model(a["image"]).argmax(1) == model(b["image"]).argmax(1) for a, b in zip(ours, theirs, strict=True)]
    )
    print(f"the same top-1 answer for {same.sum()} of {len(same)} files")
    assert same.float().mean() >= 0.99
