"""GeoLife `.plt`: six lines of title, then `lat,lon,0,altitude,days,date,time` in UTC.

The files are many and short, so they are parsed a few megabytes at a time.
"""

import os
import re
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge_agent.formats.account import Sieve, UnknownFileError
from edge_agent.formats.content import Content, as_name
from edge_agent.formats.haul import Haul
from edge_agent.formats.positions import sift_positions
from edge_agent.geo import Floats
from edge_agent.piles import Named
from edge_agent.units import DAY_S

_FIRST_LINE = 7
_TITLE = re.compile(rb"([^\r\n]*+)[\r\n]++([^\r\n]*+)(?:(?>\r*+\n|\r)[^\r\n]*+){4}(?:\r*+\n|\r)?")
_ROW = re.compile(rb"(?:[^,]*+,){5}\d{4}-\d\d-\d\d ?,\d\d:\d\d:\d\d(?=\s*(?:,|$))")
_EARLIEST = np.frombuffer(b"00:00:00", np.uint8)
_GREATEST_DIGITS = np.frombuffer(b"29:59:59", np.uint8) - _EARLIEST
_DIGIT_S = np.array([36_000, 3600, 0, 600, 60, 0, 10, 1], np.int32)
_WAITING_BYTES = 2_000_000
_BLOCK_BYTES = 1 << 18  # for each of pyarrow's threads


class _File(NamedTuple):
    name: str
    subject: str
    body: bytes


class GeoLifeFiles:
    """What is added is in the haul after `flush`, if not before."""

    def __init__(self, encoding: str | None, haul: Haul) -> None:
        self._encoding, self._haul = encoding, haul
        self._waiting: list[_File] = []
        self._bytes = 0

    def add(self, content: Content) -> None:
        data = content.text(self._encoding).encode() if self._encoding else content.data
        title = _TITLE.match(data)
        if not title or b"OziExplorer" in title[1] or b"WGS 84" not in title[2]:
            raise UnknownFileError(content.name, "it lacks the title of a GeoLife file in WGS 84")
        self._waiting.append(_File(content.name, _subject(content), data[title.end() :].rstrip()))
        self._bytes += len(data)
        if self._bytes >= _WAITING_BYTES:
            self.flush()

    def flush(self) -> None:
        files, self._waiting, self._bytes = self._waiting, [], 0
        for file, columns in zip(files, _of_files([each.body for each in files]), strict=True):
            self._sift(file, columns)

    def _sift(self, file: _File, columns: Floats) -> None:
        lat, lon, time_s = columns
        sieve = Sieve(self._haul.account, file.name, range(_FIRST_LINE, _FIRST_LINE + len(lat)))
        if (unread := np.isnan(time_s)).any():
            rows = [row.decode(errors="replace") for row in file.body.splitlines()]
            sieve.ignore(np.array([not row.strip() for row in rows]))
            sieve.reject(unread, "it is cut off or unreadable", rows.__getitem__)
        sift_positions(sieve, lat, lon)
        lat, lon, time_s = columns if sieve.keep.all() else columns[:, sieve.keep]
        self._haul.account.layouts["GeoLife"] += 1
        self._haul.add_fixes(Named([file.subject], 0), time_s, lat, lon)


def _of_files(bodies: list[bytes]) -> list[Floats]:
    try:
        return _parse(bodies) if bodies else []
    except ValueError:
        return [_of_lines(body.splitlines()) for body in bodies]


def _of_lines(lines: list[bytes]) -> Floats:
    """With NaN for those that are no sound row."""
    rows = {at: row[0] for at, row in enumerate(map(_ROW.match, lines)) if row}
    columns = np.full((3, len(lines)), np.nan)
    columns[:, list(rows)] = _of_rows(list(rows.values()))
    return columns


def _of_rows(rows: list[bytes]) -> Floats:
    """Halving finds those that only look sound, as on the 32nd of a month."""
    try:
        return _parse([b"\n".join(rows)])[0]
    except ValueError:
        if len(rows) < 2:
            return np.full((3, len(rows)), np.nan)
        return np.hstack([_of_rows(rows[: len(rows) // 2]), _of_rows(rows[len(rows) // 2 :])])


def _parse(bodies: list[bytes]) -> list[Floats]:
    """Latitude, longitude and time in each. Raises ValueError unless every line is a sound row."""
    import pyarrow as pa
    from pyarrow import csv

    from edge_agent.formats.pieces import arrow_copy, count_byte

    pool = pa.system_memory_pool()  # pyarrow's own would hold on to 60 MB that numpy cannot use
    kinds = {"f0": pa.float64(), "f1": pa.float64(), "f5": pa.date32(), "f6": pa.binary(8)}
    try:
        table = csv.read_csv(
            arrow_copy(b"\n".join([*filter(None, bodies), b""]), pool),
            csv.ReadOptions(autogenerate_column_names=True, block_size=_BLOCK_BYTES),
            csv.ParseOptions(ignore_empty_lines=False, quote_char=False),
            csv.ConvertOptions(column_types=kinds, include_columns=list(kinds), null_values=[]),
            pool,
        )
    except pa.ArrowKeyError as error:
        raise ValueError("a row lacks cells") from error
    stops = list(accumulate(count_byte(body, b"\n") + bool(body) for body in bodies))
    if stops[-1] != len(table):
        raise ValueError("lines end in a carriage return alone")
    lat, lon, days, clocks = (
        np.frombuffer(pa.concat_arrays(column.chunks, pool).buffers()[1], dtype, len(table))
        for column, dtype in zip(table.columns, ("f8", "f8", "i4", "8u1"), strict=True)
    )
    columns = np.stack([lat, lon, days * float(DAY_S) + _clocks_s(clocks)])
    return np.split(columns, stops[:-1], axis=1)


def _clocks_s(octets: NDArray[np.uint8]) -> NDArray[np.int32]:
    """From rows of HH:MM:SS. pyarrow would take a time that is cut off after its minutes."""
    digits = np.ascontiguousarray(octets.T) - _EARLIEST[:, None]
    clock_s: NDArray[np.int32] = np.einsum("i,ij->j", _DIGIT_S, digits)
    if (digits.max(axis=1) > _GREATEST_DIGITS).any() or clock_s.max() >= DAY_S:
        raise ValueError("not a time of day")
    return clock_s


def _subject(content: Content) -> str:
    """The data set keeps a person's files in `NAME/Trajectory/`."""
    *_, person, folder, _ = "", *os.path.abspath(content.path).split(os.sep)
    return as_name(person) if folder.lower() == "trajectory" and person else content.stem
