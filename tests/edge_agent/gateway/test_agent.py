"""The agent as a real process, on ptys and a real Mosquitto with the site's own configuration."""

import json
import math
import os
import random
import resource
import subprocess
import threading
import time
from contextlib import ExitStack

import pytest

from edge_agent.agent import run_agent
from edge_agent.alerts.listing import list_alerts
from edge_agent.alerts.orders import watch
from edge_agent.errors import TrackwayError
from edge_agent.history.facts import device_text
from edge_agent.links import floods
from edge_agent.links.inbox import Inbox
from edge_agent.links.mqtt_link import MqttLink
from edge_agent.links.serial_link import SerialLink
from edge_agent.site import Site
from edge_agent.site.broker import configuration_path, password_of
from edge_agent.store.records import read_records
from edge_agent.store.status import device_status
from firmware.wire.records import Alarm, Stranger
from hw_sim.broker import HOST, Mosquitto
from tests import toolchain
from tests.edge_agent.gateway.bench import ManualClock, fixes, new_sender
from tests.edge_agent.gateway.wires import Cable, Pump, User, deliver, exchange
from tests.rig import wait_for


class Rig:
    def __init__(self, folder, stack, start):
        self._folder, self._stack, self.start = folder, stack, start
        self.broker = Mosquitto(toolchain.MOSQUITTO, folder)
        options = {"broker": f"{HOST}:{self.broker.port}", "ports": [f"{folder}/tty*"]}
        self.site = stack.enter_context(
            Site.create(folder / "a site", trust_clock="always", **options)
        )
        self.broker.config = configuration_path(self.site.path)
        stack.enter_context(self.broker)

    def agent(self):
        return self.start("agent", self.site.path).wait_to_say("Connected to the broker")

    def user(self, name, password=None):
        user = User(self.site, name, password or (name and password_of(self.site.keys, name)))
        self._stack.callback(user.close)
        return user

    def device(self, name, role="tracker"):
        sender = new_sender(self.site, name, role, time.monotonic)
        user = self.user(device_text(sender.id))
        wait_for(lambda: "in" in user.verdicts)
        return sender, user

    def pump(self, sender, pipe):
        pump = Pump(sender, pipe)
        self._stack.callback(pump.stop)
        return pump

    def cable(self):
        cable = Cable(self._folder / "ttyUSB0")
        self._stack.callback(cable.close)
        return cable

    def check(self, pump):
        """Every acknowledged record is there, and no record is there twice."""
        pump.stop()
        store, sender = self.site.store, pump.sender
        stored = read_records(store, sender.id, sender.stream, 0, sender.made)
        assert [stored.get(n) for n in range(len(pump.acknowledged))] == pump.acknowledged
        packed = store.value("SELECT sum(count) FROM fixes WHERE device = ?", sender.id)
        visits = store.value("SELECT count(*) FROM visits WHERE device = ?", sender.id)
        assert packed + visits == len(stored)


@pytest.fixture
def rig(tmp_path, start):
    with ExitStack() as stack:
        yield Rig(tmp_path, stack, start)


def test_kills_and_a_broker_restart_lose_nothing_that_was_acknowledged(rig, run, tmp_path):
    wired = new_sender(rig.site, "wired", "tracker", time.monotonic)
    pumps = [rig.pump(*rig.device("wifi")), rig.pump(wired, rig.cable())]
    rng = random.Random(1)
    for _ in range(6):
        agent = rig.agent()
        for pump in pumps:
            pump.wait_for_more(rng.randrange(1, 300))
        agent.kill()
    agent = rig.agent()
    rig.broker.stop()
    agent.wait_to_say("Lost the broker")
    rig.broker.start()
    pumps[0].wait_for_more(50)

    before = len(pumps[0].acknowledged)
    run("backup", rig.site.path, tmp_path / "copy")
    with Site(tmp_path / "copy") as copy:
        assert device_status(copy)["stored"][0] >= before
    agent.kill()
    for pump in pumps:
        rig.check(pump)


