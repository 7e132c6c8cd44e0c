"""Obeying erasures in the ledger, and getting back what proves not to have been covered.

A gateway's tombstone is final up to its moment of erasing. Whatever else goes here goes on the
strength of assignments and dates, which can change while gateways still hold the rows. So the
ledger notes where it deleted such rows, and has the gateways collected again once they are wanted.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from edge_agent.archive.conflicts import claims, standing_assignments
from edge_agent.exchange.parcel import erasures_digest
from edge_agent.history import spans
from edge_agent.history.dating import ClockName, Timeline
from edge_agent.history.facts import SUBJECT, TAG, TRACKER, Assignment, Device, Erasure, Fact
from edge_agent.history.naming import Naming, Spans, digest_of
from edge_agent.site.forgetting import erase_covered, extensions, lay_tombstones, reuses, sources
from edge_agent.store.clocks import read_dating
from edge_agent.store.database import Store
from edge_agent.store.erasing import Eraser
from edge_agent.store.source import holdings

Dates = dict[ClockName, Timeline | None]

_TOLD = "id IN (SELECT id FROM told)"
_REPAIR_S = 60  # a time that is typed in may be off by half of that either way


def bury(store: Store, subject: str, now_s: float) -> int:
    """Erase a subject by tombstones of the archive's own, and count its fixes and visits."""
    with store.writing():
        laid = [(store.site_id, each.id) for each in lay_tombstones(store, subject, now_s)]
        store.db.executemany("REPLACE INTO told VALUES (?, ?)", laid)
        store.db.execute("REPLACE INTO unpublished VALUES (1)")
        held = _count_rows(store)
        obey(store)
        return held - _count_rows(store)


def to_share(store: Store) -> list[Fact]:
    """The erasures for gateways, and the assignments that took up such a name on purpose."""
    meant = store.facts(Assignment, "id IN (SELECT assignment FROM knowing)")
    return [*store.facts(Erasure, _TOLD), *meant]


def _count_rows(store: Store) -> int:
    return sum(each.rows for each in holdings(store))


def obey(store: Store) -> bool:
    """Delete all that is erased, and tell whether there was any.

    Whatever is in doubt goes, since here the order of arrival tells nothing.
    """
    with store.writing():
        changes = store.db.total_changes
        _infer_tombstones(store)
        naming = _naming(store, standing_assignments(store))
        _withhold(store, naming)
        erase_covered(store, naming, laid_seq={})
        # What a gateway mined before it knew of an erasure may hold that subject in any form.
        unaware = "SELECT site FROM gateways WHERE erasures != ?"
        store.db.execute(
            f"DELETE FROM reports WHERE site IN ({unaware})", (erasures_digest(store, "told"),)
        )
        return store.db.total_changes > changes


def dates_relied_on(store: Store) -> Dates:
    """The dates, or None, of the runs from which visits were deleted."""
    runs = store.rows("SELECT * FROM undated")
    timelines = read_dating(store).timelines if runs else {}
    return {run: timelines.get(run) for run in runs}


def reconsider(store: Store, relied_on: Dates) -> bool:
    """Tell whether rows that were deleted are wanted now, so that all must be collected again."""
    _retract_tombstones(store)
    is_redated = any(
        _is_redated(relied_on[run], now) for run, now in dates_relied_on(store).items()
    )
    if is_wanted := is_redated or _is_named_now(store):
        store.db.execute("DELETE FROM withheld")
        store.db.execute("DELETE FROM undated")
    return is_wanted


def _naming(store: Store, assignments: Iterable[Assignment]) -> Naming:
    return Naming(store.facts(Device), assignments, store.facts(Erasure))


def _unwitting(store: Store) -> list[tuple[Assignment, float]]:
    """The `reuses` that a gateway made without knowing of the erasure."""
    knowing = set(store.rows("SELECT * FROM knowing"))
    reused = reuses(store.facts(Erasure), standing_assignments(store))
    return [(each, at_s) for each, at_s in reused if (each.id, at_s) not in knowing]


