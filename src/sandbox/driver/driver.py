"""Runs cells, one after another, in one namespace."""

import ast
import asyncio
import inspect
import itertools
import re
import sys
import types
from typing import Any

from .calls import Calls
from .determinism import Clock, install_clock, seed_randomness
from .idling import PausingSelector
from .input_fields import ReportingChannel, watch_fields
from .joined_cells import add_cell_clocks
from .loop import CellLoop
from .machine import hide_machine
from .output import Output
from .tracebacks import format_error, register_cell


def serve(seed: float, output_bytes: int, machine: dict[str, Any] | None, **names: Any) -> None:
    if machine:
        hide_machine(**machine)
    channel, clock = ReportingChannel(), Clock()
    calls = Calls(channel, clock)
    loop = CellLoop(PausingSelector(calls, clock))
    loop.set_exception_handler(_print_unawaited_error)
    loop.install()
    install_clock(clock)
    seed_randomness(seed)
    output = Output(output_bytes, lambda: channel.exit_over_limit("output"))
    namespace = _create_namespace(calls, **names)

    channel.send(type="ready")
    for number in itertools.count(1):
        clock.set(**channel.receive())
        cell = channel.receive()
        code = add_cell_clocks(cell["code"], clock, cell["cell_starts"])
        output.attach()
        try:
            error = _run(code, register_cell(number, cell["code"]), namespace, loop)
            output.attach()
            return_code = _print_exit(error)
            _cancel_remaining_tasks(loop, warn=error is None)
        except MemoryError:
            namespace.clear()  # Frees enough memory to send the message.
            channel.exit_over_limit("memory")
        stdout, stderr = output.take()
        channel.send(type="finished", stdout=stdout, stderr=stderr, returnCode=return_code)


def _run(code: str | ast.Module, filename: str, namespace: dict[str, Any], loop: CellLoop) -> BaseException | None:
    try:
        compiled = compile(code, filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        result = eval(compiled, namespace)
        if compiled.co_flags & inspect.CO_COROUTINE:
            loop.run_until_complete(result)
    except MemoryError:
        raise
    except BaseException as error:
        return error
    return None


def _print_exit(error: BaseException | None) -> int:
    """Prints what Python prints when a script ends this way, and returns the exit status."""
    match error:
        case None | SystemExit(code=None):
            return 0
        case SystemExit(code=int(code)):
            return code % 256
        case SystemExit(code=message):
            print(message, file=sys.stderr)
        case _:
            sys.stderr.write(format_error(error))
    return 1


def _cancel_remaining_tasks(loop: CellLoop, warn: bool) -> None:
    """A task that outlived its cell would make its calls in the middle of the next one."""
    try:
        if loop.cancel(asyncio.all_tasks(loop)) and warn:
            print("Warning: tasks that were still running at the end were cancelled. Await them.", file=sys.stderr)
    except (RuntimeError, SystemExit) as error:
        _print_exit(error)


def _print_unawaited_error(_: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    error = context.get("exception")
    if isinstance(error, Exception):
        sys.stderr.write(f"{context['message']}\n{format_error(error)}")


def _create_namespace(
    calls: Calls, tools: list[str], variables: dict[str, object], watched_fields: list[list[str]]
) -> dict[str, Any]:
    # This must be a real module, because dataclasses and pickle look up a class's module by name.
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    namespace = vars(main)
    namespace.update({re.sub(r"\W", "_", name): calls.tool(name) for name in tools})
    namespace.update({name: calls.tool(name) for name in tools}, **variables)
    if watched_fields:
        namespace["job_input"] = watch_fields(namespace["job_input"], watched_fields)
    return namespace
