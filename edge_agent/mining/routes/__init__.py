"""Routes: the longest runs of stations that enough trips follow."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from edge_agent.dataset import Dataset
from edge_agent.mining.local_time import format_clock
from edge_agent.mining.method import Method
from edge_agent.mining.routes.found import DAY_MINUTES, Found
from edge_agent.mining.routes.options import RouteOptions
from edge_agent.mining.routes.search import pooled_routes, routes_of
from edge_agent.mining.routes.skips import Missed, filled, missed_stations, short_runs
from edge_agent.mining.trips import Trips, TripSource
from edge_agent.mining.trips.steps import Label, lines
from edge_agent.notes import Notes
from edge_agent.table import SHAPE, SUBJECT, Cell, Column, Table
from edge_agent.units import MINUTE_S

COLUMNS = (
    SUBJECT,
    Column("route", Cell.LIST, "The stations, in order."),
    Column("trips", Cell.COUNT, "How many trips follow all of it."),
    Column("support", Cell.NUMBER, "Their share of all trips.", decimals=4),
    Column("graph_bound", Cell.COUNT, "The trips on its lightest edge, an upper bound."),
    Column("starts", Cell.COUNT, "How many of its trips go no further than its first station."),
    Column("ends", Cell.COUNT, "How many go no further than its last."),
    Column("usual_departure", Cell.TEXT, "The median local time of leaving its first station."),
    SHAPE,
)


def routes(data: Dataset, options: RouteOptions, notes: Notes) -> Table:
    """Find the sequences of stations that trips often follow.

    A route has two stations or more, and none twice. It is reported if --min-support of the
    subject's trips, and --min-trips, follow it from end to end, and no longer route that holds it
    does as well. A route and its reverse are one, unless --directed. Trips are as in `graph`.
    """
    source = TripSource.of(data, options, notes)
    if options.pooled and not source.is_one_batch:
        table, trips = _pooled_table(source, options)
    else:
        parts = list(source.map(_own_table, options))
        table, trips = Table.concat(COLUMNS, (t for t, _ in parts)), sum(n for _, n in parts)
    if not len(table):
        notes.say(_why_no_routes(trips, options) if trips else source.why_no_trips())
    return table


def _why_no_routes(trips: int, options: RouteOptions) -> str:
    hint = "" if options.pooled else " Each subject is counted apart; --pooled counts all together."
    return (
        f"No routes: in {trips:,} trips, no step reaches --min-support {options.min_support:g} "
        f"and --min-trips {options.min_trips}.{hint}"
    )


def _own_table(trips: Trips, options: RouteOptions) -> tuple[Table, int]:
    if options.max_skip:
        missed = missed_stations(short_runs(trips, options), options.directed)
        trips = filled(trips, missed, options.pooled)
    return _table(routes_of(trips, options)), len(trips)


def _pooled_table(source: TripSource, options: RouteOptions) -> tuple[Table, int]:
    counts: Counter[Label] = Counter()
    for part in source.map(short_runs, options) if options.max_skip else ():
        counts.update(part)
    missed = missed_stations(counts, options.directed)

    def over_batches(work: Callable[..., Any], *args: Any) -> Iterator[Any]:
        return source.map(_when_filled, missed, work, *args)

    found, trips = pooled_routes(over_batches, options)
    return _table(found), trips


def _when_filled(trips: Trips, missed: Missed, work: Callable[..., Any], *args: Any) -> Any:
    return work(filled(trips, missed, pooled=True) if missed else trips, *args)


def _table(found: Found) -> Table:
    """By subject, the most travelled route first."""
    usage, size = found.usage, len(found.paths)
    forth, back = usage.departures.sizes(2 * size).reshape(-1, 2).T
    forth_min, back_min = usage.departures.circular_medians(2 * size, DAY_MINUTES).reshape(-1, 2).T
    # A route reads the way it is mostly travelled. If both ways are common it reads the way of
    # the earlier departure, which for a commute is from home.
    both = (back <= 4 * forth) & (forth <= 4 * back)
    turned = np.where(both, back_min < forth_min, back > forth)
    route = [path[::-1] if turn else path for path, turn in zip(found.paths, turned, strict=True)]
    departure_s = (np.where(turned, back_min, forth_min) * MINUTE_S).tolist()
    cells = {
        "subject": found.subject,
        "route": route,
        "trips": found.trips,
        "support": found.trips / found.out_of,
        "graph_bound": found.bound,
        "starts": np.where(turned, usage.ends, usage.starts),
        "ends": np.where(turned, usage.starts, usage.ends),
        "usual_departure": [format_clock(s) if s >= 0 else None for s in departure_s],
        "shape": lines(route, usage.stations),
    }
    keys = list(zip(found.subject, (-found.trips).tolist(), route, strict=True))
    return Table.of(COLUMNS, cells).take(np.array(sorted(range(size), key=keys.__getitem__), int))


METHOD = Method(RouteOptions, COLUMNS, routes)
