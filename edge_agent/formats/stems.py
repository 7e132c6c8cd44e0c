"""Turn the clocks in a column of written times back, so that few of its cells differ.

`3/14/2026 9:30:15 PM` is the stem `3/14/2026 1:00:00 PM` and 8 h 30 min 15 s. A day has only a
handful of stems, so reading those in any known spelling costs little beside counting the digits.
"""

import math
import re
from collections import Counter
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from edge_agent.formats.cells import Cells, dictionary, matches
from edge_agent.geo import Floats
from edge_agent.units import HOUR_S

Octets = NDArray[np.uint8]


class _Style(NamedTuple):
    """A way to write a clock in which there is no doubt what its digits are, as three patterns."""

    up_to_hour: str
    after_hour: str
    time_format: str  # what a format must look like to mean the same


_HOUR, _GAP, _FRACTION = r"(?:[01]?\d|2[0-3])", r"[\sTt,_]", r"(?:\.\d{1,9})?"
_REST_OF_FORMAT = r"(([^:.%]|%[pzZ]).*)?"
_STYLES = (
    _Style(  # 21:30:00 at the first colon, and so not 14MAR2026:21:30:00
        rf"(?:[^:]*{_GAP})?{_HOUR}",
        rf":\d\d(?::\d\d{_FRACTION})?",
        rf"([^:]*{_GAP})?%[HI]:%M(:%S(\.%f)?)?{_REST_OF_FORMAT}",
    ),
    _Style(  # 20260314213000
        r"\d{8}[T _]?(?:[01]\d|2[0-3])",
        rf"\d\d(?:\d\d{_FRACTION})?",
        rf"%Y%m%d[T _]?%H%M(%S(\.%f)?)?{_REST_OF_FORMAT}",
    ),
    _Style(  # 21.30.00 after a date, since by itself it might be one
        rf"[^:]*{_GAP}{_HOUR}",
        r"\.\d\d\.\d\d$",
        rf"[^:]*{_GAP}%H\.%M\.%S",
    ),
)
_MOST_SHAPES = 4  # in one column; cells of rarer shapes are their own stems
_SAMPLE_ROWS = 30


class Stems(NamedTuple):
    text: pa.ChunkedArray
    places: NDArray[np.int32]  # of each row's stem
    later_s: Floats  # how long after its stem each row is

    @classmethod
    def of(cls, cells: Cells, time_format: str | None = None) -> "Stems":
        styles = [s for s in _STYLES if not time_format or re.fullmatch(s.time_format, time_format)]
        return _stems(cells.as_text(), styles, _MOST_SHAPES)

    @property
    def cells(self) -> Cells:
        return Cells("", self.text)


class _Shape(NamedTuple):
    """How a stem ends. Bytes are counted from there, since dates differ in length."""

    up_to_hour: str
    zeros: str  # after the hour, as in :00:00
    tail_bytes: int  # after those, as for PM or a zone

    @property
    def pattern(self) -> str:
        tail = rf"[^:.\d].{{{self.tail_bytes - 1}}}" if self.tail_bytes else ""
        return f"(?s)^{self.up_to_hour}{re.escape(self.zeros)}{tail}$"

    @property
    def bases(self) -> dict[int, int]:
        """Of each digit, by how many bytes after the hour it stands."""
        digits = (at for at, sign in enumerate(self.zeros, 1) if sign == "0")
        return dict(zip(digits, chain((6, 10, 6), repeat(10)), strict=False))


def _stems(written: pa.ChunkedArray, styles: list[_Style], most_shapes: int) -> Stems:
    """Take every cell to have the usual shape, and go again over those whose stems deny it."""
    if not (most_shapes and (shape := _usual_shape(written, styles))):
        texts, places = dictionary(written)
        return Stems(pa.chunked_array([texts]), places, np.zeros(len(written)))
    turned = (_turned_back(each, shape) for each in written.chunks if len(each))
    chunks, ticks = zip(*turned, strict=True)
    texts, places = dictionary(pa.chunked_array(chunks))
    later_s = np.concatenate(ticks) * (HOUR_S / math.prod(shape.bases.values()))
    if (sound := matches(texts.cast(pa.binary()), shape.pattern)).all():
        return Stems(pa.chunked_array([texts]), places, later_s)
    others = _stems(written.filter(odd := ~sound.take(places)), styles, most_shapes - 1)
    places = (sound.cumsum(dtype=np.int32) - 1).take(places)
    places[odd], later_s[odd] = others.places + sound.sum(), others.later_s
    return Stems(pa.chunked_array([texts.filter(sound), *others.text.chunks]), places, later_s)


def _usual_shape(written: pa.ChunkedArray, styles: list[_Style]) -> _Shape | None:
    rows = range(0, len(written), len(written) // _SAMPLE_ROWS + 1)
    sample = [(written[row].as_py() or "").encode() for row in rows]
    for up_to_hour, after_hour, _ in styles:
        clock = re.compile(rf"(?s){up_to_hour}({after_hour})(|[^:.\d].{{0,99}})".encode())
        found = Counter(
            (re.sub(r"\d", "0", each[1].decode()), len(each[2]))
            for each in map(clock.fullmatch, sample)
            if each
        )
        if found:
            return _Shape(up_to_hour, *found.most_common(1)[0][0])
    return None


def _turned_back(text: pa.StringArray, shape: _Shape) -> tuple[pa.StringArray, NDArray[np.integer]]:
    """The cells with their clocks turned back, and how far, in units of the last digit."""
    width, bases = 1 + len(shape.zeros) + shape.tail_bytes, shape.bases
    offsets, octets = _copy_of(text.fill_null("") if text.null_count else text, spare_bytes=width)
    hour_at = offsets[1:].astype(np.intp) - width
    hour_at[hour_at < offsets[:-1]] = offsets[-1]  # a cell too short must not touch another
    kind = np.min_scalar_type(10 * math.prod(bases.values()))
    ticks = _turn_hours_back(octets, hour_at).astype(kind)
    for step, base in bases.items():
        digits = (written := octets[step:].take(hour_at)) - ord("0")
        digits *= digits < base
        octets[step:][hour_at] = written - digits
        ticks *= base
        ticks += digits
    buffers = pa.py_buffer(offsets), pa.py_buffer(octets)
    return pa.StringArray.from_buffers(len(text), *buffers), ticks


def _turn_hours_back(octets: Octets, at: NDArray[np.intp]) -> Octets:
    """By their last digit alone, and never to 0 or 12, so that AM and PM mean what they did."""
    tens, units = octets.take(at - 1), octets.take(at)
    least = (tens == ord("1")) * np.uint8(2) + ord("1")
    most = ord("9") - (tens == ord("2")) * np.uint8(6)
    hours: Octets = (units - least) * ((least < units) & (units <= most))
    octets[at] = units - hours
    return hours


def _copy_of(text: pa.StringArray, spare_bytes: int) -> tuple[NDArray[np.int32], Octets]:
    """Where each cell begins and the last one ends, and their bytes."""
    _, offsets, data = text.buffers()
    offsets = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    own = np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]]
    return offsets - offsets[0], np.concatenate([own, np.zeros(spare_bytes, np.uint8)])
