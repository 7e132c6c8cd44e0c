"""A long file is read in pieces, which must give what reading it at once gives."""

import gzip
from datetime import UTC, datetime, timedelta

import pytest

from edge_agent.formats import pieces
from edge_agent.formats.options import ReadOptions
from edge_agent.formats.stations import read_stations
from tests.edge_agent.formats.reading import fix_rows, read, refusal, saved, utc, visit_rows

HEADER = "subject,time,lat,lon,note\n"


def rows(spelling="%Y-%m-%dT%H:%M:%SZ", note="x"):
    """Hourly from 1 to 14 March, so that only the last rows show the day to come first."""
    start = datetime(2026, 3, 1, tzinfo=UTC)
    return [
        f"{n % 3},{start + timedelta(hours=n):{spelling}},52.{n + 100},4.{n + 100},{note}\n"
        for n in range(14 * 24)
    ]


def with_line(line):
    return "".join([*rows()[:200], line, *rows()[200:]])


BODIES = {
    "plain": "".join(rows()),
    "newest first and doubled": "".join(rows()[::-1] * 2),
    "an order of dates that is settled late": "".join(rows("%d/%m/%Y %H:%M")),
    "line breaks in quotes": "".join(rows(note='"a\n""b""\nc"')) + "1,2026-03-20,95,4,x\n",
    "a stray quote": with_line('7,2026-03-20 10:00,52.1,4.1,a 5" nail\n'),
    "a word for a number": with_line("7,2026-03-20 10:00,north,4.1,x\n"),
    "a decimal comma among points": with_line('7,2026-03-20T10:00:00Z,"52,5",4.1,x\n'),
    "a failed fix": with_line("7,2026-03-20T10:00:00Z,NA,,x\n"),
    "another spelling of time": with_line("7,20 Mar 2026 10:00,52.1,4.1,x\n"),
    "half a row": with_line("7,2026-03\n\n"),
    "spaces after the commas": "".join(rows()).replace(",", ", "),
    "accents": "".join(rows(note="ééééé")),
    "carriage returns": "".join(rows()).replace("\n", "\r"),
    "a cut last row": "".join(rows()) + "1,2026-03-20T10:00:00Z,52.",
}


@pytest.fixture
def shrink(monkeypatch):
    return lambda size=1800: monkeypatch.setattr(pieces, "PIECE_BYTES", size)


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("size", [1800, 2503])
def test_pieces_give_the_same_fixes_and_account(tmp_path, shrink, body, size):
    path = saved(tmp_path, "\ufeff" + HEADER + BODIES[body])
    whole = read(path)
    shrink(size)
    pieced = read(path)
    assert fix_rows(pieced) == fix_rows(whole)
    assert fix_rows(pieced)[1] == ("0", utc(2026, 3, 1, 3), 52.103, 4.103)
    assert pieced.notes == whole.notes


def test_packed_and_encoded_text_is_read_in_pieces(tmp_path, shrink):
    text = HEADER + BODIES["accents"]
    expected = fix_rows(read(saved(tmp_path, text)))
    shrink()
    path = saved(tmp_path, gzip.compress(text.encode("utf-16")), "data.csv.gz")
    assert fix_rows(read(path, encoding="utf-16")) == expected


@pytest.mark.parametrize("line", ["7,2026-03-20T10:00:00Z,52.1,4.1,é\n", "7,é\n"])
def test_a_stray_byte_matters_only_if_its_cell_does(tmp_path, shrink, line):
    text = HEADER + with_line(line)
    expected = read(saved(tmp_path, text))
    shrink()
    found = read(saved(tmp_path, text.encode("latin-1")))
    assert (fix_rows(found), found.notes) == (fix_rows(expected), expected.notes)
    named = HEADER + with_line("é,2026-03-20T10:00:00Z,52.1,4.1,x\n")
    assert "line 202 is not UTF-8" in refusal(saved(tmp_path, named.encode("latin-1")))


def test_reads_keep_their_stations_across_pieces(tmp_path, shrink):
    lines = [f"{n % 7},S{n // 40},{1_800_000_000 + n},52.{n // 40},4.5\n" for n in range(400)]
    path = saved(tmp_path, "tag,logger,time,lat,lon\n" + "".join(lines))
    whole = read(path)
    shrink()
    assert visit_rows(read(path)) == visit_rows(whole)
    assert read(path).stations == whole.stations
    assert len(whole.visits) == 400


def test_dates_that_disagree_between_pieces_are_refused(tmp_path, shrink):
    shrink()
    lines = [*rows("%d/%m/%Y %H:%M")[::-1], *rows("%m/%d/%Y %H:%M")]
    said = refusal(saved(tmp_path, HEADER + "".join(lines)))
    assert "no one order fits the whole file, which has '13/03/2026' and '03/13/2026'" in said


@pytest.mark.parametrize("spelling", ["%m.%d.%Y_%H:%M", "%m %d %Y %H:%M", "%a,%m.%d.%Y %H:%M"])
def test_a_late_date_settles_the_order_however_it_is_set_off(tmp_path, shrink, spelling):
    start = datetime(2026, 3, 1, tzinfo=UTC)
    moments = [start + timedelta(hours=n) for n in range(14 * 24)]
    path = saved(tmp_path, "tag;station;time\n" + "".join(f"a;b;{m:{spelling}}\n" for m in moments))
    shrink()
    assert read(path).visits.enter_s.tolist() == [each.timestamp() for each in moments]


def test_a_list_is_read_whole(tmp_path, shrink):
    shrink()
    text = "station,lat,lon\n" + "".join(f"S{n},52.5,4.5\n" for n in range(500))
    assert len(read_stations(saved(tmp_path, text), ReadOptions())) == 500
