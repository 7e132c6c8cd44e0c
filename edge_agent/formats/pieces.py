"""A long text in pieces of whole rows, so that reading it never needs it all in memory."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from edge_agent.errors import TrackwayError
from edge_agent.formats.content import Content
from edge_agent.formats.options import ENCODING_ADVICE

T = TypeVar("T")
Bytes = bytes | bytearray

MAX_LINE_BYTES = 1_000_000
PIECE_BYTES = 13_500_000
_STEP_BYTES = 1 << 18  # by which the buffer grows, so that a short file never pays for a whole one


class Piece(NamedTuple):
    data: Bytes  # UTF-8, which the next piece may overwrite
    stop: int  # where its rows end; what follows means nothing
    is_last: bool


def text_pieces(content: Content, encoding: str | None, whole: bool) -> Iterator[Piece]:
    """They share one buffer, since fresh memory costs half as much as parsing."""
    with content.open() as file:
        stream = file
        if encoding:
            stream = pa.transcoding_input_stream(pa.PythonFile(file, "r"), encoding, "utf-8")
        try:
            data = bytearray()
            most = math.inf if whole else PIECE_BYTES
            while more := stream.read(int(min(_STEP_BYTES, most - len(data)))):
                data += more
            size = len(data)
            while size == PIECE_BYTES and not whole:
                # The last piece gets rows enough to be judged by.
                stop = _end_of_row(data, PIECE_BYTES * 8 // 9)
                yield _piece(data, stop, is_last=False)
                data[: size - stop] = data[stop:]
                size += stream.readinto(memoryview(data)[size - stop :]) - stop
        except UnicodeError:
            raise TrackwayError(f"{content.name} is not {encoding}. {ENCODING_ADVICE}") from None
        yield _piece(data, size, is_last=True)


def one_ahead(item: T | None, rest: Iterator[T]) -> Iterator[T]:
    """The item and then the rest, each made in a thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as thread:
        while item is not None:
            coming = thread.submit(next, rest, None)
            yield item
            item = coming.result()


def arrow_copy(data: Bytes | memoryview) -> pa.Buffer:
    """The bytes in memory of pyarrow's own, for one of its readers.

    Their threads let go of a buffer a while after the reading. To let go of Python's memory they
    need the interpreter, and abort the process if that is shutting down by then.
    """
    copy = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(copy).write(data)
    return copy


def count_byte(text: Bytes, byte: bytes, start: int, stop: int) -> int:
    """As `text.count`, but several times as fast, and other threads can run meanwhile."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8)[start:stop] == ord(byte)))


def last_lines(text: Bytes, start: int, stop: int, count: int) -> bytes:
    """At least so many lines, unless they are more than twice as long as one may be."""
    start, at = max(start, stop - 2 * MAX_LINE_BYTES), stop
    for _ in range(count + 1):
        at = max(text.rfind(b"\n", start, at), start)
    return bytes(text[at:stop])


def _piece(data: Bytes, stop: int, is_last: bool) -> Piece:
    """A stray byte becomes U+FFFD, and so matters only if its cell does."""
    if data.isascii():
        return Piece(data, stop, is_last)
    sound = data[:stop].decode("utf-8-sig", "replace").encode()
    return Piece(sound, len(sound), is_last)


def _end_of_row(text: Bytes, near: int) -> int:
    """A line break outside quotes. After a stray quote there may be none, and then any will do."""
    last = stop = _start_of_line(text, near) or near
    is_quoted = text.find(b'"', 0, stop) >= 0 and count_byte(text, b'"', 0, stop) % 2
    while is_quoted and stop > max(last - MAX_LINE_BYTES, 0):
        stop, end = _start_of_line(text, text.rindex(b'"', 0, stop)), stop
        is_quoted ^= text.count(b'"', stop, end) % 2
    return last if is_quoted or not stop else stop


def _start_of_line(text: Bytes, at: int) -> int:
    start = text.rfind(b"\n", 0, at) + 1
    start = text.rfind(b"\r", start, at) + 1 or start
    return start + text.startswith(b"\n", start)
