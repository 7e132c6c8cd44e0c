"""Where the links leave frames for the agent, so that no sender can crowd out the rest."""

import threading
from collections.abc import Callable

from edge_agent.clock import Clock
from edge_agent.ingest import Arrival, Reply

Answer = Callable[[Reply], None]

_SENDER_BYTES = 256 << 10  # of waiting frames; beyond it a sender's frames are dropped
_OVERHEAD_BYTES = 200  # what a waiting frame costs besides its data
_TURN_FRAMES = 64  # of one sender in one group


class Inbox:
    """A sender is a serial port or an MQTT topic, which the broker lets only its owner use."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._ready = threading.Condition(threading.Lock())
        self._waiting: dict[str, list[tuple[Arrival, Answer]]] = {}
        self._bytes: dict[str, int] = {}

    def put(self, sender: str, data: bytes, answer: Answer) -> None:
        """A frame that finds no room is dropped: its device will send the records again."""
        arrival = Arrival(data, sender, self._clock.monotonic_s())
        with self._ready:
            used = self._bytes.get(sender, 0)
            if used < _SENDER_BYTES:
                self._bytes[sender] = used + _size(arrival)
                self._waiting.setdefault(sender, []).append((arrival, answer))
                self._ready.notify()

    def take(self, timeout_s: float) -> list[tuple[Arrival, Answer]]:
        """A turn's worth from every sender. What comes during one commit makes the next group."""
        with self._ready:
            self._ready.wait_for(self._waiting.__len__, timeout_s)
            queues = self._waiting
            self._waiting, self._bytes = {}, {}
            for sender, queue in queues.items():
                if rest := queue[_TURN_FRAMES:]:
                    self._waiting[sender] = rest
                    self._bytes[sender] = sum(_size(arrival) for arrival, _ in rest)
        return [each for queue in queues.values() for each in queue[:_TURN_FRAMES]]


def _size(arrival: Arrival) -> int:
    return len(arrival.data) + _OVERHEAD_BYTES
