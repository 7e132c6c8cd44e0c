"""`device install`, with real mpremote against MicroPython on a pty."""

import subprocess
import sys
import tempfile

import pytest
import serial
from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from edge_agent.site import Site
from edge_agent.site.devices import find_device
from firmware.wire.packets import Deframer
from firmware.wire.peer import device_of
from host_tools.provision import prompt
from hw_sim.sensors.gnss_bytes import Position, nmea
from hw_sim.standins import layout
from tests.chips import boot, console_until, records_on_flash
from tests.rig import wait_for

FIX_S = 1_780_000_000


@pytest.fixture
def site(run, tmp_path):
    run("init", tmp_path / "site")
    run("device", "add", tmp_path / "site", "van", "goose", "--role=tracker", "--set=tolerance_m=0")
    return tmp_path / "site"


@pytest.fixture
def chip(new_chip):
    chip = new_chip(blank=True, heap_kb=128)
    chip.power_on()
    return chip


@pytest.fixture
def install(run, site, chip):
    def install(*options, name="van", exit_code=0):
        return run(
            "device", "install", site, name, chip.console.path, *options, exit_code=exit_code
        )

    return install


def next_frame(chip):
    """Once a frame comes, the firmware is past its start-up, with its watchdog running."""
    deframer = Deframer()
    return wait_for(lambda: deframer.feed(chip.console.read()))[0]


def leave_a_fix_unflushed(chip):
    next_frame(chip)
    chip.uarts[1].write(nmea(FIX_S, Position(50, 8)))
    wait_for(chip.uarts[1].is_drained)


def times_of_fixes(chip):
    return [record[0] for record in records_on_flash(chip).values() if record[1:3] == (5e6, 8e5)]


def identity_of(path, name):
    with Site(path) as site:
        device = find_device(site, name)
        return device.id, site.keys.key(device.text)


def test_a_blank_board_passes_its_self_test_and_then_speaks_as_the_device(install, site, chip):
    lines = [line.split()[:2] for line in install().stdout.splitlines()]
    assert lines == [["ok", part] for part in ("identity", "sealing", "flash", "link", "sensor")]
    assert device_of(next_frame(chip)) == identity_of(site, "van")[0]


def test_repeating_it_on_a_running_board_copies_nothing_and_keeps_unsent_fixes(install, chip):
    install()
    leave_a_fix_unflushed(chip)
    assert "Copying 0 of" in install().stderr
    assert layout.WATCHDOG not in chip.exits
    assert times_of_fixes(chip) == [FIX_S]


def test_another_devices_records_are_discarded_only_on_request(install, site, chip):
    install()
    leave_a_fix_unflushed(chip)
    assert "--erase" in install(name="goose", exit_code=2).stderr
    assert times_of_fixes(chip) == [FIX_S]
    chip.power_on()
    install("--erase", name="goose")
    assert device_of(next_frame(chip)) == identity_of(site, "goose")[0]
    assert times_of_fixes(chip) == []


def test_a_broken_installation_leaves_no_mixed_code_and_the_next_mends_it(
    install, chip, monkeypatch
):
    def unplugged(*_):
        raise TransportError("unplugged")

    install()
    chip.power_off()
    chip.run("for name in ('log', 'gone'): open(f'/lib/firmware/{name}.mpy', 'w').close()")
    chip.power_on()
    with monkeypatch.context() as patch:
        patch.setattr(SerialTransport, "fs_writefile", unplugged)
        assert "install again" in install(exit_code=2).stderr
    with prompt.open_prompt(chip.console.path, print) as board:
        assert not board.fs_exists("/main.py")
    assert "Copying 2 of" in install().stderr
    chip.power_off()
    assert "gone.mpy" not in chip.run("import os; print(os.listdir('/lib/firmware'))")


def test_a_part_that_fails_the_self_test_is_named(run, install, site):
    run("device", "config", site, "van", "sensor_uart=0")
    assert "FAILED sensor" in install(exit_code=1).stdout


def test_the_key_reaches_no_argument_output_or_temporary_file(install, site, monkeypatch, tmp_path):
    seen, popen = [], subprocess.Popen.__init__
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(
        tempfile.TemporaryDirectory, "cleanup", lambda self: self._finalizer.detach()
    )

    def spy(self, arguments, **options):
        seen.append(repr((arguments, options.get("env"))).encode())
        popen(self, arguments, **options)

    monkeypatch.setattr(subprocess.Popen, "__init__", spy)
    seen.append(install().output.encode())
    files = [path.read_bytes() for path in scratch.rglob("*") if path.is_file()]
    assert files
    key = identity_of(site, "van")[1]
    for form in (key, key.hex().encode(), repr(key).encode()):
        assert not any(form in each for each in seen + files)


def test_mpremotes_own_command_works_on_a_chip(chip):
    command = [sys.executable, "-m", "mpremote", "connect", chip.console.path, "eval", "6 * 7"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.split() == [b"42"]


def test_a_port_that_is_missing_busy_or_silent_is_explained(run, install, site, chip, monkeypatch):
    missing = run("device", "install", site, "van", site / "ttyUSB0", exit_code=2)
    assert "cannot be opened" in missing.stderr
    with serial.Serial(chip.console.path, exclusive=True):
        assert "stop it first" in install(exit_code=2).stderr
    chip.power_off()
    monkeypatch.setattr(prompt, "PATIENCE_S", 0.2)
    monkeypatch.setattr(prompt, "_GENTLE_S", 0.2)
    assert "--image" in install(exit_code=2).stderr


def test_a_file_that_is_no_whole_image_is_refused(install, tmp_path):
    (tmp_path / "board.uf2").write_bytes(b"UF2\n" * 20_000)
    assert ".bin" in install("--image", tmp_path / "board.uf2", exit_code=2).stderr


def test_a_sleeping_board_is_caught_after_a_reset(install, chip, monkeypatch):
    main = "import machine, time; time.sleep(3); print('dozing'); machine.deepsleep(10**8)"
    boot(chip, main)
    console_until(chip, b"dozing")
    monkeypatch.setattr(prompt, "_GENTLE_S", 0.5)
    monkeypatch.setattr(prompt, "_pulse_reset_line", lambda port: chip.power_on())
    assert "reset button" in install().stderr
