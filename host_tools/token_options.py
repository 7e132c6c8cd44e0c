"""How commands come by tokens: never as arguments, which every user of a machine can see."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from edge_agent.errors import TrackwayError
from edge_agent.exchange.tokens import Token, find_tokens, own_token
from edge_agent.site.keys import Keys
from host_tools.site_options import say

token_files_option = click.option(
    "--token-file",
    "token_files",
    multiple=True,
    type=Path,
    metavar="FILE",
    help="A file of tokens. They can also be in TRACKWAY_TOKEN, or be typed when asked for.",
)
show_token_option = click.option("--show-token", is_flag=True, help="Print the site's token.")


def given_tokens(purpose: str, files: Iterable[Path]) -> dict[str, Token]:
    """By site."""
    tokens = find_tokens(os.environ.get("TRACKWAY_TOKEN", ""), purpose)
    for path in files:
        if not (found := find_tokens(path.read_text("utf-8-sig", errors="replace"), purpose)):
            raise TrackwayError(f"{path} holds no {purpose} token. Save what --show-token prints.")
        tokens += found
    return {token.site: token for token in tokens}


def ask_for_token(purpose: str, site: str) -> Token | None:
    if not sys.stdin.isatty():
        return None
    typed = click.prompt(f"The token that begins {purpose}-{site}", hide_input=True, err=True)
    return next((token for token in find_tokens(typed, purpose) if token.site == site), None)


def show_token(keys: Keys, site_id: str, purpose: str, asked: bool) -> None:
    """A new token is shown unasked, since what it seals is of no use without it."""
    is_new = not keys.has(purpose)
    token = own_token(keys, site_id, purpose)
    if is_new and not asked:
        say("This token opens the file. Keep it apart from it; --show-token prints it again.")
    if is_new or asked:
        click.echo(token.text)
