"""Folding reads into visits, in memory that is set aside at the start."""

from firmware.drivers.read import Read
from firmware.reader.tag_table import TagTable
from firmware.wire.records import Visit

# An open visit: leave_s, enter_s, peak_s, report_s (its next "still here"), reads, battery, peak
_ROW = "<5IHb"

_MAX_CLOSED_AT_ONCE = 8  # their records must fit in memory beside a full table
_PROBABLY_GONE_S = 10


class Visits:
    """The open visits. One ends when its tag has been silent for longer than `gap_s`.

    A tag that stays is first reported after `gap_s`, as soon as a passing one would be, and then
    every `still_here_s`. Times are clock seconds on the run `run`.
    """

    def __init__(self, run: int, capacity: int, gap_s: int, still_here_s: int) -> None:
        self._run = run
        self._gap_s = gap_s
        self._still_here_s = still_here_s
        self._table = TagTable(capacity, _ROW)
        self.due_s: int | None = None  # no visit ends before this

    def __len__(self) -> int:
        return self._table.count

    def find(self, tag: str) -> int:
        """The place of the tag's open visit, or -1. Closing a visit moves the last to its place."""
        return self._table.find(tag)

    def begin(self, read: Read, now_s: int) -> None:
        row = now_s, now_s, now_s, now_s + self._gap_s, 1, read.battery_mv, read.rssi_dbm
        self._table.append(read.tag, row)
        if self.due_s is None:
            self.due_s = now_s + self._gap_s + 1

    def has_ended(self, place: int, now_s: int) -> bool:
        return now_s - self._leave_s(place) > self._gap_s

    def extend(self, place: int, read: Read, now_s: int) -> list[Visit]:
        """Fold a read in, and return the "still here" that it may bring on."""
        _, enter_s, peak_s, report_s, reads, battery_mv, peak_dbm = self._table.row(place)
        if read.rssi_dbm > peak_dbm:
            peak_s, peak_dbm = now_s, read.rssi_dbm
        reports = now_s >= report_s
        if reports:
            report_s = now_s + self._still_here_s
        reads = min(reads + 1, 0x3FFFFFFF)
        row = now_s, enter_s, peak_s, report_s, reads, read.battery_mv or battery_mv, peak_dbm
        self._table.set_row(place, row)
        return [self.so_far(place)] if reports else []

    def so_far(self, place: int, ongoing: int = 1) -> Visit:
        leave_s, enter_s, peak_s, _, reads, battery_mv, peak_dbm = self._table.row(place)
        tag = self._table.tag(place)
        return Visit(self._run, enter_s, peak_s, leave_s, tag, peak_dbm, reads, battery_mv, ongoing)

    def close(self, place: int) -> Visit:
        visit = self.so_far(place, ongoing=0)
        self._table.remove(place)
        return visit

    def close_ended(self, now_s: int) -> list[Visit]:
        """Close a batch of the visits that have ended; `due_s` tells whether more have."""
        if self.due_s is None or now_s < self.due_s:
            return []
        ended = self._close_silent_since(now_s - self._gap_s - 1)
        self.due_s = self._leave_s(self._longest_silent()) + self._gap_s + 1 if len(self) else None
        return ended

    def close_early(self, now_s: int) -> list[Visit]:
        """Make room: close visits of tags that have probably gone, or else the longest silent."""
        gone = self._close_silent_since(now_s - _PROBABLY_GONE_S)
        return gone or [self.close(self._longest_silent())]

    def _close_silent_since(self, time_s: int) -> list[Visit]:
        closed: list[Visit] = []
        for place in reversed(range(len(self))):
            if self._leave_s(place) <= time_s and len(closed) < _MAX_CLOSED_AT_ONCE:
                closed.append(self.close(place))
        return closed

    def _longest_silent(self) -> int:
        return min(range(len(self)), key=self._leave_s)

    def _leave_s(self, place: int) -> int:
        return self._table.row(place)[0]
