"""Tell what a table holds, and read it piece by piece."""

from collections.abc import Sequence
from dataclasses import replace

from edge_agent.formats.account import Account, UnknownFileError
from edge_agent.formats.coordinates import position_roles
from edge_agent.formats.haul import Haul
from edge_agent.formats.names import Roles
from edge_agent.formats.options import ReadOptions
from edge_agent.formats.rows import Rows, Setting
from edge_agent.formats.sheet import Sheet

_AXES = {"lat": "longitudes", "lon": "latitudes"}  # what a lone one lacks


def read_sheets(
    sheets: Sequence[Sheet], stem: str, roles: Roles, options: ReadOptions, haul: Haul
) -> None:
    """Read the sheets of one file. Without a column of subjects, its `stem` names the one."""
    account = haul.account
    faults = [_fault(sheet) for sheet in sheets]
    usable = [sheet for sheet, fault in zip(sheets, faults, strict=True) if not fault]
    unusable = [fault for fault in faults if fault]
    if not usable:
        raise unusable[0]
    account.passed_over += unusable
    for sheet in usable:
        setting = Setting(
            sheet, f"{stem}/{sheet.page}" if len(usable) > 1 else stem, roles, options
        )
        used: dict[str, str] = {}
        haul.expect(sheet.expected_rows)
        for piece in sheet.pieces():
            for rows in _split_by_kind(piece, setting, account):
                rows.read(haul)
                used |= {role: cells.name for role, cells in rows.columns.items()}
        layout = ", ".join(f"{role}={name}" for role, name in used.items())
        account.layouts[sheet.format if sheet.fixed else f"{sheet.format} with {layout}"] += 1
        if not sheet.fixed:
            account.headings |= {name.strip().casefold(): name.strip() for name in sheet.header}


def _fault(sheet: Sheet) -> UnknownFileError | None:
    if not {"time", "date", "enter"} & {*sheet.columns}:
        return sheet.lacks(
            "times", "Name it with --column time=NAME, and likewise subject, lat, lon or station."
        )
    if "station" not in sheet.columns and not position_roles(sheet.columns):
        what = next((name for role, name in _AXES.items() if role in sheet.columns), None)
        return sheet.lacks(
            what or "positions or stations",
            "Name the columns with --column lat=NAME --column lon=NAME, or --column station=NAME.",
        )
    return None


def _split_by_kind(sheet: Sheet, setting: Setting, account: Account) -> list[Rows]:
    """A table is of one kind, but for our own export of fixes and visits together."""
    columns = dict(sheet.columns)
    rows = Rows(setting, columns, sheet.sieve(account))
    if "enter" not in columns:
        return [rows]
    enter = columns.pop("enter")
    if not {"time", "lat", "lon", "station"} <= {*columns}:
        columns["time"] = enter
        return [rows]
    of_visits = {**columns, "time": enter}
    del of_visits["lat"], of_visits["lon"], columns["station"]
    visits = Rows(setting, of_visits, replace(sheet, broken={}).sieve(account))
    visits.sieve.ignore(enter.missing)
    rows.sieve.ignore(~enter.missing)
    return [rows, visits]
