"""Reports which of the watched fields of `job_input` a pinned script reads."""

import json
import opcode
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from .channel import Channel

_read_since_last_message: list[int] = []


class ReportingChannel(Channel):
    """Adds the numbers of the newly read fields to the next message."""

    def send_json(self, text: str) -> None:
        if _read_since_last_message:
            text = f'{text[:-1]},"fieldsRead":{_read_since_last_message}}}'
            _read_since_last_message.clear()
        super().send_json(text)


def watch_fields(job_input: Any, paths: list[list[str]]) -> "_WatchedDict":
    """Only the objects on the way to a watched field are replaced. A watched field may be absent."""
    root = _WatchedDict(job_input)
    for number, (*parents, name) in enumerate(paths):
        owner = root
        for parent in parents:
            child = dict.__getitem__(owner, parent)
            if not isinstance(child, _WatchedDict):
                dict.__setitem__(owner, parent, child := _WatchedDict(child))
            owner = child
        owner._unread[name] = number
        if dict.__len__(owner) == 0:
            # The encoder that is written in C calls no method of an empty dict.
            vars(json.encoder)["c_make_encoder"] = None
    return root


def _instruction(frame: FrameType) -> tuple[int, int]:
    return id(frame), frame.f_lasti


def _is_printing(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__") == "pprint"


class _WatchedDict(dict[Any, Any]):
    """A method that hands out a value counts as a read of that field. `repr`, `len` and the keys do not."""

    # A script that prints the type, or an error that names it, must show what a plain dict shows.
    __module__, __qualname__ = "builtins", "dict"

    def __init__(self, /, *args: Any, **fields: Any) -> None:
        super().__init__(*args, **fields)
        self._unread: dict[Any, int] = {}

    def _mark(self, key: Any) -> None:
        if key in self._unread:
            _read_since_last_message.append(self._unread.pop(key))

    def _mark_all(self) -> None:
        for key in list(self._unread):
            self._mark(key)

    def _mark_nested(self) -> None:
        self._mark_all()
        for value in dict.values(self):
            if isinstance(value, _WatchedDict):
                value._mark_nested()

    def __getitem__(self, key: Any) -> Any:
        self._mark(key)
        return super().__getitem__(key)

    def get(self, key: Any, default: Any = None, /) -> Any:
        self._mark(key)
        return super().get(key, default)

    def setdefault(self, key: Any, default: Any = None, /) -> Any:
        self._mark(key)
        return super().setdefault(key, default)

    def pop(self, key: Any, /, *default: Any) -> Any:
        self._mark(key)
        return super().pop(key, *default)

    def popitem(self) -> tuple[Any, Any]:
        key, value = super().popitem()
        self._mark(key)
        return key, value

    def __contains__(self, key: object) -> bool:
        present = super().__contains__(key)
        if not present:
            self._mark(key)
        return present

    def __bool__(self) -> bool:
        empty = super().__len__() == 0
        if empty and not _is_printing(sys._getframe(1)):
            self._mark_all()
        return not empty

    def __len__(self) -> int:
        # `match` skips a pattern with more keys than the dict, and would never look up the field that is absent.
        caller = sys._getframe(1)
        in_match = caller.f_code.co_code[caller.f_lasti] == opcode.opmap["GET_LEN"]
        return sys.maxsize if in_match else super().__len__()

    def items(self) -> Any:
        if not _is_printing(sys._getframe(1)):
            self._mark_all()
        return super().items()

    def values(self) -> Any:
        self._mark_all()
        return super().values()

    def __iter__(self) -> Iterator[Any]:
        """Without this override, `dict(x)` and `{**x}` copy the storage directly and call no method."""
        return super().__iter__()

    @property
    def keys(self) -> Callable[[], Any]:
        """A copy also shows which fields are absent. Unlike `x.keys()`, it finds and calls this in one instruction."""
        found_at = _instruction(sys._getframe(1))

        def keys() -> Any:
            if _instruction(sys._getframe(1)) == found_at:
                self._mark_all()
            return dict.keys(self)

        return keys

    def copy(self) -> dict[Any, Any]:
        return dict(self.items())

    def __or__(self, other: Any) -> Any:
        return self.copy().__or__(other)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        """`copy` and `pickle` produce a plain dict."""
        return dict, (), None, None, iter(self.items())

    def __eq__(self, other: object) -> bool:
        if isinstance(other, dict):
            self._mark_nested()
        if isinstance(other, _WatchedDict):
            other._mark_nested()
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    # After a script has overwritten a field, it can only read its own value, so the field stays unread.

    def __setitem__(self, key: Any, value: Any) -> None:
        self._unread.pop(key, None)
        super().__setitem__(key, value)

    def __delitem__(self, key: Any) -> None:
        self._unread.pop(key, None)
        super().__delitem__(key)

    def update(self, /, *args: Any, **fields: Any) -> None:
        for key, value in dict(*args, **fields).items():
            self[key] = value

    def __ior__(self, other: Any) -> "_WatchedDict":
        self.update(other)
        return self

    def clear(self) -> None:
        self._unread.clear()
        super().clear()


_WatchedDict.__name__ = "dict"
