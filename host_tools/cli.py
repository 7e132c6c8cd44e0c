"""The `trackway` command: its table of contents, and how it fails.

A command's module is imported only when it is called, so none pays for another's libraries.
"""

import atexit
import gc
import os
from importlib import import_module
from typing import Any

import click

from edge_agent.errors import TrackwayError
from edge_agent.mining import METHODS

# These threads spin from the moment that numpy is imported, and no method gains from them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Imports make many objects and next to no garbage, so Python need not look for it so often.
gc.set_threshold(50_000)
# On its way out, Python would search every library's objects for garbage, to no purpose.
atexit.register(gc.freeze)

Sections = dict[str, dict[str, str]]  # heading -> command -> summary

COMMANDS: Sections = {
    "Try it": {
        "demo": "Run a simulated town or flock through the whole chain.",
        "simulate": "Play real files or injected faults through the firmware.",
    },
    "Mine files, a site or an archive": {
        "inspect": "Show what was understood of the input.",
        "observations": "List or convert the fixes or visits.",
        **METHODS,
        "report": "Write one HTML file with a map of every result.",
    },
    "Set up a gateway": {
        "init": "Create a site: the folder that holds one gateway's data.",
        "device": "Add, install and look after readers and trackers.",
        "assign": "Put a tag or tracker on a subject, or a reader at a station.",
        "fence": "Draw an area whose entry and exit raise alerts.",
        "time": "Tell a gateway without a true clock what time it is.",
    },
    "Run a gateway": {
        "agent": "Gather from the devices, raise alerts and serve the page.",
        "status": "Show the clock and each device's receipt.",
        "import": "Add files of fixes or reads to a site.",
        "arm": "Raise an alert if a parked bike leaves its spot.",
        "watch": "Raise an alert wherever a stolen bike is heard.",
        "alerts": "List and acknowledge alerts.",
        "forget": "Erase a subject for good.",
        "backup": "Copy a site safely, even while it runs.",
        "serve": "Serve the map page of a site or an archive.",
    },
    "Work with several gateways": {
        "bundle": "Write a site's data to an encrypted file.",
        "collect": "Merge sites, bundles and running gateways into an archive.",
        "share": "Carry keys, assignments and the watch list to other gateways.",
    },
}

DEVICE_COMMANDS: Sections = {
    "Commands": {
        "add": "Register devices and make their keys.",
        "install": "Put the firmware, key and configuration on a board.",
        "config": "Show or change a device's settings.",
        "listen": "Show the tags that readers hear, for enrolment.",
        "budget": "Estimate the days that battery and flash will last.",
        "resend": "Ask a device again for records it still holds.",
        "revoke": "Stop accepting a lost or stolen device.",
    },
}


class BadInput(click.ClickException):
    exit_code = 2


class LazyGroup(click.Group):
    """Commands that live in `host_tools.commands`: `device add` is `device_add.command`."""

    def __init__(self, *args: Any, sections: Sections, prefix: str = "", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._sections = sections
        self._prefix = prefix

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in self._sections.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands or cmd_name not in self.list_commands(ctx):
            return self.commands.get(cmd_name)
        if cmd_name in METHODS:
            from host_tools.mining_command import mining_command

            return mining_command(cmd_name)
        module = import_module(f"host_tools.commands.{self._prefix}{cmd_name}")
        command: click.Command = module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, summaries in self._sections.items():
            with formatter.section(heading):
                formatter.write_dl(list(summaries.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TrackwayError as error:
            raise BadInput(str(error)) from error
        except BrokenPipeError:
            raise  # `| head`: click leaves quietly
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise BadInput(f"{where}{error.strerror or error}") from error


@click.group(
    "trackway",
    cls=LazyGroup,
    sections=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="trackway")
def cli() -> None:
    """Follow tagged bikes and collared animals where there is no internet."""


@cli.group(cls=LazyGroup, sections=DEVICE_COMMANDS, prefix="device_")
def device() -> None:
    """Add, install and look after readers and trackers."""
