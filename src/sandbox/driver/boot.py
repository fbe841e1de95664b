"""Passed with `-c`: takes the rest of the driver from stdin, so that a launcher need mount nothing."""

import os
import sys

# The order of a set of strings must be the same in a replay, and a launcher such as Docker drops our environment.
if sys.version_info < (3, 10):
    sys.exit("Python 3.10 or later is needed, and this is " + sys.version.split()[0])
if sys.flags.hash_randomization:
    if sys.flags.ignore_environment:
        sys.exit("Python must be started without -E and -I, which make it ignore PYTHONHASHSEED")
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], {**os.environ, "PYTHONHASHSEED": "0"})

# `-c` puts the launcher's working folder first on the path, where any file could stand in for a standard module.
sys.path[:] = filter(None, sys.path)

import json
import types

start = json.loads(sys.stdin.buffer.readline())
sys.modules["_driver"] = types.ModuleType("_driver")
for name, source in start["modules"]:
    module = sys.modules[f"_driver.{name}"] = types.ModuleType(f"_driver.{name}")
    module.__package__ = "_driver"
    exec(compile(source, f"<driver {name}>", "exec"), vars(module))

sys.modules["_driver.confinement"].confine(**start["confinement"])
sys.modules["_driver.driver"].serve(**start["setup"])
