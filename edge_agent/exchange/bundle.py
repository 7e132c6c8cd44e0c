"""Bundles: a parcel in a sealed file, for a USB stick."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from edge_agent.errors import TrackwayError
from edge_agent.exchange.envelope import Kind, seal
from edge_agent.exchange.parcel import Held, pack
from edge_agent.exchange.tokens import COLLECT, own_token
from edge_agent.formats.write import replacing
from edge_agent.site import Site
from edge_agent.site.backup import note_copy
from edge_agent.site.files import sync_folder
from edge_agent.store.changes import recognised
from edge_agent.store.database import Store, StoreError


def write_bundle(site: Site, path: Path, since: str | None = None) -> None:
    if since and not recognised(site.store, since):
        raise TrackwayError(
            f"{since!r} is no cursor of this site. Copy it from `trackway status ARCHIVE`, or"
            " leave --since out to bundle everything."
        )
    token = own_token(site.keys, site.store.site_id, COLLECT)
    write_sealed(site.store, path, seal(token, Kind.BUNDLE, pack(site.store, Held(since))))


def write_sealed(store: Store, path: Path, pieces: Iterable[bytes]) -> None:
    """Once this returns, the stick can be pulled."""
    if path.resolve().is_relative_to(store.path.parent.resolve()):
        raise TrackwayError(f"{path} is inside {store.path.parent}. Name a file elsewhere.")
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines(pieces)
    sync_folder(path.resolve().parent)
    with suppress(StoreError):  # a full disk is just when the data must get out
        note_copy(store, str(path.resolve()))
