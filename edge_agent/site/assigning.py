"""Adding, ending, correcting and removing assignments. Each call is all or nothing."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import combinations, count
from shlex import quote
from typing import NamedTuple

from edge_agent.errors import TrackwayError
from edge_agent.history.facts import READER, TAG, Assignment, Device, Position, digest, tag_key
from edge_agent.history.naming import by_source, digest_of, overlap, source_name
from edge_agent.site import Site
from edge_agent.site.names import DeviceIndex, checked_name
from edge_agent.site.succession import pass_on
from edge_agent.store.database import Store
from edge_agent.table import LAT, LON, Cell, Column, Table
from edge_agent.units import format_time
from firmware.wire.tags import MAX_TAGS

_ID_DIGITS = 12
_COLUMNS = (
    *(Column(name, Cell.TEXT) for name in ("id", "kind", "source", "target")),
    *(Column(name, Cell.TIME) for name in ("from", "to")),
    LAT,
    LON,
)


class Wish(NamedTuple):
    """An assignment as a user asks for it. A source that names no device is a tag."""

    source: str
    target: str
    from_s: float = -math.inf
    to_s: float = math.inf
    lat: float | None = None  # of a reader's station
    lon: float | None = None
    origin: str = ""  # the file and line that asked for it, for messages


@contextmanager
def located(origin: str) -> Iterator[None]:
    """Say where in a file the cause of an error lies."""
    try:
        yield
    except TrackwayError as error:
        raise TrackwayError(f"{origin}: {error}" if origin else str(error)) from error


def assign(site: Site, wishes: Sequence[Wish], *, correcting: bool = False) -> list[Assignment]:
    """Return the assignments that were added or changed; one that already stands is neither.

    With `correcting`, as for a table that is loaded again, a wish that overlaps an earlier
    assignment of the same source to the same target gives that one its dates.
    """
    store = site.store
    with store.writing():
        devices = DeviceIndex(store.facts(Device))
        known = {each.id: each for each in store.facts(Assignment)}
        unclaimed = by_source(known.values())
        changed: dict[str, tuple[Assignment, str]] = {}
        asked = set()
        for wish in wishes:
            with located(wish.origin):
                wanted = _checked(store, devices, wish)
            if wanted not in asked:
                asked.add(wanted)
                earlier = _claim(unclaimed.get(wanted[2:4], []), wanted, correcting)
                if not earlier or earlier[2:] != wanted[2:]:
                    new = _after(earlier, wanted) if earlier else _identified(wanted, known)
                    known[new.id] = new
                    changed[new.id] = new, wish.origin
        return _commit(site, list(changed.values()))


def end(site: Site, source: str, to_s: float) -> Assignment:
    """End the assignment that a source has at `to_s`."""
    with site.store.writing():
        named = _named(DeviceIndex(site.store.facts(Device)), source)
        where = "kind = ? AND source = ? AND from_s < ?3 AND ?3 <= to_s"
        running = site.store.facts(Assignment, where, *named, to_s)
        if not running:
            raise TrackwayError(
                f"{source} has no assignment to end at {format_time(to_s)}. To give it one that"
                " ends then, name its subject or station too."
            )
        return _commit(site, [(_after(e, e._replace(to_s=to_s)), "") for e in running])[0]


def correct(
    site: Site, id_: str, target: str | None, from_s: float | None, to_s: float | None
) -> Assignment:
    """Change what is given, and leave what is None."""
    with site.store.writing():
        earlier = _find(site.store, id_)
        wanted = earlier._replace(
            target=earlier.target if target is None else checked_name(target, "a name"),
            from_s=earlier.from_s if from_s is None else from_s,
            to_s=earlier.to_s if to_s is None else to_s,
        )
        _check_dates(wanted)
        return _commit(site, [(_after(earlier, wanted), "")])[0]


def remove(site: Site, id_: str) -> Assignment:
    with site.store.writing():
        earlier = _find(site.store, id_)
        site.store.merge([earlier.removed()])
        return earlier


def describe(assignment: Assignment, devices: dict[int, Device]) -> str:
    _, _, kind, _, target, from_s, to_s = assignment
    since = f" from {format_time(from_s)}" if math.isfinite(from_s) else ""
    until = f" until {format_time(to_s)}" if math.isfinite(to_s) else ""
    where = "at" if kind == READER else "on"
    return f"{kind} {source_name(assignment, devices)} {where} {target}{since}{until}"


def assignment_table(store: Store) -> Table:
    """It can be edited and loaded again."""
    devices = store.devices()
    positions = {each.id: each[2:] for each in store.facts(Position)}
    rows = [
        (
            each.id,
            each.kind,
            source_name(each, devices),
            each.target,
            *(time_s if math.isfinite(time_s) else None for time_s in (each.from_s, each.to_s)),
            *((positions.get(each.target) if each.kind == READER else None) or (None, None)),
        )
        for each in sorted(store.facts(Assignment, "kind != ''"), key=lambda each: each.from_s)
    ]
    return Table.from_rows(_COLUMNS, sorted(rows, key=lambda row: row[1:3]))


def enrolment_warning(tags: int) -> str | None:
    if tags <= MAX_TAGS:
        return None
    return (
        f"{tags:,} tags are assigned, and a reader holds {MAX_TAGS:,}. It ignores the rest unless"
        " its tag_prefixes cover them: see `trackway device config`."
    )


def _named(devices: DeviceIndex, source: str) -> tuple[str, str]:
    source = checked_name(source, "a tag or device")
    device = devices.get(source)
    return (device.role, device.text) if device else (TAG, tag_key(source))


def _checked(store: Store, devices: DeviceIndex, wish: Wish) -> Assignment:
    """The assignment that a wish stands for, without an id. Its position is stored at once."""
    kind, source = _named(devices, wish.source)
    target = checked_name(wish.target, "a subject or station")
    from_s = _start_s(store, kind, source, wish)
    wanted = Assignment("", 0, kind, source, target, float(from_s), float(wish.to_s))
    _check_dates(wanted)
    if wish.lat is not None or wish.lon is not None:
        if kind != READER:
            raise TrackwayError(f"Only a station has a position, and {wish.source} is no reader.")
        _place(store, target, wish.lat, wish.lon)
    return wanted


def _start_s(store: Store, kind: str, source: str, wish: Wish) -> float:
    """With no start given, a tag's next bearer must not claim a past that `forget` has erased."""
    if wish.from_s > -math.inf:
        return wish.from_s
    query = "SELECT max(to_s) FROM erasures WHERE digest = ? AND at_s = ? AND to_s < ?"
    return store.value(query, digest_of(kind, source), -math.inf, wish.to_s) or -math.inf


