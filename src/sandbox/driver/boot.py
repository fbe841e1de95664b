"""Passed with `-c`: takes the rest of the driver from stdin, so that a launcher need mount nothing."""

import os
import sys

if sys.version_info < (3, 10):
    sys.exit("Python 3.10 or later is needed, and this is " + sys.version.split()[0])
if sys.flags.ignore_environment:
    sys.exit("Python must be started without -E and -I, which make it ignore PYTHONHASHSEED")

# `-c` puts the launcher's working folder first on the path, where any file could stand in for a standard module.
sys.path[:] = filter(None, sys.path)


def fix_addresses() -> bool:
    """Before 3.12, None hashes by its address. True if that will stay put from the next `exec` on."""
    if sys.platform != "linux" or sys.version_info >= (3, 12):
        return False
    try:
        import ctypes
    except ImportError:  # A Python built without libffi.
        return False

    no_randomize = 0x0040000
    before: int = ctypes.CDLL(None).personality(no_randomize)
    return before != -1 and not before & no_randomize


# A set must keep its order in a replay, and a launcher such as Docker drops the environment that we gave it.
if sys.argv[1:] != ["again"] and (fix_addresses() or sys.flags.hash_randomization):
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:], "again"], {**os.environ, "PYTHONHASHSEED": "0"})

import json  # noqa: E402 - not worth loading before an `exec`.
import types  # noqa: E402

start = json.loads(sys.stdin.buffer.readline())
sys.modules["_driver"] = types.ModuleType("_driver")
for name, source in start["modules"]:
    module = sys.modules[f"_driver.{name}"] = types.ModuleType(f"_driver.{name}")
    module.__package__ = "_driver"
    exec(compile(source, f"<driver {name}>", "exec"), vars(module))

sys.modules["_driver.confinement"].confine(**start["confinement"])
sys.modules["_driver.driver"].serve(**start["setup"])
