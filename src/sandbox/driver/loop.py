"""The one event loop of all cells. It pauses when no task can go on, and its time passes only in sleeps."""

import asyncio
import collections
import selectors
import threading
from collections.abc import Awaitable, Callable
from time import monotonic as real_monotonic
from typing import Any, TypeVar

from .calls import Calls
from .determinism import Clock

T = TypeVar("T")
Events = list[tuple[selectors.SelectorKey, int]]

# A task that polls with `sleep(0)` never lets the loop idle, so waiting calls go out after this many turns.
_MAX_TURNS_BEFORE_PAUSE = 20_000
_THREAD_PATIENCE_SECONDS = 1.0


class _Selector(selectors.DefaultSelector):  # type: ignore[misc,valid-type]
    """The loop calls `select` once a turn, with a timeout of 0 while some task can go on."""

    def __init__(self, calls: Calls, clock: Clock) -> None:
        super().__init__()
        self._calls = calls
        self._clock = clock
        self._turns = 0
        self.seconds = 0.0
        self.thread_jobs = 0

    def select(self, timeout: float | None = None) -> Events:
        events: Events = super().select(0)
        self._turns = self._turns + 1 if self._calls.waiting else 0
        if (events or timeout == 0) and self._turns < _MAX_TURNS_BEFORE_PAUSE:
            return events
        # Threads get to finish first, so that which calls share a pause does not depend on their speed.
        if self._calls.waiting and self.thread_jobs and (events := super().select(_THREAD_PATIENCE_SECONDS)):
            return events
        self._turns = 0
        if self._calls.pause():
            return events
        if self._has_outside_work():
            return self._wait_in_real_time(timeout)
        if timeout is None:
            raise RuntimeError("The code awaits something that can never happen: no tool call or timer is pending.")
        self._clock.sleep(timeout)
        self.seconds += timeout
        return events

    def _has_outside_work(self) -> bool:
        """Whether a thread, subprocess or socket may yet wake a task. The loop's own wake-up pipe is always there."""
        threads = [t for t in threading.enumerate() if not t.name.startswith(("asyncio_", "ThreadPoolExecutor"))]
        return self.thread_jobs > 0 or len(self.get_map()) > 1 or len(threads) > 1

    def _wait_in_real_time(self, timeout: float | None) -> Events:
        began = real_monotonic()
        events: Events = super().select(_THREAD_PATIENCE_SECONDS if timeout is None else timeout)
        self.seconds += real_monotonic() - began
        return events


class _ReadyQueue(collections.deque[asyncio.Handle]):
    """A turn counts its callbacks beforehand, and a nested run may have taken some of them since."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__()
        self._nothing = asyncio.Handle(lambda: None, (), loop)
        self._nothing.cancel()

    def popleft(self) -> asyncio.Handle:
        return super().popleft() if self else self._nothing


class CellLoop(asyncio.SelectorEventLoop):
    """Can be entered again while it runs, since scripts mix `asyncio.run` with top-level `await`."""

    _run_once: Callable[[], None]

    def __init__(self, calls: Calls, clock: Clock) -> None:
        self._idler = _Selector(calls, clock)
        super().__init__(self._idler)
        self._ready = _ReadyQueue(self)
        self._clock_resolution = 1e-6  # Finer, and it would vanish in the rounding of a large `time()`.

    def time(self) -> float:
        return self._idler.seconds

    def close(self) -> None:
        """Stays open for the next cell."""

    def run_in_executor(self, executor: Any, func: Callable[..., T], *args: Any) -> asyncio.Future[T]:  # type: ignore[override]
        def ended(_: object) -> None:
            self._idler.thread_jobs -= 1

        job = super().run_in_executor(executor, func, *args)
        self._idler.thread_jobs += 1
        job.add_done_callback(ended)
        return job

    def run_until_complete(self, future: Awaitable[T]) -> T:  # type: ignore[override]
        if not self.is_running():
            return super().run_until_complete(future)
        task = asyncio.ensure_future(future, loop=self)
        if outer := asyncio.current_task(self):
            asyncio.tasks._leave_task(self, outer)
        try:
            while not task.done():
                self._run_once()
        finally:
            if outer:
                asyncio.tasks._enter_task(self, outer)
        return task.result()

    def cancel_tasks(self) -> int:
        """Cancels every task, lets it clean up, and says how many there were."""
        # Tasks are a set, and numbered as they are made; the order must be the same in a replay.
        tasks = sorted(asyncio.all_tasks(self), key=lambda task: (len(task.get_name()), task.get_name()))
        for task in tasks:
            task.cancel()
        if tasks:
            self.run_until_complete(asyncio.wait(tasks))
        return len(tasks)

    def install(self) -> None:
        """Makes this the loop that the main thread gets, however it asks for one."""

        def on_main_thread(ours: Callable[..., object], standard: Callable[..., object]) -> Callable[..., object]:
            main = threading.main_thread()
            return lambda *args, **kw: ours(*args) if threading.current_thread() is main else standard(*args, **kw)

        asyncio.set_event_loop(self)
        for name in ("new_event_loop", "get_event_loop"):
            setattr(asyncio, name, on_main_thread(lambda: self, getattr(asyncio, name)))
        setattr(asyncio, "run", on_main_thread(self.run_until_complete, asyncio.run))
