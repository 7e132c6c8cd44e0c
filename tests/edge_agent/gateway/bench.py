"""A gateway on a clock that the test moves, and devices that send exactly what the test says."""

import json
import secrets

from cryptography.hazmat.primitives.ciphers.aead import AESCCM

from edge_agent.ingest import Arrival, Ingest
from edge_agent.site.devices import NewDevice, add_devices
from edge_agent.store.source import open_site
from edge_agent.store.status import device_status
from edge_agent.units import parse_time_s
from firmware.wire import seal
from firmware.wire.frames import Frame, pack
from firmware.wire.records import Fix, Heartbeat, Visit
from firmware.wire.replies import unpack_reply

NOON_S = int(parse_time_s("2026-06-20T12:00"))


def at(text):
    return int(parse_time_s(text))


def fix(time_s, lat_e5=5_200_000, lon_e5=500_000):
    return Fix(time_s, lat_e5, lon_e5, 5, 0)


def fixes(count, start_s=NOON_S - 86400, step_s=60):
    return [fix(start_s + step_s * n, 5_200_000 + n) for n in range(count)]


def rows_of(result):
    return json.loads(result.stdout)


def bytes_of(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


class ManualClock:
    def __init__(self, now_s=NOON_S, source="ntp"):
        self.now_s, self.source = now_s, source
        self.reboot()

    def reboot(self):
        self.boot, self._booted_s = secrets.randbits(60), self.now_s

    def monotonic_s(self):
        return self.now_s - self._booted_s

    def true_time(self):
        return (self.now_s, self.source) if self.source else None


class Sender:
    """A device's end of the protocol. `now` gives the true time."""

    def __init__(self, id_, key, now):
        self.id, self.cipher, self._now = id_, AESCCM(key, 8), now
        self.config_version = 1
        self.wipe()

    def wipe(self):
        self.stream, self.made = secrets.randbits(32), 0
        self.reboot()

    def reboot(self):
        self.run, self._booted_s = secrets.randbits(40), self._now()
        self._stamp, self._echoes = 0, []

    @property
    def clock_s(self):
        return int(self._now() - self._booted_s)

    def visit(self, tag, enter_s=None, leave_s=None, ongoing=0):
        enter_s = self.clock_s if enter_s is None else enter_s
        return Visit(self.run, enter_s, enter_s, leave_s or enter_s, tag, -60, 1, 0, ongoing)

    def heartbeat(self, span_s, reads, battery_mv=0):
        return Heartbeat(self.run, self.clock_s, span_s, battery_mv, 0, 0, 0, reads, 0, 0, 0, 0, 0)

    def frame(self, records=(), first=None, lost=(), strangers=()):
        """Seal records, numbered from `first` or else as the next to be made."""
        first = self.made if first is None else first
        self.made = max(self.made, first + len(records))
        self._stamp = max(self._stamp + 1, int((self._now() - self._booted_s) * 256))
        frame = Frame(seal.frame_header(self.id, self.run, self._stamp))
        frame.stream, frame.made, frame.lost = self.stream, self.made, list(lost)
        frame.config_version, frame.echoes, self._echoes = self.config_version, self._echoes, []
        frame.strangers = list(strangers)
        body = pack(frame, enumerate(records, first), seal.MAX_FRAME_BYTES - seal.SEALING_BYTES)
        assert sum(stop - start for start, stop in frame.carried) == len(records)
        return seal.seal_frame(self.cipher, frame.header, body)

    def read(self, frame, reply):
        opened = unpack_reply(seal.open_reply(self.cipher, frame[: seal.HEADER_BYTES], reply))
        self._echoes = [(seal.token_of(reply), 0)]
        return opened


def new_sender(site, name, role, now, **more):
    (device,) = add_devices(site, [NewDevice(name, role, **more)])
    return Sender(device.id, site.keys.key(device.text), now)


class Gateway:
    def __init__(self, site, clock):
        self.site, self.clock, self.path = site, clock, site.path
        self.restart()

    def restart(self):
        self.ingest = Ingest(self.site, self.clock)

    def add(self, name, role, **more):
        return new_sender(self.site, name, role, lambda: self.clock.now_s, **more)

    def wait(self, span_s):
        self.clock.now_s += span_s

    def deliver(self, *frames):
        return self.ingest.receive([Arrival(f, "test", self.clock.monotonic_s()) for f in frames])

    def send(self, sender, records=(), **options):
        """One exchange, and the confirmation if the reply asks for it. Returns the first reply."""
        first = self._exchange(sender, sender.frame(records, **options))
        if first and first.again:
            self._exchange(sender, sender.frame())
        return first

    def _exchange(self, sender, frame):
        (reply,) = self.deliver(frame)
        return reply and sender.read(frame, reply.data)

    def status(self):
        self.ingest.flush()
        return device_status(self.site, self.clock)

    def receipt(self, name):
        return next(row for row in self.status() if row["device"] == name)

    def load(self):
        return open_site(self.path).load()

    def tracks(self):
        return {name: own.time_s.tolist() for name, own in self.load().fixes.by_subject()}

    def visits(self):
        """Each as subject, station, enter and leave."""
        return [
            (name, own.station_names[station], enter_s, leave_s)
            for name, own in self.load().visits.by_subject()
            for station, enter_s, leave_s in zip(own.station, own.enter_s, own.leave_s, strict=True)
        ]


class Recorder:
    """An observer that keeps what was committed."""

    def __init__(self):
        self.sightings, self.conflicts = [], []

    def observe(self, news):
        self._news = news

    def settled(self, committed):
        if committed:
            self.sightings += self._news.sightings
            self.conflicts += self._news.conflicts
