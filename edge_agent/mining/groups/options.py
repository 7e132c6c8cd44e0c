"""What counts as keeping together. Fixes and visits have defaults of their own."""

import math
from dataclasses import dataclass

from edge_agent.errors import TrackwayError
from edge_agent.geo import EARTH_RADIUS_M
from edge_agent.mining.stopovers import MIN_DURATION_S, PatchOptions
from edge_agent.options import DURATION, FLAG, INTERVAL, LENGTH, Growing, option


@dataclass(frozen=True, kw_only=True)
class GroupOptions(PatchOptions):
    distance_m: float = option(LENGTH, "500m", "The furthest apart that two fixes are together.")
    within_s: Growing = option(
        DURATION, "30min+", "The longest between two fixes that are together. At readers, 60s."
    )
    max_break_s: float | None = option(
        INTERVAL,
        None,
        "The longest break in an episode. By default 6.5+ sampling intervals; at readers, 30min.",
    )
    min_duration_s: float | None = option(
        DURATION, None, "The shortest episode. By default 6h; at readers, 5min."
    )
    anywhere: bool = option(FLAG, None, "Look outside stopovers too, for companions on the move.")
    chain: bool = option(FLAG, None, "Let a group be linked through others, not two by two.")
    all_subsets: bool = option(FLAG, None, "List the smaller groups within each group as well.")

    @property
    def tracked_duration_s(self) -> float:
        """The shortest episode, group and stopover among fixes."""
        return MIN_DURATION_S if self.min_duration_s is None else self.min_duration_s

    @property
    def chord(self) -> float:
        """The distance, as one between unit vectors."""
        return 2 * math.sin(min(self.distance_m / EARTH_RADIUS_M, math.pi) / 2)

    def __post_init__(self) -> None:
        if self.chain and self.all_subsets:
            raise TrackwayError("--chain gives whole groups only. Leave out it or --all-subsets.")
