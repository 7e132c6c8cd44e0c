"""Adding, configuring and revoking devices."""

import pytest

from edge_agent.site import Site
from edge_agent.site.devices import credentials, find_device
from tests.edge_agent.gateway.bench import rows_of


def test_twenty_devices_from_one_table(tmp_path, run):
    path, table = tmp_path / "town", tmp_path / "readers.csv"
    run("init", path, "--broker", "127.0.0.1:1884")
    rows = [f"r{n:02},Rack {n},52.{n},5.1,{-80 if n else ''},by the door" for n in range(20)]
    header = "Name,Station,Latitude,Longitude,rssi_floor_dbm,remark\n"
    options = ("--file", table, "--set", "link=mqtt", "--set", "wifi_password=0042secret")

    table.write_text(header + "\n".join([*rows, "r20,Rack 20,52,5,loud,"]) + "\n")
    assert "line 22" in run("device", "add", path, *options, exit_code=2).output
    table.write_text(header + "\n".join([*rows, rows[0]]) + "\n")
    assert "already has" in run("device", "add", path, *options, exit_code=2).output
    assert [key.name for key in (path / "keys").iterdir()] == ["site.key"]

    table.write_text(header + "\n".join(rows) + "\n")
    assert "remark" in run("device", "add", path, *options).stderr
    status = rows_of(run("status", path, "--format", "json"))
    assert [row["assigned"] for row in status] == [f"Rack {n}" for n in range(20)]
    assert {row["bytes_received"] for row in status} == {0}
    with Site(path) as site:
        given = [credentials(site, find_device(site, row["id"])) for row in status]
    assert len({key for key, _, _ in given}) == len({c["mqtt_password"] for _, c, _ in given}) == 20
    assert given[1][1].items() >= {"mqtt_port": 1884, "rssi_floor_dbm": -80}.items()
    assert "0042secret" not in run("device", "config", path, "r01").output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("gate rssi_flor_dbm=-70", "rssi_floor_dbm"),
        ("gate rssi_floor_dbm=70", "from -128 to 0"),
        ("gate send_s=soon", "takes a value like"),
        ("gate role=tracker", "cannot change"),
        ("gate link=mqtt", "needs a broker"),
        ("gate --reset nothing", "no setting"),
        ("gat send_s=5", "nearest names are gate"),
    ],
)
def test_a_bad_setting_is_explained(gateway, run, words, message):
    gateway.add("gate", "reader")
    assert message in run("device", "config", gateway.path, *words.split(), exit_code=2).output


def test_a_board_is_not_installed_without_its_network(tmp_path, run):
    run("init", tmp_path, "--broker", "127.0.0.1")
    run("device", "add", tmp_path, "r01", "--set", "link=mqtt")
    port = tmp_path / "port"
    assert "wifi_ssid=" in run("device", "install", tmp_path, "r01", port, exit_code=2).output


def test_a_revoked_device_is_promised_nothing(gateway, run):
    gateway.add("r01", "reader")
    run("device", "revoke", gateway.path, "r01")
    for verb, *more in (["config", "send_s=5"], ["resend"]):
        assert "is revoked" in run("device", verb, gateway.path, "r01", *more, exit_code=2).output
