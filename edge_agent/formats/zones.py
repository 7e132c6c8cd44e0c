"""Put local times into UTC. An hour in which the clocks change is never guessed at."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from edge_agent.errors import TrackwayError
from edge_agent.formats.account import Quote, Sieve
from edge_agent.formats.options import ReadOptions
from edge_agent.geo import Floats
from edge_agent.observations import Mask
from edge_agent.units import DAY_S

_STEP_S = 900  # clocks change on a quarter of an hour


def in_utc(wall_s: Floats, local: Mask, quote: Quote, sieve: Sieve, options: ReadOptions) -> Floats:
    """Shift the `local` ones among times that were read as if in UTC."""
    zone = options.input_timezone
    if not local.any():
        return wall_s
    hint = "" if zone else "; --input-timezone changes that"
    sieve.account.assume(f"Times without a zone were read as {zone or 'UTC'}{hint}.")
    if not zone:
        return wall_s
    before_s, after_s = _offsets_s(wall_s, local, ZoneInfo(zone))
    unclear = (before_s != after_s) & sieve.keep
    if unclear.any() and not options.clock_change:
        row = int(np.argmax(unclear))
        happens = "happens twice" if before_s[row] > after_s[row] else "does not exist"
        raise TrackwayError(
            f"{sieve.where(row)}: {quote(row)!r} is ambiguous: it {happens} in {zone}, where "
            "clocks change that night. Add --clock-change earlier, later or skip. If the logger "
            "kept one offset all year, give that, as in --input-timezone Etc/GMT-1 for UTC+1."
        )
    if options.clock_change == "skip":
        sieve.leave_out(unclear, "in the hour when clocks change")
    choose = np.minimum if options.clock_change == "later" else np.maximum
    time_s: Floats = wall_s - choose(before_s, after_s)
    return time_s


def _offsets_s(wall_s: Floats, local: Mask, zone: ZoneInfo) -> tuple[Floats, Floats]:
    """The zone's offset before and after any change of the clocks at each local time.

    Asking the zone is slow, so only a day on which its offset changes is looked at closely.
    """

    def of_day(start_s: float) -> float:
        offsets_s = {*_at(start_s, zone), *_at(start_s + DAY_S, zone)}
        return offsets_s.pop() if len(offsets_s) == 1 else np.nan

    before_s = np.zeros(len(wall_s))
    before_s[local] = _each_step(wall_s[local], DAY_S, of_day)
    after_s = before_s.copy()
    if (changing := np.isnan(before_s)).any():
        close_s = _each_step(wall_s[changing], _STEP_S, lambda start_s: _at(start_s, zone))
        before_s[changing], after_s[changing] = close_s.T
    return before_s, after_s


def _each_step(time_s: Floats, step_s: float, find: Callable[[float], Any]) -> Floats:
    """What is found for the start of each time's step, at the cost of one call a step."""
    steps = np.floor(time_s / step_s).astype(np.intp)
    steps -= (first := steps.min())
    met = np.zeros(steps.max() + 1, bool)
    met[steps] = True
    found = np.array([find(step * step_s) for step in (np.flatnonzero(met) + first).tolist()])
    return np.asarray(found.take((met.cumsum(dtype=np.int32) - 1).take(steps), axis=0))


def _at(wall_s: float, zone: ZoneInfo) -> list[float]:
    wall = datetime(1970, 1, 1) + timedelta(seconds=wall_s)
    offsets = (zone.utcoffset(each) or timedelta() for each in (wall, wall.replace(fold=1)))
    return [offset.total_seconds() for offset in offsets]
