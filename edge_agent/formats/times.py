"""A column of times as Unix seconds. What the whole column cannot settle is refused."""

import re
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edge_agent.errors import TrackwayError
from edge_agent.formats import spellings
from edge_agent.formats.account import Sieve
from edge_agent.formats.cells import (
    Cells,
    as_numpy,
    cast_or_none,
    each_distinct,
    encode,
    matches,
    parse_numbers,
)
from edge_agent.formats.dates import CLOCK_FIRST, DateReader, days_and_clocks
from edge_agent.formats.names import is_local, stated_offset_s
from edge_agent.formats.options import ReadOptions
from edge_agent.formats.stems import Stems
from edge_agent.formats.zones import in_utc
from edge_agent.geo import Floats
from edge_agent.observations import Mask
from edge_agent.units import DAY_S

_EARLIEST_S, _LATEST_S = -2_208_988_800, 7_258_118_400  # the years 1900 and 2200
_UNIX_S = (3e8, 4.2e9)  # 1979 to 2103, a span that tells seconds from milliseconds
_SERIAL_DAYS = (25_569, 73_051)  # 1970 to 2100, as spreadsheets count
_SAMPLE_ROWS = 100
_UTC_OR_NOTHING = re.compile(r"(?i)(etc/)?(utc|gmt|z)?[-+]?[0:]*")
_OF_TIME = re.compile(r"^(?!.*date).*time|^ts?$", re.IGNORECASE)
_CLOCK_ALONE = r"^(\d\d?:\d\d|\d\d?\.\d\d\.\d\d$|\d{6}$|0?[.,]\d+$|0$)"


@dataclass
class _Times:
    wall_s: Floats  # as if in UTC; NaN where unreadable
    zoned: Mask  # where that is so

    @classmethod
    def of(cls, wall_s: Floats, zoned: bool) -> "_Times":
        return cls(wall_s, np.full(len(wall_s), zoned))

    @classmethod
    def of_pairs(cls, pairs: Floats) -> "_Times":
        wall_s, zoned = pairs.reshape(-1, 2).T
        return cls(wall_s, zoned == 1)

    def of_rows(self, stems: Stems) -> "_Times":
        """The times of the rows, where these are those of their stems."""
        index = stems.places.astype(np.intp)
        return _Times(self.wall_s.take(index) + stems.later_s, self.zoned.take(index))


@dataclass(frozen=True)
class TimeReader:
    sieve: Sieve
    options: ReadOptions
    dates: DateReader
    utc: bool = False  # by the format's own definition
    zones: Cells | None = None  # a column that names each row's zone

    def read(self, time: Cells, date: Cells | None = None) -> Floats:
        """Unix seconds, NaN where a cell is empty. Unreadable rows are rejected."""
        parts = [date, time] if date is not None and is_clock_alone(time) else [time]
        times = self._joined(*parts) if len(parts) == 2 else self._parse(time)
        wall_s = np.round(times.wall_s, 3)  # as finely as results are written
        unreadable = ~((wall_s >= _EARLIEST_S) & (wall_s < _LATEST_S))
        if unreadable.any():
            wall_s[unreadable] = np.nan
            self._reject(unreadable, parts)
        offset_s = 0 if self.utc else stated_offset_s(" ".join(part.name for part in parts))
        if offset_s is not None:
            return np.where(times.zoned, wall_s, wall_s - offset_s) if offset_s else wall_s
        local = ~(times.zoned | unreadable)
        if local.any() and not self.options.input_timezone:
            self._refuse_other_zone(time)
        return in_utc(wall_s, local, time.quote, self.sieve, self.options)

    def _refuse_other_zone(self, time: Cells) -> None:
        """UTC is the default only for a file that does not say otherwise."""
        said = [] if self.zones is None else self.zones.ids(self.sieve)[0]
        zone = next((each for each in said if not _UTC_OR_NOTHING.fullmatch(each)), None)
        if zone or is_local(time.name):
            raise TrackwayError(
                f"{self.sieve.name}: the times in {time.name!r} are "
                f"{f'said to be in {zone!r}' if zone else 'local'}. Name their zone, as in "
                "--input-timezone America/Vancouver, or UTC to leave them as they are."
            )

    def _reject(self, unreadable: Mask, parts: list[Cells]) -> None:
        def quote(row: int) -> str:
            return " ".join(part.quote(row) for part in parts)

        written = self.sieve.keep & ~parts[-1].missing
        if written.any() and unreadable[written].all():
            row = int(np.argmax(written))
            raise TrackwayError(
                f"{self.sieve.where(row)}: {quote(row)[:40]!r} in {parts[-1].name!r} is not a "
                "date and time. Give its spelling, as in --time-format '%d/%m/%Y %H:%M', or "
                "name the columns with --column time=NAME and --column date=NAME."
            )
        self.sieve.reject(unreadable & written, "the time is unreadable", quote)

    def _joined(self, date: Cells, clock: Cells) -> _Times:
        if self.options.time_format and re.search("%[HIX]", self.options.time_format):
            return self._parse(
                Cells(date.name, pc.binary_join_element_wise(date.text, clock.text, " "))
            )
        stems = Stems.of(clock)
        times = _clocks(stems.cells.text)
        share = _numbers(stems.cells)  # of a day
        times.wall_s = np.where((share >= 0) & (share < 1), np.round(share * DAY_S), times.wall_s)
        times = times.of_rows(stems)
        times.wall_s += np.floor(self._parse(date).wall_s / DAY_S) * DAY_S
        return times

    def _parse(self, cells: Cells) -> _Times:
        time_format = self.options.time_format
        if time_format == "%s" and not np.isnan(numbers := _numbers(cells)).all():
            return _Times.of(numbers, zoned=True)
        if time_format and not pa.types.is_temporal(cells.array.type):
            return self._formatted(cells, time_format)
        if times := _iso(cells.array) or _counted(cells):
            return times
        stems = Stems.of(cells)
        return self._spelt(stems.cells.text, stems, cells).of_rows(stems)

    def _formatted(self, cells: Cells, time_format: str) -> _Times:
        stems = Stems.of(cells, time_format)
        parse = partial(spellings.formatted_s, time_format=time_format)
        times = _Times.of_pairs(each_distinct(stems.cells.text, parse))
        if (rest := np.isnan(times.wall_s)).all() and (counted := _counted(cells)):
            return counted
        if rest.any():  # as in a folder whose files differ
            found = self._spelt(pc.if_else(rest, stems.cells.text, None), stems, cells)
            times.wall_s[rest], times.zoned[rest] = found.wall_s[rest], found.zoned[rest]
        return times.of_rows(stems)

    def _spelt(self, text: pa.ChunkedArray, stems: Stems, cells: Cells) -> _Times:
        """The times in the text, which is that of the stems of these cells."""
        days, clocks = days_and_clocks(text)
        dates, index = encode(days)

        def cite(faulty: Mask) -> str:
            row = int(np.argmax(faulty[index][stems.places]))
            return f"{self.sieve.where(row)}: {cells.quote(row)!r}"

        times = _clocks(clocks)
        times.wall_s = times.wall_s + self.dates.midnights_s(dates, cells.name, cite)[index]
        return times


