"""Caps the process, and ties its life to the worker's."""

import contextlib
import os
import resource
import select
import shutil
import signal
import sys
import tempfile
import threading
from typing import NoReturn


def confine(memory_bytes: int, file_bytes: int, processes: int | None, uid: int | None) -> None:
    """Returns in a capped child process, in an empty folder. The parent stays behind to supervise it."""
    if uid is not None:
        os.setgroups([])
        os.setgid(uid)
        os.setuid(uid)
    scratch = tempfile.mkdtemp(prefix="durable-ptc-")
    if child := os.fork():
        _supervise(child, scratch)
    os.setpgid(0, 0)
    os.chdir(scratch)
    sys.path.append(scratch)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = scratch

    _cap(resource.RLIMIT_CORE, 0)
    _cap(resource.RLIMIT_FSIZE, file_bytes)
    if sys.platform == "linux":  # macOS refuses this limit.
        _cap(resource.RLIMIT_AS, memory_bytes)
    if processes is not None:
        # The kernel also counts bubblewrap's init process and the supervisor's two threads.
        _cap(resource.RLIMIT_NPROC, processes + (3 if uid is None else 2))


def _cap(kind: int, limit: int) -> None:
    _, inherited = resource.getrlimit(kind)
    if inherited != resource.RLIM_INFINITY:
        limit = min(limit, inherited)
    resource.setrlimit(kind, (limit, limit))


def _supervise(child: int, scratch: str) -> NoReturn:
    """Stdin closes however the worker ends, and through any launcher. A busy cell would not notice, so we watch."""

    def kill() -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child, signal.SIGKILL)

    def kill_on_hangup() -> None:
        stdin = select.poll()
        stdin.register(0, select.POLLHUP | getattr(select, "POLLRDHUP", 0))
        stdin.poll()
        kill()

    with contextlib.suppress(OSError):  # Both sides make the group, since either may come first.
        os.setpgid(child, child)
    threading.Thread(target=kill_on_hangup, daemon=True).start()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    kill()
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(code if code >= 0 else 128 - code)
