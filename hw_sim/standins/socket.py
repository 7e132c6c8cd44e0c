"""`socket` as on an ESP32, on a network that holds nothing but this computer's loopback."""

import errno
import socket as _socket

from hw_sim.standins.network import WLAN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LOOPBACK = "127.0.0.1"


def getaddrinfo(name: str, port: int) -> "list[tuple[int, int, int, str, tuple[str, int]]]":
    return [(_socket.AF_INET, _socket.SOCK_STREAM, 0, name, (name, port))]


class socket:  # noqa: N801 - the board's name for it
    first_timeout_s: float | None = None  # for `umqtt`, whose old release cannot set one in time

    def __init__(self) -> None:
        self._socket: Any = _socket.socket()
        self.settimeout(self.first_timeout_s)

    def settimeout(self, timeout_s: float | None) -> None:
        self._socket.settimeout(timeout_s)

    def setblocking(self, blocking: bool) -> None:
        """Erase the timeout, which the unix port would keep."""
        self.settimeout(None if blocking else 0)

    def connect(self, address: "tuple[str, int]") -> None:
        _need_route(address[0])
        self._socket.connect(_socket.getaddrinfo(*address)[0][-1])

    def write(self, *data_and_size: "Any") -> "Any":
        _need_route(LOOPBACK)
        return self._socket.write(*data_and_size)

    def read(self, size: int = -1) -> "Any":
        return self._socket.read(size)

    def close(self) -> None:
        self._socket.close()


def _need_route(name: str) -> None:
    if name != LOOPBACK or not WLAN().isconnected():
        raise OSError(errno.EHOSTUNREACH)
