"""The kinds of record that a device makes. Every field is an integer, but `tag`, which is text.

`time_s` is Unix time from GNSS. Other times are seconds on the clock run `run`, which the gateway
dates from its anchors. 0 stands for an unknown accuracy, signal strength or voltage.

Fields are named in one string, since a board would keep a tuple of them at 64 bytes a name.
"""

from collections import namedtuple

MAX_TAG_BYTES = 128  # in UTF-8; the longest UHF id is 124 hex digits

# One kept position, in 1e-5 degrees. A segment is a row of these: the time-true line between two
# of them passes within `tolerance_m` of each fix dropped there. 0 says that none are dropped.
Fix = namedtuple("Fix", "time_s lat_e5 lon_e5 accuracy_m tolerance_m")

# The receiver searched for `searched_s` seconds, until `clock_s`, and found no position.
FailedFix = namedtuple("FailedFix", "run clock_s searched_s")

# One tag's reads, folded. `ongoing` is 1 for a "still here", whose figures cover the visit so far:
# a later record with the same run, tag and enter_s supersedes it.
Visit = namedtuple("Visit", "run enter_s peak_s leave_s tag peak_dbm reads battery_mv ongoing")

# The first read of a tag on the watch list. It is sent at once, ahead of any backlog.
Alarm = namedtuple("Alarm", "run clock_s tag rssi_dbm")

# A tag that is not enrolled, heard while the gateway listens. It has no number and is never stored.
Stranger = namedtuple("Stranger", "run clock_s tag rssi_dbm")

# GNSS said that it was `time_s` when the device's clock read `clock_s`.
TimeMark = namedtuple("TimeMark", "run clock_s time_s")

# The device was at work for the `span_s` seconds up to `clock_s`. `pending` counts unacknowledged
# records, and the fields after it are the COUNTERS of events in that span.
Heartbeat = namedtuple(
    "Heartbeat",
    "run clock_s span_s battery_mv pending "
    "resets errors reads weak unenrolled damaged overflow failed_fixes",
)
COUNTERS = (
    "resets",  # starts, other than from deep sleep
    "errors",  # exceptions recovered from
    "reads",  # well-formed reads or fixes, whether kept or not
    "weak",  # reads under the RSSI floor
    "unenrolled",
    "damaged",  # sensor messages that failed their check
    "overflow",  # reads or records dropped, or visits closed early, for want of room
    "failed_fixes",
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    Record = Fix | FailedFix | Visit | Alarm | Stranger | TimeMark | Heartbeat
else:
    Record = tuple  # MicroPython cannot join types
