"""Runs each example, given as its place and its code, with the names that the manual takes for granted."""

import sys

import stoker.torch

for place, code in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    with stoker.torch.Loader("train.yaml") as loader:
        names = {
            "stoker": stoker,
            "root": "testdata/tiny",
            "loader": loader,
            "epochs": 2,
            "saved": {"loader": loader.state_dict()},
            "train": lambda *arguments: None,
        }
        exec(compile(code, place, "exec"), names)
