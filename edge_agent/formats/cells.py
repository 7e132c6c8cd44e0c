"""One column as people write it, read as names or as numbers."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from edge_agent.errors import TrackwayError
from edge_agent.formats.account import Sieve
from edge_agent.formats.formulas import MISSING, unguarded
from edge_agent.formats.options import ENCODING_ADVICE
from edge_agent.geo import Floats
from edge_agent.observations import Mask

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_GROUPED = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
_ROUNDED_ID = re.compile(r"\d([.,]\d+)?E\+\d\d")
_ODD_ID = rf"^['= ]| $|E\+|[^ -~]|^({'|'.join(map(re.escape, MISSING))})$"
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff")) | {0xA0: " "}
_PART = r"(\d+(?:\.\d+)?)"
# Normalising has turned the ordinal sign, often typed for degrees, into the letter o.
_ANGLE = re.compile(
    rf"([-+NSEW]?)\s*{_PART}(?:[°O\s]+{_PART}(?:['\u2032\s]+{_PART})?)?[°O'\"\u2032\s]*([NSEW]?)"
)


@dataclass(frozen=True, eq=False)
class Cells:
    name: str
    array: pa.ChunkedArray  # text, or of whatever type Parquet or a DataFrame gave it
    spreadsheet: bool = False  # of CSV or a workbook, where a word such as NA stands for nothing

    def __len__(self) -> int:
        return len(self.array)

    def quote(self, row: int) -> str:
        text = str(self.array[row].cast(pa.string()).as_py() or "").strip()
        return re.sub(r"\.0+(?!\d)", "", text) if pa.types.is_timestamp(self.array.type) else text

    @cached_property
    def missing(self) -> Mask:
        if pa.types.is_primitive(self.array.type) or pa.types.is_decimal(self.array.type):
            return as_numpy(pc.is_null(self.array, nan_is_null=True))
        return as_numpy(self.text.is_null())

    @cached_property
    def text(self) -> pa.ChunkedArray:
        """Without stray spaces, and null where missing."""
        text = self.as_text()
        if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
            text = pc.utf8_normalize(text, "NFKC")  # full-width digits and odd spaces
        trimmed = pc.utf8_trim(text, ' \t\r\n\0"')  # after a space, pyarrow leaves quotes in place
        return pc.if_else(pc.is_in(trimmed, pa.array(MISSING)), None, trimmed)

    def first_filled(self, count: int) -> "Cells":
        head = Cells(self.name, self.array[:count])
        among = self if head.missing.any() else head
        return Cells(self.name, among.array.take(np.flatnonzero(~among.missing)[:count]))

    def as_text(self) -> pa.ChunkedArray:
        array = self.array
        if pa.types.is_floating(array.type):  # whole ids, in a column that had a gap
            array = cast_or_none(pc.if_else(pc.is_nan(array), None, array), pa.int64()) or array
        text = cast_or_none(array, pa.string())
        if text is None:
            raise TrackwayError(f"The column {self.name!r} holds {array.type}, not plain values.")
        return text

    @cached_property
    def _coded(self) -> tuple[list[str], NDArray[np.int32], list[int]]:
        """As `distinct`, and which of those cells are odd. The rest need no look."""
        texts, index = dictionary(self.as_text())
        cells, odd = texts.to_pylist(), np.flatnonzero(matches(texts, _ODD_ID)).tolist()
        for at in odd:
            cells[at] = _tidy(cells[at])
        return cells, index, odd

    @property
    def distinct(self) -> tuple[list[str], NDArray[np.int32]]:
        """The different cells, tidied, and each row's index into them."""
        return self._coded[:2]

    @property
    def unnamed(self) -> Mask:
        cells, index, odd = self._coded
        return np.isin(index, [at for at in odd if cells[at] in MISSING], kind="sort")

    def ids(self, sieve: Sieve, literal: bool = False) -> tuple[list[str], NDArray[np.int32]]:
        """Names, empty where missing. If `literal`, a word for nothing is a name too."""
        cells, index, odd = self._coded
        ids = cells.copy()
        for at in odd:
            if fault := self._fault_of_id(cell := cells[at]):
                raise TrackwayError(f"{sieve.where(int(np.argmax(index == at)))}{fault}")
            if self.spreadsheet:
                cell = "" if cell in MISSING and not literal else unguarded(cell)
            ids[at] = unicodedata.normalize("NFC", cell)
        return ids, index

    def _fault_of_id(self, cell: str) -> str | None:
        if self.spreadsheet and "\ufffd" in cell:
            return f" is not UTF-8 text. {ENCODING_ADVICE}"
        if _ROUNDED_ID.fullmatch(cell):
            return (
                f": a spreadsheet has rounded the id in {self.name!r} to {cell}. "
                "Export it again with that column as text."
            )
        return None

    def look_up(self, meanings: Mapping[str, float]) -> Floats:
        """What each cell means, by its upper case. NaN for other words."""
        words, index = self.distinct
        return np.array([meanings.get(word.upper(), np.nan) for word in words]).take(index)

    def degrees(self) -> Floats:
        """Angles, NaN where missing or unreadable. With no thousands, a comma is a point."""
        if (plain := self._plain_numbers()) is not None:
            return plain
        text = pc.replace_substring(self._signed_text(), ",", ".")
        angles = parse_numbers(text)
        spelt = np.isnan(angles) & ~self.missing
        angles[spelt] = each_distinct(text.filter(spelt), _parse_angle)
        return angles

    def numbers(self, sieve: Sieve) -> Floats:
        """Numbers, NaN where missing or unreadable. The whole column settles what a comma is."""
        if (plain := self._plain_numbers()) is not None:
            return plain
        text = pc.replace_substring_regex(self._signed_text(), r"[\s']|m$", "")
        commas = matches(text, ",")
        if (commas & ~matches(text, _GROUPED)).any():
            text = pc.if_else(commas, pc.replace_substring(text, ".", ""), text)
            return parse_numbers(pc.replace_substring(text, ",", "."))
        if commas.any() and not matches(text, r"\.|,.*,").any():
            row = int(np.argmax(commas))
            raise TrackwayError(
                f"{sieve.where(row)}: the comma in {self.quote(row)!r} may mark decimals or "
                f"thousands. Save {self.name!r} with decimal points and no thousands marks."
            )
        return parse_numbers(pc.replace_substring(text, ",", ""))

    def _plain_numbers(self) -> Floats | None:
        numbers = cast_or_none(self.array, pa.float64())
        return None if numbers is None else as_numpy(numbers)

    def _signed_text(self) -> pa.ChunkedArray:
        return pc.replace_substring(self.text, "\u2212", "-")


