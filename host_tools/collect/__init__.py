"""Gathering sites, bundles and running gateways into an archive."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from edge_agent.archive.gateways import read_gateway
from edge_agent.archive.ledger import Receipt, opened_ledger
from edge_agent.archive.publishing import is_behind, last_edition, publish
from edge_agent.archive.status import warnings
from edge_agent.errors import TrackwayError
from edge_agent.exchange.tokens import Keyring
from host_tools.collect.sources import check_apart, collect_from


def collect(
    sources: Sequence[str],
    archive: Path,
    keyring: Keyring,
    tell: Callable[[str], None],
    everything: bool = False,
) -> None:
    """A source that fails does not stop the others. Its error is raised once they are in.

    With no sources, the archive's files are written anew from its ledger.
    """
    check_apart(sources, archive)
    with opened_ledger(archive) as ledger:
        last = last_edition(archive, ledger) if sources else None
        failures: dict[str, str] = {}

        def gather(source: str) -> list[Receipt]:
            receipts: list[Receipt] = []
            try:
                for receipt in collect_from(source, ledger, keyring, everything):
                    receipts.append(receipt)
            except (TrackwayError, OSError) as error:
                failures[source] = _failure(source, error, bool(receipts))
            else:
                tell(_summary(source, receipts))
            return receipts

        taken = [(source, receipt) for source in sources for receipt in gather(source)]
        wanting = {site for _, receipt in taken for site in receipt.wanting}
        for source, site in {source: receipt.label.site for source, receipt in taken}.items():
            if site in wanting and not read_gateway(ledger, site).is_complete:
                gather(source)
        if is_behind(ledger) or not sources:
            publish(archive, ledger, last)
        for warning in warnings(archive):
            tell(warning)
    if failures:
        raise TrackwayError("\n".join(failures.values()))


def _summary(source: str, receipts: list[Receipt]) -> str:
    label = receipts[-1].label
    new = sum((receipt.new for receipt in receipts), Counter[str]())
    said = (
        f"{source}: gateway {label.site}, {new['fixes']:,} new fixes and {new['visits']:,} visits."
    )
    if any(receipt.is_restored for receipt in receipts):
        said += (
            " It was restored from a backup, and what was collected before is kept. If two gateways"
            " run from copies of one site, give one of them a new site and a `share`."
        )
    return said


def _failure(source: str, error: Exception, partly: bool) -> str:
    reason = f"{error.strerror or error}." if isinstance(error, OSError) else str(error)
    if partly:
        return f"{source} broke off; the next `collect` goes on from there. {reason}"
    return f"Nothing was taken from {source}. {reason}"
