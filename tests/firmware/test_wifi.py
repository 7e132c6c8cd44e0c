"""`umqtt.simple` on real MicroPython, against a real broker and ones that stall."""

import json
import socket
import threading

import pytest

from hw_sim.chip import WIFI

CONNACK, SUBACK = b"\x20\x02\0\0", b"\x90\x03\0\1\0"

# Its down topic is its up topic, so a sound broker gives the message back.
SESSION = """
import json
from firmware.board import Esp32Board
from firmware.wire.settings import resolve
board = Esp32Board()
broker = board.broker(resolve(CHOICES), "c0ffee01", "mirror", "mirror")
def later(call, *arguments):
    board.pause(10)
    return call(*arguments)
outcomes = []
for _ in range(SESSIONS):
    try:
        while not later(broker.connect):
            pass
        later(broker.publish, bytes(range(256)) * 2)
        while not (message := later(broker.receive)):
            pass
        outcomes.append(message == bytes(range(256)) * 2)
    except Exception:
        outcomes.append("gave up")
    broker.close()
print(json.dumps(outcomes))
"""


def sessions(chip, port, count):
    choices = WIFI | {"link": "mqtt", "mqtt_port": port, "mqtt_password": "sécret"}
    return json.loads(chip.run(f"CHOICES, SESSIONS = {choices}, {count}{SESSION}", timeout_s=60))


def test_a_message_comes_back_through_mosquitto_also_after_reconnecting(new_chip, mosquitto):
    assert sessions(new_chip(speed=10), mosquitto.port, 2) == [True, True]


@pytest.mark.parametrize(
    "last_words",
    [b"", CONNACK, CONNACK + SUBACK[:1], CONNACK + SUBACK + b"\x30\x7f\0"],
    ids=["before CONNACK", "before SUBACK", "inside SUBACK", "inside a message"],
)
def test_a_broker_that_stalls_is_given_up_on(new_chip, last_words):
    """With the timeout erased, as a board erases it, the script would never end."""
    held = []

    def serve():
        held.append(server.accept()[0])
        held[0].sendall(last_words)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        outcomes = sessions(new_chip(speed=10), server.getsockname()[1], 1)
        held[0].close()
    assert outcomes == ["gave up"]
