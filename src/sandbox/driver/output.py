"""Collects what a cell and its subprocesses print."""

import codecs
import contextlib
import fcntl
import io
import os
import sys
import tempfile
from collections.abc import Callable
from typing import Any, NoReturn


def _keep_surrogates(error: UnicodeError) -> tuple[str | bytes, int]:
    """Lone surrogates come back as they were printed; bytes that are no text at all are shown as escapes."""
    try:
        return codecs.lookup_error("surrogatepass")(error)
    except UnicodeError:
        return codecs.backslashreplace_errors(error)


codecs.register_error("keep_surrogates", _keep_surrogates)


class Output:
    """Points descriptors 1 and 2 at nameless files, which unlike pipes never block a writer."""

    def __init__(self, max_bytes: int, on_flood: Callable[[], NoReturn]) -> None:
        self._max_bytes = max_bytes
        self._on_flood = on_flood
        self._files = [_nameless_file(), _nameless_file()]

    def attach(self) -> None:
        """Gives fresh streams, whatever the cell did to the last ones."""
        check = self._check

        class CappedFile(io.FileIO):
            def write(self, data: Any) -> int:
                check(len(data))
                return super().write(data)

        for descriptor, (name, file) in enumerate(zip(("stdout", "stderr"), self._files), start=1):
            with contextlib.suppress(Exception):
                getattr(sys, name).flush()
            os.dup2(file, descriptor)
            raw = CappedFile(descriptor, "w", closefd=False)
            stream = io.TextIOWrapper(raw, "utf-8", "surrogatepass", newline="\n", write_through=True)
            setattr(sys, name, stream)
            setattr(sys, f"__{name}__", stream)

    def take(self) -> list[str]:
        """Stdout and stderr since the last time."""
        self._check(0)
        texts = [os.pread(file, os.fstat(file).st_size, 0).decode("utf-8", "keep_surrogates") for file in self._files]
        for file in self._files:
            os.ftruncate(file, 0)
        return texts

    def _check(self, more: int) -> None:
        if more + sum(os.fstat(file).st_size for file in self._files) > self._max_bytes:
            self._on_flood()


def _nameless_file() -> int:
    # Away from the scratch folder where that can be, so that a cell that has filled it can still say so.
    file, path = tempfile.mkstemp(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None)
    os.unlink(path)
    fcntl.fcntl(file, fcntl.F_SETFL, os.O_APPEND)
    return file
