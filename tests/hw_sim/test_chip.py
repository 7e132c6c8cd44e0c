"""The stand-ins must hurt where an ESP32 hurts."""

import socket

import pytest

from hw_sim.chip import WIFI, PowerCutError, ScriptError
from hw_sim.standins import layout
from tests.chips import boot, console_until

JOIN = f"""
import network, time
wlan = network.WLAN(network.STA_IF)
wlan.active(True)
wlan.connect({WIFI["wifi_ssid"]!r}, {WIFI["wifi_password"]!r})
while not wlan.isconnected():
    time.sleep(0.1)
"""


@pytest.fixture
def chip(new_chip):
    return new_chip(blank=True, speed=1000)


def test_time_starts_in_2000_and_leaps_over_sleeps(chip):
    script = "import time; time.sleep(3600); print(time.gmtime()[0], time.time() // 600)"
    chip.speed = 100_000
    assert chip.run(script).split() == ["2000", "6"]


def test_a_uart_overflows_in_silence_and_keeps_the_old_bytes(chip):
    chip.uarts[1].write(bytes(range(250)) * 4)
    script = """
import machine, time
uart = machine.UART(1, 9600)
time.sleep(2)
data = uart.read()
print(len(data), data[0], data[-1], uart.read())
uart.write(b"reply")
"""
    assert chip.run(script).split() == ["256", "0", "5", "None"]
    assert chip.uarts[1].read(30) == b"reply"


def test_rtc_memory_outlives_every_restart_but_a_loss_of_power(chip):
    main = """
import machine, time
rtc = machine.RTC()
boots = rtc.memory() + bytes([48 + machine.reset_cause()])
rtc.memory(boots)
if len(boots) == 1:
    machine.deepsleep(60_000)
if len(boots) == 2:
    machine.reset()
if len(boots) == 3:
    machine.WDT(timeout=5000)
    time.sleep(6)
print("causes", boots.decode(), time.time() >= 65, "end")
"""
    boot(chip, main)
    assert "causes 1423 True" in console_until(chip, b"end")
    chip.power_on()
    assert "causes 1423 True" in console_until(chip, b"end")


def test_the_watchdog_ends_a_hang(chip):
    with pytest.raises(ScriptError):
        chip.run("import machine\nmachine.WDT(timeout=1000)\nwhile True: pass")
    assert chip.exits == [layout.WATCHDOG]


def test_ctrl_c_drops_to_the_repl(chip):
    boot(chip, "import time\nprint('running')\nwhile True: time.sleep(1)")
    console_until(chip, b"running")
    chip.console.write(b"\x03")
    assert "KeyboardInterrupt" in console_until(chip, b">>> ")


def test_an_exception_removes_the_bluetooth_handler_and_views_die(chip):
    for number in range(1, 5):
        chip.advertise(bytes(6), -60, bytes([number]))
    script = """
import bluetooth, time
copies, views = [], []
def handler(event, result):
    copies.append(bytes(result[4])[0])
    views.append(result[4])
    assert len(copies) < 2
ble = bluetooth.BLE()
ble.active(True)
ble.irq(handler)
ble.gap_scan(0, 30000, 30000)
time.sleep(1)
print(copies, [view[0] for view in views])
"""
    assert chip.run(script).splitlines()[-1] == "[1, 2] [0, 0]"


def test_a_cut_at_any_write_leaves_the_old_file_or_the_new(chip):
    rewrite = "with open('/f', 'w') as file: file.write({!r} * 200)"
    chip.run(rewrite.format("a"))
    before = chip.writes
    chip.run(rewrite.format("a"))
    writes = chip.writes - before
    assert writes > 2
    for cut in range(1, writes + 1):
        with pytest.raises(PowerCutError):
            chip.run(rewrite.format("b"), cut_at_write=cut)
        assert chip.run("print(open('/f').read())").strip() in ("a" * 200, "b" * 200)
    assert sum(chip.erases) > writes


def test_nvs_outlives_a_wiped_filesystem_but_not_an_erased_flash(chip):
    read = "import esp32\nprint(esp32.NVS('n').get_blob('k', bytearray(9)))"
    chip.run("import esp32\nesp32.NVS('n').set_blob('k', b'abc')")
    chip.wipe_filesystem()
    assert chip.run(read) == "3\n"
    chip.erase_flash()
    with pytest.raises(ScriptError, match="NVS_NOT_FOUND"):
        chip.run(read)


def test_there_is_no_network_out_of_range(chip, mosquitto):
    chip.set_wifi(in_range=False)
    join = JOIN.replace("while not wlan.isconnected()", "for _ in range(50)")
    with pytest.raises(ScriptError, match="EHOSTUNREACH"):
        chip.run(join + f"import socket; socket.socket().connect(('127.0.0.1', {mosquitto.port}))")


def test_the_heap_is_what_was_asked_for(chip):
    chip.heap_kb = 128
    assert 126 <= int(chip.run("import gc\ngc.collect()\nprint(gc.mem_free())")) / 1024 <= 130
    chip.run("bytearray(100_000)")
    with pytest.raises(ScriptError, match="MemoryError"):
        chip.run("bytearray(135_000)")


def test_setblocking_erases_the_timeout(chip):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        script = f"""
import machine, socket
link = socket.socket()
link.settimeout(0.05)
link.connect({silent.getsockname()})
try:
    link.read(1)
except OSError:
    print("timed out")
link.setblocking(True)
machine.WDT(timeout=1000)
link.read(1)
"""
        with pytest.raises(ScriptError, match="timed out"):
            chip.run(JOIN + script)
    assert chip.exits == [layout.WATCHDOG]
