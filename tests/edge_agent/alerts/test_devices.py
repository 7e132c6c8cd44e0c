"""Silent and deaf devices, batteries and identity conflicts."""

import pytest

from edge_agent.alerts.rules.devices import deaf_for_s
from edge_agent.site.devices import find_device, revoke
from edge_agent.store.source import open_site
from tests.edge_agent.alerts.post import DAY_S, HOUR_S, MINUTE_S, visit


@pytest.mark.parametrize("source", ["ntp", None])
def test_ten_dropouts_and_then_three_hours_are_one_alert_and_one_all_clear(new_post, source):
    post = new_post(source=source, settings='reader_silence = "2h"')
    (a,) = post.readers(A=0)
    for _ in range(10):
        post.idle(3 * MINUTE_S)
        post.idle(MINUTE_S, a)
    post.idle(2 * HOUR_S - MINUTE_S, step_s=60)
    assert not post.told()
    post.idle(HOUR_S // 2, step_s=60)
    post.restart()
    post.idle(HOUR_S // 2 + MINUTE_S, step_s=60)
    post.idle(10 * MINUTE_S, a)
    assert [each["text"] for each in post.messages()] == [
        "reader-A, at A, has not been heard for 2h.",
        "All clear: reader-A, at A, is heard again.",
    ]


def test_the_gateways_own_absence_is_not_held_against_its_readers(post):
    (a,) = post.readers(A=0)
    post.wait(DAY_S)
    post.clock.reboot()
    post.restart()
    post.idle(2 * MINUTE_S)
    post.idle(HOUR_S, a, step_s=300)
    assert not post.told()


def test_guests_boards_not_yet_installed_and_slow_collars_are_not_silent(post):
    post.readers(Guest=0, Own=1000)
    post.add("in the box", "reader")
    post.poll(post.add("weekly", "tracker", choices={"send_s": 7 * DAY_S}))
    device = find_device(post.site, "reader-Guest")
    post.site.store.merge([device._replace(version=device.version + 1, home="elsewhere")])
    post.idle(3 * DAY_S, step_s=HOUR_S)
    assert [(row["kind"], row["device"]) for row in post.alerts()] == [("silent", "reader-Own")]
    revoke(post.site, find_device(post.site, "reader-Own"))
    post.idle(MINUTE_S)
    assert post.told() == ["silent opened", "silent cleared"]


def _beat(post, reader, hours, reads_an_hour):
    for _ in range(2 * hours):
        post.wait(HOUR_S // 2)
        post.send(reader, [reader.heartbeat(HOUR_S // 2, reads_an_hour // 2)])


def test_a_reader_whose_reads_fall_from_100_an_hour_to_none_is_deaf_and_unobserving(new_post):
    post = new_post()
    (a,) = post.readers(A=0)
    start_s = post.clock.now_s
    _beat(post, a, 6, 100)
    _beat(post, a, 5, 0)
    assert post.told() == ["deaf opened"]
    _beat(post, a, 1, 100)
    assert post.told() == ["deaf opened", "deaf cleared"]
    listening = open_site(post.path).stations["A"].listening
    assert [(round(to_s - start_s) / HOUR_S) for _, to_s in listening] == [6, 12]
    assert listening[1][0] - start_s == 11 * HOUR_S


def test_quiet_nights_and_weekends_are_not_deafness_but_quiet_working_days_are(new_post):
    post = new_post()
    (a,) = post.readers(A=0)
    for day in range(9):
        for hours, reads in ((1, 10), (8, 0), (1, 10), (14, 0)):
            _beat(post, a, hours, reads * (day % 7 < 5))
    assert not post.told()
    _beat(post, a, 6 * 24, 0)
    assert post.told() == ["deaf opened"]


def _alert_day(hearing_h, days=40):
    """The first day by whose end a reader with these hours of hearing is called deaf."""
    hearing = [(hour * HOUR_S, (hour + 1) * HOUR_S) for hour in hearing_h]
    for day in range(hearing_h[-1] // 24 + 1, days):
        if deaf_for_s([(0, day * DAY_S)], hearing, 600, lambda _: False):
            return day
    return None


def test_the_less_a_reader_used_to_hear_the_longer_it_may_be_silent():
    def working_days(days, *hours):
        return [24 * day + hour for day in range(days) if day % 7 < 5 for hour in hours]

    errands = [24 * day + hour for day in (5, 6) for hour in (9, 11, 14, 16)]
    assert _alert_day(working_days(9, *range(6, 22, 2))) == 11
    assert _alert_day(sorted(working_days(12, 8, 17) + errands)) == 16  # not in the weekend
    assert _alert_day([9, 11]) == 31


def test_a_tag_that_comes_just_after_a_silent_heartbeat_shows_that_the_reader_hears(post):
    (a,) = post.readers(A=0)
    _beat(post, a, 6, 100)
    post.wait(HOUR_S)
    silent = a.heartbeat(HOUR_S, 0)
    post.wait(10)
    post.send(a, [silent, visit(a)])
    assert not post.told()


@pytest.mark.parametrize(
    ("ago_s", "seen_elsewhere", "is_deaf"),
    [
        ({"AA": 60}, ["AA"], False),
        ({"AA": 60}, [], True),
        ({"AA": 60, "BB": 60}, ["BB"], True),
        ({"AA": HOUR_S}, [], False),  # the reader outlasted it
        ({"AA": 4 * HOUR_S}, [], True),  # passers-by alone have kept it busy since
    ],
)
def test_a_rack_is_empty_and_not_deaf_if_its_parked_bikes_are_known_to_be_gone(
    post, ago_s, seen_elsewhere, is_deaf
):
    a, b = post.readers(A=0, B=1000)
    _beat(post, a, 6, 100)
    parked = [a.visit(tag, 0, a.clock_s - gone_s) for tag, gone_s in ago_s.items()]
    post.send(a, [*parked, a.visit("CC")])
    post.send(b, [*map(b.visit, seen_elsewhere)])
    _beat(post, a, 2, 0)
    assert post.told("deaf") == ["deaf opened"] * is_deaf


def test_a_battery_that_hovers_round_the_limit_is_told_of_once(post):
    (a,) = post.readers(A=0)
    for battery_mv in (3500, 3390, 3420, 3380, 3500, 4100):
        post.wait(600)
        post.send(a, [a.heartbeat(600, 5, battery_mv)])
    assert post.told() == ["battery opened", "battery cleared"]


def test_an_old_heartbeat_that_comes_last_does_not_count(post):
    (a,) = post.readers(A=0)
    old = a.heartbeat(600, 5, 3000)
    post.wait(600)
    post.send(a, [a.heartbeat(600, 5, 4000)], first=1)
    post.send(a, [old], first=0)
    assert not post.told()


def test_a_tags_battery(post):
    (a,) = post.readers(A=0)
    for battery_mv in (2900, 2300, 2450, 3000):
        post.wait(600)
        post.send(a, [visit(a, battery_mv=battery_mv)])
    assert [each["text"] for each in post.messages()] == [
        "The tag of bike has a low battery: 2.30 V.",
        "All clear: The tag of bike has a sound battery: 3.00 V.",
    ]


def test_other_content_under_a_stored_identity_is_an_alert_until_the_board_is_reinstalled(post):
    (a,) = post.readers(A=0)
    post.send(a, [visit(a, 10), visit(a, 20)])
    for first in (0, 1, 0):
        post.send(a, [visit(a, 30)], first=first)
    post.idle(MINUTE_S, a)
    assert post.told() == ["conflict opened"]
    a.wipe()
    post.idle(2 * MINUTE_S, a)
    assert post.told() == ["conflict opened", "conflict cleared"]


def test_a_disk_that_is_filling_is_told_once(post, monkeypatch):
    for free_mib in (500, 99, 101, 90, 300):
        monkeypatch.setattr("edge_agent.alerts.sentry.free_bytes", lambda _, n=free_mib: n << 20)
        post.wait(60)
        post.deliver()
    assert post.told() == ["disk opened", "disk cleared"]
