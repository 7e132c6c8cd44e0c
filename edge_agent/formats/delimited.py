"""Text tables: find the header and the delimiter, then let pyarrow split the rest."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from edge_agent.errors import TrackwayError
from edge_agent.formats.account import UnknownFileError
from edge_agent.formats.content import Content
from edge_agent.formats.formulas import MISSING
from edge_agent.formats.names import Roles
from edge_agent.formats.options import ENCODING_ADVICE, ReadOptions
from edge_agent.formats.pieces import (
    MAX_LINE_BYTES,
    Piece,
    arrow_copy,
    count_byte,
    last_lines,
    text_pieces,
)
from edge_agent.formats.plain import Conversions, plain_conversions
from edge_agent.formats.sheet import MAX_TITLE_ROWS, Sheet, find_header, pick_columns, places_of

_DELIMITERS = ",;\t|"
_LINE = re.compile(rb"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
_CUT_OFF = "the file seems cut off in this row"
_TOO_LONG = f"a line or a quoted cell is over the limit of {MAX_LINE_BYTES:,} bytes"
_ROWS_COMPARED = 50
_SPARE = 1.2  # in a guess at a file's rows, since the first may be longer than the rest


@dataclass(frozen=True)
class _Layout:
    name: str
    delimiter: str
    header: list[str]
    places: list[int]  # of the columns with a role
    first_line: int  # the number of the line on which the rows begin
    conversions: Conversions = field(default_factory=Conversions)

    def split(self, line: str) -> list[str]:
        return _split(line, self.delimiter)


def read_delimited(content: Content, roles: Roles, options: ReadOptions, by_hand: bool) -> Sheet:
    """The file's first piece, which settles the columns and leads to the others.

    A list that is kept `by_hand` is all one piece.
    """
    pieces = partial(text_pieces, content, options.encoding, whole=by_hand)
    begun = [pieces()]
    piece = next(begun[0])
    layout, start = _find_layout(content.name, piece.data, roles)
    if not layout.places:
        return Sheet(content.name, "text", layout.header, {}, range(0))
    piece = piece.after(start)
    if not by_hand:
        layout = replace(layout, conversions=_conversions(piece.data, layout, roles, options))
    arrays, lines, broken, next_line = _read_piece(piece, layout, by_hand)
    columns = pick_columns(content.name, layout.header, roles, arrays, spreadsheet=True)
    first = Sheet(content.name, "CSV", layout.header, columns, lines, broken)
    first = replace(first, continental=layout.delimiter == ";")
    places = {
        role: next(at for at, array in arrays.items() if array is cells.array)
        for role, cells in columns.items()
    }

    def following(rest: Iterator[Piece]) -> Iterator[Sheet]:
        line = next_line
        for piece in rest:
            here = replace(layout, first_line=line)
            arrays, lines, broken, line = _read_piece(piece, here, by_hand)
            own = {role: replace(columns[role], array=arrays[at]) for role, at in places.items()}
            yield replace(first, columns=own, lines=lines, broken=broken)

    def after_first() -> Iterator[Sheet]:
        return following(begun.pop() if begun else islice(pieces(), 1, None))

    if piece.is_last:
        return first
    expected_rows = int(len(lines) * _SPARE * content.stored_bytes / len(piece.data))
    return replace(first, following=after_first, expected_rows=expected_rows)


def _conversions(
    body: pa.Buffer, layout: _Layout, roles: Roles, options: ReadOptions
) -> Conversions:
    lines = islice(_LINE.finditer(body), _ROWS_COMPARED)
    rows = [_split(_decoded(line[0]), layout.delimiter, tidy=False) for line in lines]
    return plain_conversions(rows, roles.match(layout.header), with_times=not options.time_format)


def _find_layout(name: str, data: pa.Buffer, roles: Roles) -> tuple[_Layout, int]:
    """The layout, and the offset at which the rows begin."""
    head = list(islice(_LINE.finditer(data, 0, 2 * MAX_LINE_BYTES), MAX_TITLE_ROWS))
    if not any(_decoded(line[0]).strip() for line in head):
        raise UnknownFileError(name, "it is empty")
    if b"\0" in head[0][0]:
        reason = "it is of no format that Trackway reads, or not in UTF-8"
        raise UnknownFileError(name, reason, ENCODING_ADVICE)
    if any(len(line[0]) > MAX_LINE_BYTES for line in head):
        raise UnknownFileError(name, _TOO_LONG)
    texts = [_decoded(line[0]) for line in head]
    marks = [mark for mark in _DELIMITERS if any(mark in text for text in texts)] or [",", " "]
    found = {mark: find_header((_split(text, mark) for text in texts), roles) for mark in marks}
    delimiter = max(found, key=lambda each: found[each].merit)
    _, header, start = found[delimiter]
    layout = _Layout(name, delimiter, header, places_of(header, roles), start + 1)
    return layout, head[start - 1].end() if start else 0


def _read_piece(
    piece: Piece, layout: _Layout, by_hand: bool
) -> tuple[Mapping[int, pa.ChunkedArray], Any, dict[int, str], int]:
    """Its columns by place, their line numbers, the broken lines, and the next line's number."""
    body, quotes, is_last = piece
    stop = _end_of_whole_rows(body, layout, by_hand) if is_last else len(body)
    table, lines, misfits = _read_rows(body[:stop], quotes > 0, layout)
    next_line = int(lines[-1])
    table, lines, broken = _with_misfits(table, lines[:-1], misfits, layout)
    if stop < len(body):
        broken[next_line] = _CUT_OFF
    return dict(zip(layout.places, table.columns, strict=True)), lines, broken, next_line


