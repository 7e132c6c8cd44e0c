"""A device is silent, a reader is deaf, or a battery is low."""

from collections.abc import Callable

from edge_agent.history import spans
from edge_agent.history.listening import deaf_spans
from edge_agent.history.naming import Spans
from edge_agent.options import Growing
from edge_agent.units import DAY_S, HOUR_S
from firmware.wire.settings import Config

_MISSED_CONTACTS = 3
_RECOVERY_MV = 200  # a battery sags in the cold, and under load
_STEADY_S, _STEADY_HEARTBEATS = 3 * HOUR_S, 6
_PLENTY_BOUTS = 8  # an errand there and back makes two
_LONG_WEEKEND_S = 4 * DAY_S
_UNUSUAL_ANYWHERE_S = 30 * DAY_S
WEEKS_S = (7 * DAY_S, 14 * DAY_S)


def silence_limit_s(limit_s: Growing, config: Config) -> float:
    """Unless the limit was chosen, it is at least three of the device's own pauses."""
    made_s = config["heartbeat_s"]  # the longest that it goes without making a record
    if config["role"] == "tracker" and not config["fix_schedule"]:
        made_s = min(made_s, config["fix_interval_s"] * config["rest_slowdown"])
    return limit_s.at_least(_MISSED_CONTACTS * (config["poll_s"] or max(config["send_s"], made_s)))


def is_low(battery_mv: int, limit_mv: int, was_low: bool) -> bool:
    return battery_mv < limit_mv + _RECOVERY_MV * was_low


def deaf_for_s(
    up: Spans, hearing: Spans, heartbeat_s: float, is_emptied: Callable[[float], bool]
) -> float | None:
    """How long a reader has been deaf, if it is now.

    The mining can afford to doubt a few silences that were real, but an alert cannot. So the
    silence must also be unusual for the place, or the first long one after hours of hearing that
    were not owed to bikes which have left. `is_emptied` tells that of the last so many seconds.
    """
    deaf = deaf_spans(up, hearing)
    if not deaf or deaf[-1][1] < up[-1][1]:
        return None
    (start_s, stop_s), first_s = deaf[-1], hearing[0][0]
    earlier = spans.subtract(spans.intersect(up, [(first_s, start_s)]), hearing)
    steady_s = max(_STEADY_S, _STEADY_HEARTBEATS * heartbeat_s)
    was_steady = start_s - first_s >= steady_s and all(b - a < HOUR_S for a, b in earlier)
    is_deaf = _is_unusual(hearing, start_s, stop_s) or (was_steady and not is_emptied(steady_s))
    return stop_s - start_s if is_deaf else None


def _is_unusual(hearing: Spans, start_s: float, stop_s: float) -> bool:
    """Whether the same time in the weeks before had plenty to hear.

    Errands come or not by chance, so up to a long weekend it takes more to tell. Without such a
    week, only a longer silence counts, and against all that the reader has heard.
    """
    is_long = stop_s - start_s >= _LONG_WEEKEND_S
    weeks = [
        spans.intersect(hearing, [(start_s - ago_s, stop_s - ago_s)])
        for ago_s in WEEKS_S
        if start_s - ago_s >= hearing[0][0]
    ]
    bouts = _PLENTY_BOUTS if is_long else 2 * _PLENTY_BOUTS
    was_busy = all(len(each) >= bouts or spans.total(each) >= DAY_S for each in weeks or [hearing])
    return (was_busy and (is_long or bool(weeks))) or stop_s - start_s >= _UNUSUAL_ANYWHERE_S
