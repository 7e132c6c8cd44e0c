"""The body of a frame: how the device stands, and as many records as fit. See `unpacking`."""

from firmware.wire.bits import BitWriter
from firmware.wire.codec import Encoder
from firmware.wire.records import Record
from firmware.wire.seal import run_and_stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

LOST_REASONS = ("full", "damaged")  # the outbox ran out of room; the flash gave back other bytes
TAG_LISTS = ("watched", "enrolled")
_END_MARK_BITS = 3


class Frame:
    """One message from a device."""

    def __init__(self, header: bytes) -> None:
        self.header = header
        self.run, self.stamp = run_and_stamp(header)
        self.clock_s = self.stamp >> 8  # when it was sealed
        self.stream = 0
        self.made = 0  # the stream's records are numbered from 0 up to, not including, this
        self.packet_bytes = 0  # the most that the link carries at once; 0 for no limit
        self.config_version = 0  # the highest that the device has been given
        self.config_refused = False  # whether it went back to the one before
        self.config_staged = 0  # bytes had of the next
        self.tag_lists = [(0, 0), (0, 0)]  # of each: the digest in force, entries had of the next
        self.echoes: list[tuple[int, int]] = []  # replies taken: token, round trip in 16ths of a s
        self.lost: list[tuple[int, int, str]] = []  # first, stop, reason: no longer on the device
        self.strangers: list[Record] = []
        self.carried: list[tuple[int, int]] = []  # the numbers of its records, as (first, stop)
        # Only at the gateway:
        self.batches: list[tuple[int, list[Record]]] = []  # first number, consecutive records
        self.live = False  # it was sealed just now, so it is no recording
        self.anchor: tuple[int, float, float] | None = None  # run, clock_s, gateway's monotonic_s
        self.anchor_delay_s = 0.0  # the gateway's reading is late by at most this

    def ranges(self) -> list[tuple[int, int]]:
        """List the numbers that it accounts for, as (first, stop): what a reply may acknowledge."""
        return self.carried + [(first, stop) for first, stop, _ in self.lost]


def pack(frame: Frame, offered: "Iterable[tuple[int, Record]]", room_bytes: int) -> bytes:
    """Write the body, taking numbered records while they fit, and note them in `frame.carried`.

    The first is taken even if it does not fit: the link then sends the frame in pieces.
    """
    bits = BitWriter()
    _write_standing(bits, frame)
    encoder = Encoder(bits, frame.run, frame.clock_s)
    bits.fixed(bool(frame.strangers), 1)
    if frame.strangers:
        for stranger in frame.strangers:
            encoder.add(stranger)
        encoder.end_batch()
    carried = frame.carried = []
    for number, record in offered:
        size = bits.size
        follows = bool(carried) and number == carried[-1][1]
        if not follows:
            if carried:
                encoder.end_batch()
            bits.varint(frame.made - 1 - number, 5)
        encoder.add(record)
        if carried and bits.size + _END_MARK_BITS > 8 * room_bytes:
            bits.truncate(size)
            break
        carried.append((carried.pop()[0] if follows else number, number + 1))
    if carried:
        encoder.end_batch()
    return bits.to_bytes()


def _write_standing(bits: BitWriter, frame: Frame) -> None:
    bits.fixed(frame.stream, 32)
    bits.varint(frame.made, 12)
    bits.fixed(frame.packet_bytes, 8)
    bits.varint(frame.config_version << 1 | frame.config_refused, 2)
    bits.varint(frame.config_staged)
    for digest, staged in frame.tag_lists:
        bits.varint(staged << 1 | bool(digest))
        bits.fixed(digest, 24 if digest else 0)
    bits.varint(len(frame.echoes), 1)
    for token, round_trip in frame.echoes:
        bits.fixed(token, 24)
        bits.varint(round_trip, 3)
    bits.varint(len(frame.lost))
    for first, stop, reason in frame.lost:
        bits.varint(first, 12)
        bits.varint(stop - first, 8)
        bits.varint(LOST_REASONS.index(reason))
