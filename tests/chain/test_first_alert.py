"""The manual's way to a first alert, command by command, with MicroPython on a pty as the board."""

import re
import shlex
import threading
from contextlib import ExitStack

from tests.chips import pass_by
from tests.rig import wait_for
from tests.toolchain import ROOT

_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.M | re.S)
_HURRY = {"--for 1min": "--for 3s", "--lon 5.12": "--lon 5.12 --set poll_s=1 --set retry_s=1"}


def _advertise(chip, tag, stopping):
    while not stopping.wait(0.2):
        pass_by(chip, tag, -48)


def test_the_manual_leads_to_a_theft_alert(run, start_agent, new_chip, tmp_path, monkeypatch):
    manual = (ROOT / "docs" / "first-alert.md").read_text()
    chip, site, stopping = new_chip(blank=True, heap_kb=128), tmp_path / "town", threading.Event()
    for written, typed in (_HURRY | {"/dev/ttyUSB0": str(chip.console.path)}).items():
        manual = manual.replace(written, typed)
    beacon = threading.Thread(
        target=_advertise, args=(chip, re.search("[0-9A-F]{40}", manual)[0], stopping)
    )
    agent = last = None
    monkeypatch.chdir(tmp_path)
    chip.power_on()
    with ExitStack() as stack:
        for language, block in _BLOCK.findall(manual):
            if language == "text":
                wait_for(lambda words=last, shown=block: shown.strip() in run(*words).stdout)
            elif language == "toml":
                (site / "site.toml").write_text((site / "site.toml").read_text() + block)
                agent.kill()
                agent = start_agent(site)
            for line in re.findall(r"^trackway (.+)$", block, re.M):
                last = shlex.split(line, comments=True)
                if last[0] == "agent":
                    agent = start_agent(site)
                    beacon.start()
                    stack.callback(beacon.join)
                    stack.callback(stopping.set)
                    wait_for(lambda: "never heard" not in run("status", site).stdout)
                else:
                    run(*last)
        told = site / "alerts.txt"
        wait_for(lambda: told.exists() and "The test is over" in told.read_text())
    alerts = run("alerts", site, "--all", "--format", "csv").stdout
    assert alerts.count("reported stolen") == alerts.count("bike-1 is off the watch list") == 1
