"""Leave out spikes: single fixes that jump away from a track and straight back."""

from collections.abc import Callable

import numpy as np

from edge_agent.geo import METRES_PER_DEGREE, Floats, distance_m
from edge_agent.mining.indexing import left_out
from edge_agent.mining.method import MiningOptions
from edge_agent.notes import Notes
from edge_agent.observations import Fixes, Ints
from edge_agent.units import MINUTE_S

MAX_SPEED_M_S = 70.0  # beyond any bike or bird; an aircraft keeps it up for many steps
_STRAY_WINDOW_S = 15 * MINUTE_S
_STRAY_WINDOW_INTERVALS = 2.5


def clean_fixes(fixes: Fixes, options: MiningOptions, notes: Notes) -> Fixes:
    """Drop each fix reached and left too fast, if its neighbours are a plausible step apart."""
    if options.keep_spikes:
        return fixes

    def reach_m(a: Ints | slice, b: Ints | slice) -> Floats:
        return MAX_SPEED_M_S * (fixes.time_s[b] - fixes.time_s[a])

    at = _jumps(fixes, reach_m, least_m=reach_m(slice(-1), slice(1, None)))
    return _without(fixes, at, "Spikes left out: {}. --keep-spikes keeps them.", notes)


def without_strays(fixes: Fixes, radius_m: Floats, interval_s: Floats, notes: Notes) -> Fixes:
    """Drop each fix that would cut a stay in two all by itself, given each subject's limits.

    It is beyond the radius of both neighbours, which are within the radius of each other and
    close in time.
    """

    def subject_of(rows: Ints) -> Ints:
        return np.searchsorted(fixes.bounds, rows, "right") - 1

    at = _jumps(fixes, lambda a, _: radius_m[subject_of(a)], radius_m.min(initial=np.inf))
    window_s = np.maximum(_STRAY_WINDOW_S, _STRAY_WINDOW_INTERVALS * interval_s[subject_of(at)])
    at = at[fixes.time_s[at + 1] - fixes.time_s[at - 1] <= window_s]
    sentence = "Lone fixes left out as beyond --radius: {}. --keep-spikes keeps them."
    return _without(fixes, at, sentence, notes)


def _jumps(fixes: Fixes, reach_m: Callable[[Ints, Ints], Floats], least_m: Floats | float) -> Ints:
    """The fixes that are out of reach of both neighbours, which are within reach of each other.

    `least_m` is at most the reach of each step.
    """
    # Going along a meridian and then along the equator is never shorter than the great circle,
    # so this rules out nearly every step without trigonometry.
    detour, east = np.diff(fixes.lat), np.diff(fixes.lon)
    np.abs(detour, out=detour)
    detour += np.abs(east, out=east)
    detour *= METRES_PER_DEGREE
    long = detour > least_m
    long[fixes.bounds[1:-1] - 1] = False  # from one subject to the next is no step
    at = np.flatnonzero(long[:-1] & long[1:]) + 1
    # What is left is mostly plain fast travel, and the latitude alone gives most of that away.
    across_m = reach_m(at - 1, at + 1)
    near = np.abs(fixes.lat[at + 1] - fixes.lat[at - 1]) * METRES_PER_DEGREE <= across_m
    at = at[near]
    at = at[_apart_m(fixes, at - 1, at + 1) <= across_m[near]]
    at = at[_apart_m(fixes, at - 1, at) > reach_m(at - 1, at)]
    jumps: Ints = at[_apart_m(fixes, at, at + 1) > reach_m(at, at + 1)]
    return jumps


def _apart_m(fixes: Fixes, a: Ints, b: Ints) -> Floats:
    return distance_m(fixes.lat[a], fixes.lon[a], fixes.lat[b], fixes.lon[b])


def _without(fixes: Fixes, suspects: Ints, sentence: str, notes: Notes) -> Fixes:
    spikes = _lone(suspects)
    if not len(spikes):
        return fixes
    drop = np.zeros(len(fixes), bool)
    drop[spikes] = True
    return left_out(fixes, drop, sentence, notes)


def _lone(suspects: Ints) -> Ints:
    """The true spikes among fixes that each look like one.

    Where a track goes to and fro between two spots, every fix looks like a spike and none is.
    But two spikes with one good fix between them make just three suspects in a row.
    """
    runs = np.flatnonzero(np.diff(suspects, prepend=-1, append=-1) != 1)
    first, length = suspects[runs[:-1]], np.diff(runs)
    return np.sort(np.concatenate([first[length == 1], first[length == 3], first[length == 3] + 2]))
