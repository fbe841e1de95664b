"""Formats tracebacks without the frames of the driver and of libraries."""

import asyncio
import linecache
import traceback
import warnings
from collections.abc import Iterable
from typing import Any

_CELL = "<cell "


def register_cell(number: int, code: str) -> str:
    """Returns a file name for the cell, under which tracebacks can quote its lines."""
    filename = f"{_CELL}{number}>"
    linecache.cache[filename] = (len(code), None, [f"{line}\n" for line in code.split("\n")], filename)
    # Python warns once for each line number, across cells. Touching the filters makes it forget earlier warnings.
    with warnings.catch_warnings():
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
    """Returns the lines of the cells at which the tasks are waiting."""
    locations = set()
    for task in tasks:
        coroutine: Any = task.get_coro()
        while frame := getattr(coroutine, "cr_frame", None):
            if frame.f_code.co_filename.startswith(_CELL):
                locations.add((frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name))
            coroutine = coroutine.cr_await
    return "".join(traceback.format_list([traceback.FrameSummary(*each) for each in sorted(locations)])).rstrip()
