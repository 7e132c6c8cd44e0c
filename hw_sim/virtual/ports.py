"""A virtual board's ways in and out. Each is deaf until the firmware opens it."""

from collections.abc import Callable

from firmware.drivers.ble import BATCH
from firmware.hardware import Broker, Port, Scanner
from hw_sim.standins.receive_buffer import ReceiveBuffer

Advert = tuple[bytes, int, bytes]  # address, RSSI in dBm, data


class VirtualPort(Port):
    """A UART or the console. `far_end` is called with each write."""

    def __init__(self) -> None:
        self.far_end: Callable[[bytes], object] = lambda data: None
        self._buffer = ReceiveBuffer(0)

    def open(self, buffer_bytes: int) -> "VirtualPort":
        self._buffer = ReceiveBuffer(buffer_bytes)
        return self

    def close(self) -> None:
        self.open(0)

    def put(self, data: bytes) -> None:
        self._buffer.put(data)

    def read(self, size: int = -1) -> bytes | None:
        return self._buffer.take(size) if self._buffer.data else None

    def write(self, data: bytes) -> int:
        self.far_end(data)
        return len(data)


class VirtualScanner(Scanner):
    def __init__(self) -> None:
        self.scanning = False
        self.dropped = 0
        self._adverts: list[Advert] = []

    def close(self) -> None:
        self.scanning, self._adverts = False, []

    def put(self, adverts: list[Advert]) -> None:
        if self.scanning:
            self._adverts += adverts

    def read(self) -> list[Advert]:
        adverts, self._adverts = self._adverts[:BATCH], self._adverts[BATCH:]
        return adverts


class VirtualSession(Broker):
    """An MQTT session, which stands while the broker is `reachable`."""

    def __init__(self) -> None:
        self.far_end: Callable[[bytes], object] = lambda data: None
        self.reachable: Callable[[], object] = lambda: False
        self._connected = False
        self._inbox: list[bytes] = []

    def put(self, message: bytes) -> None:
        if self._connected:
            self._inbox.append(message)

    def connect(self) -> bool:
        self._connected = bool(self.reachable())
        return self._connected

    def publish(self, message: bytes) -> None:
        if not (self._connected and self.reachable()):
            raise OSError("the broker is out of reach")
        self.far_end(message)

    def receive(self) -> bytes | None:
        return self._inbox.pop(0) if self._inbox else None

    def close(self) -> None:
        self._connected, self._inbox = False, []
