import contextlib
import json
import operator
import os
import weakref
from collections.abc import Generator, Mapping
from typing import Any, NoReturn, TypeVar

from stoker._native import Call, Resource, forked, library, to_json
from stoker._tensor import Tensor

Self = TypeVar("Self", bound="Loader")

# Advice for arguments that look like settings, most of them a DataLoader's.
NOT_SETTINGS = {
    "data": 'write params={"data": ...}',
    "shuffle": "it is a key of the pipeline's source",
    "drop_last": 'write last_batch="drop"',
    "sampler": "the loader shards by itself, and the pipeline's source takes shuffle, balance and weights",
    "collate_fn": "to batch samples of different sizes, end the graph with pad_batch",
    "pin_memory": 'with device="cuda", batches arrive on the GPU',
    "persistent_workers": "the workers always last from one epoch to the next",
}


class Loader:
    """An open pipeline. Each loop over it is one epoch, and leaving the loop early ends that epoch.

    A batch is a dict of the pipeline's outputs, and of "key", "index" and "valid".
    Text is a `list[str]`, and everything else a `Tensor`.

    Args:
        pipeline: a YAML file, the name of a shipped pipeline, or a dict with the keys of such a file.
        params: values for the pipeline's parameters.
        device: "auto", "cpu", "cuda" or "cuda:N", in place of the pipeline's.
        rank, world_size: this process's share, in place of the one that its launcher's variables give.
        local_rank, local_world_size: its place among the ranks on this host.
        force_resume: makes `load_state_dict` take the position of a state from a different run.
        settings: top-level keys of the pipeline, such as `batch_size`, `seed`, `workers` or `last_batch`.
    """

    def __init__(
        self,
        pipeline: str | os.PathLike[str] | Mapping[str, Any],
        params: Mapping[str, Any] | None = None,
        *,
        device: object = None,
        rank: int | None = None,
        world_size: int | None = None,
        local_rank: int | None = None,
        local_world_size: int | None = None,
        force_resume: bool = False,
        **settings: str | int | None,
    ):
        if not isinstance(params, Mapping | None):
            raise TypeError(f'params is a dict, such as {{"data": folder}}, not {type(params).__name__}')
        if advice := [f"{name} is not an argument: {NOT_SETTINGS[name]}" for name in settings if name in NOT_SETTINGS]:
            raise TypeError("; ".join(advice))
        if rank is None and world_size is None:
            rank, world_size = self._default_rank()
        if isinstance(pipeline, Mapping):
            source = {"text": to_json(pipeline, indent=2)}  # on many lines, so that an error quotes a short one
        else:
            source = {"path": os.fspath(pipeline)}
        overrides = {**settings, "device": self._choose_device(None if device is None else str(device))}
        self._streams: list[int] = []
        self._session = Resource(library().session())
        self._change(
            "open",
            **source,
            params=params,
            settings={key: setting_text(value) for key, value in overrides.items() if value is not None},
            rank=both_or_neither(rank=rank, world_size=world_size),
            local_rank=both_or_neither(local_rank=local_rank, local_world_size=local_world_size),
            force_resume=force_resume,
        )
        # This also runs at exit, so no worker is using the CUDA driver while that shuts down.
        self._close = weakref.finalize(self, close_session, self._session)

    def _default_rank(self) -> tuple[int, int] | tuple[None, None]:
        return None, None

    def _choose_device(self, device: str | None) -> str | None:
        return device

    def _wrap(self, tensor: Tensor) -> object:
        return tensor

    def _change(self, method: str, **arguments: object) -> None:
        self._status = Call(self._session, method, **arguments).result
        self._state: str = self._status["state"]

    def __len__(self) -> int:
        """The number of batches that this rank gets in a whole epoch."""
        return int(self._status["length"])

    def __iter__(self) -> Generator[dict[str, Any], None, None]:
        with contextlib.closing(Call(self._session, "begin")) as loop:
            # No variable here holds a batch, so each is recycled as soon as the trainer drops it.
            yield from iter(lambda: self._receive(loop.result), None)

    def _receive(self, loop: int) -> dict[str, Any] | None:
        call = Call(self._session, "next", loop=loop)
        batch = None
        if arrays := call.result["arrays"]:
            batch = {array["name"]: self._adopt(Tensor(call, index)) for index, array in enumerate(arrays)}
            batch.update(call.result["texts"])
        self._state = call.result["state"]  # last, so that a batch lost to Ctrl-C does not count as received
        return batch

    def _adopt(self, tensor: Tensor) -> object:
        for stream in self._streams:
            tensor.record_stream(stream)
        return self._wrap(tensor)

    @property
    def device(self) -> str:
        """Where batches are: "cpu" or "cuda:N"."""
        return str(self._status["device"])

    @property
    def rank(self) -> int:
        return int(self._status["rank"])

    @property
    def world_size(self) -> int:
        return int(self._status["world_size"])

    @property
    def epoch(self) -> int:
        """The epoch that the state points into. After an epoch's last batch it is already the next one."""
        return int(self.state_dict()["epoch"])

    @property
    def classes(self) -> list[str]:
        """The names of the labels, if the source has names for them."""
        return Call(self._session, "classes").result or []

    @property
    def skipped(self) -> int:
        """The number of bad samples that this loader has skipped."""
        return int(Call(self._session, "skipped").result)

    def stats(self) -> dict[str, Any]:
        """Each stage's measurements since the first epoch or the last `set`, and a "verdict" on the bottleneck."""
        return dict(Call(self._session, "stats").result)

    def state_dict(self) -> dict[str, Any]:
        """The position after the last batch received, as plain values. Any rank's state restores all ranks."""
        return dict(json.loads(self._state))

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Makes the next loop go on from a state, at any world size or batch size."""
        self._change("restore", state=state_dict)

    def set_epoch(self, epoch: int) -> None:
        """Makes the next loop yield this epoch. A position that was restored in it is kept."""
        self._change("set_epoch", epoch=operator.index(epoch))

    def set(self, **params: Any) -> None:
        """Changes parameters, such as the image size, from the next epoch on. States keep the change."""
        self._change("set", params=params)

    def record_stream(self, stream: Any) -> None:
        """Names a CUDA stream that reads all later batches, by its handle or as a `torch.cuda.Stream`."""
        self._streams.append(getattr(stream, "cuda_stream", stream))

    def close(self) -> None:
        """Stops the workers and frees their memory. Tensors that were delivered stay valid."""
        self._close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getitem__(self, index: object) -> NoReturn:
        raise TypeError("a loader cannot be indexed; it takes the place of a DataLoader, so loop over it directly")

    def __reduce__(self) -> NoReturn:
        raise TypeError("a loader cannot be pickled or copied; open one in each process, and save its state_dict()")


def close_session(session: Resource) -> None:
    if not forked():
        Call(session, "close")


def setting_text(value: object) -> str:
    return to_json(value) if isinstance(value, bool) else str(value)


def both_or_neither(**pair: int | None) -> list[int] | None:
    given = [operator.index(value) for value in pair.values() if value is not None]
    if len(given) == 1:
        raise TypeError(f"give both {' and '.join(pair)}, or neither")
    return given or None
