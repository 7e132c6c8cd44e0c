"""A Bluetooth scan that keeps going.

MicroPython removes a handler that raises, and can do so before the handler's own code is even
reached. So the handler only copies into a ring made beforehand, and any silence is taken for a
lost handler or a stopped scan: starting again costs a few milliseconds.
"""

from firmware.hardware import Scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

BATCH = 8  # adverts a read; a whole ring of them as objects would take a quarter of the heap

_SCAN_RESULT = 5
_WINDOW_US = 30000  # as long as the interval; the defaults listen for 0.9% of the time
_SILENCE_MS = 2000
_SLOTS = 128
_MIN_ADVERT_BYTES = 18  # Eddystone telemetry alone; nothing shorter is a tag's
_MAX_ADVERT_BYTES = 31
_SLOT_BYTES = 8 + _MAX_ADVERT_BYTES  # address 6, RSSI, length, advert


class BleScanner(Scanner):
    """The handler may run on another thread. It alone moves `_head`, and `read` moves `_tail`."""

    def __init__(self, ble: "Any", clock_ms: "Callable[[], int]") -> None:
        self._ble = ble
        self._clock_ms = clock_ms
        self._ring = memoryview(bytearray(_SLOTS * _SLOT_BYTES))
        self._head = self._tail = 0
        self._heard = False
        self.dropped = 0
        self._start()

    def read(self) -> list[tuple[bytes, int, bytes]]:
        if self._heard:
            self._heard, self._alive_ms = False, self._clock_ms()
        elif self._clock_ms() - self._alive_ms >= _SILENCE_MS:
            self._start()
        adverts: list[tuple[bytes, int, bytes]] = []
        while self._tail != self._head and len(adverts) < BATCH:
            slot = bytes(self._ring[self._tail : self._tail + _SLOT_BYTES])
            adverts.append((slot[:6], slot[6] - 128, slot[8 : 8 + slot[7]]))
            self._tail = (self._tail + _SLOT_BYTES) % len(self._ring)
        return adverts

    def _start(self) -> None:
        self._alive_ms = self._clock_ms()
        if not self._ble.active():  # activating an active radio tears its whole stack down first
            self._ble.active(True)
        self._ble.irq(self._on_event)
        self._ble.gap_scan(None)
        self._ble.gap_scan(0, _WINDOW_US, _WINDOW_US)

    def _on_event(self, event: int, data: "Any") -> None:
        if event != _SCAN_RESULT:
            return
        self._heard = True
        try:
            self._push(data[1], data[3], data[4])
        except Exception:
            self.dropped += 1

    def _push(self, address: memoryview, rssi_dbm: int, advert: memoryview) -> None:
        size = len(advert)
        if not _MIN_ADVERT_BYTES <= size <= _MAX_ADVERT_BYTES:
            return
        ring, at = self._ring, self._head
        following = (at + _SLOT_BYTES) % len(ring)
        if following == self._tail:
            self.dropped += 1
            return
        ring[at : at + 6] = address
        ring[at + 6] = rssi_dbm + 128
        ring[at + 7] = size
        ring[at + 8 : at + 8 + size] = advert
        self._head = following
