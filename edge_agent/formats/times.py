"""A column of times as Unix seconds. What the whole column cannot settle is refused."""

import re
from collections.abc import Callable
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
from edge_agent.formats.names import is_local, stated_offset_s
from edge_agent.formats.options import ReadOptions
from edge_agent.formats.zones import in_utc
from edge_agent.geo import Floats
from edge_agent.observations import Mask
from edge_agent.units import DAY_S

_EARLIEST_S, _LATEST_S = -2_208_988_800, 7_258_118_400  # the years 1900 and 2200
_UNIX_S = (3e8, 4.2e9)  # 1979 to 2103, a span that tells seconds from milliseconds
_SERIAL_DAYS = (25_569, 73_051)  # 1970 to 2100, as spreadsheets count
_SAMPLE_ROWS = 100
_DATE_AND_CLOCK = r"^(?P<date>.*?)(?:[\sTt,_]+(?P<clock>\d\d?(?::|\.\d\d\.\d\d$).*))?$"
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d+\.?")
_PACKED = r"^(\d{8})[T _]?(\d\d)(\d\d)"
_FROM_SAS = r"^(\d\d[A-Za-z]{3}\d{4}):"
_CLOCK_FIRST = r"^(\d\d?:\d\d[\d:.]*(?: ?[AaPp][Mm])?),? +(.*\d[-/. ]\w.*)"
_RESPELLINGS = ((_PACKED, r"\1 \2:\3"), (_FROM_SAS, r"\1 "), (_CLOCK_FIRST, r"\2 \1"))
_UTC_OR_NOTHING = re.compile(r"(?i)(etc/)?(utc|gmt|z)?[-+]?[0:]*")
_OF_OPEN_ORDER = r"(?:^|\s)(?P<date>\d\d?[-/.] ?\d\d?[-/.] ?\d\d(?:\d\d)?)(?:[\sT,]|$)"
_OF_TIME = re.compile(r"^(?!.*date).*time|^ts?$", re.IGNORECASE)
_CLOCK_ALONE = r"^(\d\d?:\d\d|\d{6}$|0?[.,]\d+$|0$)"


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


