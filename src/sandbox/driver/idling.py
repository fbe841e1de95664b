"""Decides what the event loop does when it is idle: pause for tool calls, sleep, wait for a thread, or raise."""

import asyncio
import selectors
import threading
from time import monotonic as real_monotonic

from .calls import Calls
from .determinism import Clock
from .tracebacks import format_awaits

Events = list[tuple[selectors.SelectorKey, int]]

# A task that polls with `sleep(0)` keeps the loop busy. After this many iterations, calls are sent or time advances.
_MAX_BUSY_ITERATIONS = 10_000
_BUSY_ADVANCE_SECONDS = 0.1
_THREAD_TIMEOUT_SECONDS = 1.0


class PausingSelector(selectors.DefaultSelector):
    """The loop calls `select` once per iteration, with a timeout of 0 while any task is ready to run."""

    def __init__(self, calls: Calls, clock: Clock) -> None:
        super().__init__()
        self._calls = calls
        self._clock = clock
        self._busy_iterations = 0
        self.loop_seconds = 0.0  # This stops during a pause, so that a slow tool never times out a `wait_for`.
        self.thread_jobs = 0

    def select(self, timeout: float | None = None) -> Events:
        events = super().select(0)
        if events or timeout == 0:
            self._count_busy_iteration()
            return events
        # Threads are allowed to finish first, so that which calls share a pause does not depend on their speed.
        if self._calls.waiting and self.thread_jobs and (events := super().select(_THREAD_TIMEOUT_SECONDS)):
            return events
        self._busy_iterations = 0
        if self._calls.pause():
            return []
        if self._has_background_work():
            return self._wait_in_real_time(timeout)
        if timeout is None:
            raise RuntimeError(
                "The code awaits something that can never happen: no tool call or timer is pending.\n"
                + format_awaits(asyncio.all_tasks())
            )
        self._clock.sleep(timeout)
        self.loop_seconds += timeout
        return []

    def _count_busy_iteration(self) -> None:
        self._busy_iterations = (self._busy_iterations + 1) % _MAX_BUSY_ITERATIONS
        if self._busy_iterations == 0 and not self._calls.pause():
            self.loop_seconds += _BUSY_ADVANCE_SECONDS

    def _has_background_work(self) -> bool:
        """Returns True if a thread, subprocess or socket could wake a task. One descriptor is the loop's own pipe."""
        threads = [t for t in threading.enumerate() if not t.name.startswith(("asyncio_", "ThreadPoolExecutor"))]
        return self.thread_jobs > 0 or len(self.get_map()) > 1 or len(threads) > 1

    def _wait_in_real_time(self, timeout: float | None) -> Events:
        started = real_monotonic()
        events = super().select(_THREAD_TIMEOUT_SECONDS if timeout is None else timeout)
        self.loop_seconds += real_monotonic() - started
        return events
