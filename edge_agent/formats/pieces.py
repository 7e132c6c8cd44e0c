"""A long text in pieces of whole rows, so that reading it never needs it all in memory."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from edge_agent.errors import TrackwayError
from edge_agent.formats.content import Content
from edge_agent.formats.options import ENCODING_ADVICE

MAX_LINE_BYTES = 1_000_000
PIECE_BYTES = 13_500_000
_STEP_BYTES = 1 << 18  # these are looked through while they are still in the processor's cache


class Piece(NamedTuple):
    data: pa.Buffer  # meant to be UTF-8; the next piece may overwrite it
    quotes: int  # at least as many as it holds
    is_last: bool

    def after(self, start: int) -> "Piece":
        quotes = self.quotes - count_byte(self.data[:start], b'"')
        return Piece(self.data[start:], quotes, self.is_last)


def text_pieces(content: Content, encoding: str | None, whole: bool) -> Iterator[Piece]:
    with content.open() as file:
        stream = file
        if encoding:
            stream = pa.transcoding_input_stream(pa.PythonFile(file, "r"), encoding, "utf-8")
        try:
            yield from _whole(stream) if whole else _pieces(stream)
        except UnicodeError:
            raise TrackwayError(f"{content.name} is not {encoding}. {ENCODING_ADVICE}") from None


def _whole(stream: Any) -> Iterator[Piece]:
    data = arrow_copy(b"".join(iter(partial(stream.read, _STEP_BYTES), b"")))
    yield Piece(data, count_byte(data, b'"'), is_last=True)


def _pieces(stream: Any) -> Iterator[Piece]:
    """They share one buffer, since fresh memory costs half as much as parsing."""
    buffer, filled, quotes = pa.allocate_buffer(PIECE_BYTES), 0, 0
    octets = np.frombuffer(buffer, np.uint8)
    while size := stream.readinto(step := octets[filled:][:_STEP_BYTES]):
        filled += size
        if b'"' in (text := step[:size].tobytes()):  # a copy and a search take less than a count
            quotes += count_byte(text, b'"')
        if filled == PIECE_BYTES:
            stop = _end_of_row(buffer, PIECE_BYTES * 8 // 9, quotes)
            yield Piece(buffer[:stop], quotes, is_last=False)
            # The rest gives the last piece rows enough to be judged by.
            octets[:-stop] = octets[stop:]
            filled, quotes = PIECE_BYTES - stop, count_byte(octets[:-stop], b'"')
    yield Piece(buffer[:filled], quotes, is_last=True)


def arrow_copy(data: bytes, pool: pa.MemoryPool | None = None) -> pa.Buffer:
    """The bytes in memory of pyarrow's own, which is the only kind to give its readers.

    Their threads let go of a buffer a while after the reading. To let go of Python's memory they
    need the interpreter, and abort the process if that is shutting down by then.
    """
    copy = pa.allocate_buffer(len(data), pool)
    pa.FixedSizeBufferWriter(copy).write(data)
    return copy


def count_byte(text: Any, byte: bytes) -> int:
    """As `bytes.count`, but several times as fast, and other threads can run meanwhile."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(byte)))


def last_lines(text: pa.Buffer, count: int) -> bytes:
    """At least so many lines, unless they are more than twice as long as one may be."""
    tail: bytes = text[-2 * MAX_LINE_BYTES :].to_pybytes()
    at = len(tail)
    for _ in range(count + 1):
        at = max(tail.rfind(b"\n", 0, at), 0)
    return tail[at:]


def _end_of_row(text: pa.Buffer, near: int, quotes: int) -> int:
    """A line break outside quotes. After a stray quote there may be none, and then any will do."""
    first = max(near - MAX_LINE_BYTES, 0)
    window = text[first : near + 1].to_pybytes()
    last = stop = _start_of_line(window, near - first) or near - first
    is_quoted = quotes and (quotes - count_byte(text[first + stop :], b'"')) % 2
    while is_quoted and (quote := window.rfind(b'"', 0, stop)) >= 0:
        stop, end = _start_of_line(window, quote), stop
        is_quoted ^= window.count(b'"', stop, end) % 2
    return first + (last if is_quoted or not stop else stop)


def _start_of_line(text: bytes, at: int) -> int:
    start = text.rfind(b"\n", 0, at) + 1
    start = text.rfind(b"\r", start, at) + 1 or start
    return start + text.startswith(b"\n", start)
