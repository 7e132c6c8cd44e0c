"""A GNSS receiver that sleeps when told to, and takes its time to find a position."""

from collections.abc import Callable

from firmware.drivers.fix import ROLLOVER_S
from hw_sim.sensors.gnss_bytes import Position, nmea, sentence, ubx_message

# Built here from the makers' rules, so that a wrong byte in the firmware leaves it awake.
_SLEEP_COMMANDS = {
    "ublox": ubx_message(0x02, 0x41, bytes(8) + b"\x06\0\0\0" + b"\x08\0\0\0"),
    "mtk": sentence("PMTK161,0"),
}
COLD_START_S = 30
HOT_START_S = 2
ORBITS_LAST_S = 4 * 3600


class GnssReceiver:
    """Powered up at `now_s`. All times are true Unix seconds.

    `locate` gives the position at a time, or None where there is no sky. `family` is the
    firmware's `receiver` setting. A start is hot while it has the satellites' orbits, which take
    a cold start's time under open sky to receive and last four hours.
    """

    def __init__(
        self,
        locate: Callable[[int], Position | None],
        now_s: float,
        family: str = "ublox",
        speak: Callable[[int, Position | None], bytes] = nmea,
        rolled_over: bool = False,
    ) -> None:
        self._locate = locate
        self._sleep_command = _SLEEP_COMMANDS.get(family)
        self._speak = speak
        self._date_error_s = ROLLOVER_S if rolled_over else 0
        self._told_to_sleep = self._pin_low = False
        self._orbits_s = float("-inf")
        self._woke_s = now_s
        self._found_s = now_s + COLD_START_S
        self._earlier_awake_s = 0.0

    @property
    def awake(self) -> bool:
        return not (self._told_to_sleep or self._pin_low)

    def awake_s(self, now_s: float) -> float:
        """How long it has drawn its working current in all."""
        return self._earlier_awake_s + (now_s - self._woke_s if self.awake else 0)

    def hear(self, data: bytes, now_s: float) -> None:
        """Take one write of the board's. Any but the sleep command wakes it."""
        if data:
            self._change(data == self._sleep_command, self._pin_low, now_s)

    def set_on_pin(self, high: bool, now_s: float) -> None:
        self._change(self._told_to_sleep, not high, now_s)

    def output(self, unix_s: int) -> bytes:
        """What it sends for one whole second: nothing while it sleeps."""
        if not self.awake:
            return b""
        position = self._locate(unix_s) if unix_s >= self._found_s else None
        if position is not None and unix_s - self._woke_s >= COLD_START_S:
            self._orbits_s = unix_s
        return self._speak(unix_s - self._date_error_s, position)

    def _change(self, told_to_sleep: bool, pin_low: bool, now_s: float) -> None:
        was_awake, awake_s = self.awake, self.awake_s(now_s)
        self._told_to_sleep, self._pin_low = told_to_sleep, pin_low
        if self.awake != was_awake:
            self._earlier_awake_s, self._woke_s = awake_s, now_s
            hot = now_s - self._orbits_s <= ORBITS_LAST_S
            self._found_s = now_s + (HOT_START_S if hot else COLD_START_S)
