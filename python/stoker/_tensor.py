from types import SimpleNamespace
from typing import Any, NoReturn

from stoker._native import Call, library

CPU = (1, 0)  # as DLPack numbers devices

# The legacy default stream goes by None and 1, and waits for every thread's own default stream, which is 2.
# With -1 the consumer does its own ordering.
DEFAULT_STREAMS = (None, -1, 0, 1, 2)


class Tensor:
    """An array in host or GPU memory, which any library's `from_dlpack` takes without a copy.

    The memory stays valid for as long as this object, or anything made from it, lives.
    """

    __module__ = "stoker"

    def __init__(self, call: Call, index: int):
        described = call.result["arrays"][index]
        self._array = call.array(index)
        self._device: tuple[int, int] = tuple(described["device"])
        self.shape: tuple[int, ...] = tuple(described["shape"])
        self.dtype: str = described["dtype"]
        self.address: int = described["address"]

    @property
    def device(self) -> str:
        """Either "cpu" or "cuda:N"."""
        return "cpu" if self._device == CPU else f"cuda:{self._device[1]}"

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"stoker.Tensor(shape={self.shape}, dtype={self.dtype}, device={self.device})"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a stoker.Tensor cannot be pickled or copied; convert it with from_dlpack first")

    def cpu(self) -> "Tensor":
        """This tensor if it is in host memory, or else a copy there."""
        return self if self._device == CPU else self._host_copy()

    def _host_copy(self) -> "Tensor":
        return Tensor(Call(self._array, "copy"), 0)

    def record_stream(self, stream: int | None) -> None:
        """Names a CUDA stream that reads this tensor. Its memory is reused only after the work queued there."""
        if self._device == CPU:
            return
        if stream is not None and (not isinstance(stream, int) or stream < -1):
            raise ValueError(f"{stream!r} is not the handle of a CUDA stream")
        library().use_on(self._array.handle, 0 if stream in DEFAULT_STREAMS else stream)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        target = self._device if dl_device is None else tuple(dl_device)
        copied = bool(copy) or target != self._device
        if copied and (target != CPU or copy is False):
            raise BufferError(f"this needs a copy from {self.device}; Stoker copies only to the CPU, if allowed to")
        source = self._host_copy() if copied else self
        # A batch is complete when it arrives, so the consumer's stream has nothing to wait for.
        source.record_stream(stream)
        return library().export(source._array.handle, max_version is not None and max_version[0] >= 1, copied)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        if self._device != CPU:
            raise TypeError(f"NumPy cannot read a tensor on {self.device}; call its cpu() first")
        if self.dtype == "bfloat16":
            raise TypeError("NumPy has no bfloat16; use torch.from_dlpack, or another dtype in the pipeline")
        interface = {
            "version": 3,
            "shape": self.shape,
            "typestr": numpy.dtype(self.dtype).str,
            "data": (self.address, False),
        }
        view = numpy.asarray(SimpleNamespace(__array_interface__=interface, owner=self))
        return numpy.asarray(view, dtype) if copy is None else numpy.array(view, dtype, copy=copy)
