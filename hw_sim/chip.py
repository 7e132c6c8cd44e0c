"""A real MicroPython process that passes for an ESP32, and the bench it sits on.

Its flash, NVS and RTC memory are files in one folder, so they outlive the process as they outlive
a reset. Its console and UARTs are ptys, which pyserial and mpremote open like any port.
"""

import json
import mmap
import os
import select
import shutil
import signal
import socket
import subprocess
import threading
import time
import tty
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from hw_sim.standins import layout

WIFI = {"wifi_ssid": "trackway", "wifi_password": "simulated", "mqtt_host": "127.0.0.1"}

_SOURCES = Path(__file__).parent.parent
_STANDINS_KB = 160  # to compile the stand-ins in; they then take away whatever is left of it
_ENTER_RAW_REPL = b"\x01"
_REBOOTS = (layout.SOFT_RESET, layout.RESET, layout.DEEP_SLEEP, layout.WATCHDOG)


class PowerCutError(Exception):
    """The power failed during a script, as arranged."""


class ScriptError(Exception):
    """A script raised an exception, or the chip restarted under it."""


class Line:
    """The far end of a serial line: open `path`, or else read and write here."""

    def __init__(self) -> None:
        self.chip_end, self._far_end = os.openpty()
        tty.setraw(self._far_end)
        self.path = os.ttyname(self._far_end)

    def write(self, data: bytes) -> None:
        """Send, waiting while the chip is a few kilobytes behind."""
        while data:
            data = data[os.write(self._far_end, data) :]

    def read(self, timeout_s: float = 0) -> bytes:
        ready = select.select([self._far_end], [], [], timeout_s)[0]
        return os.read(self._far_end, 65536) if ready else b""

    def is_drained(self) -> bool:
        """Say whether the chip has taken everything that was sent."""
        return not select.select([self.chip_end], [], [], 0)[0]

    def close(self) -> None:
        os.close(self.chip_end)
        os.close(self._far_end)


