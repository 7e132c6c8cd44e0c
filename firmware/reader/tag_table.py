"""A row of integers for each tag, in a fifth of the memory that a dictionary would take.

The memory is set aside at the start, in pages. New settings build a new table in a heap that has
been in use for months, where there may be room enough but no long stretch of it.
"""

import struct

_PAGE_PLACES = 32
_USUAL_WIDTH = 21  # fits an iBeacon's id; only rare UHF tags have longer ones


class TagTable:
    """Gives up to `capacity` tags the places from 0 up, with none left empty between them.

    A row is packed by the `struct` format `layout`. An id is hex digits, and is kept as its length
    and two digits to a byte. All places are widened if an id needs it.
    """

    def __init__(self, capacity: int, layout: str) -> None:
        self._layout = layout
        self._row_bytes = struct.calcsize(layout)
        self._width = _USUAL_WIDTH
        self._ids = _pages(capacity, _USUAL_WIDTH)
        self._rows = _pages(capacity, self._row_bytes)
        self.count = 0

    def find(self, tag: str) -> int:
        """The tag's place, or -1."""
        key, width = _key(tag), self._width
        for first in range(0, self.count, _PAGE_PLACES):
            page, end = self._ids[first // _PAGE_PLACES], (self.count - first) * width
            at = page.find(key, 0, end)
            while at > 0 and at % width:
                at = page.find(key, at + 1, end)
            if at >= 0:
                return first + at // width
        return -1

    def tag(self, place: int) -> str:
        page, at = self._ids[place // _PAGE_PLACES], place % _PAGE_PLACES * self._width
        return page[at + 1 : at + self._width].hex().upper()[: page[at]]

    def row(self, place: int) -> tuple[int, ...]:
        page, at = self._rows[place // _PAGE_PLACES], place % _PAGE_PLACES * self._row_bytes
        return struct.unpack_from(self._layout, page, at)

    def set_row(self, place: int, row: tuple[int, ...]) -> None:
        page, at = self._rows[place // _PAGE_PLACES], place % _PAGE_PLACES * self._row_bytes
        struct.pack_into(self._layout, page, at, *row)

    def append(self, tag: str, row: tuple[int, ...]) -> None:
        self._put(self.count, tag, row)
        self.count += 1

    def remove(self, place: int) -> None:
        """Forget a tag, and move the last one to its place."""
        self.count -= 1
        self._put(place, self.tag(self.count), self.row(self.count))

    def _put(self, place: int, tag: str, row: tuple[int, ...]) -> None:
        key = _key(tag)
        if len(key) > self._width:
            self._widen(len(key))
        page, at = self._ids[place // _PAGE_PLACES], place % _PAGE_PLACES * self._width
        page[at : at + len(key)] = key
        self.set_row(place, row)

    def _widen(self, width: int) -> None:
        """The old pages stay until all the new are made, so running out of memory loses no id."""
        old, wider = self._width, _pages(len(self._ids) * _PAGE_PLACES, width)
        for page, new_page in zip(self._ids, wider):
            for index in range(_PAGE_PLACES):
                new_page[index * width : index * width + old] = page[index * old :][:old]
        self._ids, self._width = wider, width


def _pages(places: int, place_bytes: int) -> list[bytearray]:
    return [bytearray(_PAGE_PLACES * place_bytes) for _ in range(0, places, _PAGE_PLACES)]


def _key(tag: str) -> bytes:
    return bytes((len(tag),)) + bytes.fromhex(tag + "0" * (len(tag) % 2))
