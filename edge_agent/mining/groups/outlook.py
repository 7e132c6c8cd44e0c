"""What is kept of each track between passes: enough to tell who could have met whom."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge_agent.geo import EARTH_RADIUS_M
from edge_agent.mining.groups.options import GroupOptions
from edge_agent.mining.ranges.distribution import Track
from edge_agent.notes import Notes
from edge_agent.observations import Ints
from edge_agent.units import DAY_S, format_duration

Boxes = NDArray[np.int32]  # of space and time: a row of x, y, z and day each

_MISSES_IN_A_ROW = range(6, 13)
_CHANCE_OF_A_BREAK = 3e-7  # at each fix; a month of a herd of fifty has a million pairs of them
_NARROWEST_BOX_M = 2000
_MOST_BOXES = 200_000  # finding their neighbours takes 50 MB
_FEWEST_BOXES_EACH = 16  # a track across the axes stays in this many, however large they are


@dataclass(frozen=True, eq=False)
class Outlook:
    subject: str
    fixes: int
    within_s: float
    max_break_s: float
    boxes: Boxes  # those that hold a fix


def outlook(track: Track, options: GroupOptions, notes: Notes) -> Outlook:
    interval_s = track.sampling.interval_s
    within_s = options.within_s.at_least(interval_s)
    max_break_s = options.max_break_s or max(_break_intervals(track) * interval_s, within_s)
    within_s = min(within_s, max_break_s)
    notes.used("within", within_s, format_duration)
    notes.used("max_break", max_break_s, format_duration)
    boxes = _boxes(track, max(options.distance_m, _NARROWEST_BOX_M))
    return Outlook(track.subject, len(track.fixes), within_s, max_break_s, boxes)


def _break_intervals(track: Track) -> float:
    """How many intervals make a break: too many for missed fixes alone to explain.

    Every chance break in a herd doubles the ways to leave someone out, so the more fixes a collar
    misses, the more it is allowed. The half keeps jitter in the schedule from deciding.
    """
    intervals = np.rint(np.diff(track.fixes.time_s) / (track.sampling.interval_s or np.inf))
    following = intervals[1:][intervals[:-1] == 1]  # so that a slower season is no run of misses
    missed = np.count_nonzero(following == 2) / (np.count_nonzero(following == 1) + 1)
    rare = (count for count in _MISSES_IN_A_ROW if missed**count <= _CHANCE_OF_A_BREAK)
    return next(rare, _MISSES_IN_A_ROW[-1]) + 0.5


def _boxes(track: Track, side_m: float) -> Boxes:
    boxes = np.vstack([track.vectors, track.fixes.time_s])
    boxes[:3] *= EARTH_RADIUS_M / side_m
    boxes[3] /= DAY_S
    np.floor(boxes, out=boxes)
    entered = np.append(True, (boxes[:, 1:] != boxes[:, :-1]).any(axis=0))
    return _distinct(boxes[:, entered].T.astype(np.int32))[0]


def _distinct(rows: Boxes) -> tuple[Boxes, Ints]:
    """`np.unique` along the first axis with its inverse, at ten times the speed."""
    order = np.lexsort(rows.T)
    new = np.append(True, np.diff(rows[order], axis=0).any(axis=1))
    inverse = np.empty_like(order)
    inverse[order] = np.cumsum(new) - 1
    return rows[order[new]], inverse


def _common_boxes(outlooks: list[Outlook]) -> list[Boxes]:
    """Each one's boxes, merged until they last the longest `within` and are few enough."""
    days = max(1, math.ceil(max(each.within_s for each in outlooks) / DAY_S))
    own_boxes = [each.boxes // np.array([1, 1, 1, days], np.int32) for each in outlooks]
    while sum(map(len, own_boxes)) > max(_MOST_BOXES, _FEWEST_BOXES_EACH * len(outlooks)):
        own_boxes = [_distinct(each // 2)[0] for each in own_boxes]
    return own_boxes


def possible_pairs(outlooks: list[Outlook]) -> tuple[Ints, Ints]:
    """The pairs a < b with fixes in the same or neighbouring boxes, as every instance has."""
    from scipy.sparse import coo_array, eye_array, triu
    from scipy.spatial import KDTree

    own_boxes = _common_boxes(outlooks)
    boxes, box = _distinct(np.concatenate(own_boxes))
    subject = np.repeat(np.arange(len(outlooks)), [len(each) for each in own_boxes])
    been = coo_array((np.ones(len(box)), (subject, box))).tocsr()
    touching = KDTree(boxes).query_pairs(1, p=np.inf, output_type="ndarray")
    near = coo_array((np.ones(len(touching)), touching.T), shape=(len(boxes),) * 2)
    met = triu(been @ (near + near.T + eye_array(len(boxes))) @ been.T, k=1)
    return met.row.astype(np.int64), met.col.astype(np.int64)
