"""The one event loop of all cells, so that a semaphore or a queue made in one cell works in the next."""

import asyncio
import collections
import contextvars
import itertools
import threading
import weakref
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

from .idling import IdlingSelector

T = TypeVar("T")

_tasks_of_run: contextvars.ContextVar[weakref.WeakSet[asyncio.Task[Any]]] = contextvars.ContextVar("tasks_of_run")


class _Task(asyncio.Task[T]):
    """Hashes by serial number, not by address, so that the sets that `wait` returns keep their order in a replay."""

    _serials = itertools.count()

    def __init__(self, loop: asyncio.AbstractEventLoop, coroutine: Any, **options: Any) -> None:
        self._serial = next(self._serials)
        super().__init__(coroutine, loop=loop, **options)
        _tasks_of_run.get(weakref.WeakSet()).add(self)

    def __hash__(self) -> int:
        return self._serial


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

    def __init__(self, idler: IdlingSelector) -> None:
        self._idler = idler
        super().__init__(idler)
        self.set_task_factory(_Task)
        self._ready = _ReadyQueue(self)
        self._clock_resolution = 1e-6  # Finer, and it would vanish in the rounding of a large `time()`.

    def time(self) -> float:
        return self._idler.loop_seconds

    def close(self) -> None:
        """Stays open for the next cell."""

    async def shutdown_default_executor(self, timeout: float | None = None) -> None:
        """So does its thread pool."""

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

    def run(self, main: Awaitable[T], debug: bool | None = None) -> T:
        """Stands in for `asyncio.run`, and like it leaves none of its tasks running."""
        tasks: weakref.WeakSet[asyncio.Task[Any]] = weakref.WeakSet()
        token = _tasks_of_run.set(tasks)
        try:
            return self.run_until_complete(main)
        finally:
            _tasks_of_run.reset(token)
            self.cancel(tasks)

    def cancel(self, tasks: Iterable[asyncio.Task[Any]]) -> bool:
        """Cancels the tasks and lets them clean up. False if all were done."""
        running = [task for task in sorted(tasks, key=hash) if task.cancel()]
        if running:
            self.run_until_complete(asyncio.wait(running))
        return bool(running)

    def install(self) -> None:
        """Makes this the loop that the main thread gets, however it asks for one."""

        def on_main_thread(module: object, name: str, ours: Callable[..., object]) -> None:
            standard, main = getattr(module, name), threading.main_thread()
            setattr(module, name, lambda *a, **kw: (ours if threading.current_thread() is main else standard)(*a, **kw))

        def as_completed_in_order(awaitables: Iterable[Awaitable[T]], **options: Any) -> object:
            """The standard one starts coroutines in the order of their addresses."""
            return as_completed([asyncio.ensure_future(each) for each in dict.fromkeys(awaitables)], **options)

        as_completed = asyncio.as_completed
        on_main_thread(asyncio, "as_completed", as_completed_in_order)
        on_main_thread(asyncio, "run", self.run)
        asyncio.set_event_loop(self)
        for module in (asyncio, asyncio.events):
            on_main_thread(module, "new_event_loop", lambda: self)
            on_main_thread(module, "set_event_loop", lambda _: None)
