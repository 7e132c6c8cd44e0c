"""The body of a reply. Readers of it ignore what follows the part they know.

Whatever is long travels in pages, so that every reply fits the 260 bytes that a board's USB port
buffers, and a few LoRa packets.
"""

from collections import namedtuple

from firmware.wire.bits import BitReader, BitWriter

# Part of tag list number `which`, of `total` entries in all, starting at entry `offset`. Or part of
# the configuration, whose `digest` is its version and whose entries are the bytes of its JSON.
Page = namedtuple("Page", "which digest total offset entries")
CONFIG_PAGE = 2
PAGE_BYTES = 160


class Reply:
    """A gateway's answer to one frame. Ranges are (first, stop), in that frame's stream."""

    def __init__(self) -> None:
        self.again = False  # asks for another frame at once
        self.conflict = False  # it holds other content under the numbers not acknowledged
        self.acks: list[tuple[int, int]] = []
        self.resend: list[tuple[int, int]] = []
        self.time_s = 0  # Unix time; 0 if the gateway has none that it trusts
        self.listen_s = 0  # how long from now to report strangers
        self.page: Page | None = None


def pack_reply(reply: Reply) -> bytes:
    """A page's entries stand ahead of the bits, as reading bits takes a byte of memory for each."""
    bits, page = BitWriter(), reply.page
    bits.fixed(reply.again, 1)
    bits.fixed(reply.conflict, 1)
    for ranges in (reply.acks, reply.resend):
        bits.varint(len(ranges))
        for first, stop in ranges:
            bits.varint(first, 12)
            bits.varint(stop - first, 4)
    bits.varint(reply.time_s, 31)
    bits.varint(reply.listen_s)
    bits.fixed(page is not None, 1)
    if page is not None:
        for value in page[:4]:
            bits.varint(value, 8)
    entries = page.entries if page else b""
    return bytes([len(entries)]) + entries + bits.to_bytes()


def unpack_reply(body: bytes) -> Reply:
    """Read a body, or raise ValueError."""
    entries_end = 1 + int.from_bytes(body[:1], "big")
    bits = BitReader(body[entries_end:])
    reply = Reply()
    reply.again = bool(bits.fixed(1))
    reply.conflict = bool(bits.fixed(1))
    for ranges in (reply.acks, reply.resend):
        for _ in range(bits.varint()):
            first = bits.varint(12)
            ranges.append((first, first + bits.varint(4)))
    reply.time_s = bits.varint(31)
    reply.listen_s = bits.varint()
    if bits.fixed(1):
        which, digest, total, offset = [bits.varint(8) for _ in range(4)]
        reply.page = Page(which, digest, total, offset, body[1:entries_end])
    return reply
