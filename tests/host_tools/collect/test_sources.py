import io
import json
import os
import shutil
import sqlite3
from contextlib import closing
from random import Random

import pytest

import trackway
from edge_agent.exchange.envelope import BLOCK_BYTES, Kind, unseal
from edge_agent.site import Site
from edge_agent.site.devices import configure, find_device
from tests.edge_agent.gateway.bench import NOON_S, fixes
from tests.host_tools.collect.network import files_of, published, rows, serving, token_of


@pytest.fixture
def north(gateways):
    """With 60 visits of as many tags, each in a frame of its own."""
    north = gateways[0]
    north.reader = north.add("gate", "reader")
    for number in range(60):
        north.send(north.reader, [north.reader.visit(f"{number:04}")])
    return north


def count(archive):
    return trackway.read(archive).sizes().total()


@pytest.mark.parametrize("left", [("-wal", "-shm"), ("-wal",), ()])
def test_a_pulled_card_is_read_whole_and_left_untouched(
    north, run, archive, tmp_path, monkeypatch, left
):
    card = tmp_path / "card"
    if not left:
        north.site.store.value("PRAGMA wal_checkpoint(TRUNCATE)")
    gone = [f"*{suffix}" for suffix in ("-wal", "-shm") if suffix not in left]
    shutil.copytree(north.path, card, ignore=shutil.ignore_patterns(*gone))
    if left:
        with closing(sqlite3.connect(f"{card.as_uri()}/store.db?immutable=1", uri=True)) as db:
            assert db.execute("SELECT count(*) FROM visits").fetchone() < (60,)
        with (card / "store.db-wal").open("ab") as log:
            log.write(b"half a page")

    def state():
        return files_of(card), {path: path.stat().st_mtime_ns for path in [card, *card.rglob("*")]}

    before = state()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "no copy goes here"))
    run("collect", card, "--into", archive)
    assert count(archive) == 60
    assert state() == before


def test_only_what_is_new_crosses_the_network_and_nothing_in_clear(north, run, archive):
    crossed = []

    def tapped(app):
        def tap(environ, start):
            asked = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            answer = b"".join(app(environ | {"wsgi.input": io.BytesIO(asked)}, start))
            crossed.append(repr(environ).encode() + asked + answer)
            sizes.append(len(answer))
            return [answer]

        return tap

    collar, sizes = north.add("collar", "tracker"), []
    for hour in range(50):
        north.send(collar, fixes(100, NOON_S + 3600 * hour, 7))
    with serving(north.path, tapped) as address:
        assert "5,000 new fixes and 60 visits" in run("collect", address, "--into", archive).stderr
        north.send(north.reader, [north.reader.visit("AA")])
        assert "0 new fixes and 1 visits" in run("collect", address, "--into", archive).stderr
    assert sizes[3] < 1000 < 20_000 < sizes[1]
    secret = token_of(north.site).secret
    for word in (secret, secret.hex().encode(), b"collar", b"visits"):
        assert word not in b"".join(crossed)


def test_a_broken_connection_resumes_where_it_broke(north, run, archive, tmp_path):
    answers = []

    def breaking(app):
        def cut_the_fourth(environ, start):
            answers.append(b"".join(app(environ, start)))
            return [answers[-1][: -9 if len(answers) == 4 else None]]

        return cut_the_fourth

    with serving(north.path, breaking, page_rows=10) as address:
        said = run("collect", address, "--into", archive, exit_code=2).stderr
        assert f"{address} broke off" in said
        assert count(archive) == 20
        assert "40 visits" in run("collect", address, "--into", archive).stderr
    run("collect", north.path, "--into", tmp_path / "at once")
    assert published(archive) == published(tmp_path / "at once")


def test_an_answer_to_an_earlier_request_is_refused(north, run, archive):
    answers = []

    def caching(app):
        def cache(environ, start):
            answer = b"".join(app(environ, start))
            if environ["REQUEST_METHOD"] == "GET":
                return [answer]
            answers.append(answer)
            return answers[:1]

        return cache

    with serving(north.path, caching) as address:
        run("collect", address, "--into", archive)
        assert "altered" in run("collect", address, "--into", archive, exit_code=2).stderr


def test_the_endpoint_needs_its_token(north, run, archive, monkeypatch):
    token = token_of(north.site)
    with serving(north.path) as address:

        def refusal():
            return run("collect", address, "--into", archive, exit_code=2).stderr

        monkeypatch.setenv("TRACKWAY_TOKEN", token._replace(secret=bytes(16)).text)
        assert "refused the token" in refusal()
        monkeypatch.delenv("TRACKWAY_TOKEN")
        assert f"needs the token that begins collect-{token.site}" in refusal()
        (north.path / "keys" / "collect.key").unlink()
        assert "--show-token" in refusal()
    assert count(archive) == 0


def test_a_cut_off_or_altered_bundle_is_refused_whole_by_name(
    north, gateways, run, archive, tmp_path
):
    rng, listed = Random(0), tmp_path / "fixes.csv"
    lines = (f"a,{NOON_S + n},{rng.random()},{rng.random()}\n" for n in range(9000))
    listed.write_text("subject,time,lat,lon\n" + "".join(lines))
    run("import", north.path, listed)
    bundle = tmp_path / "north.bundle"
    run("bundle", north.path, "-o", bundle)
    good, block = bundle.read_bytes(), BLOCK_BYTES + 16
    first, second = 34 + block, 34 + 2 * block
    assert len(good) > second
    run("collect", gateways[1].path, "--into", archive)
    before = published(archive)
    cut = [good[:size] for size in (0, 20, 34, 500, first, second, len(good) - 1)]
    spots = (0, 8, 9, 12, 25, 40, first + 1, len(good) - 1)
    flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in spots]
    swapped = good[:34] + good[first:second] + good[34:first] + good[second:]
    for bad in (*cut, *flipped, swapped, good[:first] + good[second:], good + b"\0"):
        bundle.write_bytes(bad)
        said = run("collect", bundle, "--into", archive, exit_code=2).stderr
        assert f"Nothing was taken from {bundle}" in said
    run("collect", "--into", archive)
    assert published(archive) == before

    (tmp_path / "good.bundle").write_bytes(good)
    run("collect", bundle, tmp_path / "good.bundle", "--into", archive, exit_code=2)
    assert count(archive) == 9060


