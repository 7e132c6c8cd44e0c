"""Real processes, as fixtures for every test: the command, MicroPython and Mosquitto."""

import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from itertools import count

import pytest

from host_tools.provision.build import compile_firmware
from hw_sim.broker import Mosquitto
from hw_sim.chip import Chip
from tests import toolchain

CLI = "from host_tools.cli import cli; cli()"  # for `python -c`


def wait_for(condition, timeout_s=120):
    """Return the condition's first true value."""
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, f"waited {timeout_s} s in vain"
        time.sleep(0.02)
    return value


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """`trackway WORDS...`, running beside the test."""

    def __init__(self, log, *words):
        self._log = log
        with log.open("w") as file:
            command = [sys.executable, "-c", CLI, *words]
            self.popen = subprocess.Popen(command, stdout=file, stderr=file, cwd=toolchain.ROOT)

    def wait_to_say(self, words):
        wait_for(lambda: words in self._log.read_text() or self.popen.poll() is not None)
        assert words in self._log.read_text()
        return self

    def page_port(self):
        self.wait_to_say("The page is at")
        return int(re.search(r"The page is at \S+:(\d+)/", self._log.read_text())[1])

    def kill(self):
        self.popen.kill()
        self.popen.wait()


@pytest.fixture
def start(tmp_path):
    """Start commands, which are killed after the test."""
    numbers = count()
    with ExitStack() as processes:

        def start(*words):
            process = Process(tmp_path / f"{words[0]}{next(numbers)}.log", *words)
            processes.callback(process.kill)
            return process

        yield start


@pytest.fixture
def start_agent(start):
    return lambda site: start("agent", site).wait_to_say("The agent is listening")


@pytest.fixture(scope="session")
def compiled_firmware(tmp_path_factory):
    library = tmp_path_factory.mktemp("lib")
    compile_firmware(library)
    return library


@pytest.fixture
def new_chip(tmp_path, request):
    """Make chips, which have the compiled firmware in /lib unless told `blank=True`."""
    numbers = count()
    with ExitStack() as chips:

        def new_chip(blank=False, **options):
            library = None if blank else request.getfixturevalue("compiled_firmware")
            folder = tmp_path / f"chip{next(numbers)}"
            tools = toolchain.MICROPYTHON, toolchain.MICROPYTHON_LIB
            return chips.enter_context(Chip(folder, *tools, library, **options))

        yield new_chip


@pytest.fixture
def mosquitto(tmp_path):
    with Mosquitto(toolchain.MOSQUITTO, tmp_path) as broker:
        yield broker
