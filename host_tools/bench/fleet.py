"""A real agent behind a real Mosquitto, and devices that keep it as busy as they can.

The devices speak MQTT on bare sockets: a client library would cost more than the agent does.
"""

import selectors
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from cryptography.hazmat.primitives.ciphers.aead import AESCCM

from edge_agent.history.facts import TRACKER, Device
from edge_agent.site import Site
from edge_agent.site.broker import DOWN_TOPIC, UP_TOPIC, configuration_path, password_of
from edge_agent.site.devices import NewDevice, add_devices
from edge_agent.site.settings import SETTINGS_FILE
from firmware.links.link import Link
from firmware.wire import seal
from firmware.wire.ccm import TAG_BYTES
from firmware.wire.frames import Frame, pack
from firmware.wire.records import Record
from host_tools.bench.measure import TRACKWAY
from hw_sim.broker import HOST, Mosquitto

DEVICES = 100
RUN = 1 << 24  # of every device's clock
CLOCK_S = 10_000_000  # what those clocks read
MOSQUITTO = Path("mosquitto")

R = TypeVar("R")

_CONNECT, _PUBLISH, _RETAIN, _SUBSCRIBE = 0x10, 0x30, 0x01, 0x82
_TIMEOUT_S = 60
_ROOM_BYTES = Link.frame_bytes - seal.SEALING_BYTES  # as the firmware has it over MQTT


class Gateway(NamedTuple):
    site: Site
    devices: list[Device]
    agent_pid: int
    port: int


class Delivery(NamedTuple):
    wall_s: float
    frames: int


class _Draft(NamedTuple):
    """A frame that is packed ahead of time, but for the token that it is to echo."""

    header: bytes
    size: int
    body: int  # with the token 0
    unit: int  # what the token 1 adds to that

    def sealed(self, cipher: AESCCM, token: int) -> bytes:
        body = (self.body + token * self.unit).to_bytes(self.size)
        return seal.seal_frame(cipher, self.header, body)


@contextmanager
def running_gateway(folder: Path, page: str = "off", role: str = TRACKER) -> Iterator[Gateway]:
    with ExitStack() as stack:
        broker = Mosquitto(MOSQUITTO, folder)
        address = f"{HOST}:{broker.port}"
        site = Site.create(folder / "site", broker=address, trust_clock="always", page=page)
        stack.enter_context(site)
        with (site.path / SETTINGS_FILE).open("a") as settings:
            settings.write('mine_every = "0s"\n')  # a benchmark says when to mine
        devices = add_devices(site, [NewDevice(f"d{n}", role) for n in range(DEVICES)])
        broker.config = configuration_path(site.path)
        stack.enter_context(broker)
        log = folder / "agent.log"
        with log.open("w") as file:
            agent = subprocess.Popen([TRACKWAY, "agent", site.path], stderr=file)
        stack.enter_context(agent)
        stack.callback(agent.terminate)
        deadline_s = time.monotonic() + _TIMEOUT_S
        while "Connected to the broker" not in log.read_text():
            if agent.poll() is not None or time.monotonic() > deadline_s:
                raise RuntimeError(f"The agent did not start:\n{log.read_text()}")
            time.sleep(0.02)
        yield Gateway(site, devices, agent.pid, broker.port)


def shares(records: Sequence[R]) -> list[Sequence[R]]:
    """Equal stretches, one for each device. The remainder is left out."""
    size = len(records) // DEVICES
    return [records[n * size : (n + 1) * size] for n in range(DEVICES)]


def deliver(gateway: Gateway, records: Sequence[Record], per_frame: int | None) -> Delivery:
    """Have each device send its share, in frames of so many records or else in full ones."""
    most = per_frame or _ROOM_BYTES  # no record is shorter than a byte
    with ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        keys, frames = gateway.site.keys, 0
        for device, share in zip(gateway.devices, shares(records), strict=True):
            name, drafts = device.text, list(_drafts(device.id, share, most))
            link = stack.enter_context(connect(gateway.port, name, password_of(keys, name)))
            _ask(link, _packet(_SUBSCRIBE, b"\0\1" + _text(f"{DOWN_TOPIC}/{name}") + b"\0"))
            talk = _talk(link, name, AESCCM(keys.key(name), TAG_BYTES), drafts)
            selector.register(link, selectors.EVENT_READ, talk)
            frames += len(drafts)
        start_s = time.perf_counter()
        due = list(selector.get_map().values())
        while due:
            for key in due:
                if not next(key.data, False):
                    selector.unregister(key.fileobj)
            if not selector.get_map():
                return Delivery(time.perf_counter() - start_s, frames)
            due = [key for key, _ in selector.select(_TIMEOUT_S)]
        raise RuntimeError("The agent stopped answering.")


def _talk(link: socket.socket, name: str, cipher: AESCCM, drafts: list[_Draft]) -> Iterator[bool]:
    """Pause after each frame until its answer is there. The next echoes it, and so is live."""
    up, down, token = f"{UP_TOPIC}/{name}", _text(f"{DOWN_TOPIC}/{name}"), 0
    for draft in drafts:
        link.sendall(publish(up, draft.sealed(cipher, token)))
        yield True
        _, reply = link.recv(4096).split(down)
        token = seal.token_of(reply)


def _drafts(device: int, records: Sequence[Record], per_frame: int) -> Iterator[_Draft]:
    first, stamp = 0, CLOCK_S << 8
    while first < len(records):
        frame = Frame(seal.frame_header(device, RUN, stamp))
        frame.stream, frame.made, frame.config_version = device, len(records), 1
        offered, bodies = list(enumerate(records[first : first + per_frame], first)), []
        for token in (0, 1):
            frame.echoes = [(token, 1)]
            bodies.append(pack(frame, offered, _ROOM_BYTES))
        zero, one = map(int.from_bytes, bodies)
        yield _Draft(frame.header, len(bodies[0]), zero, one - zero)
        first, stamp = frame.carried[-1][1], stamp + 1


def connect(port: int, user: str, password: str) -> socket.socket:
    link = socket.create_connection((HOST, port), _TIMEOUT_S)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    greeting = _text("MQTT") + b"\4\xc2\0\0"  # 3.1.1, a clean session with a password, no pings
    _ask(link, _packet(_CONNECT, greeting + _text(user) + _text(user) + _text(password)))
    return link


def publish(topic: str, payload: bytes, retain: bool = False) -> bytes:
    return _packet(_PUBLISH | _RETAIN * retain, _text(topic) + payload)


def settle(link: socket.socket) -> None:
    """Wait until the broker has dealt with everything sent so far, by a ping."""
    _ask(link, b"\xc0\0")


def _ask(link: socket.socket, packet: bytes) -> None:
    link.sendall(packet)
    if link.recv(16)[-1:] != b"\0":  # how each of these answers ends, if all is well
        raise RuntimeError("Mosquitto refused a device.")


def _packet(kind: int, body: bytes) -> bytes:
    high, low = divmod(len(body), 128)
    return bytes([kind, low | 128, high] if high else [kind, low]) + body


def _text(text: str) -> bytes:
    return len(text.encode()).to_bytes(2) + text.encode()
