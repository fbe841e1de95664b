"""`pin` joins a run's cells into one script. For a replay, this sets the clock to each original cell's start time."""

import ast
import builtins

from .determinism import Clock

_SET_CLOCK = "__set_cell_clock__"


def add_cell_clocks(code: str, clock: Clock, cell_starts: list[tuple[int, float]]) -> str | ast.Module:
    """For each `(line, now)`, sets the clock before the first top-level statement after that line."""
    if not cell_starts:
        return code
    try:
        module = ast.parse(code)
    except (SyntaxError, ValueError):
        return code  # Compiling it reports the error under the cell's name.
    setattr(builtins, _SET_CLOCK, lambda now: clock.set(now, replay=True))

    # Nothing may come before a `__future__` import.
    futures = [each.lineno for each in module.body if isinstance(each, ast.ImportFrom) and each.module == "__future__"]
    remaining = sorted((max([line, *futures]), now) for line, now in cell_starts)
    body: list[ast.stmt] = []
    for statement in module.body:
        while remaining and remaining[0][0] < statement.lineno:
            body += ast.parse(f"{_SET_CLOCK}({remaining.pop(0)[1]})").body
        body.append(statement)
    module.body = body
    return module
