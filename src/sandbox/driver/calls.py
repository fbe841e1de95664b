"""Exposes tools as async functions, and pauses the cell while the worker answers their calls."""

import asyncio
import json
import re
import threading
from collections.abc import Awaitable, Callable

from .channel import Channel
from .determinism import Clock

_LONG_NUMBER = re.compile(r"\d{16}")
_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


class Calls:
    def __init__(self, channel: Channel, clock: Clock) -> None:
        self._channel = channel
        self._clock = clock
        self.waiting: list[tuple[str, asyncio.Future[str]]] = []

    def tool(self, name: str) -> Callable[..., Awaitable[str]]:
        async def call(fields: object = None, /, **keywords: object) -> str:
            if threading.current_thread() is not threading.main_thread():
                raise RuntimeError(f"{name}() cannot be called from a thread. Use asyncio.gather for parallel calls.")
            if not isinstance(fields, dict | None):
                raise TypeError(f"{name}() takes one dict, not {type(fields).__name__}")
            answer: asyncio.Future[str] = asyncio.get_running_loop().create_future()
            self.waiting.append((_to_json(name, (fields or {}) | keywords), answer))
            return await answer

        call.__name__ = call.__qualname__ = name
        return call

    def pause(self) -> bool:
        """Sends the calls that are still awaited and blocks for their answers. Returns False if there are none."""
        calls = [(call, answer) for call, answer in self.waiting if not answer.done()]
        self.waiting.clear()
        if not calls:
            return False
        self._channel.send_json('{"type":"paused","calls":[%s]}' % ",".join(call for call, _ in calls))
        self._clock.set(**self._channel.receive())
        for _, answer in calls:
            reply = self._channel.receive()
            if "text" in reply:
                answer.set_result(reply["text"])
            else:
                answer.set_exception(TimeoutError(reply["timeout"]))
        return True


def _to_json(tool: str, fields: dict[object, object]) -> str:
    """Runs at call time, so that an error points at the cell's own line and later edits of the dict are not sent."""
    try:
        text = _encode({"tool": tool, "input": fields})
        if _LONG_NUMBER.search(text):
            json.loads(text, parse_int=_refuse_inexact)
    except (TypeError, ValueError) as error:
        raise type(error)(f"The input of {tool}() cannot be sent as JSON: {error}") from None
    return text


def _refuse_inexact(digits: str) -> None:
    if abs(int(digits)) > 2**53:
        raise ValueError(f"{digits} would be rounded, as it is beyond 2**53. Pass it as a string.")