class Chip:
    """`run` executes one script; `power_on` boots `/main.py` and reboots it as a board would.

    `umqtt` is the folder that holds that package. `library`, if given, appears as `/lib`.
    `heap_kb` is what the firmware finds free. Sleeps pass `speed` times faster than real time.
    """

    def __init__(
        self,
        folder: Path,
        micropython: Path,
        umqtt: Path,
        library: Path | None = None,
        heap_kb: int = 1024,
        speed: int = 1,
    ) -> None:
        self.folder, self.library, self.heap_kb, self.speed = folder, library, heap_kb, speed
        self._micropython, self._umqtt = micropython, umqtt
        self.exits: list[int] = []  # how each process so far ended: see `layout`
        self._process: subprocess.Popen[bytes] | None = None
        self._supervisor: threading.Thread | None = None
        self._lock = threading.Lock()
        self._powered = False
        self._resources = ExitStack()
        self._make_memories()
        self.console = Line()
        self.uarts = {1: Line(), 2: Line()}
        self._air, self._antenna = socket.socketpair(type=socket.SOCK_DGRAM)
        for line in (self.console, *self.uarts.values()):
            self._resources.callback(line.close)
        self._resources.enter_context(self._air)
        self._resources.enter_context(self._antenna)
        for descriptor in self._inputs():
            os.set_blocking(descriptor, False)
        self.set_wifi(in_range=True)
        self._lose_power()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.power_off()
        self._resources.close()

    def run(self, script: str, cut_at_write: int = 0, timeout_s: float = 300) -> str:
        """Run a script from power-on to power-off, and return what it printed.

        With `cut_at_write`, the power fails halfway through that write, counting from 1.
        """
        (self.folder / "script.py").write_text(script, "utf-8")
        self._lose_power()
        self._registers[layout.CUT_AT_WRITE] = self.writes + cut_at_write
        silent, held_open = os.pipe()
        with open(silent), open(held_open):
            process = self._spawn("script.py", layout.POWER_CUT, silent, subprocess.PIPE)
            try:
                output = process.communicate(timeout=timeout_s)[0].decode(errors="replace")
            finally:
                process.kill()
        if self._note_exit(process) == layout.POWER_CUT:
            raise PowerCutError(output)
        if process.returncode:
            raise ScriptError(f"{output}\nThe chip stopped with code {process.returncode}.")
        return output

    def power_on(self) -> None:
        self.power_off()
        self._lose_power()
        self._powered = True
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)
        self._supervisor.start()

    def power_off(self) -> None:
        with self._lock:
            self._powered = False
            if self._process:
                self._process.kill()
        if self._supervisor:
            self._supervisor.join()

    def advertise(self, address: bytes, rssi_dbm: int, data: bytes) -> None:
        """Put a Bluetooth advert on the air, where it waits for a scan."""
        self._air.send(address + bytes([-rssi_dbm]) + data)

    def set_wifi(self, in_range: bool) -> None:
        self._registers[layout.WIFI_IN_RANGE] = in_range

    def set_pin_mv(self, pin: int, mv: int) -> None:
        self._registers[layout.PIN_MV + pin] = mv

    def pin_is_high(self, pin: int) -> bool:
        return bool(self._registers[layout.PIN_LEVELS + pin])

    @property
    def writes(self) -> int:
        return self._registers[layout.WRITES]

    @property
    def erases(self) -> list[int]:
        """How often each block of the flash was erased."""
        return list(self._registers[layout.ERASES :])

    def wipe_filesystem(self) -> None:
        (self.folder / "flash").write_bytes(b"\xff" * layout.FLASH_BLOCKS * layout.BLOCK_BYTES)

    def erase_flash(self) -> None:
        """Lose NVS too, as `esptool erase-flash` does."""
        self.wipe_filesystem()
        shutil.rmtree(self.folder / "nvs", ignore_errors=True)
        (self.folder / "nvs").mkdir()

    def _make_memories(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        if not (self.folder / "flash").exists():
            self.erase_flash()
            (self.folder / "rtc").write_bytes(bytes(layout.RTC_BYTES))
            (self.folder / "registers").write_bytes(bytes(8 * layout.REGISTER_COUNT))
        with (self.folder / "registers").open("r+b") as file:
            shared = self._resources.enter_context(mmap.mmap(file.fileno(), 0))
        self._registers = self._resources.enter_context(memoryview(shared).cast("q"))

    def _lose_power(self) -> None:
        self._registers[layout.RTC_LENGTH] = 0
        self._registers[layout.CLOCK_OFFSET_US] = -(time.time_ns() // 1000)
        for pin in range(layout.PIN_COUNT):
            self._registers[layout.PIN_LEVELS + pin] = 0

    def _inputs(self) -> list[int]:
        return [self.uarts[1].chip_end, self.uarts[2].chip_end, self._antenna.fileno()]

    def _supervise(self) -> None:
        last_exit, port = layout.POWER_CUT, self.console.chip_end
        while True:
            with self._lock:
                if not self._powered:
                    return
                self._process = self._spawn(None, last_exit, port, port)
            if (last_exit := self._note_exit(self._process)) not in _REBOOTS:
                return
            if last_exit == layout.SOFT_RESET:
                self.console.write(_ENTER_RAW_REPL)

    def _note_exit(self, process: "subprocess.Popen[bytes]") -> int:
        code = process.wait()
        self.exits.append(layout.WATCHDOG if code == -signal.SIGALRM else code)
        return self.exits[-1]

    def _spawn(
        self, script: str | None, last_exit: int, stdin: int, stdout: int
    ) -> "subprocess.Popen[bytes]":
        *uarts, air = self._inputs()
        options: dict[str, Any] = {
            "folder": str(self.folder.resolve()),
            "library": self.library and str(self.library.resolve()),
            "heap_kb": self.heap_kb,
            "speed": self.speed,
            "wifi": [WIFI["wifi_ssid"], WIFI["wifi_password"]],
            "last_exit": last_exit,
            "uarts": uarts,
            "air": air,
        }
        heap = f"heapsize={self.heap_kb * 103 // 100 + _STANDINS_KB}K"  # 3% is the heap's own table
        then_repl = [] if script else ["-i"]
        start = f"__import__('hw_sim.standins.boot').standins.boot.start({script!r})"
        return subprocess.Popen(
            [self._micropython, "-X", heap, *then_repl, "-c", start],
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.STDOUT,
            pass_fds=self._inputs(),
            # Not as an argument, since one of over 255 characters is fatal to MicroPython.
            env={"CHIP": json.dumps(options), "MICROPYPATH": f"{_SOURCES}:{self._umqtt}"},
        )
