"""Replaces built-in functions in a way that the standard library does not notice."""

import functools
import gc
import os
import sys
from collections.abc import Callable
from typing import Any


class _Builtin:
    """Like a function written in C, this does not become a method when a class stores it, as pathlib does."""

    def __init__(self, function: Callable[..., Any], original: Callable[..., Any]) -> None:
        self._function = function
        functools.update_wrapper(self, original)

    def __call__(self, /, *args: Any, **options: Any) -> Any:
        return self._function(*args, **options)

    def __reduce__(self) -> str:
        """Pickles by name, so that it can be passed to a process pool."""
        return self._function.__name__


def replace_in_os(name: str, function: Callable[..., Any]) -> None:
    original = getattr(os, name)
    function.__name__ = name
    replacement = _Builtin(function, original)
    replacement.__module__ = "os"
    setattr(os, name, replacement)
    for supported in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if original in supported:
            supported.add(replacement)


def replace_method(builtin: type, name: str, method: Callable[..., Any]) -> None:
    """Patches a read-only C type in place, so that `isinstance` still works."""
    gc.get_referents(vars(builtin))[0][name] = method
    sys._clear_type_cache()
