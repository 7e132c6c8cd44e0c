"""Keeping an eye on the devices, and on the batteries of tags."""

import math

from edge_agent.alerts.book import (
    BATTERY,
    CONFLICT,
    DEAF,
    LATE_S,
    SILENT,
    STOLEN,
    Alert,
    Finding,
    Matter,
    spoken,
)
from edge_agent.alerts.deafness import deafness_s
from edge_agent.alerts.desk import Desk
from edge_agent.alerts.moments import Moment
from edge_agent.alerts.rules.devices import is_low, silence_limit_s
from edge_agent.history.dating import GATEWAY
from edge_agent.history.facts import READER, Device
from edge_agent.history.naming import name_at
from edge_agent.ingest import News, Sighting
from edge_agent.store.receipts import read_contacts, read_streams
from edge_agent.units import MINUTE_S
from firmware.wire.records import Heartbeat, Visit

_ROUND_S = 5
_RECONNECTING_S = 30 * MINUTE_S  # after the agent starts, devices get up to this long to find it


class Health:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._store = desk.site.store
        self._heard = {
            device: Moment(GATEWAY, contact.boot, contact.monotonic_s)
            for device, contact in read_contacts(self._store).items()
            if contact.boot is not None
        }
        self._started_s = math.inf
        self._round_s = -math.inf

    def observe(self, news: News) -> None:
        self._started_s = min(self._started_s, news.monotonic_s)
        silent = {matter.device for matter in self._desk.open if matter.kind == SILENT}
        for device in news.heard:
            self._heard[device.id] = self._desk.moments.now
            if device.name in silent:
                self._set(device, SILENT, False, "is heard again.")
        for device, stream, _ in news.conflicts:
            text = (
                "sends records that differ from those stored under the same numbers. Unless its"
                " flash was restored from a copy, its key is on two boards: then revoke it."
            )
            self._set(device, CONFLICT, True, text, about=str(stream))
        for device in {each.device for each in news.sightings if type(each.record) is Heartbeat}:
            self._check_heartbeat(device)
        for each in news.sightings:
            if type(each.record) is Visit and each.record.battery_mv and each.subject:
                self._check_tag(each, each.record.battery_mv)
        if news.monotonic_s >= self._round_s + _ROUND_S:
            self._round_s = news.monotonic_s
            self._make_round()

    def told_s(self, device: int) -> float:
        """The time up to which a device has told everything, as far as one can know."""
        streams = read_streams(self._store, "device = ?", device)
        missing = streams[-1].missing() if streams else []
        if device not in self._heard or (missing and missing[-1][1] == streams[-1].made):
            return -math.inf
        return self._desk.moments.seconds(self._heard[device])

    def _make_round(self) -> None:
        devices = self._desk.trails.devices
        for id_, heard in self._heard.items():
            if id_ in devices:
                self._check_silence(devices[id_], heard)
        troubled = {matter.device for matter in self._desk.open}
        for device in devices.values():
            if device.name in troubled:
                self._clear_past_troubles(device)
        for (kind, subject, device_name, _), alert in list(self._desk.open.items()):
            if subject and not device_name and kind != STOLEN:
                self._clear_if_retired(subject, alert)

    def _clear_if_retired(self, subject: str, alert: Alert) -> None:
        if not self._desk.trails.is_followed(subject):
            self._desk.book.clear(alert, f"{subject} no longer has a tag or tracker.")

    def _check_silence(self, device: Device, heard: Moment) -> None:
        settings, moments = self._desk.settings, self._desk.moments
        chosen = settings.reader_silence_s if device.role == READER else settings.tracker_silence_s
        limit_s = silence_limit_s(chosen, self._desk.trails.config(device.id))
        exact_s = moments.exact_s(heard)
        silent_s = moments.now_s - (moments.boot_s if exact_s is None else exact_s)
        has_waited = moments.now.clock_s - self._started_s >= min(limit_s, _RECONNECTING_S)
        is_ours = device.home == self._store.site_id
        if silent_s > limit_s and has_waited and is_ours:
            self._set(device, SILENT, True, f"has not been heard for {spoken(silent_s)}.")

    def _clear_past_troubles(self, device: Device) -> None:
        stream = self._store.value("SELECT stream FROM contacts WHERE device = ?", device.id)
        for matter, alert in list(self._desk.open.items()):
            if matter.device != device.name:
                continue
            if not self._is_in_use(device) or matter[:3] != self._matter(device, matter.kind)[:3]:
                self._desk.book.clear(alert, f"{device.name} has been taken off that job.")
            elif matter.kind == CONFLICT and stream and matter.about != str(stream):
                self._desk.book.clear(alert, f"{device.name} numbers its records afresh.")

    def _check_heartbeat(self, device: Device) -> None:
        """Go by the newest that the store has, whichever has just come."""
        moments = self._desk.moments
        query = """SELECT run, clock_s, battery_mv, reads FROM heartbeats WHERE device = ?
            AND stream = ? ORDER BY number DESC LIMIT 1"""
        streams = read_streams(self._store, "device = ?", device.id)
        newest = [row for s in streams for row in self._store.rows(query, device.id, s.stream)]
        *_, battery_mv, reads = max(
            newest, key=lambda r: moments.seconds(Moment(device.id, *r[:2]))
        )
        if battery_mv:
            was_low = self._matter(device, BATTERY) in self._desk.open
            low = is_low(battery_mv, self._desk.settings.low_battery_mv, was_low)
            self._set(device, BATTERY, low, _battery_words(low, battery_mv))
        if device.role == READER and reads:
            self._set(device, DEAF, False, "hears tags again.")
        elif device.role == READER and (deaf_s := deafness_s(self._desk, device.id)):
            text = f"is running, but has heard no tag for {spoken(deaf_s)}. Check its antenna."
            self._set(device, DEAF, True, text)

    def _check_tag(self, sighting: Sighting, battery_mv: int) -> None:
        matter = Matter(BATTERY, sighting.subject)
        if sighting.age_s is not None and sighting.age_s <= LATE_S:  # an old reading says little
            limit_mv = self._desk.settings.low_tag_battery_mv
            low = is_low(battery_mv, limit_mv, matter in self._desk.open)
            text = f"The tag of {sighting.subject} {_battery_words(low, battery_mv)}"
            self._turn(matter, low, Finding(text))

    def _set(
        self, device: Device, kind: str, holds: bool, text: str, about: str | None = None
    ) -> None:
        matter, target = self._matter(device, kind)._replace(about=about), self._target(device)
        if device.revoked or target is None or holds == (matter in self._desk.open):
            return
        who = device.name
        if target != device.name:
            who += f", {'at' if device.role == READER else 'on'} {target},"
        place = (target, *self._desk.trails.position(target)) if device.role == READER else ()
        self._turn(matter, holds, Finding(f"{who} {text}", *place))

    def _turn(self, matter: Matter, holds: bool, finding: Finding) -> None:
        alert = self._desk.open.get(matter)
        if holds and not alert:
            self._desk.book.open(matter, finding)
        elif alert and not holds:
            self._desk.book.clear(alert, finding.text)

    def _matter(self, device: Device, kind: str) -> Matter:
        """A tracker's alerts name its subject, and so are forgotten with it."""
        return Matter(kind, None if device.role == READER else self._target(device), device.name)

    def _target(self, device: Device) -> str | None:
        moments = self._desk.moments
        spells = self._desk.trails.naming.spells(device.role, device.text)
        return name_at(spells, moments.time_s(moments.now))

    def _is_in_use(self, device: Device) -> bool:
        return not device.revoked and self._target(device) is not None


def _battery_words(is_low: bool, battery_mv: int) -> str:
    return f"has a {'low' if is_low else 'sound'} battery: {battery_mv / 1000:.2f} V."
