"""Every device setting, declared once for the firmware, the gateway and the manual.

A configuration travels and is stored as its choices: the role, and whatever else was set.
"""

import json

from firmware.drivers import BEACONS
from firmware.wire import MAX_CONFIG_BYTES, Config
from firmware.wire.air import air_ms, hourly_ms
from firmware.wire.sensing_settings import SENSING
from firmware.wire.setting import Setting

__all__ = ["SETTINGS", "Config", "resolve", "settings_of"]

_DAY_S = 86400
_FEWEST_PACKETS = 3  # an hour; one visit may take that many
_PIN = (0, 48)
_OPTIONAL_PIN = (-1, 48)

SETTINGS = (
    Setting("role", "reader", "What the device senses", choices=("reader", "tracker")),
    Setting("link", "usb", "How it reaches a gateway", choices=("usb", "uart", "lora", "mqtt")),
    Setting(
        "send_s",
        20,
        "How long records gather before they are sent; an alarm goes at once",
        (0, 30 * _DAY_S),
        tracker_default=600,
    ),
    Setting(
        "poll_s",
        30,
        "Longest time without asking the gateway for news; 0 asks only when sending",
        (0, 30 * _DAY_S),
        tracker_default=0,
    ),
    Setting(
        "retry_s",
        0,
        "Longest pause between unanswered tries; 0 is 30 s for a reader, 15 min for a "
        "continuous tracker and 2 to 6 h for a collar",
        (0, _DAY_S),
    ),
    Setting("flush_s", 60, "Most seconds of records that a power cut can cost", (0, 3600)),
    Setting(
        "heartbeat_s", 600, "Time between heartbeats", (10, 7 * _DAY_S), tracker_default=_DAY_S
    ),
    Setting(
        "trial_s",
        600,
        "New link settings are undone if no gateway answers within this time",
        (30, 7 * _DAY_S),
    ),
    Setting("outbox_kb", 1280, "Flash for records, in units of 1,024 bytes", (32, 14000)),
    Setting("battery_pin", -1, "ADC pin on the battery's divider; -1 for none", _OPTIONAL_PIN),
    Setting("battery_scale_percent", 200, "Battery voltage over pin voltage", (100, 2000)),
    Setting("link_uart", 2, "UART of a uart or lora link", (0, 2)),
    Setting("link_baud", 9600, "Its speed", (1200, 921600)),
    Setting("link_tx_pin", 17, "Its transmit pin", _PIN),
    Setting("link_rx_pin", 16, "Its receive pin", _PIN),
    Setting("lora_packet_bytes", 58, "The module's packet size", (32, 240)),
    Setting("lora_air_bps", 2400, "The module's air rate", (300, 62500)),
    Setting("lora_duty_permille", 10, "Share of each hour that it may transmit", (1, 1000)),
    Setting("lora_sleep_pin", -1, "Pin that is raised to put it to sleep", _OPTIONAL_PIN),
    Setting("wifi_ssid", "", "Wi-Fi network of an mqtt link", (0, 32)),
    Setting("wifi_password", "", "Its password"),
    Setting("mqtt_host", "", "The broker's IP address"),
    Setting("mqtt_port", 1883, "The broker's port", (1, 65535)),
    Setting("mqtt_password", "", "The device's password; its user name is its id"),
) + SENSING


def settings_of(role: str) -> list[Setting]:
    return [setting for setting in SETTINGS if setting.role in (None, role)]


def resolve(choices: Config) -> Config:
    """Check the choices, and return them with the defaults filled in. Raises ValueError."""
    role = choices.get("role", "reader")
    config = {}
    for setting in settings_of(role):
        default = setting.tracker_default if role == "tracker" else setting.default
        config[setting.name] = choices.get(setting.name, default)
        if setting.name in choices:
            setting.validate(choices[setting.name])
    for name in choices:
        if name not in config:
            raise ValueError(f"a {role} has no setting called {name!r}")
    _check_wiring(config)
    _check_air_time(config)
    if len(json.dumps(dict(choices, mqtt_password=""))) > MAX_CONFIG_BYTES:  # a gateway adds that
        raise ValueError(f"the settings come to over {MAX_CONFIG_BYTES} bytes; shorten the lists")
    return config


def _check_wiring(config: Config) -> None:
    """Refuse two uses of one UART or one pin."""
    uarts, pins = [], ["battery_pin", "receiver_on_pin"]
    if config.get("tag_driver") != BEACONS:
        uarts.append("sensor_uart")
        pins += ["sensor_tx_pin", "sensor_rx_pin"]
    if config["link"] in ("uart", "lora"):
        uarts.append("link_uart")
        pins += ["link_tx_pin", "link_rx_pin", "lora_sleep_pin"]
    for names in (uarts, pins):
        users: dict[int, str] = {}
        for name in names:
            number = config.get(name, -1)
            if number >= 0 and users.setdefault(number, name) != name:
                raise ValueError(f"{users[number]} and {name} are both {number}; change one")


def _check_air_time(config: Config) -> None:
    packet_ms = air_ms(config["lora_packet_bytes"], config["lora_air_bps"])
    if config["link"] == "lora" and hourly_ms(config) < _FEWEST_PACKETS * packet_ms:
        raise ValueError(
            f"lora_duty_permille allows under {_FEWEST_PACKETS} packets an hour; raise it or "
            "lora_air_bps, or lower lora_packet_bytes"
        )
