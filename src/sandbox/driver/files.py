"""Makes what a script can learn about its own files the same in every replay. Archives store much of it."""

import filecmp
import os
import stat
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import FileFinder
from typing import Any

from .patching import replace_in_os, replace_method

OWNER_ID = 65534
_BLOCK_BYTES = 4096
_NS = 10**9

_real_stat, _real_utime, _real_listdir, _real_scandir = os.stat, os.utime, os.listdir, os.scandir


class _Metadata:
    """Shows every file that the script wrote with one time, one owner and an inode number counted from 1."""

    def __init__(self, file_time: int, private_disk: bool) -> None:
        self._time_ns = file_time * _NS
        self._scratch = _real_stat(".")
        self._private_disk = private_disk
        self._inodes: dict[tuple[int, int], int] = {}
        self._times_set: dict[tuple[int, int], tuple[int, int]] = {}

    def _is_own(self, real: os.stat_result) -> bool:
        if self._private_disk:
            return real.st_dev == self._scratch.st_dev
        return real.st_uid == self._scratch.st_uid and real.st_ctime_ns >= self._scratch.st_ctime_ns

    def show(self, real: os.stat_result) -> os.stat_result:
        if not self._is_own(real):
            return real
        file = real.st_dev, real.st_ino
        accessed, modified = self._times_set.get(file, (0, None))
        if modified != real.st_mtime_ns:  # The script never set the times, or has written to the file since.
            accessed = modified = self._time_ns
        # File systems disagree on a folder's size and number of links.
        links, size = (1, _BLOCK_BYTES) if stat.S_ISDIR(real.st_mode) else (real.st_nlink, real.st_size)
        inode = self._inodes.setdefault(file, len(self._inodes) + 1)
        times = {"st_atime": accessed, "st_mtime": modified, "st_ctime": self._time_ns}
        named: dict[str, float] = {"st_blksize": _BLOCK_BYTES, "st_blocks": -(-size // 512), "st_rdev": 0}
        if sys.platform == "darwin":
            named.update(st_birthtime=self._time_ns / _NS, st_flags=real.st_flags, st_gen=0)
        for name, nanoseconds in times.items():
            named.update({name: nanoseconds / _NS, f"{name}_ns": nanoseconds})
        seconds = [nanoseconds // _NS for nanoseconds in times.values()]
        return os.stat_result((real.st_mode, inode, 0, links, OWNER_ID, OWNER_ID, size, *seconds), named)

    def utime(self, path: Any, times: Any = None, **options: Any) -> None:
        _real_utime(path, times, **options)
        explicit = options.pop("ns", times) is not None
        real = _real_stat(path, **options)
        if explicit:
            self._times_set[real.st_dev, real.st_ino] = real.st_atime_ns, real.st_mtime_ns
        else:
            self._times_set.pop((real.st_dev, real.st_ino), None)


class _SortedEntries(Iterator[os.DirEntry[Any]]):
    def __init__(self, path: Any = None) -> None:
        with _real_scandir(path) as entries:
            self._entries = iter(sorted(entries, key=lambda entry: entry.name))

    def __next__(self) -> os.DirEntry[Any]:
        return next(self._entries)

    def __enter__(self) -> "_SortedEntries":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter([])


class _ScratchRefresher:
    """Finds no module. It makes `import` list the script's folders again, however recently they were listed."""

    def __init__(self) -> None:
        self._scratch = os.getcwd()

    def find_spec(self, *_: object) -> None:
        for finder in list(sys.path_importer_cache.values()):
            if isinstance(finder, FileFinder) and os.path.abspath(finder.path).startswith(self._scratch):
                finder.invalidate_caches()


def install_files(file_time: int, private_disk: bool) -> None:
    """`file_time` is in epoch seconds. With `private_disk`, only the script writes to the scratch folder's disk."""
    metadata = _Metadata(file_time, private_disk)

    def showing(real: Callable[..., os.stat_result]) -> Callable[..., os.stat_result]:
        return lambda *args, **options: metadata.show(real(*args, **options))

    os.umask(0o022)
    for name in ("stat", "lstat", "fstat"):
        replace_in_os(name, showing(getattr(os, name)))
    replace_in_os("utime", lambda *args, **options: metadata.utime(*args, **options))
    replace_in_os("listdir", lambda path=None: sorted(_real_listdir(path)))
    replace_in_os("scandir", lambda path=None: _SortedEntries(path))
    replace_method(os.DirEntry, "stat", showing(os.DirEntry.stat))
    replace_method(os.DirEntry, "inode", lambda entry: entry.stat(follow_symlinks=False).st_ino)
    # These keep their own references to the functions above, and a `.pth` file may have imported them already.
    for name in [name for name in sys.modules if name.partition(".")[0] in ("pathlib", "glob")]:
        del sys.modules[name]

    # `filecmp` and cached bytecode both take two files with the same size and time to have the same contents.
    vars(filecmp)["_sig"] = lambda status: (stat.S_IFMT(status.st_mode), status.st_size, object())
    sys.dont_write_bytecode = True
    sys.meta_path.insert(0, _ScratchRefresher())
