"""Every spelling of a time gives the same moment, or else a refusal that names the option."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.edge_agent.formats.reading import read, refusal, saved, utc

MOMENT = utc(2026, 3, 14, 21, 30)


def table(folder, *cells, header="time"):
    return saved(folder, f"tag;station;{header}\n" + "".join(f"a;b;{each}\n" for each in cells))


def times(folder, *cells, header="time", **options):
    return read(table(folder, *cells, header=header), **options).visits.enter_s.tolist()


@pytest.mark.parametrize(
    "cell",
    [
        "2026-03-14T21:30:00Z",
        "2026-03-14t21:30:00z",
        "2026-03-14 21:30",
        "2026-03-14 21:30:00.0000000",
        "2026-03-14 21:30:00,000",
        "2026-03-14 21:30:00 UTC",
        "2026-03-15T03:00:00+05:30",
        "2026-03-14 13:30:00 -0800",
        "2026.03.14 21:30:00",
        "2026/3/14 21.30.00",
        "2026/3/14 21:30:0",
        "2026年3月14日 21:30",
        "20260314T213000Z",
        "20260314213000",
        "202603142130",
        "14/03/2026 21:30",
        "14.03.26 21:30",
        "3/14/2026 9:30:00 PM",
        "3/14/26, 9:30\u202fp.m.",
        "14-Mar-2026 21:30",
        "14MAR2026:21:30:00",
        "Sat, 14 Mar 2026 21:30:00 GMT",
        "March 14th, 2026 at 9:30 PM",
        "1773523800",
        "1773523800.0",
        "1773523800000",
        "1773523800000000000",
        "46095.8958333333",
        "46095,89583",
    ],
)
def test_a_spelling_gives_the_moment(tmp_path, cell):
    assert times(tmp_path, cell) == [MOMENT]


@pytest.mark.parametrize(
    "cells",
    [
        "2026-03-14;21:30:00",
        "3/14/2026;9:30 PM",
        "14.03.2026 00:00;21:30",
        "46095;0,895833333",
        "20260314;213000",
        "2026-03-14;22:30+01:00",
        "2026-03-14;2026-03-14 21:30",
    ],
)
def test_date_and_time_may_have_a_column_each(tmp_path, cells):
    assert times(tmp_path, cells, header="Date;Time") == [MOMENT]


def test_a_packed_clock_may_have_lost_its_leading_zeros(tmp_path):
    cells = "2026-03-14;1500", "2026-03-14;103000", "2026-03-14;213000"
    assert times(tmp_path, *cells, header="date;time")[::2] == [utc(2026, 3, 14, 0, 15), MOMENT]


def test_twelve_o_clock_and_fractions(tmp_path):
    cells = "3/14/2026 12:00:00.25 AM", "3/14/2026 12:00 PM", "3/15/2026"
    assert times(tmp_path, *cells) == [utc(2026, 3, 14) + s for s in (0.25, 43_200, 86_400)]


def test_an_unsettled_order_of_day_and_month_is_refused(tmp_path):
    path = table(tmp_path, "03/03/2026 10:00", "03/04/2026 10:00")
    assert "line 3: '03/04/2026 10:00' is ambiguous" in refusal(path)
    assert "--time-format" in refusal(path)
    assert read(path, time_format="%d/%m/%Y %H:%M").visits.enter_s[1] == utc(2026, 4, 3, 10)
    assert read(path, time_format="%m/%d/%Y %H:%M").visits.enter_s[1] == utc(2026, 3, 4, 10)


def test_the_suggested_format_settles_the_order_whatever_else_differs(tmp_path):
    cells = "03-04-2026 10:00:05", "2026-05-06T07:08Z"
    expected = [utc(2026, 4, 3, 10, 0, 5), utc(2026, 5, 6, 7, 8)]
    assert times(tmp_path, *cells, time_format="%d/%m/%Y %H:%M") == expected


def test_a_format_that_the_dates_contradict_is_refused(tmp_path):
    path = table(tmp_path, "03/04/2026 10:00", "03/14/2026 10:00")
    assert "line 3: '03/14/2026 10:00' has the month first" in refusal(
        path, time_format="%d/%m/%Y %H:%M"
    )


def test_one_date_anywhere_settles_the_order_for_all(tmp_path):
    assert times(tmp_path, "03/04/2026 10:00", "13/04/2026 10:00")[0] == utc(2026, 4, 3, 10)
    assert times(tmp_path, "03/04/2026 10:00", "03/13/2026 10:00")[0] == utc(2026, 3, 4, 10)


def test_dots_put_the_day_first_only_in_a_file_with_semicolons(tmp_path):
    continental = saved(tmp_path, "tag;station;time\n1;A;03.04.2026 10:00\n", "a.csv")
    assert read(continental).visits.enter_s[0] == utc(2026, 4, 3, 10)
    assert "is ambiguous" in refusal(saved(tmp_path, "tag,station,time\n1,A,03.04.2026 10:00\n"))


def test_dotted_dates_settle_their_own_order(tmp_path):
    assert times(tmp_path, "03.04.2026 10:00", "03.14.2026 10:00")[0] == utc(2026, 3, 4, 10)
    assert times(tmp_path, "03.04.2026 10:00", "14.04.2026 10:00")[0] == utc(2026, 4, 3, 10)


@pytest.mark.parametrize(
    "cells",
    [
        ["13/04/2026 10:00", "04/13/2026 10:00"],
        ["23-10-08 10:00"],
        ["24.03.15 10:00", "24.03.16 10:00", "24.03.17 10:00"],
        ["10:00:00"],
        ["0", "60", "120"],
        ["30000.5", "45000", "60000"],
        ["36000", "36060"],
        ["2026-03-14 21:30 CST"],
    ],
)
def test_what_cannot_be_dated_is_refused(tmp_path, cells):
    assert "--time-format" in refusal(table(tmp_path, *cells))


def test_a_format_reads_any_spelling(tmp_path):
    assert times(tmp_path, "2026 073 2130", time_format="%Y %j %H%M") == [MOMENT]
    assert times(tmp_path, "0", "60", time_format="%s") == [0, 60]
    cells = "03/04/2026;21:30"
    found = times(tmp_path, cells, header="date;time", time_format="%m/%d/%Y %H:%M")
    assert found == [utc(2026, 3, 4, 21, 30)]


def test_dates_alone_do_not_pass_for_repeats(tmp_path):
    path = table(tmp_path, "2026-03-14;09:00", "2026-03-14;10:00", header="date;Uhrzeit")
    assert "--column time=NAME" in refusal(path)
    assert len(read(path, column="time=Uhrzeit").visits) == 2


def test_the_input_zone_shifts_only_times_without_one(tmp_path):
    cells = "2026-07-01 12:00", "2026-07-02 12:00Z", "2026-12-01 12:00"
    reading = read(table(tmp_path, *cells), input_timezone="Europe/Berlin")
    expected = [utc(2026, 7, 1, 10), utc(2026, 7, 2, 12), utc(2026, 12, 1, 11)]
    assert reading.visits.enter_s.tolist() == expected
    assert "Times without a zone were read as Europe/Berlin." in reading.notes


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Date & Time [Local];Date & Time [GMT]", "2026-03-15 05:30;2026-03-14 21:30"),
        ("UTC_Date;UTC_Time", "2026-03-14;21:30"),
        ("Time (UTC+2)", "2026-03-14 23:30"),
        ("time", "1773523800"),
        ("timestamp;location_lat;location_long", "2026-03-14 21:30:00.000;1;2"),
    ],
)
def test_what_defines_its_zone_is_never_shifted(tmp_path, header, cells):
    assert times(tmp_path, cells, header=header, input_timezone="Asia/Shanghai") == [MOMENT]


def test_the_hour_that_happens_twice_needs_a_choice(tmp_path):
    path = table(tmp_path, "2026-10-25 01:59", "2026-10-25 02:30")
    zone = {"input_timezone": "Europe/Berlin"}
    assert "line 3" in refusal(path, **zone)
    assert "happens twice" in refusal(path, **zone)
    assert read(path, **zone, clock_change="earlier").visits.enter_s[1] == utc(2026, 10, 25, 0, 30)
    assert read(path, **zone, clock_change="later").visits.enter_s[1] == utc(2026, 10, 25, 1, 30)
    assert read(path, **zone, clock_change="skip").account.left_out.total() == 1


@pytest.mark.parametrize("zone", ["Australia/Lord_Howe", "America/Sao_Paulo", "Pacific/Apia"])
def test_local_times_agree_with_the_zone_through_every_change(tmp_path, zone):
    """These change by half an hour, at midnight, and by a whole day."""
    walls = [datetime(2011, 1, 1) + timedelta(minutes=29 * n) for n in range(20_000)]
    readings = ([wall.replace(tzinfo=ZoneInfo(zone), fold=f) for f in (0, 1)] for wall in walls)
    expected = [a.timestamp() for a, b in readings if a.utcoffset() == b.utcoffset()]
    assert len(expected) < len(walls)
    assert times(tmp_path, *walls, input_timezone=zone, clock_change="skip") == expected


def test_the_hour_that_never_happens_is_refused(tmp_path):
    path = table(tmp_path, "2026-03-29 02:30")
    assert "does not exist" in refusal(path, input_timezone="Europe/Berlin")


def test_a_dotted_clock_is_no_evidence_of_the_order_of_dates(tmp_path):
    found = times(tmp_path, "3/14/2026 21.10.05", "3/4/2026 21.10.05")
    assert found == [utc(2026, 3, day, 21, 10, 5) for day in (4, 14)]
    found = times(tmp_path, "08.05.2026 04.07.31", "08May2026 04.25.04")
    assert found == [utc(2026, 5, 8, 4, 7, 31), utc(2026, 5, 8, 4, 25, 4)]


def test_a_dotted_clock_may_have_a_column_of_its_own(tmp_path):
    found = times(tmp_path, "08.05.2026;04.25.04", "08.05.2026;9.30.15", header="date;time")
    assert found == [utc(2026, 5, 8, 4, 25, 4), utc(2026, 5, 8, 9, 30, 15)]


def test_a_rare_dotted_clock_is_no_evidence_either(tmp_path):
    cells = ["08.05.2026"] * 50 + ["08May2026 04.25.04"] + ["08.05.2026"] * 50
    assert times(tmp_path, cells[0], *cells) == [utc(2026, 5, 8), utc(2026, 5, 8, 4, 25, 4)]
