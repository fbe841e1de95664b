"""Makes time and random numbers depend only on what the worker recorded, so that a replay makes the same calls."""

import datetime
import gc
import os
import queue  # noqa: F401 - binds the real `monotonic` for its timeouts before we replace it.
import random
import sys
import time
from collections.abc import Callable
from typing import Any

_real_sleep = time.sleep
_TICK_NS = 1000


class Clock:
    """Shows the time that the worker last sent, plus the time slept since then."""

    def __init__(self) -> None:
        self._replay = False
        self._wall_ns = 0
        self._monotonic_ns = 0

    def set(self, now: float, replay: bool) -> None:
        now_ns = round(now * 1000) * 1000
        self._monotonic_ns += max(0, now_ns - self._wall_ns) if self._wall_ns else 0
        self._wall_ns = now_ns
        self._replay = replay

    def sleep(self, seconds: float) -> None:
        _real_sleep(min(seconds, 0) if self._replay else seconds)  # A negative duration raises in a replay too.
        self.advance(round(seconds * 1e9))

    def advance(self, nanoseconds: int) -> None:
        self._wall_ns += nanoseconds
        self._monotonic_ns += nanoseconds

    # Each reading advances the clock, so that a script can divide by the time elapsed, or spin until a deadline.
    def time_ns(self) -> int:
        self.advance(_TICK_NS)
        return self._wall_ns - _TICK_NS

    def monotonic_ns(self) -> int:
        self.advance(_TICK_NS)
        return self._monotonic_ns


def install_clock(clock: Clock) -> None:
    """Makes `time` and `datetime` read the clock, in UTC."""
    os.environ["TZ"] = "UTC"
    time.tzset()

    def now() -> float:
        return clock.time_ns() / 10**9

    def monotonic() -> float:
        return clock.monotonic_ns() / 10**9

    def now_by_default(convert: Callable[[float], object]) -> Callable[..., object]:
        return lambda seconds=None: convert(now() if seconds is None else seconds)

    strftime = time.strftime
    vars(time).update(
        time=now,
        time_ns=clock.time_ns,
        monotonic=monotonic,
        monotonic_ns=clock.monotonic_ns,
        perf_counter=monotonic,
        perf_counter_ns=clock.monotonic_ns,
        sleep=clock.sleep,
        gmtime=now_by_default(time.gmtime),
        localtime=now_by_default(time.localtime),
        ctime=now_by_default(time.ctime),
        strftime=lambda format, when=None: strftime(format, when or time.localtime()),
    )
    _set_class_method(datetime.date, "today", lambda cls: cls.fromtimestamp(now()))
    _set_class_method(datetime.datetime, "now", lambda cls, tz=None: cls.fromtimestamp(now(), tz))
    _set_class_method(datetime.datetime, "utcnow", lambda cls: cls.fromtimestamp(now()))
    sys._clear_type_cache()


def _set_class_method(builtin: type, name: str, method: Callable[..., object]) -> None:
    """Patches a read-only C type in place. A subclass would break `type(x) is datetime`, `repr` and pandas."""
    gc.get_referents(vars(builtin))[0][name] = classmethod(method)


def seed_randomness(seed: float) -> None:
    """Seeds `random`, and `os.urandom`, from which `uuid4`, `secrets` and NumPy's generators draw."""
    entropy = random.Random(f"entropy {seed}")
    seed_with = random.Random.seed

    def seed_from_entropy(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed_with(self, entropy.getrandbits(128) if a is None else a, version)

    setattr(random.Random, "seed", seed_from_entropy)
    vars(os).update(urandom=entropy.randbytes)
    vars(random).update(_urandom=entropy.randbytes, seed=vars(random)["_inst"].seed)
    random.seed()
