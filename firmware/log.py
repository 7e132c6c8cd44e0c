"""Numbered records on flash, in a few dozen append-only files.

A file is named `log1-<stream>-<first number>`, in hex; the 1 is the format's version. Each flush
appends chunks: CRC-32 of the rest (4), first number (4), count (1), size (2), encoded records.
The names and the last chunk say how far the numbering has come, so no counter can disagree. A
chunk can be recognised from any offset, which serves both to search a file and to get past damage.
"""

import struct
from binascii import crc32

from firmware.hardware import Files
from firmware.wire.bits import BitWriter
from firmware.wire.codec import Encoder, decode
from firmware.wire.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

PREFIX = "log1-"
CHUNK_RECORDS = 16  # bounds the memory that records take before a flush
CHUNK_HEADER_BYTES = 11
FILE_BYTES = 32_700  # eight blocks, less littlefs's pointers; many small files are slow to open
_FULL_CHUNK_BITS = 8 * 96  # decoding takes a byte of memory for each bit, all in one piece
_MAX_CHUNK_BYTES = 336  # a full one, its header, and the longest record
_WINDOW_BYTES = 512
_SPARE_BYTES = 128 * 1024  # left free for tag lists, and for littlefs to copy blocks into


class Log:
    """Holds the numbers from `oldest` up to `made`, except those that damage has taken."""

    def __init__(self, files: Files, new_stream: int, limit_bytes: int) -> None:
        self._files = files
        self.limit_bytes = limit_bytes
        self.stream = new_stream
        self._firsts: list[int] = []
        for name in files.names():
            if name.startswith(PREFIX):
                _, stream, first = name.split("-")
                self.stream = int(stream, 16)
                self._firsts.append(int(first, 16))
        self._firsts.sort()
        self.made = 0
        self._last_bytes = FILE_BYTES  # a full last file makes the next append begin another
        if self._firsts:
            self._find_end()

    def oldest(self) -> int:
        return self._firsts[0] if self._firsts else self.made

    def append(self, records: list[Record]) -> None:
        """Give up to CHUNK_RECORDS records the next numbers, durably, or raise OSError."""
        data = _as_chunks(self.made, records)
        file_bytes = min(FILE_BYTES, self.limit_bytes // 4)
        size, self._last_bytes = self._last_bytes + len(data), FILE_BYTES  # until it has worked
        if size <= file_bytes:
            self._files.append(self._name(self._firsts[-1]), data)
        else:
            self._make_room(self.limit_bytes // file_bytes - 1)
            self._files.write(self._name(self.made), data)
            if self.made not in self._firsts:
                self._firsts.append(self.made)
            size = len(data)
        self._last_bytes = size
        self.made += len(records)

    def skip_to(self, number: int) -> None:
        """Never give out the numbers below `number`, which may have been sent."""
        if number > self.made:
            self.made, self._last_bytes = number, FILE_BYTES

    def read(self, first: int, stop: int) -> "Iterator[tuple[int, Record]]":
        """Yield the readable records from `first` up to `stop`, with their numbers."""
        for start, end in zip(self._firsts, self._firsts[1:] + [self.made]):
            end = min(end, stop)
            if max(start, first) >= end:
                continue
            for number, count, payload, _ in self._chunks(start, self._seek(start, first)):
                if number >= end:
                    break
                if number + count > first:
                    for item in enumerate(decode(payload), number):
                        if first <= item[0] < end:
                            yield item

    def _find_end(self) -> None:
        start = self.made = self._firsts[-1]
        size, self._last_bytes = self._size(start), 0
        for offset in (max(0, size - 64), max(0, size - _MAX_CHUNK_BYTES), 0):
            for number, count, _, finish in self._chunks(start, offset):
                self.made, self._last_bytes = number + count, finish
            if self._last_bytes:
                break
        self.skip_to(self.made + size - self._last_bytes)  # no record is shorter than a byte

    def _seek(self, start: int, wanted: int) -> int:
        """Bisect a file for an offset shortly before the chunk that holds number `wanted`."""
        low, high = 0, self._size(start) if wanted > start else 0
        while high - low > _WINDOW_BYTES:
            middle = (low + high) // 2
            number = wanted + 1
            for chunk in self._chunks(start, middle):
                number = chunk[0]
                break
            low, high = (middle, high) if number <= wanted else (low, middle)
        return low

    def _chunks(self, start: int, offset: int) -> "Iterator[tuple[int, int, bytes, int]]":
        """Yield each sound chunk from `offset` on: number, count, payload, and where it ends."""
        window, at, is_last = b"", 0, False
        while True:
            if at + _MAX_CHUNK_BYTES > len(window) and not is_last:
                offset += at
                window, at = self._read(start, offset), 0
                is_last = len(window) < _WINDOW_BYTES
            if at + CHUNK_HEADER_BYTES > len(window):
                return
            crc, number, count, size = struct.unpack_from(">IIBH", window, at)
            end = at + CHUNK_HEADER_BYTES + size
            if count and 0 <= number - start < FILE_BYTES and crc32(window[at + 4 : end]) == crc:
                yield number, count, window[end - size : end], offset + end
                at = end
            else:
                at += 1

    def _read(self, start: int, offset: int) -> bytes:
        try:
            return self._files.read(self._name(start), offset, _WINDOW_BYTES)
        except OSError:
            return b""

    def _size(self, start: int) -> int:
        try:
            return self._files.size(self._name(start))
        except OSError:
            return FILE_BYTES  # all of it unreadable

    def _make_room(self, most_files: int) -> None:
        """Drop the oldest files, but never the last, whose name holds the stream."""
        while len(self._firsts) > 1 and (
            len(self._firsts) > most_files or self._files.free_bytes() < _SPARE_BYTES
        ):
            self._files.remove(self._name(self._firsts.pop(0)))

    def _name(self, first: int) -> str:
        return f"{PREFIX}{self.stream:08x}-{first:x}"


def _as_chunks(first: int, records: list[Record]) -> bytes:
    data, done = b"", 0
    while done < len(records):
        bits, count = BitWriter(), 0
        encoder = Encoder(bits)
        while done + count < len(records) and bits.size < _FULL_CHUNK_BITS:
            encoder.add(records[done + count])
            count += 1
        encoder.end_batch()
        payload = bits.to_bytes()
        chunk = struct.pack(">IBH", first + done, count, len(payload)) + payload
        data += struct.pack(">I", crc32(chunk)) + chunk
        done += count
    return data
