"""Runs under `python -c` and reads the rest of the driver from stdin, so that a launcher has no files to mount."""

import os
import sys

if sys.version_info < (3, 10):
    sys.exit("Python 3.10 or later is needed, and this is " + sys.version.split()[0])
if sys.flags.ignore_environment:
    sys.exit("Python must be started without -E and -I, which make it ignore PYTHONHASHSEED")

# `-c` puts the launcher's working folder first on the path, where any file could shadow a standard module.
sys.path[:] = filter(None, sys.path)


def disable_address_randomization() -> bool:
    """Before 3.12, None hashes by its address. Returns True if an `exec` is needed for the change to take effect."""
    if sys.platform != "linux" or sys.version_info >= (3, 12):
        return False
    try:
        import ctypes
    except ImportError:  # This Python was built without libffi.
        return False

    no_randomize = 0x0040000
    old_flags: int = ctypes.CDLL(None).personality(no_randomize)
    return old_flags != -1 and not old_flags & no_randomize


# A set must keep its order in a replay, and a launcher such as Docker drops our PYTHONHASHSEED.
if sys.argv[1:] != ["again"] and (disable_address_randomization() or sys.flags.hash_randomization):
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:], "again"], {**os.environ, "PYTHONHASHSEED": "0"})

import json  # noqa: E402 - importing this before the `exec` would waste time.
import types  # noqa: E402

start = json.loads(sys.stdin.buffer.readline())
sys.modules["_driver"] = types.ModuleType("_driver")
for name, source in start["modules"]:
    module = sys.modules[f"_driver.{name}"] = types.ModuleType(f"_driver.{name}")
    module.__package__ = "_driver"
    exec(compile(source, f"<driver {name}>", "exec"), vars(module))

sys.modules["_driver.limits"].fork_with_limits(**start["limits"])
sys.modules["_driver.driver"].serve(**start["setup"])
