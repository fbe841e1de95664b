"""All cells share one event loop, so that a semaphore or a queue made in one cell works in the next."""

import asyncio
import collections
import contextvars
import itertools
import threading
import weakref
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

from .idling import PausingSelector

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
    """Pops a no-op when empty: the loop counts its callbacks in advance, and a nested run may have taken some."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__()
        self._no_op = asyncio.Handle(lambda: None, (), loop)
        self._no_op.cancel()

    def popleft(self) -> asyncio.Handle:
        return super().popleft() if self else self._no_op


class CellLoop(asyncio.SelectorEventLoop):
    """This loop is re-entrant, because scripts mix `asyncio.run` with top-level `await`."""

    _run_once: Callable[[], None]

    def __init__(self, selector: PausingSelector) -> None:
        self._pausing_selector = selector
        super().__init__(selector)
        self.set_task_factory(_Task)
        self._ready = _ReadyQueue(self)
        self._clock_resolution = 1e-6  # A smaller value would be lost in rounding when `time()` is large.

    def time(self) -> float:
        return self._pausing_selector.loop_seconds

    def close(self) -> None:
        """Does nothing, because the next cell needs the loop."""

    async def shutdown_default_executor(self, timeout: float | None = None) -> None:
        """Does nothing, because the next cell needs the thread pool."""

    def run_in_executor(self, executor: Any, func: Callable[..., T], *args: Any) -> asyncio.Future[T]:  # type: ignore[override]
        def on_done(_: object) -> None:
            self._pausing_selector.thread_jobs -= 1

        job = super().run_in_executor(executor, func, *args)
        self._pausing_selector.thread_jobs += 1
        job.add_done_callback(on_done)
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
        """Replaces `asyncio.run`. Like the original, it cancels the tasks that are still running at the end."""
        tasks: weakref.WeakSet[asyncio.Task[Any]] = weakref.WeakSet()
        token = _tasks_of_run.set(tasks)
        try:
            return self.run_until_complete(main)
        finally:
            _tasks_of_run.reset(token)
            self.cancel(tasks)

    def cancel(self, tasks: Iterable[asyncio.Task[Any]]) -> bool:
        """Cancels the tasks and lets them clean up. Returns False if all had already finished."""
        running = [task for task in sorted(tasks, key=hash) if task.cancel()]
        if running:
            self.run_until_complete(asyncio.wait(running))
        return bool(running)

    def install(self) -> None:
        """Makes this the loop that the main thread gets, however it asks for one."""

        def replace_on_main_thread(module: object, name: str, new: Callable[..., object]) -> None:
            old, main = getattr(module, name), threading.main_thread()
            setattr(module, name, lambda *a, **kw: (new if threading.current_thread() is main else old)(*a, **kw))

        def as_completed_in_order(awaitables: Iterable[Awaitable[T]], **options: Any) -> object:
            """The standard `as_completed` starts coroutines in the order of their addresses."""
            return as_completed([asyncio.ensure_future(each) for each in dict.fromkeys(awaitables)], **options)

        as_completed = asyncio.as_completed
        replace_on_main_thread(asyncio, "as_completed", as_completed_in_order)
        replace_on_main_thread(asyncio, "run", self.run)
        asyncio.set_event_loop(self)
        for module in (asyncio, asyncio.events):
            replace_on_main_thread(module, "new_event_loop", lambda: self)
            replace_on_main_thread(module, "set_event_loop", lambda _: None)