def _check_dates(wanted: Assignment) -> None:
    if wanted.from_s >= wanted.to_s:
        raise TrackwayError("An assignment must begin before it ends.")


def _place(store: Store, station: str, lat: float | None, lon: float | None) -> None:
    if lat is None or lon is None or not (abs(lat) <= 90 and abs(lon) <= 180):
        raise TrackwayError(
            f"{station} needs a lat in -90..90 and a lon in -180..180, not {lat} and {lon}."
        )
    known = store.facts(Position, "id = ?", station)
    if not known or known[0][2:] != (lat, lon):
        store.merge([Position(station, known[0].version + 1 if known else 1, lat, lon)])


def _claim(unclaimed: list[Assignment], wanted: Assignment, correcting: bool) -> Assignment | None:
    """Take out the earlier assignment that this one repeats or corrects, if there is one."""
    for earlier in unclaimed:
        corrects = correcting and earlier.target == wanted.target and overlap(earlier, wanted)
        if corrects or earlier[2:] == wanted[2:]:
            unclaimed.remove(earlier)
            return earlier
    return None


def _after(earlier: Assignment, wanted: Assignment) -> Assignment:
    return wanted._replace(id=earlier.id, version=earlier.version + 1)


def _identified(wanted: Assignment, known: dict[str, Assignment]) -> Assignment:
    """Derive the id from the content, so that one table loaded at two gateways merges as one."""
    ids = (digest(*wanted[2:6], attempt)[:_ID_DIGITS] for attempt in count())
    return wanted._replace(id=next(id_ for id_ in ids if id_ not in known), version=1)


def _find(store: Store, id_: str) -> Assignment:
    for found in store.facts(Assignment, "id = ? AND kind != ''", id_.strip().lower()):
        return found
    raise TrackwayError(f"No assignment has the id {id_!r}. `trackway assign SITE` lists them.")


def _commit(site: Site, changes: list[tuple[Assignment, str]]) -> list[Assignment]:
    """Store the changes, unless they leave a source with two assignments at once."""
    origins, before = dict(changes), site.store.facts(Assignment)
    site.store.merge(origins)
    for group in by_source(site.store.facts(Assignment)).values():
        for earlier, later in combinations(sorted(group, key=origins.__contains__), 2):
            if later in origins and overlap(earlier, later):
                with located(origins[later]):
                    raise _overlapping(site, earlier, later, both_new=earlier in origins)
    pass_on(site.store, before, origins)
    return list(origins)


def _overlapping(site: Site, earlier: Assignment, new: Assignment, both_new: bool) -> TrackwayError:
    devices = site.store.devices()
    start = f"trackway assign {quote(str(site.path))}"
    when = format_time(new.from_s) if new.from_s > earlier.from_s else "TIME"
    if both_new:
        advice = "Give them dates that do not overlap."
    elif earlier.to_s == math.inf and earlier.target != new.target:
        source = quote(source_name(earlier, devices))
        advice = f"End that one first: `{start} {source} --to {when}`"
        advice += ", and start this one with --from." if when == "TIME" else "."
        advice += f" If it was a mistake: `{start} --correct {earlier.id} {quote(new.target)}`."
    else:
        advice = (
            f"Correct that one instead: `{start} --correct {earlier.id} --from TIME --to TIME`."
        )
    return TrackwayError(
        f"The {describe(new, devices)} would overlap the {describe(earlier, devices)}. {advice}"
    )
