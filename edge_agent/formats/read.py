"""Read any mix of files and folders as one set of observations, with an account of the rows.

A format's module is imported when a file needs it, so that none pays for another's libraries.
"""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from edge_agent.archive.layout import MANIFEST
from edge_agent.errors import TrackwayError
from edge_agent.formats.account import Account, Reading, UnknownFileError
from edge_agent.formats.content import Content, suffix_of
from edge_agent.formats.geolife import GeoLifeFiles
from edge_agent.formats.haul import Haul
from edge_agent.formats.names import OBSERVATIONS, Roles
from edge_agent.formats.options import ReadOptions
from edge_agent.heap import keep_freed_memory
from edge_agent.progress import steps

# In a folder only these are opened: it may hold gigabytes of photographs beside its data.
_LOG_SUFFIXES = {"", ".txt", ".dat", ".log", ".nmea", ".nma", ".ubx", ".gps", ".raw", ".bin"}
_TABLE_SUFFIXES = {
    ".csv",
    ".tsv",
    ".tab",
    ".psv",
    ".parquet",
    ".pq",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
}
_SUFFIXES = _LOG_SUFFIXES | _TABLE_SUFFIXES | {".plt", ".gpx", ".rec", ".json", ".geojson"}

_GNSS_MESSAGE = re.compile(rb"\$[A-Z]{2}(RMC|GGA),|\xb5\x62\x01")
_WHOLES = {"site.toml": "a site", MANIFEST: "an archive"}  # by the file that marks the folder


def read_files(paths: Sequence[Path], options: ReadOptions) -> Reading:
    """A file of unknown kind is an error if it was named, and is passed over in a folder."""
    keep_freed_memory()
    haul, roles = Haul(), Roles.of(OBSERVATIONS, options.column)
    account, geolife = haul.account, GeoLifeFiles(options.encoding, haul)
    files = list(_files(paths))
    for path, named in steps("Reading file", files, len(files)):
        try:
            if what := _WHOLES.get(path.name):
                raise UnknownFileError(str(path.parent), f"it is {what}, so name it by itself")
            if not named and suffix_of(path) not in _SUFFIXES:
                raise UnknownFileError(str(path), "it is of no format that Trackway reads")
            if suffix_of(path) == ".plt":
                geolife.add(Content.of(path))
            else:
                _read(Content.of(path), roles, options, haul)
            account.files += 1
        except UnknownFileError as error:
            if named:
                raise
            account.passed_over.append(error)
    geolife.flush()
    if not account.files:
        reasons = "".join(f"\n{error}" for error in account.passed_over[:5])
        raise TrackwayError(f"No file in {paths[0]} holds fixes or reads.{reasons}")
    return _reading(haul, roles)


def read_frame(frame: Any, options: ReadOptions) -> Reading:
    """Read a DataFrame, an Arrow table or a dict of columns."""
    from edge_agent.formats.layout import read_sheets
    from edge_agent.formats.tables import frame_sheet

    haul, roles = Haul(), Roles.of(OBSERVATIONS, options.column)
    read_sheets([frame_sheet(frame, roles)], "table", roles, options, haul)
    return _reading(haul, roles)


def _files(paths: Iterable[Path]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether the user named it. Hidden files and folders do not count."""
    for path in paths:
        if path.is_dir():
            yield from ((file, False) for file in _walk(path, set()))
        else:
            yield path, True


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Links to folders are followed, but once. A site or archive stands for all that it holds."""
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    if marks := [folder / name for name in _WHOLES if (folder / name).is_file()]:
        yield marks[0]
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise TrackwayError(f"{folder}: {error.strerror}.") from None
    for entry in entries:
        if entry.name.startswith((".", "__MACOSX")):
            continue
        if entry.is_dir():
            yield from _walk(folder / entry.name, seen)
        elif entry.is_file():
            yield folder / entry.name


def _read(content: Content, roles: Roles, options: ReadOptions, haul: Haul) -> None:
    suffix, account = suffix_of(content.path), haul.account
    may_be_log = suffix in _LOG_SUFFIXES or suffix not in _SUFFIXES
    if may_be_log and _GNSS_MESSAGE.search(content.head):
        from edge_agent.formats.receiver_log import read_receiver_log

        return read_receiver_log(content, haul)

    from edge_agent.formats import gpx, layout, reader_log, records, tables

    if suffix == ".gpx" or re.match(rb"\W*<(\?xml|gpx)", content.head[:100]):
        sheets = [gpx.gpx_sheet(content, account)]
    elif suffix == ".rec":
        sheets = [records.owntracks_sheet(content, options, account)]
    elif may_be_log and (log := reader_log.reader_log_sheet(content, options, account)):
        sheets = [log]
    else:
        sheets = tables.open_sheets(content, roles, options)
    return layout.read_sheets(sheets, content.stem, roles, options, haul)


def _reading(haul: Haul, roles: Roles) -> Reading:
    reading, account = haul.sorted(), haul.account
    fixes, visits = reading.fixes, reading.visits
    _check_choices(roles, account)
    _note_lookalikes("subjects", fixes.subjects + visits.subjects, account)
    _note_lookalikes("stations", visits.station_names, account)
    account.close(used=len(fixes) + len(visits))
    if account.rejected > account.no_position and not account.used:
        raise TrackwayError(f"No row could be used. {account.rejections[0]}.")
    return replace(reading, notes=tuple(account.lines()))


def _note_lookalikes(what: str, names: Sequence[str], account: Account) -> None:
    """Ids are text, so `Mill` and `MILL.` are two, but seldom on purpose."""
    folded = unicodedata.normalize("NFKC", "\0".join(names)).casefold()
    looks = folded.split("\0")
    if ".\0" in f"{folded}\0":
        looks = [each.rstrip(".") for each in looks]
    if len(set(looks)) == len(looks):
        return
    seen: dict[str, str] = {}
    for name, look in sorted(zip(names, looks, strict=False)):
        if (other := seen.setdefault(look, name)) != name:
            account.assume(
                f"Some {what} look alike, but were kept apart (found {other!r}, {name!r})."
            )
            return


def _check_choices(roles: Roles, account: Account) -> None:
    """Among mixed files a `--column` need not fit each, but it must fit one."""
    for role, name in roles.chosen.items():
        if name and name.casefold() not in account.headings:
            known = ", ".join(map(repr, list(account.headings.values())[:30])) or "none"
            raise TrackwayError(f"--column {role}={name}: no such column. The input has {known}.")
