import shlex
import sqlite3
from contextlib import closing

import pytest

from edge_agent.site.settings import read_settings
from tests.edge_agent.gateway.bench import (
    fixes,
)


def test_the_steps_that_init_prints_work(tmp_path, run):
    for purpose in ("bikes", "wildlife"):
        printed = run("init", tmp_path / f"my {purpose}", "--for", purpose).stdout
        steps = [shlex.split(line.split(" trackway ")[1]) for line in printed.splitlines()[2:7]]
        for words in steps:
            if not {"install", "agent"} & set(words):
                run(*words)


def test_everything_in_a_site_is_for_its_owner_alone(gateway):
    gateway.send(gateway.add("collar", "tracker"), fixes(1))
    files = [gateway.path, *gateway.path.rglob("*")]
    assert {"store.db-wal", "site.key", "passwords"} <= {path.name for path in files}
    assert [path for path in files if path.stat().st_mode & 0o077] == []


def test_init_harms_nothing_that_is_there(gateway, run, tmp_path):
    gateway.send(gateway.add("collar", "tracker"), fixes(1))
    run("init", gateway.path)
    assert "Edit" in run("init", gateway.path, "--for", "wildlife", exit_code=2).output
    assert "in use" in run("init", tmp_path, exit_code=2).output
    run("init", tmp_path / "new", "--timezone", "Mars/Olympus", exit_code=2)
    assert not (tmp_path / "new").exists()
    assert list(gateway.tracks()) == ["collar"]


def test_the_unit_runs_the_agent_on_the_site(tmp_path, run):
    run("init", tmp_path / "100% a $ite", "--broker", "127.0.0.1")
    units = tmp_path / "100% a $ite" / "systemd"
    lines = (units / "trackway-agent.service").read_text().splitlines()
    (start,) = (line.removeprefix("ExecStart=") for line in lines if line.startswith("ExecStart"))
    assert shlex.split(start)[1:] == ["agent", f"{tmp_path}/100%% a $$ite"]
    assert (units / "trackway-broker.service").exists()


def test_every_commented_example_in_site_toml_is_valid(site):
    path = site.path / "site.toml"
    lines = path.read_text().splitlines()
    path.write_text("\n".join(line.removeprefix("# ") if " = " in line else line for line in lines))
    assert all(vars(read_settings(site.path)).values())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('retension = "30d"', "Did you mean retention?"),
        ("retention = 30", "retention: 30 is not a day or more"),
        ('trust_clock = "yes"', "trust_clock: 'yes' is not one of"),
        ("ports = [/dev/x]", "line 1"),
        ("format = 2", "later Trackway"),
    ],
)
def test_a_bad_site_toml_is_explained(site, run, text, message):
    (site.path / "site.toml").write_text(text)
    assert message in run("status", site.path, exit_code=2).output


def test_a_missing_damaged_or_later_store_is_explained(tmp_path, run):
    assert "trackway init" in run("status", tmp_path, exit_code=2).output
    run("init", tmp_path)
    with closing(sqlite3.connect(tmp_path / "store.db")) as db:
        db.execute("PRAGMA user_version = 99")
    assert "later Trackway" in run("status", tmp_path, exit_code=2).output
    (tmp_path / "store.db").write_bytes(b"junk" * 2000)
    assert "backup" in run("stays", tmp_path, exit_code=2).output
    (tmp_path / "store.db").unlink()
    assert "store.db" in run("agent", tmp_path, exit_code=2).output


def test_commands_from_inside_a_site_make_no_second_one(site, run, monkeypatch):
    monkeypatch.chdir(site.path)
    assert f"Give {site.path}" in run("status", "site", exit_code=2).output
    assert "inside the site" in run("init", "site", exit_code=2).output
