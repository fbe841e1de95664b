"""Sets the process's resource limits, and kills it when the worker exits."""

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

from .scratch import create_scratch


def fork_with_limits(
    memory_bytes: int, file_bytes: int, processes: int | None, uid: int | None, scratch_name: str | None
) -> None:
    """Returns only in the child process, which has the limits and an empty folder. The parent supervises it."""
    if uid is not None:
        os.setgroups([])
        os.setgid(uid)
        os.setuid(uid)
    scratch = create_scratch(scratch_name)
    if child := os.fork():
        _supervise(child, scratch)
    os.setpgid(0, 0)
    os.chdir(scratch)
    sys.path.append(scratch)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = scratch

    _set_limit(resource.RLIMIT_CORE, 0)
    _set_limit(resource.RLIMIT_FSIZE, file_bytes)
    if sys.platform == "linux":  # macOS rejects this limit.
        _set_limit(resource.RLIMIT_AS, memory_bytes)
    if processes is not None:
        # The kernel also counts bubblewrap's init process and the supervisor's two threads.
        _set_limit(resource.RLIMIT_NPROC, processes + (3 if uid is None else 2))


def _set_limit(kind: int, limit: int) -> None:
    _, inherited = resource.getrlimit(kind)
    if inherited != resource.RLIM_INFINITY:
        limit = min(limit, inherited)
    resource.setrlimit(kind, (limit, limit))


def _supervise(child: int, scratch: str) -> NoReturn:
    """Kills the child when stdin closes, as it does whenever the worker exits. A busy cell would not notice that."""

    def kill() -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child, signal.SIGKILL)

    def kill_on_hangup() -> None:
        stdin = select.poll()
        stdin.register(0, select.POLLHUP | getattr(select, "POLLRDHUP", 0))
        stdin.poll()
        kill()

    with contextlib.suppress(OSError):  # Parent and child both create the group, since either may run first.
        os.setpgid(child, child)
    threading.Thread(target=kill_on_hangup, daemon=True).start()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    kill()
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(code if code >= 0 else 128 - code)
