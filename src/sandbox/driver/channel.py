"""Sends and receives the lines of JSON that the driver and the worker exchange."""

import json
import os
from typing import Any, NoReturn


class Channel:
    """Moves stdin and stdout to private descriptors, which cells do not print to and subprocesses do not inherit."""

    def __init__(self) -> None:
        self._in = open(os.dup(0), "rb", buffering=1 << 16)
        self._out = open(os.dup(1), "wb")
        self._pid = os.getpid()
        with open(os.devnull) as devnull:
            os.dup2(devnull.fileno(), 0)

    def receive(self) -> dict[str, Any]:
        line = self._in.readline()
        if not line:
            os._exit(0)
        message: dict[str, Any] = json.loads(line)
        return message

    def send(self, **message: object) -> None:
        self.send_json(json.dumps(message))

    def send_json(self, text: str) -> None:
        if os.getpid() != self._pid:  # A cell forked, and the child process reached the end of the cell.
            os._exit(0)
        self._out.write(text.encode() + b"\n")
        self._out.flush()

    def exit_over_limit(self, limit: str) -> NoReturn:
        """Reports an exceeded limit and exits, in a way that the cell cannot catch."""
        self.send(type="exceeded", limit=limit)
        os._exit(1)
