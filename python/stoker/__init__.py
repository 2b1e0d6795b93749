"""Stoker reads, decodes and augments training data, fast and reproducibly.

import stoker
loader = stoker.Loader("imagenet-train", params={"data": root})
for batch in loader:
    images = torch.from_dlpack(batch["image"])
"""

from stoker._error import Error
from stoker._loader import Loader
from stoker._tensor import Tensor

__all__ = ["Error", "Loader", "Tensor"]
