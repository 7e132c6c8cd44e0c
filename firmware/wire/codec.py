"""Records as bits: each field as its difference from that field in the last record of its kind.

A batch is records, each after a mark of its kind, and an end mark. Coding carries on from batch to
batch within a frame, but a record decodes to the same tuple whatever it was packed with.
"""

from firmware.wire.bits import BitReader, BitWriter
from firmware.wire.records import (
    MAX_TAG_BYTES,
    Alarm,
    FailedFix,
    Fix,
    Heartbeat,
    Record,
    Stranger,
    TimeMark,
    Visit,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A kind's place here is its number on the wire and on flash: add to the end only.
# With it: where its tag stands, and the orders of its integers in its first and its later records.
_KINDS: "tuple[tuple[Any, int | None, tuple[int, ...], tuple[int, ...]], ...]" = (
    (Fix, None, (31, 23, 24, 4, 0), (4, 7, 7, 1, 0)),
    (Visit, 4, (0, 6, 3, 4, 7, 4, 0, 0), (0, 6, 3, 4, 3, 3, 0, 0)),
    (Heartbeat, None, (0, 0, 14, 0, 4) + (0,) * 8, (0, 10, 0, 0, 2) + (0,) * 8),
    (FailedFix, None, (0, 14, 7), (0, 12, 0)),
    (Alarm, 2, (0, 2, 7), (0, 4, 4)),
    (Stranger, 2, (0, 2, 7), (0, 2, 4)),
    (TimeMark, None, (0, 14, 32), (0, 20, 20)),
)
_NUMBER_OF = {kind[0]: number for number, kind in enumerate(_KINDS)}
_FIX, _VISIT = 0, 1
_END, _KIND = 1, 2  # marks; 0 is "the same kind again"


class _Coder:
    """What both ends remember, to predict the next record."""

    def __init__(self, run: int, clock_s: int) -> None:
        self._start = [run, clock_s]
        self._predicted: dict[int, list[int]] = {}
        self._kind = _FIX
        self._tag = b""
        self._time_s: int | None = None

    def _predict(self, kind: int) -> tuple[list[int], tuple[int, ...]]:
        """Return the expected integers of a record, to be overwritten, and their orders."""
        _, _, first, later = _KINDS[kind]
        if kind in self._predicted:
            return self._predicted[kind], later
        start = [] if kind == _FIX else self._start
        self._predicted[kind] = start + [0] * (len(first) - len(start))
        return self._predicted[kind], first

    def _keep_pace(self, fix: list[int]) -> None:
        """Expect the next fix after the same interval as this one."""
        time_s = fix[0]
        if self._time_s is not None:
            fix[0] += time_s - self._time_s
        self._time_s = time_s


class Encoder(_Coder):
    """Writes records. `run` and `clock_s` are the values that cost least."""

    def __init__(self, bits: BitWriter, run: int = 0, clock_s: int = 0) -> None:
        super().__init__(run, clock_s)
        self._bits = bits

    def add(self, record: "Any") -> None:
        kind = _NUMBER_OF[type(record)]
        self._bits.varint(0 if kind == self._kind else _KIND + kind)
        self._kind = kind
        values = list(record)
        tag_index = _KINDS[kind][1]
        if tag_index is not None:
            self._add_tag(values.pop(tag_index).encode())
        if kind == _VISIT:
            values[2] -= values[1]
            values[3] -= values[1]
        predicted, orders = self._predict(kind)
        for index, order in enumerate(orders):
            self._bits.signed(values[index] - predicted[index], order)
        predicted[:] = values
        if kind == _FIX:
            self._keep_pace(predicted)

    def end_batch(self) -> None:
        self._bits.varint(_END)

    def _add_tag(self, tag: bytes) -> None:
        """Write the length, and the ending in which it differs from the last tag."""
        if len(tag) > MAX_TAG_BYTES:
            raise ValueError("the tag is too long")
        shared = 0
        for new, old in zip(tag, self._tag):
            if new != old:
                break
            shared += 1
        ending = tag[shared:]
        is_hex = not ending.strip(b"0123456789ABCDEF")
        self._bits.signed(len(tag) - len(self._tag))
        self._bits.varint(len(ending) << 1 | is_hex, 4)
        if is_hex:
            self._bits.fixed(int(b"0" + ending, 16), 4 * len(ending))
        else:
            self._bits.fixed(int.from_bytes(ending, "big"), 8 * len(ending))
        self._tag = tag


class Decoder(_Coder):
    """Reads what an Encoder wrote, raising ValueError where it cannot have."""

    def __init__(self, bits: BitReader, run: int = 0, clock_s: int = 0) -> None:
        super().__init__(run, clock_s)
        self._bits = bits

    def batch(self) -> list[Record]:
        records: list[Record] = []
        while self._read_mark():
            records += self._fixes() if self._kind == _FIX else [self._other()]
        return records

    def _read_mark(self) -> bool:
        """Say whether a record follows, and note its kind."""
        mark = self._bits.varint()
        if mark >= _KIND + len(_KINDS):
            raise ValueError("a kind of record from a later release")
        if mark >= _KIND:
            self._kind = mark - _KIND
        return mark != _END

    def _fixes(self) -> list[Record]:
        """Read a fix, and those that follow it under the mark 0."""
        bits = self._bits
        fixes: list[Record] = []
        values, orders = self._predict(_FIX)
        while True:
            bits.add_signed(values, orders)
            fixes.append(Fix(*values))
            self._keep_pace(values)
            if not bits.take_one():
                return fixes
            orders = _KINDS[_FIX][3]

    def _other(self) -> Record:
        make, tag_index, _, _ = _KINDS[self._kind]
        tag = "" if tag_index is None else self._read_tag()
        values, orders = self._predict(self._kind)
        self._bits.add_signed(values, orders)
        fields: list[Any] = values[:]
        if self._kind == _VISIT:
            fields[2] += fields[1]
            fields[3] += fields[1]
        if tag_index is not None:
            fields.insert(tag_index, tag)
        record: Record = make(*fields)
        return record

    def _read_tag(self) -> str:
        length = len(self._tag) + self._bits.signed()
        size, is_hex = divmod(self._bits.varint(4), 2)
        if not size <= length <= min(MAX_TAG_BYTES, size + len(self._tag)):
            raise ValueError("not a tag")
        if is_hex:
            ending = hex(self._bits.fixed(4 * size) | 1 << 4 * size)[3:].upper().encode()
        else:
            ending = self._bits.fixed(8 * size).to_bytes(size, "big")
        self._tag = self._tag[: length - size] + ending
        return self._tag.decode()


def encode(records: list[Record]) -> bytes:
    """Write records that stand alone. Equal records give equal bytes, in every release."""
    bits = BitWriter()
    encoder = Encoder(bits)
    for record in records:
        encoder.add(record)
    encoder.end_batch()
    return bits.to_bytes()


def decode(data: bytes) -> list[Record]:
    return Decoder(BitReader(data)).batch()
