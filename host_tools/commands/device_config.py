import json
from collections.abc import Iterator
from pathlib import Path

import click

from edge_agent.errors import TrackwayError
from edge_agent.history.facts import Device
from edge_agent.site import Site
from edge_agent.site.devices import chosen_devices, configure, parse_choices, read_config
from edge_agent.site.names import nearest_hint
from edge_agent.table import Cell, Column, Table
from firmware.wire.settings import resolve, settings_of
from host_tools.output import Output, output_options
from host_tools.site_options import say, setting_name, settings_given, site_argument

_COLUMNS = [
    *(Column(name, Cell.TEXT) for name in ("device", "setting", "value")),
    Column("chosen", Cell.FLAG),
    Column("meaning", Cell.TEXT),
]


@click.command("config")
@site_argument
@click.argument("words", metavar="[NAME]... [SETTING=VALUE]...", nargs=-1)
@click.option("--all", "role", type=click.Choice(["readers", "trackers"]), help="Instead of names.")
@click.option("--set", "pairs", multiple=True, metavar="SETTING=VALUE", help="As in device add.")
@click.option("--reset", multiple=True, metavar="SETTING", help="Go back to the default.")
@output_options
def command(
    path: Path,
    words: tuple[str, ...],
    role: str | None,
    pairs: tuple[str, ...],
    reset: tuple[str, ...],
    output: Output,
) -> None:
    """Show devices' settings, or change them.

    A change reaches a device when it next talks to the agent. If the change stops its sensor or
    cuts it off, it goes back to the settings that it had, and `status` shows the change as refused.
    """
    names = [word for word in words if "=" not in word]
    texts = settings_given([*(word for word in words if "=" in word), *pairs])
    if not names and not role:
        raise TrackwayError("Name a device, or give --all readers or --all trackers.")
    with Site(path) as site:
        devices = chosen_devices(site, names, role and role.removesuffix("s"))
        if not texts and not reset:
            rows = [row for device in devices for row in _rows(site, device)]
            output.emit(Table.from_rows(_COLUMNS, rows))
            return
        with site.store.writing():
            for device in devices:
                changes = _defaults(device, reset) | parse_choices(device.role, texts)
                configure(site, device, changes)
    say(f"Changed {', '.join(each.name for each in devices)}, from the next contact on.")


def _defaults(device: Device, typed: tuple[str, ...]) -> dict[str, None]:
    known = [setting.name for setting in settings_of(device.role)]
    for name in set(map(setting_name, typed)).difference(known):
        raise TrackwayError(f"A {device.role} has no setting {name!r}.{nearest_hint(name, known)}")
    return dict.fromkeys(map(setting_name, typed))


def _rows(site: Site, device: Device) -> Iterator[tuple[str, str, str, bool, str]]:
    _, choices = read_config(site.store, device)
    config = resolve(choices)
    for setting in settings_of(device.role):
        value = config[setting.name]
        shown = value if isinstance(value, str) else json.dumps(value)
        if value and setting.name.endswith("password"):
            shown = "(hidden)"
        yield device.name, setting.name, shown, setting.name in choices, setting.help