def test_a_full_disk_stops_the_acknowledgements_until_there_is_room(rig):
    agent, pump = rig.agent(), rig.pump(*rig.device("collar"))
    pump.wait_for_more()
    # No file of the agent's may be written beyond this, which needs no privileges to arrange.
    resource.prlimit(agent.popen.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    agent.wait_to_say("Not acknowledging")
    sender, user = rig.device("late")
    assert exchange(sender, user, sender.frame(fixes(1))) is None

    resource.prlimit(agent.popen.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    pump.wait_for_more(50)
    agent.wait_to_say("can be written again").kill()
    rig.check(pump)


def test_a_theft_is_told_on_a_full_disk_and_stored_later_under_the_same_id(rig):
    def next_alert():
        told = json.loads(subscriber.messages.get(timeout=120).payload)
        return told["kind"], told["id"]

    (reader, user), subscriber = rig.device("gate", "reader"), rig.user("alerts")
    watch(rig.site, "11223344")
    agent = rig.agent()
    deliver(reader, user, [])
    resource.prlimit(agent.popen.pid, resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY))
    alarm = [Alarm(reader.run, reader.clock_s + 1, "11223344", -50)]
    for _ in range(2):
        assert exchange(reader, user, reader.frame(alarm, 0)) is None
    told = dict([next_alert(), next_alert()])
    assert told.keys() == {"stolen", "disk"}
    assert not list_alerts(rig.site)

    resource.prlimit(agent.popen.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_for(lambda: exchange(reader, user, reader.frame(alarm, 0)))
    assert {each["kind"]: each["id"] for each in list_alerts(rig.site, everything=True)} == told


def test_one_agent_finds_a_port_again_counts_its_noise_and_ends_cleanly(rig, run, tmp_path):
    sender = new_sender(rig.site, "gate", "reader", time.monotonic)
    assert "No agent" in run("device", "listen", rig.site.path, exit_code=2).output
    agent = rig.agent()
    assert rig.start("agent", rig.site.path).wait_to_say("Another agent").popen.wait() == 2
    cable = Cable(tmp_path / "ttyUSB0")
    assert deliver(sender, cable, [sender.visit("A1")]).acks == [(0, 1)]
    cable.close()
    agent.wait_to_say("Lost")
    cable = rig.cable()
    assert deliver(sender, cable, [sender.visit("A2")]).acks == [(1, 2)]
    os.write(cable.near, b"rst:0x1 (POWERON_RESET),boot:0x13\r\n")

    listener = rig.start("device", "listen", rig.site.path)
    wait_for(lambda: deliver(sender, cable, []).listen_s)
    exchange(sender, cable, sender.frame(strangers=[Stranger(sender.run, 1, "C0FFEE", -41)]))
    listener.wait_to_say("gate  C0FFEE  -41 dBm")

    assert "agent is running" in run("status", rig.site.path).output
    agent.popen.terminate()
    assert agent.popen.wait() == 0
    said = run("status", rig.site.path).output
    assert "NOT running" in said
    assert "1 damaged" in said


def test_a_flood_from_one_device_does_not_starve_another(rig, tmp_path):
    agent = rig.agent()
    (loud, user), pump = rig.device("loud"), rig.pump(*rig.device("quiet"))
    user.close()
    (tmp_path / "frame").write_bytes(loud.frame(fixes(50)))
    login = ["-u", user.name, "-P", password_of(rig.site.keys, user.name)]
    repeating = [
        "-t",
        f"trackway/up/{user.name}",
        "-f",
        tmp_path / "frame",
        "--repeat",
        "999999999",
    ]
    program = toolchain.CONDA / "bin" / "mosquitto_pub"
    flood = subprocess.Popen([program, "-h", HOST, "-p", str(rig.broker.port), *login, *repeating])
    try:
        agent.wait_to_say("it is flooding")
        pump.wait_for_more(300)
        assert flood.poll() is None
    finally:
        flood.kill()
        flood.wait()
    rig.check(pump)
    assert wait_for(lambda: device_status(rig.site)["replayed"][0]) < 5000


def test_a_device_that_is_added_during_a_flood_is_heard(rig, monkeypatch, caplog):
    monkeypatch.setattr(floods, "MUTE_S", math.inf)
    (loud, flooding), (late, user) = rig.device("loud"), rig.device("late")
    known, inbox = [loud.id], Inbox(ManualClock())
    link = MqttLink(
        rig.site.settings.broker, password_of(rig.site.keys, "agent"), inbox, known.copy
    )

    def flood_a_little():
        for _ in range(100):
            flooding.write(b"x")
        return "it is flooding" in caplog.text

    def is_late_heard():
        user.write(b"late")
        return any(arrival.data == b"late" for arrival, _ in inbox.take(0.1))

    link.start()
    try:
        wait_for(flood_a_little)
        known.append(late.id)
        wait_for(is_late_heard)
    finally:
        link.stop()


def test_the_broker_lets_each_user_reach_only_its_own_topics(rig, run):
    (_, one), (_, other) = rig.device("one"), rig.device("other")
    agent, alerts = rig.user("agent"), rig.user("alerts")
    assert rig.user(None).verdicts[0] == rig.user(one.name, "guess").verdicts[0] == "refused"

    def heard_before_the_end(user):
        return list(iter(lambda: user.messages.get(timeout=60).payload, b"end"))

    forbidden = [f"trackway/up/{other.name}", f"trackway/down/{other.name}", "trackway/alerts/x"]
    for topic in forbidden:
        one.client.publish(topic, b"forged")
    one.write(b"end")
    assert heard_before_the_end(agent) == []
    agent.client.publish("trackway/alerts/theft", b"alert")
    agent.client.publish(f"trackway/down/{other.name}", b"reply")
    for topic in (f"down/{one.name}", f"down/{other.name}", "alerts"):
        agent.client.publish(f"trackway/{topic}", b"end")
    assert list(map(heard_before_the_end, (one, other, alerts))) == [[], [b"reply"], [b"alert"]]

    run("device", "revoke", rig.site.path, "one")
    wait_for(lambda: one.verdicts[-1] == "refused")
    assert other.verdicts[-1] == "in"


def test_status_tells_of_alerts_that_wait_until_their_destination_is_given_up(site, run):
    settings, stopped = site.path / "site.toml", threading.Event()
    settings.write_text('alert_command = ["buzzer"]')
    run("alerts", site.path, "--test")
    assert "by command: 2" in run("status", site.path).output

    settings.write_text('page = "off"')
    stopped.set()
    with Site(site.path) as changed:
        run_agent(changed, ManualClock(), stopped)
    assert "waiting" not in run("status", site.path).output


def test_the_agent_does_not_run_on_without_one_of_its_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(SerialLink, "_keep_scanning", lambda _: 1 / 0)
    with Site.create(tmp_path, page="off") as site, pytest.raises(TrackwayError, match="Zero"):
        run_agent(site, ManualClock(), threading.Event())
