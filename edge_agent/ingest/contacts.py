"""Counting frames and noting contact, without a write to the SD card for each."""

import math

from edge_agent.store.database import Store
from edge_agent.store.receipts import Contact, read_contacts
from firmware.wire.peer import Frame

_SOON_S = 1.0
_ROUTINE_S = 30.0  # for polls that bring no news


class Contacts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._all = read_contacts(store)
        self._changed: dict[int, Contact] = {}
        self._saved_s = -math.inf
        self._wait_s = _ROUTINE_S

    def of(self, device: int) -> Contact:
        """The device's contact, which the caller is about to change."""
        if device not in self._all:
            self._all[device] = Contact(device)
        contact = self._changed[device] = self._all[device]
        return contact

    def count_refusal(self, device: int, reason: str) -> None:
        contact = self.of(device)
        setattr(contact, reason, getattr(contact, reason) + 1)
        self.save_soon()

    def save_soon(self) -> None:
        self._wait_s = min(self._wait_s, _SOON_S)

    def note_live(self, device: int, frame: Frame, link: str, boot: int, at_s: float) -> None:
        contact = self.of(device)
        state = boot, frame.run, frame.config_version, frame.config_refused
        before = contact.boot, contact.run, contact.config_version, contact.config_refused
        if state != before or frame.stream != contact.stream:
            self._wait_s = 0
        contact.boot, contact.run, contact.config_version, contact.config_refused = state
        contact.link, contact.monotonic_s, contact.stream = link, at_s, frame.stream

    def save(self, now_s: float, anyway: bool) -> bool:
        """Within a transaction, write the changes if they are due, and say whether they were."""
        if not self._changed or not (anyway or now_s >= self._saved_s + self._wait_s):
            return False
        self._store.put("contacts", [tuple(vars(each).values()) for each in self._changed.values()])
        return True

    def committed(self, now_s: float) -> None:
        self._changed.clear()
        self._saved_s, self._wait_s = now_s, _ROUTINE_S
