"""What ingest knows of the site's devices and assignments, kept up with other processes' edits."""

import logging
import math
import os
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from edge_agent.errors import TrackwayError
from edge_agent.history.facts import TAG, Assignment, Device
from edge_agent.history.naming import Spell
from edge_agent.site import Site
from edge_agent.site.assigning import enrolment_warning
from edge_agent.site.devices import credentials
from firmware.wire import Config
from firmware.wire.ccm import TAG_BYTES
from firmware.wire.peer import FrameError, Peer
from firmware.wire.tags import MAX_TAGS, TagSet

log = logging.getLogger(__name__)

_WATCHED_TABLES = ("devices", "assignments", "erasures", "configs", "boot_marks")
_NEWEST = "SELECT " + ", ".join(f"(SELECT max(seq) FROM {table})" for table in _WATCHED_TABLES)


@dataclass(slots=True)
class Member:
    device: Device
    peer: Peer
    spells: list[Spell]  # its subjects or stations
    config: tuple[int, Config] | None  # only its home gateway configures it


class Roster:
    def __init__(self, site: Site, random: Callable[[int], bytes] = os.urandom) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESCCM

        self._cipher = partial(AESCCM, tag_length=TAG_BYTES)
        self._site = site
        self._random = random
        self._peers: dict[int, Peer] = {}
        self._newest: tuple[int | None, ...] = ()
        self.refresh(None)

    def refresh(self, now_s: float | None) -> bool:
        """Read what has been edited, and say whether that includes a mark of the time."""
        store = self._site.store
        (newest,) = store.rows(_NEWEST)
        if newest[:-1] != self._newest[:-1]:  # more than a new mark of the time
            self.devices = store.devices()
            self.naming = store.naming()
            self._members: dict[int, Member | None] = {}
            tags = store.facts(Assignment, f"kind = '{TAG}'")
            self._tags = sorted(tags, key=lambda each: -each.to_s)
            self._current = -1
        self._enrol(-math.inf if now_s is None else now_s)
        has_new_mark: bool = newest[-1:] != self._newest[-1:]
        self._newest = newest
        return has_new_mark

    def _enrol(self, now_s: float) -> None:
        """Enrol the tags with an assignment that is not known to be over."""
        current = bisect_left(self._tags, -now_s, key=lambda each: -each.to_s)
        if current != self._current:
            self._current = current
            tags = list(dict.fromkeys(each.source for each in self._tags[:current]))
            if warning := enrolment_warning(len(tags)):
                log.warning(warning)
            self.enrolled = TagSet.of(tags[:MAX_TAGS])

    def member(self, id_: int) -> Member:
        """Raises FrameError for a device whose frames are not to be opened."""
        device = self.devices.get(id_)
        if device and device.revoked:
            raise FrameError("revoked")
        if device and id_ not in self._members:
            self._members[id_] = self._admit(device)
        if member := self._members.get(id_):
            return member
        raise FrameError("unknown")

    def _admit(self, device: Device) -> Member | None:
        try:
            key = self._site.keys.key(device.text)
        except (TrackwayError, OSError) as error:
            log.error("Cannot hear %s: %s", device.name, error)
            return None
        if device.id not in self._peers:
            self._peers[device.id] = Peer(device.id, self._cipher(key), self._random)
        config = None
        if device.home == self._site.store.site_id:
            _, choices, version = credentials(self._site, device)
            config = version, choices
        spells = self.naming.spells(device.role, device.text)
        return Member(device, self._peers[device.id], spells, config)
