"""Written times that are read by their stems equal the moments that were written."""

import random
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest

from edge_agent.formats.cells import Cells
from edge_agent.formats.stems import Stems
from tests.edge_agent.formats.reading import read, saved, utc

SPELLINGS = {  # and the smallest step of each, in milliseconds
    "{0:%d.%m.%Y %H:%M:%S}": 1000,
    "{0:%Y/%m/%d_%H:%M}": 60_000,
    "{0.month}/{0.day}/{0.year} {0.hour}:{0:%M}": 60_000,
    "{0:%m/%d/%Y %I:%M:%S}\u202f{0:%p}": 1000,
    "{0:%d-%b-%Y %H:%M:%S.%f} UTC": 1,
    "{0.hour}:{0:%M:%S} {0.day}/{0.month}/{0.year}": 1000,
    "{0:%Y%m%d%H%M%S}": 1000,
    "{0:%Y%m%dT%H%M}Z": 60_000,
    "{0:%d.%m.%Y} {0.hour}.{0:%M.%S}": 1000,
    "{0:%d%b%Y:%H:%M:%S}": 1000,
}


def moments(step_ms, count=3000):
    steps = random.Random(0).sample(range(20 * 86_400_000 // step_ms), count)
    start = datetime(2026, 3, 1, tzinfo=UTC)
    return [start + timedelta(milliseconds=step * step_ms) for step in sorted(steps)]


def times(folder, cells, header="time", **options):
    lines = [f"tag;station;{header}", *(f"a;b;{cell}" for cell in cells), ""]
    return read(saved(folder, "\n".join(lines)), **options).visits.enter_s.tolist()


def stems_of(*chunks):
    stems = Stems.of(Cells("time", pa.chunked_array(chunks, pa.string())))
    return list(zip(stems.text.take(stems.places).to_pylist(), stems.later_s, strict=True))


@pytest.mark.parametrize(("spelling", "step_ms"), SPELLINGS.items())
def test_every_time_of_day_is_read_as_written(tmp_path, spelling, step_ms):
    written = moments(step_ms)
    assert times(tmp_path, map(spelling.format, written)) == [each.timestamp() for each in written]


def test_more_spellings_than_are_looked_for_may_share_a_column(tmp_path):
    written = moments(60_000)
    clocks = ["%H:%M", "%H:%M:%S", "%I:%M %p", "%H:%M:%SZ", "%H:%M:%S.0", "%H:%M+00:00", "%H.%M.%S"]
    cells = [f"{each:%d/%m/%Y {clocks[n % len(clocks)]}}" for n, each in enumerate(written)]
    assert times(tmp_path, cells) == [each.timestamp() for each in written]


@pytest.mark.parametrize(
    "spelling", ["%Y %j %I:%M:%S %p", "%Y %j %S:%M:%H", "%Y %j %H.%S.%M", "%Y%m%d%H%S%M"]
)
def test_a_format_says_what_the_digits_of_a_clock_are(tmp_path, spelling):
    written = moments(1000)
    found = times(tmp_path, (f"{each:{spelling}}" for each in written), time_format=spelling)
    assert found == [each.timestamp() for each in written]


def test_a_column_of_clocks_may_have_hours_of_one_digit(tmp_path):
    written = moments(1000)
    cells = [f"{each:%Y-%m-%d};{each.hour}:{each:%M:%S}" for each in written]
    assert times(tmp_path, cells, "date;time") == [each.timestamp() for each in written]


@pytest.mark.parametrize("clock", ["24:30:00", "29:00:00", "10:60:00", "10:00:61", "110:30:15"])
def test_turning_back_does_not_mend_an_impossible_clock(tmp_path, clock):
    cells = [f"14.03.2026 {each}" for each in ("09:10:11", clock, "09:10:12")]
    assert times(tmp_path, cells) == [utc(2026, 3, 14, 9, 10, second) for second in (11, 12)]


def test_a_day_has_a_handful_of_stems():
    clocks = [f"1/2/2026 {timedelta(seconds=second)}" for second in range(86_400)]
    assert len({stem for stem, _ in stems_of(clocks)}) == 8


def test_short_and_empty_cells_leave_their_neighbours_alone():
    cells = pa.array(["not in view", "9:30:15", "5", None, "", "23:59:59", "12:15"])[1:]
    assert stems_of(cells[:3], [], cells[3:]) == [
        ("1:00:00", 8 * 3600 + 1815),
        ("5", 0),
        ("", 0),
        ("", 0),
        ("21:00:00", 3 * 3600 - 1),
        ("12:00", 900),
    ]
