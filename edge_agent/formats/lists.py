"""Small tables that people keep by hand: stations, devices, assignments, events.

They get the same tolerance and the same reading of times as tracks do. Unlike a track, such a
table is taken whole or not at all: its first bad row is an error.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from edge_agent.errors import TrackwayError
from edge_agent.formats.account import Account, Sieve
from edge_agent.formats.content import Content
from edge_agent.formats.coordinates import position_roles, read_positions
from edge_agent.formats.dates import DateReader, dates_in
from edge_agent.formats.names import Roles, Vocabulary
from edge_agent.formats.options import ReadOptions
from edge_agent.formats.positions import is_unplaced, sift_positions
from edge_agent.formats.sheet import Sheet
from edge_agent.formats.tables import open_sheets
from edge_agent.formats.times import TimeReader
from edge_agent.geo import Floats


@dataclass(frozen=True)
class Listing:
    """Each method gives a cell for every row: None if it is empty or there is no such column."""

    sheet: Sheet
    _options: ReadOptions
    _sieve: Sieve
    _rows: list[int]  # those that are not empty

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, role: str) -> bool:
        return role in self.sheet.columns

    @property
    def notes(self) -> list[str]:
        """What was assumed so far, such as the zone of times."""
        return list(self._sieve.account.assumed)

    def where(self, row: int) -> str:
        """The file and the line, for a message."""
        return self._sieve.where(self._rows[row])

    def texts(self, role: str) -> list[str | None]:
        if role not in self:
            return [None] * len(self)
        texts, index = self.sheet.columns[role].ids(self._sieve)
        return [texts[at] or None for at in index[self._rows]]

    def numbers(self, role: str) -> list[float | None]:
        if role not in self:
            return [None] * len(self)
        cells = self.sheet.columns[role]
        numbers = cells.numbers(self._sieve)
        unreadable = ~np.isfinite(numbers) & ~cells.missing
        self._sieve.reject(unreadable, f"{cells.name!r} is no number", cells.quote)
        return self._checked(numbers)

    def times_s(self, role: str, utc: bool = False) -> list[float | None]:
        """Unix seconds. `utc` is for formats that define their zone, as Movebank's do."""
        if role not in self:
            return [None] * len(self)
        reader = TimeReader(self._sieve, self._options, self._dates, utc)
        return self._checked(reader.read(self.sheet.columns[role]))

    @cached_property
    def _dates(self) -> DateReader:
        return DateReader(self._options.time_format, self.sheet.continental, self._all_dates)

    def _all_dates(self) -> list[str]:
        """Those of any column, if their year is in full and so they cannot be ids."""
        dates = (date for cells in self.sheet.columns.values() for date in dates_in(cells))
        return [date for date in dates if date[-4:].isdigit()]

    def positions(self) -> list[tuple[float, float] | None]:
        """Latitude and longitude, from the roles of `names.POSITION`."""
        if not position_roles(self.sheet.columns):
            return [None] * len(self)
        lat, lon = read_positions(self.sheet.columns, self._sieve, self._options)
        keep = self._sieve.keep.copy()
        sift_positions(self._sieve, lat, lon)
        self._sieve.keep = keep  # a row without a position is still a row here
        lats = self._checked(np.where(is_unplaced(lat, lon), np.nan, lat))
        pairs = zip(lats, lon[self._rows].tolist(), strict=True)
        return [None if north is None else (north, east) for north, east in pairs]

    def _checked(self, values: Floats) -> list[float | None]:
        _raise_rejection(self._sieve.account)
        return [None if np.isnan(value) else value for value in values[self._rows].tolist()]


def read_list(
    path: Path,
    vocabulary: Vocabulary,
    required: Sequence[str] = (),
    options: ReadOptions | None = None,
) -> Listing:
    """Read a CSV, workbook or Parquet file whose columns go by the names in `vocabulary`."""
    options = options or ReadOptions()
    sheets = open_sheets(Content.of(path), Roles.of(vocabulary), options, by_hand=True)
    sheet = max(sheets, key=lambda each: len(each.columns))
    for role in required:
        if role not in sheet.columns:
            raise sheet.lacks(role, f"Head it {vocabulary[role].split()[0]!r}.")
    sieve = sheet.sieve(Account())
    _raise_rejection(sieve.account)
    return Listing(sheet, options, sieve, np.flatnonzero(sieve.keep).tolist())


def _raise_rejection(account: Account) -> None:
    if account.rejections:
        raise TrackwayError(f"{account.rejections[0]}.")
