"""Erasing a subject for good: tombstones first, so that nothing returns while rows are deleted."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from edge_agent.alerts.listing import erase_alerts_before
from edge_agent.errors import TrackwayError
from edge_agent.history import spans
from edge_agent.history.facts import (
    READER,
    SUBJECT,
    TAG,
    TRACKER,
    Assignment,
    Device,
    Erasure,
    digest,
    tag_key,
)
from edge_agent.history.naming import Naming, Spans, digest_of
from edge_agent.site import Site
from edge_agent.site.files import holding
from edge_agent.site.folder import RESULTS_FILE
from edge_agent.site.importing import BULK_REFUSAL, discard_unfinished
from edge_agent.site.names import nearest_hint
from edge_agent.site.succession import named_subjects
from edge_agent.store.database import Store
from edge_agent.store.erasing import Eraser, erase_mentions, scrub
from edge_agent.store.source import holdings
from edge_agent.web.lookups import erase_lookups


def sources_of(store: Store, subject: str) -> dict[tuple[str, str], Spans]:
    """When each tag, tracker or imported track stood for the subject. Refuses an unknown one."""
    naming, known = store.naming(), sources(store)
    found = {each: own for each in known if (own := naming.claimed_for(subject, *each))}
    if not (found or naming.erased(SUBJECT, subject) or subject in named_subjects(store)):
        names = {spell.name for each in known for spell in naming.spells(*each)}
        raise TrackwayError(f"The site has no subject {subject!r}.{nearest_hint(subject, names)}")
    return found


def forget(site: Site, subject: str, now_s: float) -> int:
    """Return the number of fixes and visits erased. If it is cut short, run it again."""
    store = site.store
    with holding(site.bulk_lock, BULK_REFUSAL):
        discard_unfinished(store)
        lay_tombstones(store, subject, now_s)
        return obey_tombstones(site)


def reuses(
    erasures: Iterable[Erasure], assignments: Iterable[Assignment]
) -> list[tuple[Assignment, float]]:
    """Each assignment to a forgotten name, with each moment at which that was forgotten."""
    moments = defaultdict(set)
    for erasure in erasures:
        moments[erasure.digest].add(erasure.at_s)
    return [
        (each, at_s)
        for each in (assignments if moments else ())
        if each.kind not in ("", READER)
        for at_s in sorted(moments.get(digest_of(SUBJECT, each.target), ()))
    ]


def extend_tombstones(store: Store, unwitting: Iterable[tuple[Assignment, float]]) -> None:
    """Undo `reuses` that were made without knowing of the erasure: they are to the same subject."""
    with store.writing():
        for each, erasure in extensions(store, unwitting):
            store.merge([erasure, each.removed()])
            store.merge(_leftovers(store, [(each.kind, each.source)], erasure.at_s))


def extensions(
    store: Store, unwitting: Iterable[tuple[Assignment, float]]
) -> Iterator[tuple[Assignment, Erasure]]:
    """Each of those assignments, with each tombstone that takes its place."""
    assigned = {each.source for each in store.facts(Assignment, "kind = ?", TRACKER)}
    trackers = [d for d in store.facts(Device, "role = ?", TRACKER) if d.text not in assigned]
    for each, at_s in unwitting:
        by_name = [d for d in trackers if (TAG, tag_key(d.name)) == (each.kind, each.source)]
        covered = [(each.kind, each.source), *((TRACKER, d.text) for d in by_name)]
        erased = {source: [(each.from_s, each.to_s)] for source in covered}
        yield from ((each, erasure) for erasure in _erasures(erased, at_s))


def lay_tombstones(store: Store, subject: str, now_s: float) -> list[Erasure]:
    query = "SELECT max(to_s) + 1 FROM chunks WHERE kind = ? AND name = ?"
    with store.writing():
        until_s = max(now_s, store.value(query, SUBJECT, subject) or -math.inf)
        # The name itself is free again from now on. A tag stays erased until it is assigned anew.
        erased = sources_of(store, subject) | {(SUBJECT, subject): [(-math.inf, until_s)]}
        own = store.facts(Assignment, f"target = ? AND kind != '{READER}'", subject)
        erasures = list(_erasures(erased, now_s))
        store.merge([*erasures, *(each.removed() for each in own)])
        store.merge(leftovers := _leftovers(store, erased, now_s))
        erase_mentions(store, "subject", subject)
    return erasures + leftovers


def _leftovers(store: Store, erased: Iterable[tuple[str, str]], now_s: float) -> list[Erasure]:
    """Tombstones for the rest of the past of each tag that nobody else has borne.

    A tag stays on a bike before and after its assignment, so those visits are likely the subject's
    too. But another gateway may know better, so any assignment takes precedence over these.
    """
    naming, past = store.naming(), [(-math.inf, now_s)]
    bare = [each for each in erased if each[0] == TAG and not naming.spells(*each)]
    rest = {each: past for each in bare if spans.subtract(past, naming.erased(*each))}
    return list(_erasures(rest, at_s=-math.inf))


def obey_tombstones(site: Site) -> int:
    """Erase all that the store's tombstones cover, such as those merged from another gateway.

    The caller holds the site's bulk lock.
    """
    store = site.store
    # What is in doubt and came after a tag's tombstone belongs to whoever has the tag now.
    laid_seq = dict(store.rows("SELECT digest, max(seq) FROM erasures GROUP BY digest"))
    count = erase_covered(store, store.naming(), laid_seq)
    discard_results(site)
    scrub(store)
    return count


def erase_covered(store: Store, naming: Naming, laid_seq: Mapping[str, float]) -> int:
    """Delete the rows of a site's store, or of an archive's ledger, that tombstones cover."""
    eraser = Eraser(store)
    erased = {each: own for each in sources(store) if (own := naming.erased(*each))}
    count = 0
    for (kind, source), own in erased.items():
        count += eraser.erase(kind, source, own, laid_seq.get(digest_of(kind, source), math.inf))
        if kind == TAG and not naming.spells(kind, source):
            erase_mentions(store, "tag", source)
    _erase_names(store, naming)
    erase_lookups(store)
    return count


def _erase_names(store: Store, naming: Naming) -> None:
    """Alerts and orders that name a forgotten subject, unless the name is in use again."""
    tables = ("alerts", "wanted", "guards", "fences")
    query = " UNION ".join(f"SELECT subject FROM {table}" for table in tables)
    named = {subject for (subject,) in store.rows(query)}
    if erased := {subject for subject in named if subject and naming.erased(SUBJECT, subject)}:
        in_use = {spell.name for each in sources(store) for spell in naming.spells(*each)}
        for subject in erased - in_use:
            erase_mentions(store, "subject", subject)
        for subject in erased & in_use:
            # One with no date yet may be the new bearer's, and goes once it proves older.
            until_s = naming.erased(SUBJECT, subject)[-1][1]
            erase_alerts_before(store, until_s, "subject = ?", subject)


def discard_results(site: Site) -> None:
    for path in site.path.glob(f"{RESULTS_FILE}*"):
        path.unlink()


def sources(store: Store) -> set[tuple[str, str]]:
    """All that has rows or an assignment, and stands for a subject."""
    assigned = store.facts(Assignment, f"kind NOT IN ('', '{READER}')")
    alarmed = {(TAG, tag) for (tag,) in store.rows("SELECT DISTINCT tag FROM alarms")}
    return {each[:2] for each in holdings(store)} | {each[2:4] for each in assigned} | alarmed


def _erasures(erased: dict[tuple[str, str], Spans], at_s: float) -> Iterator[Erasure]:
    for source, own in erased.items():
        for from_s, to_s in own:
            content = (digest_of(*source), from_s, to_s, at_s)
            yield Erasure(digest(*content), 1, *content)
