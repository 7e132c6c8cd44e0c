"""Reading what `frames.pack` wrote. Only a gateway does, so it takes none of a board's memory."""

from firmware.wire.bits import BitReader
from firmware.wire.codec import Decoder
from firmware.wire.frames import LOST_REASONS, TAG_LISTS, Frame


def unpack(header: bytes, body: bytes) -> Frame:
    """Read a body, or raise ValueError."""
    frame = Frame(header)
    bits = BitReader(body)
    _read_standing(bits, frame)
    decoder = Decoder(bits, frame.run, frame.clock_s)
    if bits.fixed(1):
        frame.strangers = decoder.batch()
    while not bits.at_end():
        first = frame.made - 1 - bits.varint(5)
        records = decoder.batch()
        frame.batches.append((first, records))
        frame.carried.append((first, first + len(records)))
    for first, stop in frame.ranges():
        if not 0 <= first < stop <= frame.made:
            raise ValueError("a record that the device has not made")
    return frame


def _read_standing(bits: BitReader, frame: Frame) -> None:
    frame.stream = bits.fixed(32)
    frame.made = bits.varint(12)
    frame.packet_bytes = bits.fixed(8)
    if 0 < frame.packet_bytes < 32:
        raise ValueError("no link has packets so small")
    frame.config_version, refused = divmod(bits.varint(2), 2)
    frame.config_refused = bool(refused)
    frame.config_staged = bits.varint()
    for index in range(len(TAG_LISTS)):
        staged, has_digest = divmod(bits.varint(), 2)
        frame.tag_lists[index] = (bits.fixed(24 * has_digest), staged)
    frame.echoes = [(bits.fixed(24), bits.varint(3)) for _ in range(bits.varint(1))]
    for _ in range(bits.varint()):
        first, count, reason = bits.varint(12), bits.varint(8), bits.varint()
        if reason >= len(LOST_REASONS):
            raise ValueError("a reason from a later release")
        frame.lost.append((first, first + count, LOST_REASONS[reason]))
