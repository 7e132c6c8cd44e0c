"""How often and how well a subject was fixed, from which the defaults grow."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from edge_agent.geo import Floats
from edge_agent.notes import Notes
from edge_agent.observations import Fixes, Ints
from edge_agent.options import Growing
from edge_agent.units import MINUTE_S, format_duration

USUAL_ERROR_M = 20.0  # of a GNSS fix that states no accuracy
_FEWEST_STEPS = 8  # fewer cannot tell a slow schedule from a few gaps
_THINNED_INTERVAL_S = 1.0  # a tracker that thins has seen every second, whatever it kept
_LONGEST_BURST_S = 2 * MINUTE_S


@dataclass(frozen=True)
class Sampling:
    interval_s: float  # the median time between fixes, or bursts; 0 with too few to tell
    long_interval_s: float  # the upper quartile
    error_m: float  # the median

    @classmethod
    def of(cls, track: Fixes) -> Self:
        """From the fixes of one subject."""
        error_m = USUAL_ERROR_M if np.isnan(track.accuracy_m).all() else _median(errors_m(track))
        steps_s = np.diff(track.time_s)
        if len(steps_s) < _FEWEST_STEPS:
            return cls(0.0, 0.0, error_m)
        steps_s[track.tolerance_m[1:] > 0] = _THINNED_INTERVAL_S
        if (starts := burst_starts(track.time_s, steps_s)) is not None:
            steps_s = np.diff(track.time_s[starts])
        steps_s.sort()
        last = len(steps_s) - 1
        return cls(float(steps_s[last // 2]), float(steps_s[last * 3 // 4]), error_m)

    def max_gap_s(self, option: Growing, notes: Notes) -> float:
        """The longest silence to bridge: by default, one that two missed fixes would leave."""
        max_gap_s = option.at_least(3 * self.long_interval_s)
        notes.used("max_gap", max_gap_s, format_duration)
        return max_gap_s


def _median(values: Floats) -> float:
    """Sorts them in place. `np.median` would spend longer on importing `numpy.ma`."""
    values.sort()
    return float(values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2


def burst_starts(time_s: Floats, steps_s: Floats) -> Ints | None:
    """The first fix of each burst, if the collar wakes on a schedule to take several at once."""
    pauses = np.flatnonzero(steps_s > _LONGEST_BURST_S)
    if len(pauses) < _FEWEST_STEPS:
        return None
    first, last = np.append(0, pauses + 1), np.append(pauses, len(steps_s))
    lasts_s = time_s[last] - time_s[first]
    in_bursts = np.mean((lasts_s > 0) & (lasts_s <= _LONGEST_BURST_S)) >= 0.75
    return first if in_bursts else None


def errors_m(fixes: Fixes) -> Floats:
    """Each fix's stated accuracy, or the usual one."""
    return np.nan_to_num(fixes.accuracy_m.astype(np.float64), copy=False, nan=USUAL_ERROR_M)