def _decoded(text: Any) -> str:
    """A stray byte becomes U+FFFD, and so matters only if its cell does."""
    return str(text, "utf-8", "replace").removeprefix("\ufeff")


def _split(line: str, delimiter: str, tidy: bool = True) -> list[str]:
    try:
        return next(csv.reader([line.rstrip("\r\n")], delimiter=delimiter, skipinitialspace=tidy))
    except csv.Error:
        return [line]


def _end_of_whole_rows(data: pa.Buffer, layout: _Layout, by_hand: bool) -> int:
    """Where the last row begins if it looks cut off, or else where the data ends.

    A row without a line break is whole unless it lacks cells or leaves a quote or a number open.
    In a file that a machine wrote, it is also cut if its last cell is a stump of those above.
    An open number counts even before a line break, which an editor may have added.
    """
    tail, stop = last_lines(data, 2 * _ROWS_COMPARED), len(data)
    if not tail.strip(b" \t\r\n\x1a"):
        return stop
    *above, last = tail.rstrip(b"\r\n").splitlines()[-_ROWS_COMPARED:]
    if len(last) > MAX_LINE_BYTES:
        raise TrackwayError(f"{layout.name}: {_TOO_LONG}.")
    cells = layout.split(_decoded(last))
    rows = [row for line in above if len(row := layout.split(_decoded(line))) > 1]
    unended = tail.endswith(last) and bool(last.strip(b" \t\x1a"))
    width = min(map(len, rows), default=len(layout.header))
    cut = unended and (len(cells) < width or last.count(b'"') % 2 == 1)
    if not cut and (at := len(cells) - 1) in layout.places:
        cell, others = cells[at].strip(), [row[at].strip() for row in rows if len(row) > at]
        ending = re.compile(re.escape(layout.delimiter + cell).encode() + rb'"?[\r\n]')
        cut = _is_open(cell, others) or (
            unended and not by_hand and _is_stump(cell, others) and not ending.search(data)
        )
    return stop - len(tail) + tail.rindex(last) if cut else stop


def _is_open(cell: str, others: Sequence[str]) -> bool:
    return bool(re.fullmatch(r"-?\d+[.,]", cell)) and not any(c.endswith(cell[-1]) for c in others)


def _is_stump(cell: str, others: Sequence[str]) -> bool:
    if cell in others:
        return False
    if not re.match(r"-?\d|-$", cell):
        return any(each.startswith(cell) for each in others)
    lengths = [len(each) for each in others if len(each) > 3]
    regular = len(lengths) >= 10 or (len(lengths) > 1 and len(set(lengths)) == 1)
    return regular and len(cell) < min(lengths)


