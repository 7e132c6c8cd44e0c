"""The couriers, with real programs and a real Mosquitto."""

import json
import sys
import threading
from contextlib import ExitStack
from functools import partial

import pytest

from edge_agent.alerts.book import COMMAND
from edge_agent.alerts.delivery import Courier, run_command
from edge_agent.alerts.listing import raise_test
from edge_agent.alerts.orders import unwatch, watch
from edge_agent.site import Site
from edge_agent.site.assigning import Wish, assign
from edge_agent.site.broker import SUBSCRIBER, configuration_path, password_of
from hw_sim.broker import HOST, Mosquitto
from tests import toolchain
from tests.edge_agent.alerts.post import alarm
from tests.edge_agent.gateway.wires import User
from tests.rig import wait_for

_RECORDER = """
import json, os, sys
line = [sys.argv[1:], os.environ["TRACKWAY_SUBJECT"], os.environ["TRACKWAY_LATE"], sys.stdin.read()]
print(json.dumps(line), file=open("told.txt", "a"))
"""


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


def _start(stack, post, send):
    courier = Courier(post.path, COMMAND, send)
    courier.start()
    stack.callback(courier.stop)
    return courier


def test_a_name_reaches_the_command_as_text(new_post, stack):
    post, name = new_post(), "-x $(touch made); `touch made` \"é'"
    assign(post.site, [Wish("11223344", name)])
    (a,) = post.readers(A=0)
    watch(post.site, name, clock=post.clock)
    post.send(a, [alarm(a, tag="11223344")])
    words = [sys.executable, "-X", "utf8", "-c", _RECORDER, "{text}", "$TRACKWAY_TEXT"]
    _start(stack, post, partial(run_command, words, post.path))
    wait_for(lambda: not post.told())
    assert json.loads((post.path / "told.txt").read_text()) == [
        ["{text}", "$TRACKWAY_TEXT"],
        name,
        "false",
        f"{name}, reported stolen, is heard at A.\n",
    ]
    assert not (post.path / "made").exists()


@pytest.mark.parametrize("words", [["false"], ["./no-such-program"]])
def test_a_command_that_fails_is_a_failed_delivery(words, tmp_path):
    with pytest.raises(OSError, match=words[0]):
        run_command(words, tmp_path, ['{"text": "Hello"}'])


def test_a_message_that_fails_is_retried_in_order_and_holds_up_no_other_alert(new_post, stack):
    post, told, mended = new_post(), [], threading.Event()
    (a,) = post.readers(A=0)
    watch(post.site, "bike", clock=post.clock)
    post.send(a, [alarm(a)])
    unwatch(post.site, "bike", post.clock)
    raise_test(post.site, post.clock)

    def send(messages):
        kind, event = (json.loads(messages[0])[name] for name in ("kind", "event"))
        if kind == "stolen" and not mended.is_set():
            raise OSError("no signal")
        told.append(f"{kind} {event}")
        return 1

    first = _start(stack, post, send)
    wait_for(lambda: post.told() == ["stolen opened", "stolen cleared"])
    first.stop()
    _start(stack, post, send)
    mended.set()
    wait_for(lambda: not post.told())
    assert told == ["test opened", "test cleared", "stolen opened", "stolen cleared"]


def test_the_agent_publishes_once_the_broker_is_up(tmp_path, stack, start):
    broker = Mosquitto(toolchain.MOSQUITTO, tmp_path)
    Site.create(tmp_path / "site", broker=f"{HOST}:{broker.port}").close()
    with (tmp_path / "site" / "site.toml").open("a") as file:
        file.write('alert_command = ["false"]\n')
    site = stack.enter_context(Site(tmp_path / "site"))
    raise_test(site)
    start("agent", site.path).wait_to_say("by mqtt are failing")
    broker.config = configuration_path(site.path)
    stack.enter_context(broker)
    waiting = partial(site.store.rows, "SELECT DISTINCT destination FROM deliveries")
    wait_for(lambda: waiting() == [("command",)])
    desk = User(site, SUBSCRIBER, password_of(site.keys, SUBSCRIBER))
    stack.callback(desk.client.loop_stop)
    raise_test(site)
    messages = [desk.messages.get(timeout=60) for _ in range(2)]
    assert [(each.topic, json.loads(each.payload)["event"]) for each in messages] == [
        ("trackway/alerts/test", "opened"),
        ("trackway/alerts/test", "cleared"),
    ]
