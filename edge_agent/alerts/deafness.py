"""Gathering from the store what the rule for deaf readers goes by."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import islice

from edge_agent.alerts.desk import Desk
from edge_agent.alerts.moments import Moment
from edge_agent.alerts.rules import SAME_TRIP_S
from edge_agent.alerts.rules.devices import WEEKS_S, deaf_for_s
from edge_agent.alerts.rules.moved import PARKED_S
from edge_agent.history import spans
from edge_agent.history.listening import BRIDGE_S
from edge_agent.history.naming import Spans
from edge_agent.units import DAY_S

_HABITS_S = WEEKS_S[-1] + 7 * DAY_S  # how much hearing is looked back on


def deafness_s(desk: Desk, reader: int) -> float | None:
    """How long a reader has been deaf, if it is now."""
    up, hearing = _up_and_hearing(desk, reader)
    for _, left, _ in islice(_visits_backwards(desk, reader), 1):
        if up and desk.moments.seconds(left) >= up[-1][1]:  # since its last heartbeat
            return None
    heartbeat_s = desk.trails.config(reader)["heartbeat_s"]
    return deaf_for_s(up, hearing, heartbeat_s, partial(_is_emptied, desk, reader))


def _up_and_hearing(desk: Desk, reader: int) -> tuple[Spans, Spans]:
    up: Spans = []
    hearing: Spans = []
    query = "SELECT run, from_s, to_s, heard FROM watches WHERE device = ? ORDER BY seq DESC"
    for run, from_s, to_s, heard in desk.site.store.db.execute(query, (reader,)):
        stop_s = desk.moments.seconds(Moment(reader, run, to_s))
        if hearing and stop_s < hearing[0][1] - _HABITS_S:
            break
        up.append((stop_s - to_s + from_s, stop_s))
        hearing += up[-1:] * heard
    return spans.union(up, BRIDGE_S), spans.union(hearing, BRIDGE_S)


def _visits_backwards(desk: Desk, reader: int) -> Iterator[tuple[str, Moment, int]]:
    """Each tag, when it left, and how long it had stood there."""
    query = """SELECT tag, run, enter_s, leave_s FROM visits WHERE device = ?1
        AND stream = (SELECT stream FROM contacts WHERE device = ?1) ORDER BY number DESC"""
    for tag, run, enter_s, leave_s in desk.site.store.db.execute(query, (reader,)):
        yield tag, Moment(reader, run, leave_s), leave_s - enter_s


def _is_emptied(desk: Desk, reader: int, within_s: float) -> bool:
    """Whether tags were parked at a reader this near to its last read, and all are surely gone.

    One is gone if the reader went on hearing others, or if it was heard elsewhere soon after.
    """
    seconds, last_s = desk.moments.seconds, -math.inf
    parked: dict[str, Moment] = {}
    for tag, left, stood_s in _visits_backwards(desk, reader):
        last_s = max(last_s, seconds(left))
        if seconds(left) < last_s - within_s:
            break
        if stood_s >= PARKED_S:
            parked.setdefault(tag, left)
    return bool(parked) and all(
        last_s - seconds(left) >= PARKED_S or _rode_off(desk, tag, left)
        for tag, left in parked.items()
    )


def _rode_off(desk: Desk, tag: str, left: Moment) -> bool:
    subject = desk.trails.naming.bearer(tag, desk.moments.time_s(left))
    visits = desk.trails.visits(subject) if subject else []
    return any(0 < seen.enter_s - desk.moments.seconds(left) <= SAME_TRIP_S for seen in visits)
