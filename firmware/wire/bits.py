"""Strings of bits, holding variable-length integers.

An integer n of order k is an exponential-Golomb code: n + 2**k in binary, after as many zeros as
that has digits beyond k + 1. So anything under 2**k costs k + 1 bits, and each doubling two more.
"""

import sys

MAX_ZEROS = 42  # keeps every decoded integer, and any sum of them, well inside 64 bits

_ONE = ord("1")
# Short codes recur, and a gateway looks one up faster than it works one out. A code's length and
# zeros imply its order, so one table serves all. It can reach 6 MB, and a board keeps none.
_SIGNED_OF: dict[bytes, int] = {}
_REMEMBERED_BITS = 0 if sys.implementation.name == "micropython" else 16


class BitWriter:
    """Gathers bits, most significant first."""

    def __init__(self) -> None:
        self._value = 0
        self.size = 0

    def fixed(self, value: int, width: int) -> None:
        self._value = self._value << width | value
        self.size += width

    def varint(self, value: int, order: int = 0) -> None:
        code = value + (1 << order)
        zeros = len(bin(code)) - 3 - order  # MicroPython has no int.bit_length
        if value < 0 or zeros > MAX_ZEROS:
            raise ValueError(f"{value} is out of range")
        self.fixed(code, 2 * zeros + 1 + order)

    def signed(self, value: int, order: int = 0) -> None:
        self.varint(value << 1 if value >= 0 else ~(value << 1), order)

    def truncate(self, size: int) -> None:
        self._value >>= self.size - size
        self.size = size

    def to_bytes(self) -> bytes:
        """Fill the last byte with zeros, which no code consists of."""
        return (self._value << -self.size % 8).to_bytes((self.size + 7) // 8, "big")


class BitReader:
    """Reads what a BitWriter wrote, raising ValueError where it cannot have."""

    def __init__(self, data: bytes) -> None:
        # Spelt out as digits, so that `find` and `int` do the work on bits at the speed of C.
        # In slices, because MicroPython's time to spell a number grows as its length squared.
        digits = [
            bin(int.from_bytes(b"\x01" + data[start : start + 32], "big")).encode()[3:]
            for start in range(0, len(data), 32)
        ]
        self._digits = b"".join(digits + [b"."])  # `int` refuses whatever runs on to the stop
        self._position = 0

    def fixed(self, width: int) -> int:
        start = self._position
        end = self._position = start + width
        return int(self._digits[start:end], 2) if width else 0

    def take_one(self) -> bool:
        """Pass the next bit if it is a 1, which is the whole code of a 0 of order 0."""
        if self._digits[self._position] != _ONE:
            return False
        self._position += 1
        return True

    def varint(self, order: int = 0) -> int:
        digits, start = self._digits, self._position
        zeros = 0 if digits[start] == _ONE else digits.find(b"1", start) - start
        if not 0 <= zeros <= MAX_ZEROS:
            raise ValueError("not an integer")
        end = self._position = start + 2 * zeros + 1 + order
        return int(digits[start:end], 2) - (1 << order)

    def signed(self, order: int = 0) -> int:
        values = [0]
        self.add_signed(values, (order,))
        return values[0]

    def add_signed(self, values: list[int], orders: tuple[int, ...]) -> None:
        """Add to each of `values` the next signed integer, of the order given for it.

        A gateway spends most of its time here, so a code that it knows costs no call.
        """
        digits, start, index = self._digits, self._position, 0
        for order in orders:
            end = start + order + 1
            if digits[start] != _ONE:
                end += 2 * (digits.find(b"1", start) - start)
            code = digits[start:end]
            values[index] += _SIGNED_OF[code] if code in _SIGNED_OF else _signed_of(code, order)
            start, index = end, index + 1
        self._position = start

    def at_end(self) -> bool:
        return self._digits.find(b"1", self._position) < 0


def _signed_of(code: bytes, order: int) -> int:
    folded = int(code, 2) - (1 << order)
    if folded < 0 or len(code) > 2 * MAX_ZEROS + 1 + order:
        raise ValueError("not an integer")
    value = folded >> 1 ^ -(folded & 1)
    if len(code) <= _REMEMBERED_BITS:
        _SIGNED_OF[code] = value
    return value
