"""Find the stays in one track.

From an anchor, a stay takes in fixes for as long as each is within the radius of the anchor and
no more than the greatest gap after the one before. If they span the least duration, the next
anchor is the fix after them. Otherwise it is the fix after the anchor.

Scanning from every anchor would be slow, and most can be ruled out unscanned. Call a fix a
*witness* for an anchor if it is one that a stay from there must hold: a later fix, up to the
first that is the least duration on. One witness beyond the radius rules the anchor out. All
anchors are tried in bulk against three witnesses. When a scan fails all the same, the farthest
witness that it saw is tried against the anchors in between, for which it is a witness too.
"""

from edge_agent.kernels.arrays import argmax, columns_at, counting, dot, np, scalar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from edge_agent.kernels.arrays import Array

_BLOCK = 16_384  # fixes measured at once: few enough to stay in the processor's cache
_FIRST_SCAN = 192  # fixes; a shorter scan would cost as much, all of it overhead
_TRUE = b"\1"  # masks are searched as bytes, which has a fraction of the overhead of arrays
_HAIR = 1e-5  # well above the rounding of 32-bit floats
_ONES = np.ones(3)


def stay_spans(
    time_s: "Array", xyz_m: "Array", radius_m: float, min_duration_s: float, max_gap_s: float
) -> list[tuple[int, int]]:
    """The first and last fix of each stay.

    Times rise strictly. `xyz_m` has three rows, the coordinates in space, and `radius_m` is a
    straight line through it, so no longitude or latitude is special. A fix is scanned a few
    times at most, unless the track keeps circling just wider than the radius; then it is once
    for each fix in `min_duration_s`.
    """
    size, limit_m2 = len(time_s), scalar(float(radius_m) ** 2)
    if size < 2:
        return [(0, 0)] if size and min_duration_s <= 0 else []
    marks, last_witness = _try_in_bulk(time_s, xyz_m, limit_m2, min_duration_s)
    hopeful = np.frombuffer(marks, dtype=np.uint8)  # the same memory
    gap_after = (np.diff(time_s) > max_gap_s).tobytes() + _TRUE
    spans = []
    anchor, unbroken_stop = marks.find(_TRUE), 0
    while anchor >= 0:
        if anchor >= unbroken_stop:
            unbroken_stop = gap_after.find(_TRUE, anchor) + 1
        stop, onward_m2 = _scan(xyz_m, anchor, unbroken_stop, limit_m2)
        if time_s[stop - 1] - time_s[anchor] >= min_duration_s:
            spans.append((anchor, stop - 1))
        elif stop < unbroken_stop:  # or else those in between have even less time before the gap
            far = stop + _last_greatest(onward_m2[: max(int(last_witness[anchor]) - stop, 0) + 1])
            offsets_m = xyz_m[:, anchor:far] - xyz_m[:, far : far + 1]
            hopeful[anchor:far] = hopeful[anchor:far] & (_squares_m2(offsets_m) <= limit_m2)
            stop = anchor + 1
        anchor = marks.find(_TRUE, stop)
    return spans


def _try_in_bulk(
    time_s: "Array", xyz_m: "Array", limit_m2: "Array", min_duration_s: float
) -> tuple[bytearray, "Array"]:
    """Whether each fix is near three of its witnesses, and where its last witness is.

    The last catches travel. Those that pass are tried against the one before, which catches a
    receiver that wakes where the subject set out, and the middle one, which catches a short way
    there and back.
    """
    marks, position = bytearray(), counting(len(time_s))
    # Interpolating finds where a time falls among the fixes. Both the time and the place are taken
    # a hair early, so that a rounding error can only pick an earlier fix, which is a witness too.
    ahead_s = min_duration_s * (1 - _HAIR)
    for first in range(0, len(time_s), _BLOCK):
        stop = min(first + _BLOCK, len(time_s))
        among = np.interp(time_s[first:stop] + ahead_s, time_s[first:], position[first:])
        last = np.ceil(among - _HAIR)
        near = _apart_m2(xyz_m, last, xyz_m[:, first:stop]) <= limit_m2
        if np.any(near):
            anchors, ends = position[first:stop][near], last[near]
            centres_m = columns_at(xyz_m, anchors)
            before_m2 = _apart_m2(xyz_m, np.maximum(ends - 1, anchors), centres_m)
            middle_m2 = _apart_m2(xyz_m, (ends + anchors) / 2, centres_m)
            near[near.copy()] = np.maximum(before_m2, middle_m2) <= limit_m2
        marks += near.tobytes()
        position[first:stop] = last  # no later block looks back, so one array serves for both
    return marks, position


def _scan(xyz_m: "Array", anchor: int, stop: int, limit_m2: "Array") -> tuple[int, "Array"]:
    """The first fix beyond the radius of the anchor, or `stop` if there is none before it.

    With it come the squared distances from that fix on, as far as they were measured.
    """
    centre = xyz_m[:, anchor : anchor + 1]
    at, end = anchor, anchor + _FIRST_SCAN
    while True:
        squares_m2 = _squares_m2(xyz_m[:, at : end if end < stop else stop] - centre)
        inside = (squares_m2 > limit_m2).tobytes().find(_TRUE)
        if inside >= 0:
            return at + inside, squares_m2[inside:]
        if end >= stop:
            return stop, squares_m2[:0]
        at, end = end, end + min(_BLOCK, 3 * (end - anchor))


def _last_greatest(values: "Array") -> int:
    """Of equally far witnesses, the last speaks for the most anchors."""
    return len(values) - 1 - int(argmax(values[::-1]))


def _apart_m2(xyz_m: "Array", positions: "Array", centres_m: "Array") -> "Array":
    """The squared distance of the fix at each position from the matching centre."""
    offsets_m = columns_at(xyz_m, positions)
    offsets_m -= centres_m
    return _squares_m2(offsets_m)


def _squares_m2(offsets_m: "Array") -> "Array":
    """The squared lengths of the columns, which are overwritten."""
    offsets_m *= offsets_m
    squares_m2: Array = dot(_ONES, offsets_m)  # half the overhead of adding the rows
    return squares_m2