def test_bundles_hold_no_keys_or_passwords(north, run, archive, tmp_path):
    configure(north.site, find_device(north.site, "gate"), {"wifi_password": "open sesame"})
    run("bundle", north.path, "-o", tmp_path / "b")
    assert b"gate" not in (tmp_path / "b").read_bytes()
    with (tmp_path / "b").open("rb") as file:
        content = repr(list(unseal(file, lambda site: token_of(north.site), Kind.BUNDLE)))
    keys = [path.read_text().strip() for path in north.site.keys.folder.iterdir()]
    assert "gate" in content
    for secret in ("open sesame", *keys, *(repr(bytes.fromhex(key)) for key in keys)):
        assert secret not in content


def test_bundles_since_a_cursor_and_a_lost_one(north, run, archive, tmp_path):
    def cursor(archive):
        return rows(archive, "gateways.parquet")[0]["cursor"]

    run("collect", north.path, "--into", archive)
    assert cursor(archive) in run("status", archive).stderr
    north.send(north.reader, [north.reader.visit("AA")])
    run("bundle", north.path, "--since", cursor(archive), "-o", tmp_path / "first")
    run("collect", north.path, "--into", tmp_path / "other")
    north.send(north.reader, [north.reader.visit("BB")])
    run("bundle", north.path, "--since", cursor(tmp_path / "other"), "-o", tmp_path / "second")
    assert "MISSING" in run("collect", tmp_path / "second", "--into", archive).stderr
    assert f"`bundle --since {cursor(archive)}`" in run("status", archive).stderr
    assert "MISSING" not in run("collect", tmp_path / "first", "--into", archive).stderr
    assert count(archive) == 62
    run("collect", north.path, "--into", tmp_path / "other")
    assert published(archive) == published(tmp_path / "other")
    said = run("bundle", north.path, "--since", "9.z", "-o", tmp_path / "x", exit_code=2).stderr
    assert "no cursor of this site" in said


def test_a_new_token_is_shown_once_and_read_from_a_file(run, archive, tmp_path):
    Site.create(tmp_path / "site").close()
    token = run("bundle", tmp_path / "site", "-o", tmp_path / "b").stdout
    assert run("bundle", tmp_path / "site", "-o", tmp_path / "b").stdout == ""
    assert run("bundle", tmp_path / "site", "--show-token").stdout == token
    (tmp_path / "tokens").write_text(f"the ridge: {token.upper()}", "utf-8-sig", newline="\r\n")
    run("collect", tmp_path / "b", "--into", archive, "--token-file", tmp_path / "tokens")
    assert json.loads(run("stays", archive, "--format", "json").stdout) == []
    assert os.name != "posix" or archive.stat().st_mode & 0o077 == 0


def test_what_is_no_source_or_no_archive_is_refused(north, run, archive, tmp_path):
    def refusal(source, into=archive):
        return run("collect", source, "--into", into, exit_code=2).stderr

    assert "is no archive" in refusal(north.path, tmp_path)
    assert "inside the site" in refusal(north.path, north.path / "archive")
    assert "No such file" in refusal(tmp_path / "missing")
    assert "not a site" in refusal(tmp_path)
    assert "not a Trackway bundle" in refusal(north.path / "site.toml")
    assert "is an archive" in run("watch", archive, "0001", exit_code=2).stderr
    assert "Nothing has been collected" in run("status", archive).stderr
    (archive / "trackway-archive.json").write_text('{"format": 2}')
    assert "later Trackway" in refusal(north.path)
    assert "later Trackway" in run("stays", archive, exit_code=2).stderr


def test_the_users_files_and_the_archives_do_not_write_over_each_other(north, run, archive):
    run("collect", north.path, "--into", archive)
    owned = [path for path in archive.rglob("[!.]*") if path.is_file()]
    for path in (*owned, archive / "visits" / "more.parquet", archive / "mined" / "mine.csv"):
        said = run("observations", archive, "--format", "csv", "-o", path, exit_code=2).stderr
        assert "its archive needs" in said
    run("observations", archive, "-o", archive / "all.parquet")
    (archive / "mined" / "map.qgz").write_text("saved by another program")
    before = published(archive)
    run("collect", "--into", archive)
    assert published(archive) == before


def test_a_damaged_part_is_noticed_and_written_anew(north, run, archive):
    run("collect", north.path, "--into", archive)
    (part,) = (archive / "visits").iterdir()
    part.write_bytes(part.read_bytes().replace(b"gate", b"gale", 1))
    assert "could not be read" in run("graph", archive, exit_code=2).stderr
    run("collect", "--into", archive)
    assert len(trackway.observations(archive)) == 60


def test_a_damaged_store_adds_nothing(north, run, archive):
    north.send(north.add("collar", "tracker"), fixes(5))
    north.site.store.db.execute("UPDATE fixes SET data = substr(data, 2)")
    assert "store is damaged" in run("collect", north.path, "--into", archive, exit_code=2).stderr
    assert count(archive) == 0
