"""The devices' ends of a real broker and of a pty, for talking to an agent's process."""

import os
import pty
import queue
import select
import threading
import tty
from contextlib import suppress

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from firmware.wire.packets import Deframer, packets
from tests.edge_agent.gateway.bench import NOON_S, fixes
from tests.rig import wait_for


class User:
    """An MQTT client that collects whatever the broker lets it read."""

    def __init__(self, site, name, password):
        self.name, self.messages, self.verdicts = name, queue.SimpleQueue(), []
        self.client = client = Client(CallbackAPIVersion.VERSION2)
        if name:
            client.username_pw_set(name, password)
        client.reconnect_delay_set(1, 1)
        client.on_connect = self._on_connect
        client.on_subscribe = lambda *_: self.verdicts.append("in")
        client.on_message = lambda _, __, message: self.messages.put(message)
        client.connect(*site.settings.broker)
        client.loop_start()
        wait_for(lambda: self.verdicts)

    def _on_connect(self, client, _, _flags, reason, _properties):
        if reason.is_failure:
            self.verdicts.append("refused")
        else:
            client.subscribe("#")

    def write(self, frame):
        self.client.publish(f"trackway/up/{self.name}", frame)

    def replies(self, timeout_s):
        with suppress(queue.Empty):
            return [self.messages.get(timeout=timeout_s).payload]
        return []

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Cable:
    """A pty that appears under a name, as a USB port does."""

    def __init__(self, path):
        self._path, self._deframer = path, Deframer()
        self.near, self._far = pty.openpty()
        tty.setraw(self._far)
        path.symlink_to(os.ttyname(self._far))

    def write(self, frame):
        os.write(self.near, b"".join(packets(frame)))

    def replies(self, timeout_s):
        ready, _, _ = select.select([self.near], [], [], timeout_s)
        return self._deframer.feed(os.read(self.near, 4096)) if ready else []

    def close(self):
        self._path.unlink()
        os.close(self.near)
        os.close(self._far)


def exchange(sender, pipe, frame):
    pipe.write(frame)
    while replies := pipe.replies(timeout_s=1):
        for reply in replies:
            with suppress(ValueError):  # the answer to an earlier frame
                return sender.read(frame, reply)
    return None


def deliver(sender, pipe, records):
    first = sender.made
    return wait_for(lambda: exchange(sender, pipe, sender.frame(records, first)))


class Pump(threading.Thread):
    """Sends each record until it is acknowledged, and then never again."""

    def __init__(self, sender, pipe):
        super().__init__(daemon=True)
        self.sender, self._pipe, self.acknowledged, self.stopping = sender, pipe, [], False
        self.start()

    def run(self):
        while not self.stopping:
            first = len(self.acknowledged)
            records = [*fixes(5, NOON_S + 60 * first), self.sender.visit("A1", first)]
            if (
                reply := exchange(self.sender, self._pipe, self.sender.frame(records, first))
            ) and reply.acks:
                self.acknowledged += records

    def wait_for_more(self, records=1):
        goal = len(self.acknowledged) + records
        wait_for(lambda: len(self.acknowledged) >= goal)

    def stop(self):
        self.stopping = True
        self.join()
