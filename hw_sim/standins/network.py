"""`network`: a station that takes a second to join, and only while the launcher has it in range."""

from hw_sim.standins import host, layout, time

STA_IF = 0

_JOIN_US = 1_000_000


class WLAN:
    """As on a board, every instance is the same interface."""

    _active = False
    _joined_us: int | None = None

    def __init__(self, interface: int = STA_IF) -> None:
        if interface != STA_IF:
            raise ValueError("invalid WLAN interface identifier")

    def active(self, on: bool | None = None) -> bool:
        if on is not None:
            WLAN._active = on
            if not on:
                self.disconnect()
        return WLAN._active

    def connect(self, ssid: str, key: str = "") -> None:
        if not WLAN._active:
            raise OSError("Wifi Not Started")
        known = [ssid, key] == host.options["wifi"]
        WLAN._joined_us = time.clock_us() + _JOIN_US if known else None

    def disconnect(self) -> None:
        WLAN._joined_us = None

    def isconnected(self) -> bool:
        joined = WLAN._joined_us is not None and time.clock_us() >= WLAN._joined_us
        return joined and bool(host.registers[layout.WIFI_IN_RANGE])
