"""The part of the API that only a site has: how it stands, and what an operator may change."""

from collections.abc import Callable
from typing import Any

from flask import Blueprint, request

from edge_agent.alerts import orders
from edge_agent.alerts.listing import acknowledge
from edge_agent.alerts.moments import Moments
from edge_agent.alerts.trails import Trails
from edge_agent.alerts.whereabouts import whereabouts
from edge_agent.clock import machine_clock
from edge_agent.errors import TrackwayError
from edge_agent.formats.text import records
from edge_agent.history.facts import TRACKER, Assignment
from edge_agent.site import Site, assigning
from edge_agent.site.devices import find_device
from edge_agent.site.timesetting import set_time
from edge_agent.units import parse_time_s
from edge_agent.web.live.library import Library
from edge_agent.web.live.standing import standing
from edge_agent.web.lookups import Lookups

Json = dict[str, Any]


def operations_blueprint(library: Library, lookups: Lookups) -> Blueprint:
    api = Blueprint("operations", __name__, url_prefix="/api")

    @api.get("/status")
    def status() -> Json:
        with Site(library.path, read_only=True) as site:
            found = standing(site)
        if any(device["last_fix"] for device in found["devices"]):
            lookups.note(asker(), "status", [None])
        return found

    @api.get("/whereabouts")
    def where() -> Json:
        if not (name := request.args.get("subject")):
            raise TrackwayError("Add ?subject= with a name or a tag's id.")
        with Site(library.path, read_only=True) as site:
            found = _whereabouts(site, name)
        lookups.note(asker(), "whereabouts", [found["subject"]])
        return found

    @api.post(f"/<any({', '.join(_CHANGES)}):change>")
    def change(change: str) -> Json:
        with Site(library.path) as site:
            _CHANGES[change](site)
        return {"done": change}

    return api


def asker() -> str:
    return request.remote_addr or "unknown"


def _whereabouts(site: Site, name: str) -> Json:
    subject = Trails(site, Moments.of(site)).subject_called(name, or_new_tag=True)
    sightings, guesses = whereabouts(site, subject)
    return {
        "subject": subject,
        "watched": subject in orders.watch_list(site.store),
        "armed": subject in orders.guards(site.store),
        "sightings": list(records(sightings)),
        "next": list(records(guesses)),
    }


def _given(name: str) -> str:
    """Only JSON is taken, which no form on another site can send."""
    body = request.get_json()
    value = body.get(name) if isinstance(body, dict) else None
    if not isinstance(value, str) or not value.strip() or not value.isprintable():
        raise TrackwayError(f"Give {name!r} as printable text.")
    return value


def _assign_tracker(site: Site) -> None:
    """A tracker that is on another subject comes off that one at the same moment."""
    device, subject = find_device(site, _given("tracker")), _given("subject").strip()
    if device.role != TRACKER:
        raise TrackwayError(f"{device.name} is a reader, not a tracker.")
    from_s = parse_time_s(_given("from"))
    with site.store.writing():
        where = "kind = ? AND source = ? AND from_s < ?3 AND ?3 < to_s"
        if site.store.facts(Assignment, where, TRACKER, device.text, from_s):
            assigning.end(site, device.name, from_s)
        assigning.assign(site, [assigning.Wish(device.name, subject, from_s)])


def _set_clock(site: Site) -> None:
    set_time(site.store, machine_clock(site.settings.trust_clock), parse_time_s(_given("time")))


_CHANGES: dict[str, Callable[[Site], object]] = {
    "watch": lambda site: orders.watch(site, _given("subject")),
    "unwatch": lambda site: orders.unwatch(site, _given("subject")),
    "arm": lambda site: orders.arm(site, [_given("subject")]),
    "disarm": lambda site: orders.disarm(site, [_given("subject")]),
    "acknowledge": lambda site: acknowledge(site, [_given("id")], f"the page at {asker()}"),
    "assign": _assign_tracker,
    "clock": _set_clock,
}