def is_clock_alone(cells: Cells) -> bool:
    """Of a column of times beside one of dates, where 04.25.04 is therefore no date."""
    if pa.types.is_timestamp(cells.array.type):
        return False
    sample = cells.first_filled(_SAMPLE_ROWS)
    alone = matches(sample.text, _CLOCK_ALONE) & ~matches(sample.text, CLOCK_FIRST)
    return len(sample) > 0 and alone.mean() > 0.5


def _iso(array: pa.ChunkedArray) -> _Times | None:
    """Typed times, and text that is ISO 8601 throughout."""
    if pa.types.is_timestamp(array.type):
        per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[array.type.unit]
        ticks = as_numpy(array.cast(pa.int64()))
        return _Times.of(ticks / per_second, zoned=array.type.tz is not None)
    if pa.types.is_string(array.type) or pa.types.is_date(array.type):
        for zone in (None, "UTC"):
            if (stamps := cast_or_none(array, pa.timestamp("us", zone))) is not None:
                return _iso(stamps)
    return None


def _clocks(text: pa.ChunkedArray) -> _Times:
    """Seconds after midnight. With a colon after two digits they may well be ISO 8601."""
    has_hours = pc.all(pc.equal(pc.find_substring(text, ":"), 2)).as_py()
    plain = has_hours and _iso(pc.binary_join_element_wise("1970-01-01", text, "T"))
    return plain or _Times.of_pairs(each_distinct(text, spellings.clock_s))


def _numbers(cells: Cells) -> Floats:
    if pa.types.is_integer(cells.array.type) or pa.types.is_float64(cells.array.type):
        return as_numpy(cells.array.cast(pa.float64(), safe=False))
    return parse_numbers(pc.replace_substring(cells.text, ",", "."))


def _counted(cells: Cells) -> _Times | None:
    """Unix time in any unit, or a spreadsheet's days. The typical value tells which."""
    sample = _numbers(cells.first_filled(_SAMPLE_ROWS))
    if np.isnan(sample).sum() * 2 >= len(sample):
        return None
    numbers = _numbers(cells)
    known = numbers[~np.isnan(numbers)]
    typical = np.quantile(known[:: len(known) // _SAMPLE_ROWS + 1], 0.5, method="lower")
    for per_second in (1, 1e3, 1e6, 1e9):
        if _UNIX_S[0] <= typical / per_second < _UNIX_S[1]:
            time_s = numbers / per_second
            plausible = (time_s >= _UNIX_S[0]) & (time_s < _UNIX_S[1])
            return _Times.of(np.where(plausible, time_s, np.nan), zoned=True)
    plausible = (numbers >= _SERIAL_DAYS[0]) & (numbers < _SERIAL_DAYS[1])
    if not _SERIAL_DAYS[0] <= typical < _SERIAL_DAYS[1]:
        return None
    # Seconds since midnight have the same size, but they are whole, or would span decades.
    days = numbers[plausible]
    if np.ptp(days) > 10_000 or (_OF_TIME.search(cells.name) and not np.any(days % 1)):
        return None
    wall_s = np.round((numbers - _SERIAL_DAYS[0]) * DAY_S)
    return _Times.of(np.where(plausible, wall_s, np.nan), zoned=False)
