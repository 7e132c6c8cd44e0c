"""`time` as on an ESP32: whole seconds from 2000-01-01 at power-on.

Work takes real time. A sleep takes 1/speed of its length and the clock leaps over the rest.
Interrupts (adverts, Ctrl-C, the watchdog) are served during sleeps.
"""

import time as _time

from hw_sim.standins import host
from hw_sim.standins.layout import CLOCK_OFFSET_US, POWER_CUT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_EPOCH_S = 946684800
_SLICE_US = 10_000  # real time between servings of the interrupts
_LAUNCHER = host.parent()


def _end_if_orphaned() -> None:
    """A test that was killed must not leave its chips running for ever."""
    if host.parent() != _LAUNCHER:
        host.halt(POWER_CUT)


interrupts: "list[Callable[[], None]]" = [_end_if_orphaned]


def clock_us() -> int:
    offset_us: int = host.registers[CLOCK_OFFSET_US]
    return _time.time_ns() // 1000 + offset_us


def leap(span_us: int) -> None:
    """Let time pass with no interrupt served."""
    end_us = clock_us() + span_us
    _time.sleep(span_us / host.options["speed"] / 1e6)
    host.registers[CLOCK_OFFSET_US] += max(0, end_us - clock_us())


def sleep(span_s: float) -> None:
    end_us = clock_us() + int(span_s * 1e6)
    while True:
        leap(max(0, min(end_us - clock_us(), _SLICE_US * host.options["speed"])))
        for serve in interrupts:
            serve()
        if clock_us() >= end_us:
            return


def time() -> int:
    return clock_us() // 1_000_000


def time_ns() -> int:
    return clock_us() * 1000


def gmtime(time_s: int | None = None) -> tuple[int, ...]:
    return _time.gmtime((time() if time_s is None else time_s) + _EPOCH_S)[:8]
