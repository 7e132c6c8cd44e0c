"""Loading a CSV file. Bare pyarrow only parses: it checks, sorts and accounts for nothing."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.csv

from edge_agent.observations import Fixes
from host_tools.bench.measure import peer
from host_tools.bench.race import Course, Goal, Heat, Row, own
from host_tools.bench.tracks import START_S, commuter, commuters, to_arrow

_ROWS = 1_000_000
_COLLARS, _TAGS, _STATIONS = 20, 5000, 50


def run(course: Course) -> Iterator[Row]:
    path = course.folder / "loading.csv"
    for label, table in _tables(course):
        pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
        heat = Heat(
            input=label,
            method="inspect",
            paths=(path,),
            answer=lambda subjects: sum(int(each["rows"]) for each in subjects),
            unit="rows",
            peer_name="pyarrow",
            peer=peer("loading", path),
        )
        goal = course.goal(Goal(0.5), "real")
        yield heat.call(own("read", path), goal)
        yield heat.through_command(goal)


def _tables(course: Course) -> Iterator[tuple[str, pa.Table]]:
    if course.real_data:
        label, fixes = commuters(course)
        yield label, to_arrow(fixes)
        return
    rows = course.scaled(_ROWS)
    table = to_arrow(Fixes.merge(commuter(n, rows // _COLLARS) for n in range(_COLLARS)))
    yield f"{rows:,} fixes, by time", table.sort_by("time")
    if course.size == "large":
        yield f"{rows:,} fixes, by subject", table
        yield f"{rows:,} fixes, shuffled", table.take(np.random.default_rng(0).permutation(rows))
        yield f"{rows:,} reads of {_TAGS:,} tags", _reads(rows)


def _reads(rows: int) -> pa.Table:
    rng = np.random.default_rng(0)
    tags = np.array([f"{number:012X}" for number in rng.integers(0, 1 << 48, _TAGS)])
    stations = np.array([f"rack-{number}" for number in range(_STATIONS)])
    time = (START_S + np.arange(rows)).astype("M8[s]")
    return pa.table(
        {"tag": rng.choice(tags, rows), "station": rng.choice(stations, rows), "time": time}
    )
