"""Which columns of a text table pyarrow may convert as it splits them, going by the first rows.

That only saves time. A piece in which a conversion fails is read again as text.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa

from edge_agent.formats.cells import cast_or_none
from edge_agent.formats.formulas import MISSING

_DEGREES = ("lat", "lon")
_NUMBERS = ("x", "y", "accuracy", "hdop", "tolerance", "reads")
_TIMES = ("time", "enter", "leave")
_UNIX_TIME = re.compile(r"[1-9]\d{8,}(\.\d+)?")


class Conversions(NamedTuple):
    kinds: Mapping[int, pa.DataType] = {}  # by place; the rest is text
    decimal_point: str = "."


def plain_conversions(
    rows: Sequence[Sequence[str]], places: Mapping[str, Sequence[int]], with_times: bool
) -> Conversions:
    samples = [
        (role, at, [row[at] for row in rows if at < len(row) and row[at] not in MISSING])
        for role, own in places.items()
        for at in own
    ]
    has_commas = any("," in "".join(cells) for role, _, cells in samples if role in _DEGREES)
    kinds = {}
    for role, at, written in samples:
        cells = [cell.strip(" ") for cell in written]  # as pyarrow does, but for timestamps
        if role in _DEGREES:  # having no thousands, they alone are sure to mean a point by a comma
            kinds[at] = _fitting([cell.replace(",", ".") for cell in cells], pa.float64())
        elif role in _NUMBERS and not has_commas:
            kinds[at] = _fitting(cells, pa.float64())
        elif role in _TIMES and with_times:
            kinds[at] = _kind_of_times(cells, written)
    return Conversions(kinds, "," if has_commas else ".")


def _kind_of_times(cells: list[str], written: list[str]) -> pa.DataType:
    if all(map(_UNIX_TIME.fullmatch, cells)):  # as a number, the clock time 083000 would lose its 0
        return _fitting(cells, pa.int64(), pa.float64())
    return _fitting(written, pa.timestamp("us"), pa.timestamp("us", "UTC"))


def _fitting(cells: list[str], *kinds: pa.DataType) -> pa.DataType:
    """The first kind that fits them all, or else text. No cells are no evidence."""
    sample = pa.chunked_array([cells], pa.string())
    return next((kind for kind in kinds if cast_or_none(sample, kind)), pa.string())