def _infer_tombstones(store: Store) -> None:
    """Such an assignment is blanked at its own version, so that its gateway's next one wins."""
    unwitting = _unwitting(store)
    for each, erasure in extensions(store, unwitting):
        store.merge([erasure])
        store.db.execute("REPLACE INTO inferred VALUES (?, ?, ?)", (erasure.id, *each[:2]))
    gone = {each for each, _ in unwitting}
    store.put("assignments", [Assignment(*each[:2]) for each in gone])
    for site, fields in list(claims(store, "assignments")):
        if (claim := Assignment(*fields)) in gone:
            query = "DELETE FROM claims WHERE facts = 'assignments' AND id = ? AND site = ?"
            store.db.execute(query, (claim.id, site))
        else:
            store.merge([claim])  # it may be the rival of one that was blanked
    store.db.execute(
        "DELETE FROM claims WHERE facts = 'assignments'"
        " AND version < (SELECT version FROM assignments WHERE id = claims.id)"
    )


def _retract_tombstones(store: Store) -> None:
    """Drop those inferred from an assignment that has since changed, or proved to be meant."""
    store.db.execute(
        """DELETE FROM inferred
        WHERE version < (SELECT version FROM assignments WHERE id = assignment)
        OR (assignment, (SELECT at_s FROM erasures WHERE id = erasure)) IN knowing"""
    )
    store.db.execute(
        "DELETE FROM erasures"
        " WHERE id NOT IN (SELECT id FROM told UNION SELECT erasure FROM inferred)"
    )


def _withhold(store: Store, naming: Naming) -> None:
    """Delete the erased rows, and note each span that held some and may yet be given a name."""
    final: defaultdict[str, Spans] = defaultdict(list)
    for each in store.facts(Erasure, f"{_TOLD} AND from_s < at_s"):
        final[each.digest].append((each.from_s, min(each.to_s, each.at_s)))
    eraser = Eraser(store)
    spoken_of = {*_nameable(store), *(each.digest for each in store.facts(Erasure))}
    for kind, source in sources(store):
        if kind == SUBJECT or not (erased := naming.erased(kind, source)):
            continue
        name, heard = digest_of(kind, source), _runs(store, source)
        if kind == TAG and not naming.spells(kind, source):
            erased = [spans.ALWAYS]  # nothing is kept that shows its id
        if final[name]:
            eraser.erase(kind, source, spans.union(final[name]))
        for span in spans.subtract(erased, final[name]):
            if eraser.erase(kind, source, [span], math.inf):
                row = (name, *span, name in spoken_of)
                store.db.execute("REPLACE INTO withheld VALUES (?, ?, ?, ?)", row)
        eraser.erase(kind, source, erased, math.inf)
        store.db.executemany("REPLACE INTO undated VALUES (?, ?)", heard - _runs(store, source))


def _runs(store: Store, tag: str) -> Counter[tuple[int, int]]:
    """How many visits of a tag each run of a reader holds."""
    return Counter(store.rows("SELECT device, run FROM visits WHERE tag = ?", tag))


def _nameable(store: Store) -> dict[str, tuple[str, str]]:
    """The assigned tags and all trackers, by their digests."""
    tags = [(TAG, each.source) for each in standing_assignments(store) if each.kind == TAG]
    trackers = [(TRACKER, each.text) for each in store.facts(Device, "role = ?", TRACKER)]
    return {digest_of(*each): each for each in tags + trackers}


def _is_named_now(store: Store) -> bool:
    if not (withheld := store.rows("SELECT * FROM withheld")):
        return False
    unwitting = {each for each, _ in _unwitting(store)}
    naming = _naming(store, set(standing_assignments(store)) - unwitting)
    nameable, buried = _nameable(store), {each.digest for each in store.facts(Erasure)}

    def is_named(name: str, from_s: float, to_s: float, was_spoken_of: bool) -> bool:
        if name not in nameable:  # a tag of which no fact speaks any more goes by its id again
            return was_spoken_of and name not in buried
        return any(s.from_s < to_s and from_s < s.to_s for s in naming.spells(*nameable[name]))

    return any(is_named(*row) for row in withheld)


def _is_redated(before: Timeline | None, now: Timeline | None) -> bool:
    """Whether a run has got its first date, or a wrong one was repaired. Drift does not count."""
    if before is None or now is None:
        return before is not now
    clock_s = before.points[:, 0]
    return bool(abs(now.time_s(clock_s) - before.time_s(clock_s)).max() > _REPAIR_S)
