"""The formats that are not tables, folders of mixed files, and the limits."""

import gzip
import json
import struct
import zipfile

import pytest

from edge_agent.formats import content, delimited
from hw_sim.sensors.gnss_bytes import sentence, ubx_message
from tests.edge_agent.formats.reading import fix_rows, read, refusal, saved, utc

PLT = (
    "Geolife trajectory\r\nWGS 84\r\nAltitude is in Feet\r\nReserved 3\r\n"
    "0,2,255,My Track,0,0,2,8421376\r\n0\r\n"
    "39.5,116.25,0,100,46095.375,2026-03-14,09:00:00\r\n"
)
GPX = """<?xml version="1.0"?>
<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">
<metadata><time>2020-01-01T00:00:00Z</time></metadata><wpt lat="1" lon="1"/>
<trk><name>Morning ride</name><trkseg>
<trkpt lat="39.5" lon="116.25"><time>2026-03-14T09:00:00</time><hdop>2</hdop></trkpt>
<trkpt lat="39.6" lon="116.25"/>
<trkpt lat="95" lon="16.25"><time>2026-03-14T09:02:00Z</time></trkpt>
</trkseg></trk></gpx>
"""
FIX = (utc(2026, 3, 14, 9), 39.5, 116.25)


def rmc(time, date="140326", status="A"):
    return sentence(f"GPRMC,{time},{status},3930.000,N,11615.000,E,0.0,,{date},,,A").decode()


def test_geolife_names_a_person_after_the_folder_and_is_utc(tmp_path):
    saved(tmp_path, PLT, "Data/042/Trajectory/a.plt")
    saved(tmp_path, gzip.compress(PLT.encode()), "Data/loose.PLT.gz")
    reading = read(tmp_path / "Data", input_timezone="Asia/Shanghai")
    assert fix_rows(reading) == [("042", *FIX), ("loose", *FIX)]


def test_geolife_reports_bad_lines_and_keeps_the_rest(tmp_path):
    rest = [
        "",
        "400.1,116.25,0,100,46095.4,2026-03-14,09:00:05",
        "39.5,116.25,0,100,46095.4,2026-03-32,09:00:10",
        "39.5,116.25,0,100,46095.4,2026-03-14,09:00:15  ",
        "39.5,116.25,0,100,46095.4,2026-03-14,09:01",
    ]
    account = read(saved(tmp_path, PLT + "\r\n".join(rest), "a.plt")).account
    assert (account.read, account.used) == (5, 2)
    assert {each.split("line ")[1].split(":")[0] for each in account.rejections} == {
        "9",
        "10",
        "12",
    }


def test_geolife_files_that_are_parsed_together_keep_their_own_rows(tmp_path):
    title, row = PLT[: PLT.rindex("39.5,")], "39.5,116.25,0,100,46095.4,2026-03-14,09:00:0{}\r\n"
    for name, count in {"a": 3, "b": 0, "c": 1, "d": 2}.items():
        saved(tmp_path, title + "".join(map(row.format, range(count))), f"{name}.plt")
    assert read(tmp_path).fixes.sizes() == {"a": 3, "c": 1, "d": 2}
    saved(tmp_path, title + row.format(0) + row.format(1)[:-5], "b.plt")
    reading = read(tmp_path)
    assert reading.fixes.sizes() == {"a": 3, "b": 1, "c": 1, "d": 2}
    assert "b.plt, line 8: it is cut off" in reading.account.rejections[0]


def test_a_stray_colon_hides_no_cut_time_in_another_geolife_file(tmp_path):
    title, row = PLT[: PLT.rindex("39.5,")], "39.5,116.25,0,{},46095.4,2026-03-14,{}\r\n"
    saved(tmp_path, title + row.format(100, "09:00:00") + row.format(100, "09:01"), "a.plt")
    saved(tmp_path, title + row.format("1:0", "09:00:00"), "b.plt")
    reading = read(tmp_path)
    assert fix_rows(reading) == [("a", *FIX), ("b", *FIX)]
    assert reading.account.rejected == 1


@pytest.mark.parametrize("clock", ["24:00:00", "09:60:00", "09:00:60", "09-00-01", "09:0::01"])
def test_a_geolife_row_needs_a_true_time_of_day(tmp_path, clock):
    reading = read(saved(tmp_path, f"{PLT}39.5,116.25,0,1,46095.4,2026-03-14,{clock}", "a.plt"))
    assert (fix_rows(reading), reading.account.rejected) == ([("a", *FIX)], 1)


def test_gpx_takes_timed_track_points(tmp_path):
    reading = read(saved(tmp_path, GPX, "Greta.gpx"), input_timezone="Asia/Shanghai")
    assert fix_rows(reading) == [("Greta", *FIX)]
    assert reading.fixes.accuracy_m[0] == 10
    assert reading.account.left_out.total() == 2
    assert "line 7: the latitude" in reading.account.rejections[0]


def test_a_cut_off_gpx_keeps_its_whole_points(tmp_path):
    reading = read(saved(tmp_path, GPX[: GPX.index('lat="39.6"')], "a.gpx"))
    assert len(reading.fixes) == 1
    assert "line 6: the XML is cut off" in reading.account.rejections[0]


