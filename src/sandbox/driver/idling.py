"""Decides what happens when no task can go on: a pause, a sleep, a wait for a thread, or an error."""

import asyncio
import selectors
import threading
from time import monotonic as real_monotonic

from .calls import Calls
from .determinism import Clock
from .tracebacks import format_awaits

Events = list[tuple[selectors.SelectorKey, int]]

# A task that polls with `sleep(0)` never lets the loop idle. After so many turns, calls go out and time passes anyway.
_MAX_BUSY_TURNS = 10_000
_BUSY_TURNS_SECONDS = 0.1
_THREAD_PATIENCE_SECONDS = 1.0


class IdlingSelector(selectors.DefaultSelector):
    """The loop calls `select` once a turn, with a timeout of 0 while some task can go on."""

    def __init__(self, calls: Calls, clock: Clock) -> None:
        super().__init__()
        self._calls = calls
        self._clock = clock
        self._busy_turns = 0
        self.loop_seconds = 0.0  # Stands still in a pause, so that a slow tool never trips a `wait_for`.
        self.thread_jobs = 0

    def select(self, timeout: float | None = None) -> Events:
        events = super().select(0)
        if events or timeout == 0:
            self._turn_busily()
            return events
        # Threads get to finish first, so that which calls share a pause does not depend on their speed.
        if self._calls.waiting and self.thread_jobs and (events := super().select(_THREAD_PATIENCE_SECONDS)):
            return events
        self._busy_turns = 0
        if self._calls.pause():
            return []
        if self._has_outside_work():
            return self._wait_in_real_time(timeout)
        if timeout is None:
            raise RuntimeError(
                "The code awaits something that can never happen: no tool call or timer is pending.\n"
                + format_awaits(asyncio.all_tasks())
            )
        self._clock.sleep(timeout)
        self.loop_seconds += timeout
        return []

    def _turn_busily(self) -> None:
        self._busy_turns = (self._busy_turns + 1) % _MAX_BUSY_TURNS
        if self._busy_turns == 0 and not self._calls.pause():
            self.loop_seconds += _BUSY_TURNS_SECONDS

    def _has_outside_work(self) -> bool:
        """Whether a thread, subprocess or socket may yet wake a task. The loop's own wake-up pipe is always there."""
        threads = [t for t in threading.enumerate() if not t.name.startswith(("asyncio_", "ThreadPoolExecutor"))]
        return self.thread_jobs > 0 or len(self.get_map()) > 1 or len(threads) > 1

    def _wait_in_real_time(self, timeout: float | None) -> Events:
        began = real_monotonic()
        events = super().select(_THREAD_PATIENCE_SECONDS if timeout is None else timeout)
        self.loop_seconds += real_monotonic() - began
        return events