def as_numpy(array: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """Perhaps a read-only view. Joining the chunks first is several times as fast."""
    whole = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    values: NDArray[Any] = whole.to_numpy(zero_copy_only=False)
    return values


def cast_or_none(array: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    try:
        array[:1].cast(kind)  # pyarrow fails slowly, cell by cell, on a column of another kind
        return array.cast(kind)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def matches(text: pa.ChunkedArray, pattern: str) -> Mask:
    return as_numpy(pc.match_substring_regex(text, pattern).fill_null(False))


def parse_numbers(text: pa.ChunkedArray) -> Floats:
    return as_numpy(pc.if_else(matches(text, _NUMBER), text, None).cast(pa.float64())).copy()


def encode(text: pa.ChunkedArray) -> tuple[list[str], NDArray[np.int32]]:
    """The different texts, with null as the empty one, and each row's index into them."""
    texts, index = dictionary(text)
    return texts.to_pylist(), index


def dictionary(text: pa.ChunkedArray) -> tuple[pa.Array, NDArray[np.int32]]:
    """As `encode`, with the texts left in pyarrow."""
    coded = pc.dictionary_encode(text, null_encoding="encode").combine_chunks()
    return coded.dictionary.fill_null(""), as_numpy(coded.indices)


def each_distinct(text: pa.ChunkedArray, parse: Callable[[str], Any]) -> Floats:
    """Parse every cell, at the cost of parsing each different one once."""
    cells, index = encode(text)
    return np.array([parse(cell) for cell in cells], np.float64)[index]


def _tidy(cell: str) -> str:
    if cell.startswith(' "') and cell.rstrip().endswith('"'):
        cell = cell.strip()[1:-1]
    return (cell if cell.isprintable() else cell.translate(_INVISIBLE)).strip()


def _parse_angle(text: str) -> float:
    """Read `33.5 S`, `S 33° 30.0'` or `-33 30 00`."""
    if not (match := _ANGLE.fullmatch(text.upper())):
        return np.nan
    degrees, minutes, seconds = (float(part or 0) for part in match.group(2, 3, 4))
    if max(minutes, seconds) >= 60 or (match[1] and match[5]):
        return np.nan
    size = (degrees * 3600 + minutes * 60 + seconds) / 3600 if match[3] else degrees
    return -size if match[1] + match[5] in ("-", "S", "W") else size
