"""Copies of a site, and sites that were restored from one."""

from edge_agent.site import Site
from edge_agent.store.changes import SHARED_TABLES, changes, cursor_of
from tests.edge_agent.gateway.bench import NOON_S, Gateway, bytes_of, fixes
from tests.host_tools.collect.network import files_of


def test_a_backup_is_a_site_that_hears_the_same_devices(gateway, run, tmp_path):
    collar = gateway.add("collar", "tracker")
    gateway.send(collar, fixes(5))
    run("backup", gateway.path, tmp_path / "copy")
    run("backup", gateway.path, tmp_path / "copy", exit_code=2)
    run("backup", gateway.path, gateway.path / "inner", exit_code=2)
    with Site(tmp_path / "copy") as copy:
        restored = Gateway(copy, gateway.clock)
        restored.send(collar, fixes(2, NOON_S))
        assert len(restored.tracks()["collar"]) == 7


def test_a_cursor_gives_what_is_new_and_notices_a_restore(gateway, run, tmp_path):
    def news(store, cursor):
        found = {table: len(list(changes(store, table, cursor))) for table in SHARED_TABLES}
        return {table: count for table, count in found.items() if count and table != "contacts"}

    store, reader = gateway.site.store, gateway.add("gate", "reader")
    gateway.send(reader, [reader.visit("A1")])
    run("backup", gateway.path, tmp_path / "copy")
    cursor = cursor_of(store)
    assert news(store, cursor) == {}

    gateway.send(reader, [reader.visit("A2")])
    run("assign", gateway.path, "A1", "bike")
    (tmp_path / "f.csv").write_text("subject,time,lat,lon\nx,2026-01-01T00:00Z,1,2\n")
    run("import", gateway.path, tmp_path / "f.csv")
    tables = ("visits", "streams", "runs", "assignments", "imports", "chunks")
    assert news(store, cursor) == dict.fromkeys(tables, 1)

    cursor = cursor_of(store)
    with Site(tmp_path / "copy") as copy:
        Gateway(copy, gateway.clock).send(reader, [reader.visit(f"B{n}") for n in range(50)])
        assert copy.store.newest_seq() > store.newest_seq()
        assert news(copy.store, cursor)["visits"] == 51


def test_a_backup_has_the_files_that_the_settings_may_name(site, run, tmp_path):
    (site.path / "bin").mkdir()
    (site.path / "bin" / "siren").write_text("#!/bin/sh\n")
    (site.path / "bin" / "siren").chmod(0o755)
    (site.path / "results.db").write_text("derived")
    (site.path / "keys" / "page.password").write_text("fietsenstalling-é", "utf-8")
    assert "same disk" in run("backup", site.path, tmp_path / "copy").output
    siren = tmp_path / "copy" / "bin" / "siren"
    assert (siren.read_text(), siren.stat().st_mode & 0o777) == ("#!/bin/sh\n", 0o700)
    assert not (tmp_path / "copy" / "results.db").exists()
    assert bytes_of(tmp_path / "copy" / "keys").count("é".encode()) == 1


def test_a_backup_has_the_keys_even_if_they_are_kept_on_another_disk(gateway, run, tmp_path):
    gateway.add("collar", "tracker")
    keys = (gateway.path / "keys").rename(tmp_path / "encrypted")
    (gateway.path / "keys").symlink_to(keys)
    (keys / "loop").symlink_to(keys)
    run("backup", gateway.path, tmp_path / "copy")
    keys.joinpath("loop").unlink()
    assert files_of(tmp_path / "copy" / "keys") == files_of(keys)
