"""Whether a file's dates have the day, the month or the year first. One order must fit them all."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edge_agent.errors import TrackwayError
from edge_agent.formats import spellings
from edge_agent.formats.cells import Cells, matches
from edge_agent.formats.stems import Stems
from edge_agent.geo import Floats
from edge_agent.observations import Mask

Readings = dict[str, Floats]  # by order, when each date begins; NaN where it is no date
Cite = Callable[[Mask], str]  # the place and the cell of the first row with one of these dates

_DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d+\.?")
_DATE_AND_CLOCK = r"^(?P<date>.*?)(?:[\sTt,_]+(?P<clock>\d\d?(?::|\.\d\d\.\d\d$).*))?$"
_PACKED = r"^(\d{8})[T _]?(\d\d)(\d\d)"
_FROM_SAS = r"^(\d\d[A-Za-z]{3}\d{4}):"
CLOCK_FIRST = r"^(\d\d?:\d\d[\d:.]*(?: ?[AaPp][Mm])?),? +(.*\d[-/. ]\w.*)"
_RESPELLINGS = ((_PACKED, r"\1 \2:\3"), (_FROM_SAS, r"\1 "), (CLOCK_FIRST, r"\2 \1"))
_OF_OPEN_ORDER = r"(?:^|[\s,])(?P<date>\d\d?[-/._ ] ?\d\d?[-/._ ] ?\d\d(?:\d\d)?)(?:[\sT,]|\.?$)"


@dataclass
class DateReader:
    """One serves all the columns and pieces of a table."""

    time_format: str | None
    continental: bool  # then dates with dots begin with the day
    find_all: Callable[[], list[str]]  # goes through the whole table
    _met: set[str] = field(default_factory=set)  # the dates so far on which the orders differ

    def midnights_s(self, dates: list[str], heading: str, cite: Cite) -> Floats:
        readings = _readings(dates)
        if given := spellings.order_of(self.time_format or ""):
            _check_order(readings, given, cite)
            return readings[given]
        if not (disputed := _disputed(readings)).any():
            return readings["day first"]
        self._met.update(compress(dates, disputed))
        orders = self._orders(evidence := [*dates, *self._evidence()], heading)
        if not (disputed := _disputed({o: readings[o] for o in orders or readings})).any():
            return readings[orders[0]]
        trouble = "nothing in the file settles it" if orders else _conflict(evidence)
        raise TrackwayError(
            f"{cite(disputed)} is ambiguous: the order of day, month and year is open, and "
            f"{trouble}. Add --time-format '%d/%m/%Y %H:%M' for the day first, "
            "'%m/%d/%Y %H:%M' for the month, or '%y/%m/%d %H:%M' for the year."
        )

    def _evidence(self) -> list[str]:
        """Once one order is left, a later date can only fit it or be refused when it comes."""
        met = sorted(self._met)
        is_settled = _fitting(_readings(met)) in (["day first"], ["month first"])
        return met if is_settled else met + self._all

    @cached_property
    def _all(self) -> list[str]:
        return self.find_all()

    def _orders(self, dates: list[str], heading: str) -> list[str]:
        """Those that the file may mean."""
        readings = _readings(dates)
        orders = _fitting(readings)
        if not _may_have_year_first(readings, dates):
            orders = [order for order in orders if order != "year first"]
        if (headed := spellings.order_in_heading(heading)) and headed in orders:
            return [headed]
        if self.continental and "day first" in orders and any(map(_DOTTED.fullmatch, dates)):
            return [order for order in orders if order != "month first"]
        return orders


def days_and_clocks(text: pa.ChunkedArray) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    for pattern, usual in _RESPELLINGS:
        if matches(text, pattern).any():  # finding is quicker than replacing
            text = pc.replace_substring_regex(text, pattern, usual)
    parts = pc.extract_regex(text, _DATE_AND_CLOCK)
    days, clocks = (pc.struct_field(parts, name) for name in ("date", "clock"))
    # A bare date among dates with times is midnight, as spreadsheets and R write it.
    return days, pc.if_else(pc.equal(clocks, ""), "00:00", clocks)


def dates_in(cells: Cells) -> list[str]:
    """The different dates in a column that could tell of the order of day and month."""
    if not pa.types.is_string(cells.array.type):
        return []
    days, _ = days_and_clocks(Stems.of(cells).cells.text)
    dates = pc.struct_field(pc.extract_regex(days, _OF_OPEN_ORDER), "date")
    return list(pc.unique(dates).drop_null().to_pylist())


def _check_order(readings: Readings, given: str, cite: Cite) -> None:
    """Under a wrong order some dates fail, and the others would be misread unnoticed."""
    other = "month first" if given == "day first" else "day first"
    if (contrary := np.isnan(readings[given]) & ~np.isnan(readings[other])).any():
        raise TrackwayError(
            f"{cite(contrary)} has the {other}, but --time-format puts the {given}. "
            "Change the option, or mend the row."
        )


def _conflict(dates: list[str]) -> str:
    """Quote a date against each usual order, since the stray one may be anywhere in the file."""
    readings = _readings(dates)
    against = (_readable(readings) & np.isnan(readings[o]) for o in ("month first", "day first"))
    quoted = dict.fromkeys(repr(dates[int(np.argmax(each))][:40]) for each in against)
    return f"no one order fits the whole file, which has {' and '.join(quoted)}"


def _readings(dates: list[str]) -> Readings:
    each = np.array([*map(spellings.midnights_s, dates)]).reshape(-1, len(spellings.ORDERS))
    return dict(zip(spellings.ORDERS, each.T, strict=True))


def _readable(readings: Readings) -> Mask:
    return np.asarray(~np.isnan(list(readings.values())).all(axis=0))


def _disputed(readings: Readings) -> Mask:
    each = np.array(list(readings.values()))
    disputed: Mask = _readable(readings) & (each != each[0]).any(axis=0)
    return disputed


def _fitting(readings: Readings) -> list[str]:
    readable = _readable(readings)
    return [order for order, each in readings.items() if not np.isnan(each[readable]).any()]


def _may_have_year_first(readings: Readings, dates: list[str]) -> bool:
    """A short year first is rare. It takes dashes, or dates that it brings closest together."""
    readable = _readable(readings)
    spans_s = {order: np.ptp(each[readable]) for order, each in readings.items()}
    own_s = spans_s.pop("year first")
    closest = not np.isnan(own_s) and not any(span_s <= own_s for span_s in spans_s.values())
    return closest or any(re.fullmatch(r"\d\d-\d\d-\d\d", date) for date in dates)
