"""Open a table, whether it is text, JSON, Parquet, a workbook or an object in memory."""

import io
import re
import zipfile
import zlib
from dataclasses import replace
from typing import Any

import pyarrow as pa

from edge_agent.errors import TrackwayError
from edge_agent.formats.account import UnknownFileError
from edge_agent.formats.content import Content, check_expansion, suffix_of
from edge_agent.formats.delimited import read_delimited
from edge_agent.formats.names import Roles
from edge_agent.formats.options import ReadOptions
from edge_agent.formats.pieces import arrow_copy
from edge_agent.formats.records import json_sheet
from edge_agent.formats.sheet import Sheet, arrow_sheet, find_header, pick_columns, places_of

MAX_SHEET_CELLS = 50_000_000

_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def open_sheets(
    content: Content, roles: Roles, options: ReadOptions, by_hand: bool = False
) -> list[Sheet]:
    """One sheet, or all those of a workbook that are not empty."""
    if content.head.startswith(b"PAR1"):
        return [_parquet(content, roles)]
    if content.head.startswith((_ZIP, _OLD_WORKBOOK)):
        return _workbook(content, roles)
    if suffix_of(content.path) in (".json", ".geojson"):
        return [json_sheet(content, roles, options)]
    return [read_delimited(content, roles, options, by_hand)]


def frame_sheet(frame: Any, roles: Roles) -> Sheet:
    try:
        table = pa.table(frame)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise TrackwayError(
            f"A {type(frame).__name__} is neither a path nor a table of columns: {error}"
        ) from error
    return arrow_sheet("the table", "columns", table, roles)


def _parquet(content: Content, roles: Roles) -> Sheet:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(arrow_copy(content.data)))
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        unpacked_bytes = sum(max(group.total_byte_size, group.num_rows * 8) for group in groups)
        check_expansion(content.path, len(content.data), unpacked_bytes)
        header = file.schema_arrow.names
        table = file.read([header[at] for at in places_of(header, roles)])
    except (pa.ArrowException, OSError):
        raise TrackwayError(f"{content.name} is damaged or cut off. Copy it again.") from None
    return replace(arrow_sheet(content.name, "Parquet", table, roles), header=header)


def _workbook(content: Content, roles: Roles) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.head.startswith(_ZIP):  # an .xls is not packed, and its sheets are small
            _check_size(content, zipfile.ZipFile(io.BytesIO(content.data)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content.data))
        pages = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in book.sheet_names
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        advice = "If it is a zip of files, unpack it."
        raise UnknownFileError(content.name, "it is not a sound workbook", advice) from None
    filled = {name: rows for name, rows in pages.items() if rows}
    if not filled:
        raise UnknownFileError(content.name, "it is empty")
    if len(filled) == 1:
        return [_page(content.name, rows, roles) for rows in filled.values()]
    return [
        replace(_page(f"{content.name}, sheet {name}", rows, roles), page=name)
        for name, rows in filled.items()
    ]


def _check_size(content: Content, book: zipfile.ZipFile) -> None:
    """One stray cell in a far corner makes a sheet's whole rectangle take up memory."""
    members = book.infolist()
    check_expansion(content.path, len(content.data), sum(each.file_size for each in members))
    for member in members:
        with book.open(member) as part:
            corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', part.read(4096))
        if corner:
            width = sum((letter - 64) * 26**at for at, letter in enumerate(corner[1][::-1]))
            if width * int(corner[2]) > MAX_SHEET_CELLS:
                raise TrackwayError(
                    f"{content.name} has a sheet of over {MAX_SHEET_CELLS:,} cells, the limit. "
                    "Delete its empty rows and columns, or save it as CSV."
                )


def _page(name: str, rows: list[list[Any]], roles: Roles) -> Sheet:
    _, header, start = find_header((list(map(_as_text, row)) for row in rows), roles)
    body = rows[start:]
    arrays = {
        place: pa.chunked_array([[_as_text(row[place]) for row in body]], pa.string())
        for place in places_of(header, roles)
    }
    columns = pick_columns(name, header, roles, arrays, spreadsheet=True)
    return Sheet(name, "a workbook", header, columns, range(start + 1, len(rows) + 1), unit="row")


def _as_text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        # A spreadsheet keeps 15 digits, so a longer id is spelt as the rounded number it is.
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.14E}"
    return str(cell)
