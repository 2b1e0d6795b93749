"""Loads the Go library and calls it. The other side is in libstoker."""

import ctypes
import functools
import json
import logging
import os
import signal
from collections.abc import Mapping
from ctypes import c_bool, c_char_p, c_int, c_size_t, py_object
from pathlib import Path
from typing import Any

from stoker._error import Error

log = logging.getLogger("stoker")

# The faults that Go turns into panics, and the signal with which it preempts.
GO_SIGNALS = {signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGURG}


class Library:
    def __init__(self) -> None:
        self.forked = False
        os.register_at_fork(after_in_child=lambda: setattr(self, "forked", True))
        # Go's threads inherit this mask. Other libraries' handlers then stay off Go's small stacks,
        # and Ctrl-C interrupts a thread of Python's.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals() - GO_SIGNALS)
        try:
            # NVML's symbols are only there on a machine with a driver, so they must be bound lazily.
            dll = ctypes.CDLL(str(Path(__file__).with_name("libstoker.so")), mode=os.RTLD_LAZY)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

        def holding_gil(name: str, result: Any, *arguments: Any) -> Any:
            return ctypes.PYFUNCTYPE(result, *arguments)((name, dll))

        self.handle = holding_gil("stokerHandle", c_size_t, py_object)
        self.session = holding_gil("stokerSession", py_object)
        self.start = holding_gil("stokerStart", py_object, c_size_t, c_char_p)
        self.array = holding_gil("stokerArray", py_object, c_size_t, c_int)
        self.use_on = holding_gil("stokerUseOn", None, c_size_t, c_size_t)
        self.export = holding_gil("stokerExport", py_object, c_size_t, c_bool, c_bool)
        self.wait = ctypes.CFUNCTYPE(c_char_p, c_size_t)(("stokerWait", dll))


_library: Library | None = None


def forked() -> bool:
    return _library is not None and _library.forked


def library() -> Library:
    """Loads the library at its first use, so that a process may still fork after importing the package."""
    global _library
    if _library and not _library.forked:
        return _library
    if forked():
        raise Error(
            "this process was forked after Stoker had started its threads, so it cannot use Stoker; "
            "start processes with the 'spawn' method, and do not wrap a loader in a DataLoader with workers",
            "invalid_pipeline",
        )
    _library = Library()
    return _library


class Resource:
    """Something of Go's, which is let go when this object dies."""

    def __init__(self, capsule: object):
        self._capsule = capsule
        self.handle: int = library().handle(capsule)


class Call:
    """A request, answered by the time the constructor returns. It owns the arrays that its result lists."""

    def __init__(self, target: Resource, method: str, **arguments: object):
        native = library()
        request = to_json({"method": method, **arguments}).encode()
        self._resource = Resource(native.start(target.handle, request))
        try:
            while (encoded := native.wait(self._resource.handle)) is None:
                pass  # Python runs signal handlers here
            reply = json.loads(encoded.decode())
            for line in reply["notes"].split("\n")[:-1]:
                log_note(json.loads(line))
            if reply["error"]:
                raise Error(**reply["error"])
        except BaseException:
            self.close()
            raise
        self.result: Any = reply["result"]

    def array(self, index: int) -> Resource:
        return Resource(library().array(self._resource.handle, index))

    def close(self) -> None:
        """Cancels the call now. A traceback could keep it alive for long."""
        del self._resource


def to_json(value: object, indent: int | None = None) -> str:
    return encoder(indent).encode(value)


@functools.cache
def encoder(indent: int | None) -> json.JSONEncoder:
    return json.JSONEncoder(indent=indent, default=plain, ensure_ascii=False, allow_nan=False)


def plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's and PyTorch's scalars and arrays
        return value.tolist()
    raise TypeError(f"Stoker takes text, paths, numbers, bools, lists and dicts, not {type(value).__name__}")


def log_note(note: dict[str, object]) -> None:
    del note["time"]
    level = logging.INFO if note.pop("level") == "INFO" else logging.WARNING
    log.log(level, "%s%s", note.pop("msg"), "".join(f" {key}={value!r}" for key, value in note.items()))
