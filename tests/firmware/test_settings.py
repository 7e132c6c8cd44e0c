import json

import pytest

from firmware.wire.sensing_settings import SENSING
from firmware.wire.settings import SETTINGS, resolve
from tests.toolchain import ROOT


def test_the_manual_gives_each_setting_its_default():
    for setting in SETTINGS:
        page = ROOT / "docs" / ("sensing.md" if setting in SENSING else "firmware.md")
        assert f"| `{setting.name}` | {json.dumps(setting.default)}" in page.read_text("utf-8")


def test_every_default_is_allowed():
    for setting in SETTINGS:
        setting.validate(setting.default)
        setting.validate(setting.tracker_default)
    assert (resolve({})["poll_s"], resolve({"role": "tracker"})["poll_s"]) == (30, 0)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"send_s": -1}, "send_s must be from 0 to 2592000, not -1"),
        ({"send_s": "10"}, "send_s must be a whole number, not '10'"),
        ({"send_s": True}, "send_s must be a whole number, not True"),
        ({"link": "pigeon"}, "link must be one of usb, uart, lora, mqtt, not 'pigeon'"),
        ({"wifi_ssid": "x" * 33}, "wifi_ssid must be of length 0 to 32, not 33"),
        ({"tolerance_m": 5}, "a reader has no setting called 'tolerance_m'"),
        ({"link": "lora", "lora_sleep_pin": 17}, "link_tx_pin and lora_sleep_pin are both 17"),
        ({"role": "tracker", "link": "uart", "link_uart": 1}, "sensor_uart and link_uart are both"),
        ({"link": "lora", "lora_air_bps": 300, "lora_duty_permille": 1}, "under 3 packets an hour"),
        ({"tag_prefixes": ["A" * 200] * 16}, "the settings come to over 2000 bytes"),
    ],
)
def test_a_bad_choice_is_refused_with_what_is_allowed(choices, message):
    with pytest.raises(ValueError, match=message):
        resolve(choices)