def _read_rows(body: pa.Buffer, quoted: bool, layout: _Layout) -> tuple[pa.Table, Any, list[Any]]:
    """The rows that fit the header, where each row and then the next begins, and the misfits."""
    try:
        table, misfits = _parse(body, layout, quoted, careful=False)
    except pa.ArrowInvalid:
        try:
            in_utf8 = arrow_copy(_decoded(body).encode())
            table, misfits = _parse(in_utf8, layout, quoted, careful=True)
        except pa.ArrowInvalid:
            raise TrackwayError(
                f"{layout.name}: {_TOO_LONG}, or a quote is never closed."
            ) from None
    count = len(table) + len(misfits)
    lines: Any = range(layout.first_line, layout.first_line + count + 1)
    if quoted and count and count_byte(body[:-1], b"\n") >= count:
        lines = np.fromiter(_first_lines(body.to_pybytes(), layout), np.int64)
    if len(lines) != count + 1:
        raise TrackwayError(f"{layout.name} has quotes that do not pair up. Save it again as CSV.")
    return table, lines, misfits


def _parse(
    body: pa.Buffer, layout: _Layout, quoted: bool, careful: bool
) -> tuple[pa.Table, list[Any]]:
    """Only with care are odd rows numbered, which takes a single thread, and odd cells kept."""
    misfits: list[Any] = []

    def set_aside(row: Any) -> str:
        misfits.append(row)
        return "skip"

    names = list(map(str, range(len(layout.header))))
    known, decimal_point = Conversions() if careful else layout.conversions
    kinds = {names[at]: known.get(at, pa.string()) for at in layout.places}
    if not body.size:
        return pa.schema(kinds).empty_table(), misfits
    table = pyarrow.csv.read_csv(
        body,
        pyarrow.csv.ReadOptions(
            use_threads=not careful, block_size=MAX_LINE_BYTES, column_names=names
        ),
        pyarrow.csv.ParseOptions(
            delimiter=layout.delimiter,
            newlines_in_values=quoted,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside if careful else None,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=kinds,
            include_columns=list(kinds),
            null_values=MISSING,
            decimal_point=decimal_point,
        ),
    )
    return table, misfits


def _first_lines(body: bytes, layout: _Layout) -> Iterator[int]:
    """Number rows whose cells hold line breaks, and refuse a stray quote that swallows rows."""
    texts = (_decoded(line) for line in body.splitlines(keepends=True))
    reader = csv.reader(texts, delimiter=layout.delimiter, strict=True)
    line = layout.first_line
    try:
        for _ in reader:
            yield line
            line = layout.first_line + reader.line_num
        yield line
    except csv.Error:
        raise TrackwayError(
            f"{layout.name}, line {line}: a quote is never closed. Close it or remove it."
        ) from None


def _with_misfits(
    table: pa.Table, lines: Any, misfits: list[Any], layout: _Layout
) -> tuple[pa.Table, Any, dict[int, str]]:
    """Take back the rows that differ from the header only in trailing cells of no use."""
    if not misfits:
        return table, lines, {}
    width = len(layout.header)
    others = [cell.strip() for cell in table.columns[-1][:_ROWS_COMPARED].to_pylist()]
    mended, broken = {}, {}
    for misfit in misfits:
        line, cells = int(lines[misfit.number - 1]), layout.split(misfit.text)
        if not "".join(cells).strip(" \t\x1a\0") or cells[0].startswith("# "):
            continue
        # A logger that loses power leaves half a row in the middle of its file.
        spare, last = len(cells) - 1 - layout.places[-1], cells[-1].strip()
        cut = spare < 0 or (spare == 0 and (_is_open(last, others) or _is_stump(last, others)))
        if not cut and not "".join(cells[width:]).strip():
            mended[line] = [cells[at] for at in layout.places]
        else:
            broken[line] = f"it has {len(cells)} cells where the header has {width}"
    lines = np.delete(lines, [misfit.number - 1 for misfit in misfits])
    if mended:
        more = pa.table(list(zip(*mended.values(), strict=True)), schema=table.schema)
        table, lines = pa.concat_tables([table, more]), np.append(lines, list(mended))
        order = np.argsort(lines)
        table, lines = table.take(order), lines[order]
    return table, lines, broken
