"""A loader that yields PyTorch's tensors."""

import math

import torch
import torch.distributed
from torch.utils.dlpack import from_dlpack

import stoker

__all__ = ["Loader"]

# GPU tensors of up to this many elements are cloned, so that keeping labels does not keep images.
SMALL_TENSOR = 8192


class Loader(stoker.Loader):
    """A `stoker.Loader` whose batches hold `torch.Tensor`s, and whose rank is that of `torch.distributed`.

    On a GPU, a batch's memory is reused only after the work on the stream that was current when it was received.
    Name any other stream that reads batches with `record_stream`.
    """

    def _default_rank(self) -> tuple[int, int] | tuple[None, None]:
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            return torch.distributed.get_rank(), torch.distributed.get_world_size()
        return None, None

    def _choose_device(self, device: str | None) -> str | None:
        if device in (None, "auto") and not torch.cuda.is_available():
            return "cpu"
        # Device 0 may be current only by default, so then the local rank decides.
        if device in ("auto", "cuda") and torch.cuda.is_available() and (current := torch.cuda.current_device()):
            return f"cuda:{current}"
        return device

    def _wrap(self, tensor: stoker.Tensor) -> torch.Tensor:
        if tensor.device == "cpu":  # with no streams to agree on, a bare capsule is quicker
            return from_dlpack(tensor.__dlpack__())
        shared = from_dlpack(tensor)
        return shared.clone() if math.prod(tensor.shape) <= SMALL_TENSOR else shared
