"""Hides what differs between one machine or process and the next, so that it cannot reach a tool's input."""

import os
import platform
import socket
import time
import uuid
from collections.abc import Callable
from typing import Any

from .files import OWNER_ID, install_files
from .patching import replace_in_os

_HOST_NAME = "sandbox"
# No real process has an id this high, so a subprocess that is given it cannot signal a stranger.
_PROCESS_ID = 2**22 + 1
# The multicast bit marks an address that belongs to no network card.
_NETWORK_ADDRESS = 1 << 40


def hide_machine(file_time: int, own_namespaces: bool) -> None:
    """With `own_namespaces`, the process has a disk of its own, and gets the same id every time."""
    install_files(file_time, private_disk=own_namespaces)
    for name in ("getuid", "geteuid", "getgid", "getegid"):
        replace_in_os(name, lambda: OWNER_ID)
    if not own_namespaces:
        _hide_process_id()
    _hide_host()
    _redirect_other_clocks()
    if hasattr(os, "getrandom"):
        replace_in_os("getrandom", lambda size, flags=0: os.urandom(size))


def _hide_process_id() -> None:
    """A forked child still sees its real id, which is how libraries notice a fork."""
    getpid, real_id = os.getpid, os.getpid()

    def with_real_id(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda pid, *args: function(real_id if pid == _PROCESS_ID else pid, *args)

    replace_in_os("getpid", lambda: _PROCESS_ID if getpid() == real_id else getpid())
    for name in ("kill", "killpg", "getpgid", "getsid"):
        replace_in_os(name, with_real_id(getattr(os, name)))


def _hide_host() -> None:
    system, _, *versions = os.uname()
    getfqdn = socket.getfqdn
    replace_in_os("uname", lambda: os.uname_result((system, _HOST_NAME, *versions)))
    vars(platform).update(_uname_cache=None)
    vars(socket).update(
        gethostname=lambda: _HOST_NAME,
        getfqdn=lambda name="": _HOST_NAME if name in ("", _HOST_NAME) else getfqdn(name),
    )
    # Without its C library, `uuid1` reads `time` and `random`.
    vars(uuid).update(_generate_time_safe=None, _node=_NETWORK_ADDRESS)


def _redirect_other_clocks() -> None:
    """Defines the less common clocks in terms of those that `install_clock` replaces."""
    asctime = time.asctime

    def clock_gettime_ns(clock: int) -> int:
        return time.time_ns() if clock == time.CLOCK_REALTIME else time.monotonic_ns()

    vars(time).update(
        asctime=lambda when=None: asctime(when or time.localtime()),
        clock_gettime=lambda clock: clock_gettime_ns(clock) / 10**9,
        clock_gettime_ns=clock_gettime_ns,
    )
    for name in ("process_time", "thread_time"):
        vars(time).update({name: lambda: time.monotonic(), f"{name}_ns": lambda: time.monotonic_ns()})
