"""The three kinds of source. None is ever written to."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from edge_agent.archive.gateways import held_of
from edge_agent.archive.layout import is_archive, scratch
from edge_agent.archive.ledger import Receipt, take
from edge_agent.errors import TrackwayError
from edge_agent.exchange.envelope import Kind, unseal
from edge_agent.exchange.parcel import PAGE_ROWS, Held, Parcel, pack
from edge_agent.exchange.tokens import Keyring
from edge_agent.site.folder import RESULTS_FILE
from edge_agent.site.settings import SETTINGS_FILE
from edge_agent.store.database import STORE_FILE, Store
from host_tools.collect.remote import RemoteGateway, is_address

_FOLDER_PAGE_ROWS = 20 * PAGE_ROWS  # a card breaks off less often than a network


def check_apart(sources: Sequence[str], archive: Path) -> None:
    for path in map(Path, sources):
        if (path / SETTINGS_FILE).is_file() and archive.resolve().is_relative_to(path.resolve()):
            raise TrackwayError(f"{archive} is inside the site {path}. Name a folder elsewhere.")


def collect_from(
    source: str, ledger: Store, keyring: Keyring, everything: bool
) -> Iterator[Receipt]:
    """Yield a receipt for each page, once it is safe in the ledger."""
    path = Path(source)
    if (path / SETTINGS_FILE).is_file():
        yield from _from_folder(path, ledger, everything)
    elif path.is_dir():
        what = "an archive" if is_archive(path) else "a folder, but not a site"
        raise TrackwayError(f"It is {what}. Name a folder with a {SETTINGS_FILE}, or a bundle.")
    elif not path.exists():
        if not is_address(source):
            raise TrackwayError(
                "No such file or folder. A running gateway is named with its port, as in"
                " 192.168.4.1:8080."
            )
        gateway = RemoteGateway(source, keyring)
        yield from _in_pages(ledger, gateway.token.site, gateway.page, everything)
    else:
        with path.open("rb") as file:
            yield take(ledger, unseal(file, keyring, Kind.BUNDLE))


def _in_pages(
    ledger: Store, site: str, page: Callable[[Held], Parcel], everything: bool
) -> Iterator[Receipt]:
    held = Held() if everything else held_of(ledger, site)
    while True:
        with closing(page(held)) as parcel:
            receipt = take(ledger, parcel)
        yield receipt
        if receipt.label.reports is not None:
            return
        held = held._replace(cursor=receipt.label.until)


def _from_folder(site: Path, ledger: Store, everything: bool) -> Iterator[Receipt]:
    with ExitStack() as stack:
        if _lacks_index(site / STORE_FILE):
            site = _copied(site, stack.enter_context(scratch(ledger.path.parent)))
        with Store(site / STORE_FILE, untouched=True) as store:
            site_id = store.site_id
        path = site / STORE_FILE
        yield from _in_pages(ledger, site_id, lambda held: _ahead(_page_of(path, held)), everything)


def _page_of(path: Path, held: Held) -> Parcel:
    """A store without a log is read without locks, so check that nobody wrote to it meanwhile."""
    unlocked, before = not Path(f"{path}-wal").exists(), path.stat().st_mtime_ns
    with Store(path, untouched=True) as store:
        yield from pack(store, held, _FOLDER_PAGE_ROWS)
    if unlocked and path.stat().st_mtime_ns != before:
        raise TrackwayError("It changed while it was being read. Try again.")


def _ahead(parcel: Parcel) -> Parcel:
    """Read each message while the last is merged. One thread opens, reads and closes the store."""
    with ThreadPoolExecutor(1) as thread:
        try:
            coming = thread.submit(next, parcel, None)
            while message := coming.result():
                coming = thread.submit(next, parcel, None)
                yield message
        finally:
            thread.submit(parcel.close)


def _lacks_index(database: Path) -> bool:
    """SQLite cannot read a log without a file for its index."""
    return Path(f"{database}-wal").exists() and not Path(f"{database}-shm").exists()


def _copied(site: Path, folder: Path) -> Path:
    copy = folder / site.resolve().name
    copy.mkdir()
    for name in (SETTINGS_FILE, STORE_FILE, RESULTS_FILE):
        for path in site.glob(f"{name}*"):
            shutil.copyfile(path, copy / path.name)
    (copy / f"{STORE_FILE}-shm").touch()
    return copy
