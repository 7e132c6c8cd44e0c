"""Run the benchmarks, and print the tables of docs/performance.md."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from host_tools.bench.race import SIZES, Course, Row
from host_tools.bench.races import RACES
from host_tools.bench.table import HEADING, race_line

STUDIES = ("memory", "city", "alarm")  # they have no peer, and each prints a table in `main`
_SLOW = ("city", "alarm")  # a full run includes these


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(RACES + STUDIES))
@click.option("--size", "sizes", multiple=True, default=SIZES, type=click.Choice(SIZES))
@click.option("--full", is_flag=True, help="Add the peers and studies that take minutes.")
@click.option(
    "--real-data",
    envvar="TRACKWAY_DATA",
    show_envvar=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The folder of real data sets. Without it, all inputs are synthetic.",
)
def main(names: Sequence[str], sizes: Sequence[str], full: bool, real_data: Path | None) -> None:
    """Time the named benchmarks, or all. Fail if two sides of a race did unlike work."""
    names = names or [name for name in RACES + STUDIES if full or name not in _SLOW]
    unlike = set()
    if races := [name for name in names if name in RACES]:
        click.echo(HEADING)
        for name, row in _rows(races, sizes, full, real_data):
            click.echo(race_line(name, row))
            unlike |= set() if row.alike else {name}
    for name in filter(STUDIES.__contains__, names):
        click.echo()
        import_module(f"host_tools.bench.{name}").main()
    if unlike:
        raise click.ClickException(f"The answers differ in: {', '.join(sorted(unlike))}.")


def _rows(
    races: Sequence[str], sizes: Sequence[str], full: bool, real_data: Path | None
) -> Iterator[tuple[str, Row]]:
    with TemporaryDirectory() as scratch:
        for name in races:
            race = import_module(f"host_tools.bench.races.{name}")
            for size in sizes:
                if size != "real" or real_data:
                    (folder := Path(scratch, size)).mkdir(exist_ok=True)
                    course = Course(size, folder, real_data if size == "real" else None, full)
                    yield from ((name, row) for row in race.run(course))


if __name__ == "__main__":
    main()
