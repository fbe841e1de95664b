"""Lines of JSON to and from the worker."""

import json
import os
from typing import Any, NoReturn


class Channel:
    """Moves stdin and stdout to descriptors of its own, which a cell does not print to and a subprocess lacks."""

    def __init__(self) -> None:
        self._in = open(os.dup(0), "rb", buffering=1 << 16)
        self._out = open(os.dup(1), "wb")
        self._pid = os.getpid()
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)

    def receive(self) -> dict[str, Any]:
        line = self._in.readline()
        if not line:
            os._exit(0)
        message: dict[str, Any] = json.loads(line)
        return message

    def send(self, **message: object) -> None:
        self.send_json(json.dumps(message))

    def send_json(self, text: str) -> None:
        if os.getpid() != self._pid:  # A cell forked, and the copy ran on to the cell's end.
            os._exit(0)
        self._out.write(text.encode() + b"\n")
        self._out.flush()

    def die(self, limit: str) -> NoReturn:
        """Ends the process for passing a limit, in a way that no `except` of the cell's can stop."""
        self.send(type="exceeded", limit=limit)
        os._exit(1)
