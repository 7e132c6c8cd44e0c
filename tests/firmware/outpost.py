"""Devices on virtual boards, and gateways that do as a test tells them."""

from functools import cache
from itertools import count
from random import Random

from firmware import ranges
from firmware.wire.peer import FrameError, Peer, device_of
from hw_sim.sensors.gnss_bytes import Position
from hw_sim.virtual.feeds import play_track
from hw_sim.virtual.network import Network
from hw_sim.virtual.node import Node
from hw_sim.virtual.timeline import Timeline
from tests.firmware.samples import CIPHER, DEVICE, KEY

START_S = 1_780_000_000
HOUR_S, DAY_S = 3600, 86400


class Gateway:
    """Stores and acknowledges what it `takes`, and adds `news` to each reply."""

    def __init__(self, timeline, seed=0):
        self.timeline, salts = timeline, Random(seed).randbytes
        self._peer_of = cache(lambda device: Peer(device, CIPHER, salts))
        self.frames, self.replies, self.stored, self.repeats = [], [], {}, 0
        self.news, self.news_once = {}, {}
        self.takes, self.answers = lambda number: True, True
        self.expects_conflicts = False

    def hear(self, data, link, answer):
        try:
            peer = self._peer_of(device_of(data))
            frame = peer.open(data, self.timeline.now_s)
        except FrameError:
            return
        self.frames.append(frame)
        acks, conflict = [span for span in frame.ranges() if self.takes(span[0])], False
        for first, records in frame.batches:
            for number, record in enumerate(records, first):
                self.repeats += (frame.stream, number) in self.stored
                if self.stored.setdefault((frame.stream, number), record) != record:
                    assert self.expects_conflicts
                    acks = ranges.without(acks, number, number + 1)
                    conflict = True
        news = self.news | self.news_once
        self.replies.append(peer.reply(frame, acks, conflict=conflict, **news))
        self.news_once = {}
        if self.answers:
            answer(self.replies[-1], frame.packet_bytes)

    def records(self, kind):
        return [record for _, record in sorted(self.stored.items()) if isinstance(record, kind)]

    def lost(self):
        return {
            (n, why) for f in self.frames for low, high, why in f.lost for n in range(low, high)
        }


class Field:
    """Its devices reach the gateways in `in_reach`."""

    def __init__(self, seed=0, noise=None, start_s=START_S):
        self.timeline, self.rng = Timeline(start_s * 1000), Random(seed)
        self.network = Network(self.timeline, self.rng, noise)
        self.gateway = Gateway(self.timeline)
        self.in_reach, self._ids = [self.gateway], count(DEVICE)

    def add_node(self, **choices):
        """It is switched off."""
        node = Node(self.timeline, self.rng, (next(self._ids), KEY), choices)
        self.network.connect(node, lambda: self.in_reach)
        return node

    @property
    def now_s(self):
        return int(self.timeline.now_s)

    def run(self, span_s):
        self.timeline.run_until(self.timeline.now_ms + int(span_s * 1000))


class Outpost(Field):
    """One device, switched on."""

    def __init__(self, start_s=START_S, **choices):
        super().__init__(seed=1, start_s=start_s)
        self.choices, self.node = choices, self.add_node(**choices)
        self.files = self.node.board.files
        self.node.power_on()

    def walk(self, fixes, every_s=10):
        """Give a tracker so many fixes, and return their times."""
        times_s = [self.now_s + every_s * (n + 1) for n in range(fixes)]
        play_track(self.node, [(s, Position(50 + s % 977 / 1e4, 8, 5)) for s in times_s])
        self.run(every_s * fixes + 2)
        return times_s

    def pending(self):
        return self.node.device.outbox.pending_count()

    def reboot(self):
        self.node.cut_power(1000)
        self.run(1)


def tracker(**choices):
    return Outpost(**{"role": "tracker", "tolerance_m": 0} | choices)


def reader(**choices):
    return Outpost(**{"role": "reader", "tag_prefixes": ["AB"]} | choices)
