from pathlib import Path

import click

from edge_agent.archive.layout import is_archive
from edge_agent.archive.ledger import opened_ledger
from edge_agent.archive.tombstones import to_share
from edge_agent.exchange.share import remembered_token, take_share, write_facts, write_share
from edge_agent.exchange.tokens import SHARE, Token
from edge_agent.site import Site
from edge_agent.site.keys import Keys
from host_tools import token_options
from host_tools.site_options import say, site_argument


@click.command("share")
@site_argument
@click.option("-o", "--output", type=Path, metavar="FILE", help="Write this site's share.")
@click.option(
    "--from", "shares", multiple=True, type=Path, metavar="FILE", help="Take in another's share."
)
@token_options.token_files_option
@token_options.show_token_option
def command(
    path: Path,
    output: Path | None,
    shares: tuple[Path, ...],
    token_files: tuple[Path, ...],
    show_token: bool,
) -> None:
    """Carry device keys, revocations, assignments, the watch list and erasures between gateways.

    Write an encrypted share with -o at one gateway, and take it in with --from at the others. Each
    needs the writer's token the first time. A running agent follows at once.

    With -o, SITE can also be an archive, whose share carries its erasures to the gateways.
    """
    if not (output or shares or show_token):
        raise click.UsageError("Write a share with -o FILE, or take one in with --from FILE.")
    if is_archive(path) and not shares:
        _share_erasures(path, output, show_token)
        return
    tokens = token_options.given_tokens(SHARE, token_files)
    with Site(path) as site:

        def keyring(origin: str) -> Token | None:
            known = tokens.get(origin) or remembered_token(site, origin)
            return known or token_options.ask_for_token(SHARE, origin)

        for share in shares:
            news, conflicts = take_share(site, share, keyring)
            counts = ", ".join(f"{table} {count:,}" for table, count in news.items())
            say(f"{share}: new {counts}." if news else f"{share}: nothing new.")
            say(*(f"CONFLICT: {conflict}" for conflict in conflicts))
        if output or show_token:
            token_options.show_token(site.keys, site.store.site_id, SHARE, asked=show_token)
        if output:
            write_share(site, output)
            say(f"Wrote {output}. At each other gateway, run `trackway share SITE --from` it.")


def _share_erasures(archive: Path, output: Path | None, show_token: bool) -> None:
    with opened_ledger(archive) as ledger:
        keys = Keys(archive / "keys")
        token_options.show_token(keys, ledger.site_id, SHARE, asked=show_token)
        if output:
            write_facts(ledger, keys, to_share(ledger), output)
            say(f"Wrote {output}. At each gateway, run `trackway share SITE --from` it.")
