"""The ESP32's pins, through its own modules on real MicroPython."""


def test_the_pins_of_the_flash_are_refused(new_chip):
    script = """
from firmware.board import Esp32Board
board = Esp32Board()
for use in (lambda: board.uart(1, 9600, 4, 9), lambda: board.set_pin(6, True)):
    try:
        use()
    except ValueError as error:
        print(error)
"""
    assert new_chip().run(script).splitlines() == [
        f"GPIO {n} is wired to the flash" for n in (9, 6)
    ]


def test_a_pin_is_driven_and_a_voltage_is_read(new_chip):
    script = """
from firmware.board import Esp32Board
board = Esp32Board()
board.set_pin(25, True)
board.set_pin(26, False)
print(board.pin_mv(35))
"""
    chip = new_chip()
    chip.set_pin_mv(35, 1850)
    assert chip.run(script) == "1850\n"
    assert (chip.pin_is_high(25), chip.pin_is_high(26)) == (True, False)
