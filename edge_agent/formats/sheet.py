"""A table of any format, cut down to the columns that have a role."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from edge_agent.errors import TrackwayError
from edge_agent.formats.account import Account, Sieve, UnknownFileError
from edge_agent.formats.cells import Cells
from edge_agent.formats.names import Roles
from edge_agent.observations import Ints
from edge_agent.threads import one_ahead

MAX_TITLE_ROWS = 200
_CONVINCING_ROLES = 3
_NAMED_ROLES = ("subject", "station")
_CLOCK = re.compile(r"[\d\-/.T ]*\d:\d\d[\d:.Z+ ]*")
_DECIMAL = re.compile(r"-?\d+[.,]\d+")


@dataclass(frozen=True)
class Sheet:
    name: str
    format: str
    header: Sequence[str]
    columns: Mapping[str, Cells]  # by role
    lines: Sequence[int] | Ints  # each row's number, as an editor or a spreadsheet shows it
    broken: Mapping[int, str] = field(default_factory=dict)  # further lines, and what is wrong
    unit: str = "line"  # what those numbers count
    page: str | None = None  # its name, where a workbook has several
    fixed: bool = False  # the format, not a header, says what the columns are and that time is UTC
    continental: bool = False  # saved with semicolons, so where dotted dates begin with the day
    following: Callable[[], Iterator["Sheet"]] | None = None  # reads a long file's later pieces
    expected_rows: int = 0  # in all its pieces, as a guess

    def pieces(self) -> Iterator["Sheet"]:
        """While one is in use, the next has its names numbered and a third is being split."""
        if not self.following:
            return iter([self])
        return one_ahead(
            map(Sheet._with_names_numbered, one_ahead(chain([self], self.following())))
        )

    def _with_names_numbered(self) -> "Sheet":
        for role in self.columns.keys() & _NAMED_ROLES:
            _ = self.columns[role].distinct
        return self

    def sieve(self, account: Account) -> Sieve:
        """Open the account of these rows."""
        for line, fault in self.broken.items():
            account.reject(f"{self.name}, line {line}", fault)
        sieve = Sieve(account, self.name, self.lines, self.unit)
        empty = np.ones(len(self.lines), bool)
        for role, cells in self.columns.items():
            if role in _NAMED_ROLES:  # they are numbered anyway, which makes this quick
                empty &= cells.unnamed
        for role, cells in self.columns.items():
            if role not in _NAMED_ROLES and empty.any():
                empty[empty] = Cells(cells.name, cells.array.filter(empty)).missing
        sieve.ignore(empty)
        return sieve

    def lacks(self, what: str, hint: str) -> UnknownFileError:
        names = [repr(name.strip()[:40]) for name in self.header if name.strip()]
        shown = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
        advice = f"Its columns are {shown}. {hint}" if names else hint
        if list(self.header) == _numbered(self.header):
            advice = f"It has no headings, so its columns are named {shown}. {hint}"
        return UnknownFileError(self.name, f"it has no column of {what}", advice)


class Header(NamedTuple):
    merit: tuple[int, int]  # how well it names the roles
    names: list[str]
    start: int  # the index of the first row of data


def find_header(rows: Iterable[Sequence[str]], roles: Roles) -> Header:
    """The best row, above which are titles. If that is data, the columns are numbered instead."""
    best = Header((-1, 0), [], 0)
    for at, row in zip(range(MAX_TITLE_ROWS), rows, strict=False):
        cells = [cell.strip() for cell in row if cell.strip()]
        is_data = any(map(_CLOCK.fullmatch, cells)) or len([*filter(_DECIMAL.fullmatch, cells)]) > 1
        known = 0 if is_data or not any(c[0].isalpha() for c in cells) else len(roles.match(row))
        # A row of data may hold one known word by chance, so one alone must come first.
        merit = (known if known > 1 or best.merit[1] < 2 else 0, min(len(cells), 2))
        if merit > best.merit:
            best = Header(merit, _numbered(row), at) if is_data else Header(merit, [*row], at + 1)
        if known >= _CONVINCING_ROLES:
            break
    return best


def _numbered(row: Sequence[str]) -> list[str]:
    return [str(number) for number in range(1, len(row) + 1)]


def pick_columns(
    name: str,
    header: Sequence[str],
    roles: Roles,
    arrays: Mapping[int, Any],
    spreadsheet: bool = False,
) -> dict[str, Cells]:
    """Give each role its best column that is not empty throughout."""
    picked = {}
    for role, places in roles.match(header).items():
        rivals = [Cells(header[at].strip(), arrays[at], spreadsheet) for at in places]
        best = next((each for each in rivals[:-1] if not each.missing.all()), rivals[-1])
        picked[role] = best
        for other in rivals:
            if other is not best and other.name == best.name and not other.array.equals(best.array):
                raise TrackwayError(f"{name} has two columns named {best.name!r}. Rename one.")
    return picked


def places_of(header: Sequence[str], roles: Roles) -> list[int]:
    return sorted({at for places in roles.match(header).values() for at in places})


def arrow_sheet(name: str, format: str, table: pa.Table, roles: Roles) -> Sheet:
    table = table.select([at for at, kind in enumerate(table.schema.types) if not kind.num_fields])
    header = table.column_names
    columns = pick_columns(name, header, roles, dict(enumerate(table.columns)))
    return Sheet(name, format, header, columns, range(1, len(table) + 1), unit="row")