def test_nmea_goes_through_the_firmware_decoder(tmp_path):
    log = "# a log\n" + rmc("085959", status="V") + rmc("090000.0") + rmc("090000.2")
    reading = read(saved(tmp_path, log + rmc("090001").replace("3930", "3931"), "rover.txt"))
    assert fix_rows(reading) == [("rover", *FIX)]
    assert reading.notes[0].endswith("1 used, 1 duplicate, 1 no position, 1 rejected.")
    assert "line 5" in reading.account.rejections[0]


def test_a_rollover_within_a_log_is_undone_but_an_old_log_stays_old(tmp_path):
    log = rmc("235959", "060419") + rmc("000000", "220899")
    midnight_s = utc(2019, 4, 7)
    assert read(saved(tmp_path, log, "a.nmea")).fixes.time_s.tolist() == [
        midnight_s - 1,
        midnight_s,
    ]
    old = read(saved(tmp_path, rmc("000000", "010606"), "b.nmea"))
    assert old.fixes.time_s[0] == utc(2006, 6, 1)


def test_nav_sol_is_placed_and_put_into_utc(tmp_path):
    equator_cm = 637_813_700  # on the y axis, which is 90 E
    solution = struct.pack("<IihBBiiiI24x", 15_000, 0, 1600, 3, 0b1101, 0, equator_cm, 0, 450)
    leap = struct.pack("<IihbBI", 15_000, 0, 1600, 15, 0b111, 0)
    reading = read(
        saved(tmp_path, ubx_message(1, 0x06, solution) + ubx_message(1, 0x20, leap), "old.ubx")
    )
    assert fix_rows(reading) == [("old", utc(2010, 9, 5), 0, 90)]
    assert reading.fixes.accuracy_m[0] == 5


def test_owntracks_takes_the_phone_s_time_and_only_locations(tmp_path):
    fix = {"_type": "location", "tst": FIX[0], "lat": 39.5, "lon": 116.25, "acc": 3000}
    messages = [json.dumps(fix), '{"_type":"lwt"}', json.dumps(fix)[:-9]]
    text = "\n".join(f"2026-03-15T00:00:00Z\t*    \t{each}" for each in messages)
    reading = read(saved(tmp_path, text, "ann/phone/2026-03.rec"))
    assert fix_rows(reading) == [("ann/phone", *FIX)]
    assert reading.notes[0].endswith("1 used, 1 left out, 1 rejected.")


def test_a_folder_of_mixed_files_names_those_it_passes_over(tmp_path):
    saved(tmp_path, PLT, "a.plt")
    saved(tmp_path, GPX, "deep/er/a.gpx")
    saved(tmp_path, "tag,station,time\n1,A,2026-03-14\n", "reads.csv")
    others = {"photo.jpg": b"\xff\xd8\0", "notes.txt": "Day one\n", "empty.csv": "", "x.json": "{"}
    for name, data in (others | {".hidden.csv": "?"}).items():
        saved(tmp_path, data, name)
    reading = read(tmp_path)
    assert reading.sizes() == {"a": 1, "1": 1}
    assert reading.account.duplicate == 1
    passed = [note for note in reading.notes if note.startswith("Passed over")]
    assert [name for name in others if any(name in note for note in passed)] == list(others)
    assert len(passed) == len(others)
    for name in others:
        assert name in refusal(tmp_path / name)


def test_a_site_within_a_folder_is_passed_over_as_one(tmp_path):
    for name in ("a.plt", "site/site.toml", "site/b.plt", "site/keys/c.plt"):
        saved(tmp_path, PLT, name)
    reading = read(tmp_path)
    assert reading.fixes.subjects == ("a",)
    assert "it is a site" in reading.notes[1]


def test_links_to_folders_are_followed_once(tmp_path):
    elsewhere = saved(tmp_path, PLT, "disk/a.plt").parent
    (tmp_path / "study").mkdir()
    (tmp_path / "study/disk").symlink_to(elsewhere)
    (elsewhere / "back").symlink_to(tmp_path / "study")
    assert read(tmp_path / "study").account.read == 1


def test_a_bad_file_in_a_folder_stops_the_run(tmp_path):
    saved(tmp_path, PLT, "a.plt")
    saved(tmp_path, "tag,station,time\n1,A,03/04/2026\n")
    assert "ambiguous" in refusal(tmp_path)


def test_missing_and_damaged_input_is_named(tmp_path):
    assert "No file in" in refusal(tmp_path)
    assert "gone.csv: no such file" in refusal(tmp_path / "gone.csv")
    assert "cut-off gzip" in refusal(saved(tmp_path, gzip.compress(PLT.encode())[:-9], "a.plt.gz"))


@pytest.mark.parametrize("rows_above", [0, 300])
def test_an_endless_line_is_refused(tmp_path, rows_above):
    text = "tag,station,time\n" + "1,A,2026-03-14\n" * rows_above
    assert "over the limit" in refusal(saved(tmp_path, text + "x" * 3 * delimited.MAX_LINE_BYTES))


def test_what_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "ALWAYS_UNPACKED_BYTES", 1_000_000)
    filler = b"0" * 2_000_000
    assert "unpacks to more" in refusal(saved(tmp_path, gzip.compress(filler), "a.csv.gz"))
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", filler)
    assert "unpacks to more" in refusal(tmp_path / "a.xlsx")


def test_xml_entities_are_refused(tmp_path):
    text = GPX.replace("<gpx", '<!DOCTYPE gpx [<!ENTITY a "aaaa">]><gpx')
    assert "XML entities" in refusal(saved(tmp_path, text, "a.gpx"))
