"""Loading a CSV file. Bare pyarrow only parses: it checks, sorts and accounts for nothing."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from edge_agent.observations import Fixes
from host_tools.bench.measure import peer
from host_tools.bench.race import Course, Goal, Heat, Row, own
from host_tools.bench.tracks import START_S, commuter, commuters, to_arrow

_ROWS = 1_000_000
_COLLARS, _STATIONS = 20, 50
_TURNS = 5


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
            peer=peer("loading", "bare", path),
            turns=_TURNS if course.size in ("large", "real") else 1,
        )
        goal = course.goal(Goal(0.5), "real")
        yield heat.call(own("read", path), goal)
        yield heat.through_command(goal)
        if course.size == "large":
            sorting = peer("loading", "sorted", path)
            heat = replace(heat, peer_name="pyarrow, sorting", peer=sorting, turns=1)
            yield heat.call(own("read", path))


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
        later = pc.add(table["time"], pa.scalar(timedelta(days=12)))  # past the ambiguous dates
        dotted = pc.strftime(later, "%d.%m.%Y %H:%M:%S")
        yield f"{rows:,} fixes, dated 14.01.2026", table.set_column(1, "time", dotted)
        for tags in (5000, 100_000):
            yield f"{rows:,} reads of {tags:,} tags", _reads(rows, tags)


def _reads(rows: int, tag_count: int) -> pa.Table:
    rng = np.random.default_rng(0)
    tags = np.array([f"{number:012X}" for number in rng.integers(0, 1 << 48, tag_count)])
    stations = np.array([f"rack-{number}" for number in range(_STATIONS)])
    time = (START_S + np.arange(rows)).astype("M8[s]")
    return pa.table(
        {"tag": rng.choice(tags, rows), "station": rng.choice(stations, rows), "time": time}
    )
