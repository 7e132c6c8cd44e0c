"""Whether a city's archive is mined in bounded memory, and in time that grows in step with it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from edge_agent.archive.layout import MANIFEST, manifest_text
from edge_agent.archive.parts import write_parts
from edge_agent.archive.stations import write_stations
from edge_agent.history.facts import READER, Device
from edge_agent.observations import Observations, Station, Visits
from edge_agent.site import Site
from edge_agent.site.devices import NewDevice, add_devices
from edge_agent.units import DAY_S
from host_tools.bench.measure import TRACKWAY, Cost, time_process
from host_tools.bench.table import figure, heading, line
from host_tools.bench.tracks import START_S, commuter

_SIZES = (5_000_000, 16_000_000, 50_000_000)
_COLLECTED_SIZES = (1_000_000, 4_000_000)
_SIDE = 21  # stations stand in a square grid
_STATIONS = {
    f"s{n:03}": Station(52 + n // _SIDE * 0.004, 5 + n % _SIDE * 0.006) for n in range(_SIDE**2)
}
_TRIPS, _STOPS = 50, 10  # of each tag, and of each trip
_TAGS_AT_ONCE = 1000
_TRACKER_FIXES = 50_000


def commutes(rows: int) -> Iterator[Observations]:
    """Two trips a day: seven in ten on the tag's own route or back, and the rest anywhere."""
    for first in range(0, rows // (_TRIPS * _STOPS), _TAGS_AT_ONCE):
        rng = np.random.default_rng(first)
        ways = _ways(rng, _TAGS_AT_ONCE).repeat(_TRIPS, axis=0)
        ways[1::2] = ways[1::2, ::-1]
        errands = rng.random(len(ways)) < 0.3
        ways[errands] = _ways(rng, int(errands.sum()))
        start_s = np.tile(np.arange(_TRIPS), _TAGS_AT_ONCE) * 43_200
        start_s += START_S + rng.integers(0, 3600, len(ways))
        enter_s = (start_s[:, None] + rng.integers(60, 200, ways.shape).cumsum(axis=1)).ravel()
        tags = [f"{first + n:08}" for n in range(_TAGS_AT_ONCE)]
        tag = np.arange(_TAGS_AT_ONCE).repeat(_TRIPS * _STOPS)
        stations = list(_STATIONS), ways.ravel()
        yield Observations(visits=Visits.build(tags, tag, *stations, enter_s, enter_s + 5))


def _ways(rng: np.random.Generator, count: int) -> np.ndarray:
    """Rows of stations, each step north or east."""
    steps = rng.choice([1, _SIDE], (count, _STOPS))
    origins = rng.integers(0, _SIDE - _STOPS, (count, 2)) @ [1, _SIDE]
    ways: np.ndarray = origins[:, None] + steps.cumsum(axis=1)
    return ways


def tracks(rows: int) -> Iterator[Observations]:
    return (Observations(commuter(n, _TRACKER_FIXES)) for n in range(rows // _TRACKER_FIXES))


_JOBS: dict[Callable[[int], Iterator[Observations]], tuple[str, list[str]]] = {
    commutes: ("visits", ["routes", "routes --pooled --min-support 0.002"]),
    tracks: ("fixes", ["stays"]),
}


def main() -> None:
    print(heading("Command", "Input", "Result rows", "Wall", "CPU", "CPU a million", "Memory"))
    for make, (noun, commands) in _JOBS.items():
        for rows in _SIZES:
            with TemporaryDirectory() as folder:
                _write_archive(Path(folder), make(rows))
                for command in commands:
                    output, cost = time_process(
                        [TRACKWAY, *command.split(), folder, "--format=csv"]
                    )
                    _show(command, rows, noun, f"{len(output.splitlines()) - 1:,}", cost)
    for rows in _COLLECTED_SIZES:
        with TemporaryDirectory() as folder:
            time_collect(Path(folder), rows)


def time_collect(folder: Path, rows: int) -> None:
    """A site's whole past, and then one more day of a few of its tags."""
    visits = Visits.merge([batch.visits for batch in commutes(rows)])
    command = [TRACKWAY, "collect", folder / "site", "--into", folder / "archive"]
    with Site.create(folder / "site", durable=False) as site:
        readers = add_devices(site, [NewDevice(name, READER) for name in visits.station_names])
        _store_visits(site, readers, visits, offset_s=0)
        _show("collect", rows, "visits", "", time_process(command, tries=1)[1])
        day = visits.of(visits.subjects[:: len(visits.subjects) // _TAGS_AT_ONCE])
        day = day.where(day.enter_s < START_S + DAY_S)
        later_s = _TRIPS // 2 * DAY_S
        day = replace(day, enter_s=day.enter_s + later_s, leave_s=day.leave_s + later_s)
        _store_visits(site, readers, day, offset_s=2)
        _show(
            "collect", rows, f"visits, and {len(day):,} more", "", time_process(command, tries=1)[1]
        )


def _write_archive(folder: Path, batches: Iterator[Observations]) -> None:
    """Only what the mining reads."""
    write_parts(folder, batches)
    write_stations(folder, _STATIONS)
    (folder / MANIFEST).write_text(manifest_text(1, None, []))


def _store_visits(site: Site, readers: list[Device], visits: Visits, offset_s: int) -> None:
    """In order of arrival. The readers' clocks keep Unix time, but end up `offset_s` behind."""
    order, end_s = np.argsort(visits.enter_s), int(visits.leave_s.max())
    columns = (visits.station[order], visits.enter_s[order], visits.subject_index()[order])
    with site.store.writing():
        first = site.store.newest_seq()
        marks = [(each.id, 0, first, 0, end_s, end_s + offset_s) for each in readers]
        site.store.put("time_marks", marks)
        rows = (
            (readers[at].id, 0, number, 0, s, s, s + 5, visits.subjects[tag], -60, 1, 0, 0)
            for number, (at, s, tag) in enumerate(
                zip(*(map(int, c) for c in columns), strict=True), first + 1
            )
        )
        site.store.put("visits", rows)


def _show(command: str, rows: int, noun: str, results: str, cost: Cost) -> None:
    times = (f"{figure(s)} s" for s in (cost.wall_s, cost.cpu_s, cost.cpu_s / rows * 1e6))
    size = f"{rows // 1_000_000} million {noun}"
    print(line(f"`{command}`", size, results, *times, f"{cost.peak_mb:.0f} MB"), flush=True)


if __name__ == "__main__":
    main()
