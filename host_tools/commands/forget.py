import time
from pathlib import Path

import click

from edge_agent.archive.layout import is_archive
from edge_agent.archive.ledger import opened_ledger
from edge_agent.archive.tombstones import bury
from edge_agent.site import Site
from edge_agent.site.backup import copies
from edge_agent.site.forgetting import forget, sources_of
from edge_agent.store.database import Store
from edge_agent.store.status import Now
from host_tools.site_options import say, site_argument


@click.command("forget")
@site_argument
@click.argument("subject")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
def command(path: Path, subject: str, yes: bool) -> None:
    """Erase a subject's fixes, visits, assignments, alerts and results for good.

    What its tags and trackers send from now on is dropped too, until they are assigned anew.
    SITE can also be an archive.
    """
    (_forget_in_archive if is_archive(path) else _forget_at_site)(path, subject, yes)


def _forget_at_site(path: Path, subject: str, yes: bool) -> None:
    with Site(path) as site:
        _confirm(
            site.store,
            subject,
            yes,
            "If another gateway has had one of its tags on someone else, take its `share` first.",
            "The store will be rebuilt. Until that ends, records and alerts wait on devices.",
        )
        count = forget(site, subject, Now.of(site).time_s or time.time())
        known_copies = copies(site.store)
    say(
        f"Erased {subject}: {count:,} fixes and visits. Mined results will be made again.",
        "Out of reach from here:",
        *(f"  the copy at {place}" for place in known_copies),
        "  files that were imported or exported, and images of this disk",
        "  alerts that were delivered, and whatever their receivers keep",
        "  archives and other gateways, until the next `collect` or `share`",
        "  the devices' flash, until its space is used again",
    )


def _forget_in_archive(archive: Path, subject: str, yes: bool) -> None:
    # These bring in pyarrow, for which a gateway need not wait.
    from edge_agent.archive.publishing import publish
    from edge_agent.archive.status import warnings

    with opened_ledger(archive) as ledger:
        _confirm(ledger, subject, yes)
        count = bury(ledger, subject, time.time())
        publish(archive, ledger)
        say(
            f"Erased {subject}: {count:,} fixes and visits.",
            *warnings(archive),
            "Out of reach from here:",
            "  bundles, exported files and copies of the archive",
            f"  the gateways, until they take what `trackway share {archive} -o FILE` writes",
        )


def _confirm(store: Store, subject: str, yes: bool, *cautions: str) -> None:
    sources_of(store, subject)
    if not yes:
        say(*cautions)
        click.confirm(f"Erase {subject!r}? This cannot be undone.", abort=True, err=True)
