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
    """Decodes lone surrogates as they were printed, and shows bytes that are not valid text as escapes."""
    try:
        return codecs.lookup_error("surrogatepass")(error)
    except UnicodeError:
        return codecs.backslashreplace_errors(error)


codecs.register_error("keep_surrogates", _keep_surrogates)


class Output:
    """Points descriptors 1 and 2 at unlinked files, which unlike pipes never block a writer."""

    def __init__(self, max_bytes: int, on_overflow: Callable[[], NoReturn]) -> None:
        self._max_bytes = max_bytes
        self._on_overflow = on_overflow
        self._files = [_open_unlinked_file(), _open_unlinked_file()]

    def attach(self) -> None:
        """Installs new streams, in case the cell closed or replaced the previous ones."""
        check = self._check_size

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
        """Returns and clears what has been written to stdout and stderr."""
        self._check_size(0)
        texts = [os.pread(fd, _real_fstat(fd).st_size, 0).decode("utf-8", "keep_surrogates") for fd in self._files]
        for file in self._files:
            os.ftruncate(file, 0)
        return texts

    def _check_size(self, extra_bytes: int) -> None:
        if extra_bytes + sum(_real_fstat(file).st_size for file in self._files) > self._max_bytes:
            self._on_overflow()


def _open_unlinked_file() -> int:
    # The file is outside the scratch folder if possible, so that a cell that fills the folder can still print.
    file, path = tempfile.mkstemp(dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else None)
    os.unlink(path)
    fcntl.fcntl(file, fcntl.F_SETFL, os.O_APPEND)
    return file


# The version that a cell gets is slower, and would give these files inode numbers.
_real_fstat = os.fstat
