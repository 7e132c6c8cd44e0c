"""A GNSS receiver's raw NMEA and UBX, read by the decoder that runs on a tracker."""

import numpy as np

from edge_agent.formats.account import Account
from edge_agent.formats.content import Content
from edge_agent.formats.haul import Haul
from edge_agent.formats.nav_sol import NavSolDecoder
from edge_agent.piles import Named
from edge_agent.units import DAY_S
from firmware.drivers.fix import undo_rollover
from firmware.drivers.gnss import GnssDecoder
from firmware.wire.records import Fix


def read_receiver_log(content: Content, haul: Haul) -> None:
    log, account = content.data, haul.account
    decoder = NavSolDecoder(log) if NavSolDecoder.suits(log) else GnssDecoder()
    fixes: list[Fix] = []
    for number, line in enumerate(log.splitlines(keepends=True), start=1):
        damaged = decoder.damaged
        for fix in decoder.feed(line):
            fixes.append(_following(fixes[-1], fix, account) if fixes else fix)
        if damaged := decoder.damaged - damaged:
            account.reject(f"{content.name}, line {number}", "the message is damaged", damaged)
    account.read += len(fixes) + decoder.repeats + decoder.without_fix
    account.pending += len(fixes) + decoder.repeats
    account.no_position += decoder.without_fix
    account.layouts["NMEA or UBX"] += 1
    if not (fixes or decoder.without_fix):
        account.assume(f"{content.name} has no sound RMC, NAV-PVT or NAV-SOL, which date a fix.")
    time_s, lat_e5, lon_e5, accuracy_m = np.array([fix[:4] for fix in fixes]).reshape(-1, 4).T
    known_m = np.where(accuracy_m > 0, accuracy_m, np.nan)
    haul.add_fixes(Named([content.stem], 0), time_s, lat_e5 / 1e5, lon_e5 / 1e5, known_m)


def _following(before: Fix, fix: Fix, account: Account) -> Fix:
    """Undo a week rollover that happens within the log. An old log stays old."""
    moved = undo_rollover(fix, before.time_s - DAY_S)
    if moved == fix or moved.time_s > before.time_s + DAY_S:
        return fix
    account.assume("Dates that fell back by 1,024 weeks within a log were corrected.")
    return moved