@dataclass(frozen=True)
class TimeReader:
    sieve: Sieve
    options: ReadOptions
    utc: bool = False  # by the format's own definition
    continental: bool = False  # then dates with dots begin with the day
    dates_elsewhere: Callable[[], list[str]] = list  # in the file's other columns and pieces
    zones: Cells | None = None  # a column that names each row's zone

    def read(self, time: Cells, date: Cells | None = None) -> Floats:
        """Unix seconds, NaN where a cell is empty. Unreadable rows are rejected."""
        parts = [date, time] if date is not None and _is_clock_alone(time) else [time]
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
        times = _clocks(clock.text)
        share = _numbers(clock)  # of a day
        since_midnight_s = np.where(
            (share >= 0) & (share < 1), np.round(share * DAY_S), times.wall_s
        )
        midnight_s = np.floor(self._parse(date).wall_s / DAY_S) * DAY_S
        return _Times(midnight_s + since_midnight_s, times.zoned)

    def _parse(self, cells: Cells) -> _Times:
        time_format = self.options.time_format
        if time_format == "%s" and not np.isnan(numbers := _numbers(cells)).all():
            return _Times.of(numbers, zoned=True)
        if not time_format or pa.types.is_temporal(cells.array.type):
            return _iso(cells.array) or _counted(cells) or self._spelt(cells)
        parse = partial(spellings.formatted_s, time_format=time_format)
        times = _Times.of_pairs(each_distinct(cells.text, parse))
        if (rest := np.isnan(times.wall_s)).any():  # as in a folder whose files differ
            others = Cells(cells.name, pc.if_else(rest, cells.text, None))
            found = (_counted(others) if rest.all() else None) or self._spelt(others)
            times.wall_s[rest], times.zoned[rest] = found.wall_s[rest], found.zoned[rest]
        return times

    def _spelt(self, cells: Cells) -> _Times:
        text = cells.text
        for pattern, usual in _RESPELLINGS:
            if matches(text, pattern).any():  # finding is quicker than replacing
                text = pc.replace_substring_regex(text, pattern, usual)
        parts = pc.extract_regex(text, _DATE_AND_CLOCK)
        days, clocks = (pc.struct_field(parts, name) for name in ("date", "clock"))
        # A bare date among dates with times is midnight, as spreadsheets and R write it.
        times = _clocks(pc.if_else(pc.equal(clocks, ""), "00:00", clocks))
        dates, index = encode(days)
        times.wall_s = times.wall_s + self._midnights_s(dates, index, cells)[index]
        return times

    def _midnights_s(self, dates: list[str], index: np.ndarray, cells: Cells) -> Floats:
        """Read the dates in the one order that fits them all."""
        readings = _readings(dates)
        if given := spellings.order_of(self.options.time_format or ""):
            self._check_order(readings, given, index, cells)
            return readings[given]
        if _disputed(list(readings.values())).any():
            dates = dates + self.dates_elsewhere()
            readings = _readings(dates)
        readable = ~np.isnan(list(readings.values())).all(axis=0)
        fitting = {
            order: each
            for order, each in _usual(readings, dates).items()
            if not np.isnan(each[readable]).any()
        }
        if (headed := spellings.order_in_heading(cells.name)) in fitting:
            return fitting[headed]
        if self.continental and "day first" in fitting and any(map(_DOTTED.fullmatch, dates)):
            fitting.pop("month first", None)
        rivals = list((fitting or readings).values())
        if not (disputed := _disputed(rivals)).any():
            return rivals[0]
        row = int(np.argmax(disputed[index]))
        trouble = (
            "nothing in the file settles it" if fitting else "no one order fits the whole file"
        )
        raise TrackwayError(
            f"{self.sieve.where(row)}: {cells.quote(row)!r} is ambiguous: the order of day, "
            f"month and year is open, and {trouble}. Add --time-format '%d/%m/%Y %H:%M' for the "
            "day first, '%m/%d/%Y %H:%M' for the month, or '%y/%m/%d %H:%M' for the year."
        )

    def _check_order(
        self, readings: dict[str, Floats], given: str, index: np.ndarray, cells: Cells
    ) -> None:
        """Under a wrong order some dates fail, and the others would be misread unnoticed."""
        other = "month first" if given == "day first" else "day first"
        if (contrary := np.isnan(readings[given]) & ~np.isnan(readings[other])).any():
            row = int(np.argmax(contrary[index]))
            raise TrackwayError(
                f"{self.sieve.where(row)}: {cells.quote(row)!r} has the {other}, but "
                f"--time-format puts the {given}. Change the option, or mend the row."
            )


def _readings(dates: list[str]) -> dict[str, Floats]:
    return {
        order: np.array([spellings.midnight_s(date, order) for date in dates])
        for order in spellings.ORDERS
    }


def _disputed(readings: list[Floats]) -> Mask:
    each = np.array(readings)
    disputed: Mask = ~np.isnan(each).all(axis=0) & (each != each[0]).any(axis=0)
    return disputed


def _usual(readings: dict[str, Floats], dates: list[str]) -> dict[str, Floats]:
    """Set aside the orders in which nobody would have written these dates.

    A short year first is rare, so it counts only if the dates have dashes, or if it brings them
    closer together than any other order does.
    """
    usual = dict(readings)
    written = ~np.isnan(list(usual.values())).all(axis=0)
    spans_s = {order: np.ptp(each[written]) for order, each in usual.items() if written.any()}
    own_s = spans_s.pop("year first", np.nan)
    closest = not np.isnan(own_s) and not any(span_s <= own_s for span_s in spans_s.values())
    if not (closest or any(re.fullmatch(r"\d\d-\d\d-\d\d", date) for date in dates)):
        del usual["year first"]
    return usual


def dates_in(cells: Cells) -> list[str]:
    """The different dates in a column that could tell of the order of day and month."""
    if not pa.types.is_string(cells.array.type):
        return []
    dates = pc.struct_field(pc.extract_regex(cells.array, _OF_OPEN_ORDER), "date")
    return list(pc.unique(dates).drop_null().to_pylist())


def _is_clock_alone(cells: Cells) -> bool:
    if pa.types.is_timestamp(cells.array.type):
        return False
    sample = cells.first_filled(_SAMPLE_ROWS)
    alone = matches(sample.text, _CLOCK_ALONE) & ~matches(sample.text, _CLOCK_FIRST)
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
