"""Shares: what one gateway has been told, carried to others in a sealed file.

A share holds every fact that its site knows, and the keys of the devices that are not revoked.
Facts merge in any order, so shares can be repeated, and passed on from gateway to gateway.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from edge_agent.errors import TrackwayError
from edge_agent.exchange.bundle import write_sealed
from edge_agent.exchange.envelope import Kind, seal, unseal
from edge_agent.exchange.parcel import check_schema
from edge_agent.exchange.tokens import SHARE, Keyring, Token, own_token
from edge_agent.history.facts import (
    Assignment,
    Device,
    Erasure,
    Fact,
    Position,
    device_text,
    merged,
)
from edge_agent.history.naming import disputes
from edge_agent.site import Site
from edge_agent.site.assigning import describe
from edge_agent.site.files import holding
from edge_agent.site.forgetting import extend_tombstones, obey_tombstones, reuses
from edge_agent.site.importing import BULK_REFUSAL, discard_unfinished
from edge_agent.site.keys import Keys
from edge_agent.store.database import FACT_TABLES, Store
from edge_agent.store.schema import MIGRATIONS


class Taken(NamedTuple):
    news: Counter[str]  # by table, and `keys`
    conflicts: list[str]


def write_share(site: Site, path: Path) -> None:
    store = site.store
    with store.reading():
        by_kind: list[list[Any]] = [store.facts(kind) for kind in FACT_TABLES]
    write_facts(store, site.keys, list(chain(*by_kind)), path)


def write_facts(store: Store, keys: Keys, facts: list[Fact], path: Path) -> None:
    """Write a share of these facts, in the name of a site or of an archive's ledger."""
    allowed = [each for each in facts if isinstance(each, Device) and not each.revoked]
    content = {
        "schema": len(MIGRATIONS),
        "site": store.site_id,
        "facts": {
            name: [f for f in facts if type(f) is kind] for kind, name in FACT_TABLES.items()
        },
        "keys": [(each.id, keys.key(each.text)) for each in allowed if keys.has(each.text)],
    }
    write_sealed(store, path, seal(own_token(keys, store.site_id, SHARE), Kind.SHARE, [content]))


def take_share(site: Site, path: Path, keyring: Keyring) -> Taken:
    """A site remembers the token of each share that it has taken."""
    keyring = cache(keyring)  # it may have to ask the user
    content = _opened(path, keyring)
    facts: list[Fact] = [
        kind(*row) for kind, table in FACT_TABLES.items() for row in content["facts"][table]
    ]
    keys = {device_text(device): key for device, key in content["keys"]}
    for name, key in keys.items():
        if site.keys.has(name) and site.keys.key(name) != key:
            raise TrackwayError(
                f"{path} has another key for the device {name} than this site has, so nothing was"
                " taken. Revoke the device at one of the two gateways, and add its board anew."
            )
    new_keys = [name for name in keys if not site.keys.has(name)]
    for name in new_keys:  # before the devices, so that a running agent finds them
        site.keys.add(name, keys[name])
    if token := keyring(content["site"]):
        site.keys.add(f"{SHARE}-{token.site}", token.secret)
    overruled = list(_overruled(site.store, facts))
    news = Counter(FACT_TABLES[type(fact)] for fact in _merge(site, facts))
    site.update_broker()
    return Taken(news + Counter(keys=len(new_keys)), [*overruled, *_disputes(site.store)])


def remembered_token(site: Site, origin: str) -> Token | None:
    name = SHARE if origin == site.store.site_id else f"{SHARE}-{origin}"
    return Token(SHARE, origin, site.keys.key(name)) if site.keys.has(name) else None


def _opened(path: Path, keyring: Keyring) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            (content,) = unseal(file, keyring, Kind.SHARE)
        check_schema(content["schema"])
    except TrackwayError as error:
        raise TrackwayError(f"Nothing was taken from {path}. {error}") from error
    return dict(content)


def _merge(site: Site, theirs: list[Fact]) -> list[Fact]:
    """Either gateway may have assigned something to a subject that the other has forgotten."""
    store = site.store
    with holding(site.bulk_lock, BULK_REFUSAL):
        discard_unfinished(store)
        with store.writing():
            ours: list[Fact] = [*store.facts(Erasure), *store.facts(Assignment)]
            our_erasures, our_assignments = _unheard_of(ours, theirs)
            their_erasures, their_assignments = _unheard_of(theirs, ours)
            news = store.merge(theirs)
            unwitting = reuses(their_erasures, our_assignments)
            extend_tombstones(store, unwitting + reuses(our_erasures, their_assignments))
        # Even if none is new, since the last taking may have been cut short.
        if store.facts(Erasure):
            obey_tombstones(site)
    return news


def _unheard_of(facts: list[Fact], other: list[Fact]) -> tuple[list[Erasure], list[Assignment]]:
    """The erasures and assignments that would be news to the other side."""
    known: dict[object, Any] = {(type(each), each.id): each for each in other}
    news = [
        each
        for each in facts
        if not (held := known.get((type(each), each.id))) or merged(each, held) != held
    ]
    return (
        [each for each in news if isinstance(each, Erasure)],
        [each for each in news if isinstance(each, Assignment)],
    )


def _overruled(store: Store, facts: list[Fact]) -> Iterator[str]:
    """Two gateways changed one fact in different ways. Both will keep the same one of the two."""
    devices = store.devices() | {fact.id: fact for fact in facts if isinstance(fact, Device)}

    def told(fact: Assignment | Position) -> str:
        if isinstance(fact, Position):
            return f"{fact.id} at {fact.lat},{fact.lon}"
        return describe(fact, devices) if fact.kind else f"{fact.id} removed"

    for fact in facts:
        if isinstance(fact, Assignment | Position):
            for own in store.facts(type(fact), "id = ? AND version = ?", fact.id, fact.version):
                if own != fact:
                    dropped, kept = sorted([own, fact])
                    yield f"Kept {told(kept)}, and not {told(dropped)}. Check that."


def _disputes(store: Store) -> Iterator[str]:
    devices = store.devices()
    for pair in disputes(store.facts(Assignment)):
        told = "; ".join(f"{each.id} ({describe(each, devices)})" for each in pair)
        yield f"Neither counts where they overlap: {told}."
