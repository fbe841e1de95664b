"""Shows an error as if the cells were the whole program."""

import linecache
import traceback


def register_cell(number: int, code: str) -> str:
    """Names the cell's file, and lets tracebacks quote its lines."""
    filename = f"<cell {number}>"
    linecache.cache[filename] = (len(code), None, [f"{line}\n" for line in code.split("\n")], filename)
    return filename


def format_error(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    parts = [report]
    while parts:
        part = parts.pop()
        part.stack[:] = [frame for frame in part.stack if frame.filename.startswith("<cell ")]
        parts += filter(None, [part.__cause__, part.__context__, *(getattr(part, "exceptions", None) or [])])
    return "".join(report.format())
