"""The agent's children: the mining and the page, each in a process that cannot delay an alert.

A child ends when its standard input does, so it cannot outlive even an agent that is killed.
"""

import logging
import os
import subprocess
import sys
import threading
from pathlib import Path

log = logging.getLogger(__name__)

_BACKLOGS_S = 60  # those that greet a new agent come before any mining
_PAGE_RETRY_S = 60


class Child:
    """Runs `python -m MODULE SITE` after `delay_s`, and again `pause_s` after each end."""

    def __init__(self, name: str, module: str, site: Path, delay_s: float, pause_s: float) -> None:
        self._name = name
        self._words = [sys.executable, "-m", module, str(site.resolve())]
        self._delay_s = delay_s
        self._pause_s = pause_s
        self._stopping = threading.Event()
        self._starting = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._thread = threading.Thread(target=self._keep_running, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        with self._starting:
            self._stopping.set()
            if self._process:
                self._process.terminate()
        self._thread.join()

    def _keep_running(self) -> None:
        wait_s = self._delay_s
        while not self._stopping.wait(wait_s):
            wait_s = self._pause_s
            try:
                if (status := self._run_once()) and not self._stopping.is_set():
                    log.warning("%s ended with status %d, and is tried again.", self._name, status)
            except OSError as error:
                log.warning("%s could not start: %s", self._name, error)

    def _run_once(self) -> int:
        with self._starting:
            if self._stopping.is_set():
                return 0
            self._process = subprocess.Popen(self._words, stdin=subprocess.PIPE)
        with self._process:
            return self._process.wait()


def mining_child(site: Path, pause_s: float) -> Child:
    """A new process for each round, which so gives its memory back."""
    return Child("Mining", "edge_agent.results", site, min(pause_s, _BACKLOGS_S), pause_s)


def page_child(site: Path) -> Child:
    """It ends only by mishap, as when its port is taken or memory runs out."""
    return Child("The page", "edge_agent.web.live", site, 0, _PAGE_RETRY_S)


def end_with_parent() -> None:
    """For a child to call as it starts."""

    def watch_input() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=watch_input, daemon=True).start()
