from pathlib import Path

import click

from edge_agent.exchange.bundle import write_bundle
from edge_agent.exchange.tokens import COLLECT
from edge_agent.site import Site
from host_tools import token_options
from host_tools.site_options import say, site_argument


@click.command("bundle")
@site_argument
@click.option("-o", "--output", type=Path, metavar="FILE", help="Write the bundle to this file.")
@click.option("--since", metavar="CURSOR", help="Only what is new since; `status ARCHIVE` has it.")
@token_options.show_token_option
def command(path: Path, output: Path | None, since: str | None, show_token: bool) -> None:
    """Write a site's data to an encrypted file for `collect`, even while its agent runs.

    It holds no keys or passwords. The site's token opens it, and also lets `collect` in over the
    network.
    """
    if not output and not show_token:
        raise click.UsageError("Name the file to write with -o FILE.")
    with Site(path) as site:
        token_options.show_token(site.keys, site.store.site_id, COLLECT, asked=show_token)
        if output:
            write_bundle(site, output, since)
            say(f"Wrote {output} ({output.stat().st_size:,} bytes).")
