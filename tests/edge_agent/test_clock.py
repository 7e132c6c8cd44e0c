import math
import time

import pytest

from edge_agent.clock import LinuxClock


@pytest.mark.parametrize(
    ("trust", "synchronised", "rtc_behind_s", "source"),
    [
        ("auto", True, None, "ntp"),
        ("auto", False, 0, "rtc"),
        ("auto", False, 1.7e9, None),  # no battery: it began at 1970, unlike the system clock
        ("auto", False, None, None),
        ("never", True, 0, None),
        ("always", False, None, "system"),
    ],
)
def test_when_the_system_clock_is_trusted(tmp_path, trust, synchronised, rtc_behind_s, source):
    if rtc_behind_s is not None:
        (tmp_path / "rtc").write_text(f"{math.floor(time.time() - rtc_behind_s)}\n")
    clock = LinuxClock(trust, tmp_path / "rtc")
    clock.is_synchronised = lambda: synchronised
    assert (clock.true_time() or (None, None))[1] == source
