import contextlib
import random

import pytest

from firmware import stored
from firmware.log import Log
from firmware.wire import codec, frames, replies, seal
from firmware.wire.packets import Deframer, packets
from firmware.wire.peer import Peer
from firmware.wire.records import Alarm, Fix, Heartbeat, Stranger, Visit
from firmware.wire.tags import TagSet
from firmware.wire.unpacking import unpack
from hw_sim.virtual.storage import Storage
from tests.firmware.samples import (
    CIPHER,
    DEVICE,
    LONGEST_EPC,
    RUN,
    TAGS,
    random_record,
    sealed_frame,
)


def typed(records):
    return [(type(record), *record) for record in records]


@pytest.mark.parametrize("seed", range(30))
def test_records_come_back_the_same_however_they_are_packed(seed):
    rng = random.Random(seed)
    numbered = [(number, random_record(rng)) for number in sorted(rng.sample(range(80), 60))]
    numbered.insert(0, numbered.pop())
    peer, left, received = Peer(DEVICE, CIPHER), numbered, []
    while left:
        room_bytes = rng.choice([32, 174, 489])
        _, data = sealed_frame(len(received), left, room_bytes, made=80)
        batches = peer.open(data, 0).batches
        carried = [item for first, records in batches for item in enumerate(records, first)]
        assert len(carried) == 1 or len(data) <= room_bytes + seal.SEALING_BYTES
        received, left = received + carried, left[len(carried) :]
    assert received == numbered
    assert typed(record for _, record in received) == typed(record for _, record in numbered)


def test_tag_ids_are_unchanged_after_any_other():
    alarms = [
        Alarm(RUN, 5, tag, -60) for before in TAGS for after in TAGS for tag in (before, after)
    ]
    assert codec.decode(codec.encode(alarms)) == alarms


def test_how_a_device_stands_comes_back():
    standing = {
        "stream": 2**32 - 1,
        "made": 70_000,
        "packet_bytes": 240,
        "config_version": 1_800_000_000,
        "config_refused": True,
        "config_staged": 320,
        "tag_lists": [(0xFFFFFF, 0), (0, 9960)],
        "echoes": [(0, 0), (0xFFFFFF, 300)],
        "lost": [(0, 5000, "full"), (6000, 6001, "damaged")],
        "strangers": [Stranger(RUN, 9, "00123456", -80)],
    }
    frame = Peer(DEVICE, CIPHER).open(sealed_frame(9, **standing)[1], 0)
    assert {name: getattr(frame, name) for name in standing} == standing


def test_version_1_bytes_keep_their_meaning():
    """Devices in the field send these bytes, and flash and stores hold them."""
    records = [
        Fix(1_800_000_000, -2453730, 3176642, 5, 10),
        Fix(1_800_003_600, -2453931, 3176442, 7, 10),
        Visit(RUN, 100, 104, 109, "62E3086CED", -55, 20, 0, 0),
        Heartbeat(RUN, 600, 600, 3700, 3, 1, 0, 20, 0, 0, 0, 0, 0),
    ]
    assert codec.encode(records).hex() == (
        "aad27480195c38760f184d05601c3021120f6902a958b8c21b3b40000000002af3448d15a421045dae328000"
        "00000055e6891a2b40096312c00039d367053f40"
    )
    assert sealed_frame(600, list(enumerate(records)))[1].hex() == (
        "10c0ffee01abcd1234560000025800c3217483845f355175fc20e7cd6333e4ddec8da775205991e0b63cb946"
        "fb5a11c2d2cb4f3e7180396bb371c93041c33b79d886a4ef4dcc5341ea"
    )
    files = Storage(random.Random())
    Log(files, 7, 10**6).append(records[:1])
    assert files.read("log1-00000007-0").hex() == "1acbb5490000000001000daad27480195c38760f184d0550"
    assert stored.dumps([7, "ab"]) == b'\x01\xb1d\xf6M[7,"ab"]'


def test_a_version_1_reply_keeps_its_meaning_whatever_a_later_release_appends():
    body = bytes.fromhex("027b7d540168a0012eb49d20007b8140e05000")
    reply = replies.unpack_reply(body + b"later")
    assert vars(reply) == {
        "again": False,
        "conflict": True,
        "acks": [(5, 9)],
        "resend": [(0, 2)],
        "time_s": 1800000000,
        "listen_s": 60,
        "page": (2, 3, 2, 0, b"{}"),
    }
    assert replies.pack_reply(reply) == body


@pytest.mark.parametrize("packet_bytes", [0, 32, 58, 200])
def test_frames_cross_a_noisy_line_in_packets_of_any_size_however_split(packet_bytes):
    rng = random.Random(packet_bytes)
    visit = Visit(RUN, 2**28, 2**28, 2**28, LONGEST_EPC, -90, 10**6, 3000, 1)
    sent = [sealed_frame(1, [(10**7, visit)])[1], b"\x10" + bytes(300), b"\x10" + b"x" * 253]
    sent += [b"\x11" + rng.randbytes(size) for size in (0, 54, 55, 252, 253, 254, 507, 3071)]
    written = [packet for frame in sent for packet in packets(frame, packet_bytes)]
    assert not packet_bytes or max(map(len, written)) == packet_bytes
    line = b"rst:0x1 (POWERON_RESET),boot:0x13\r\n".join(written)
    deframer, found = Deframer(), []
    while line:
        size = rng.choice([1, 2, 7, 300])
        found += deframer.feed(line[:size])
        line = line[size:]
    assert found == sent
    assert deframer.skipped == len(written) - 1


def test_pieces_of_two_senders_may_alternate_and_a_lost_piece_costs_one_frame():
    one, two, three = (b"\x10" + random.Random(seed).randbytes(120) for seed in range(3))
    mixed = [p for pair in zip(packets(one, 58), packets(two, 58), strict=True) for p in pair]
    assert Deframer().feed(b"".join(packets(three, 58)[::2] + mixed)) == [one, two]


def test_random_bytes_are_refused_or_read_but_break_nothing():
    rng = random.Random(0)
    header, deframer, refused = seal.frame_header(DEVICE, RUN, 0), Deframer(), 0
    for _ in range(3000):
        frame, _ = sealed_frame(0)
        frame.made = 9
        body = bytearray(frames.pack(frame, [(n, random_record(rng)) for n in range(3)], 489))
        body[rng.randrange(len(body))] ^= 1 << rng.randrange(8)
        for data in (bytes(body), rng.randbytes(rng.randrange(60))):
            deframer.feed(data)
            with contextlib.suppress(ValueError):
                replies.unpack_reply(data)
            try:
                unpack(header, data)
            except ValueError:
                refused += 1
    assert 3000 < refused < 6000
    assert deframer.feed(packets(header)[0])[-1] == header


def test_a_tag_set_holds_its_tags_and_no_others():
    tags = [f"{number:024X}" for number in range(2000)]
    held = TagSet.of(tags[::2])
    assert [tag in held for tag in tags] == [True, False] * 1000
    assert held.digest == TagSet.of(tags[-2::-2]).digest != TagSet.of(tags[2::2]).digest
