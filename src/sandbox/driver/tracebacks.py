"""Shows an error as if the cells were the whole program."""

import asyncio
import linecache
import traceback
from collections.abc import Iterable
from typing import Any

_CELL = "<cell "


def register_cell(number: int, code: str) -> str:
    """Names the cell's file, and lets tracebacks quote its lines."""
    filename = f"{_CELL}{number}>"
    linecache.cache[filename] = (len(code), None, [f"{line}\n" for line in code.split("\n")], filename)
    return filename


def format_error(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    parts = [report]
    while parts:
        part = parts.pop()
        part.stack[:] = [frame for frame in part.stack if frame.filename.startswith(_CELL)]
        parts += filter(None, [part.__cause__, part.__context__, *(getattr(part, "exceptions", None) or [])])
    return "".join(report.format())


def format_awaits(tasks: Iterable[asyncio.Task[Any]]) -> str:
    """The lines of the cells at which the tasks wait."""
    places = set()
    for task in tasks:
        coroutine: Any = task.get_coro()
        while frame := getattr(coroutine, "cr_frame", None):
            if frame.f_code.co_filename.startswith(_CELL):
                places.add((frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name))
            coroutine = coroutine.cr_await
    return "".join(traceback.format_list([traceback.FrameSummary(*place) for place in sorted(places)])).rstrip()
