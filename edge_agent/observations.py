"""Fixes and visits in memory: columns of arrays, sorted by subject and then by time.

Every reader builds these and every method mines them. Building sorts the rows and drops the
repeats, so that no result depends on the order in which data arrived.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edge_agent.geo import Floats
from edge_agent.ordering import Ints, Keys, Mask
from edge_agent.piles import Columns, Named, Part, is_constant
from edge_agent.sorted_rows import SortedRows

__all__ = ["Columns", "Fixes", "Ints", "Mask", "Observations", "Station", "Visits"]


@dataclass(frozen=True, eq=False)
class Fixes(SortedRows):
    """Positions. A subject has one at a time: of several, the most accurate."""

    COLUMNS: ClassVar[dict[str, type]] = {
        "time_s": np.float64,
        "lat": np.float64,
        "lon": np.float64,
        "accuracy_m": np.float32,
        "tolerance_m": np.float32,
    }

    time_s: Floats  # Unix time
    lat: Floats
    lon: Floats
    accuracy_m: NDArray[np.float32]  # NaN where unknown
    tolerance_m: NDArray[np.float32]  # of the tracker's thinning; 0 where every fix was kept

    @classmethod
    def build(
        cls,
        names: Sequence[str] = (),
        subject: ArrayLike = 0,
        time_s: ArrayLike = (),
        lat: ArrayLike = (),
        lon: ArrayLike = (),
        accuracy_m: ArrayLike = np.nan,
        tolerance_m: ArrayLike = 0,
    ) -> Self:
        """From rows in any order, where `subject` indexes `names`."""
        given = dict(zip(cls.COLUMNS, (time_s, lat, lon, accuracy_m, tolerance_m), strict=True))
        return cls.of_pile(cls.pile([{"subject": Named(names, subject), **given}]))

    def between(self, from_s: float, to_s: float) -> Self:
        return self.where((from_s <= self.time_s) & (self.time_s < to_s))

    @staticmethod
    def _tie_keys(tied: Columns) -> tuple[Keys, Keys]:
        return [], [tied["accuracy_m"], tied["lat"], tied["lon"], tied["tolerance_m"]]


@dataclass(frozen=True, eq=False)
class Visits(SortedRows):
    """Hearings at stations. A lone read is a visit that leaves as it enters.

    Of visits that enter one station at one time the longest is kept. Others may overlap:
    folding them is a step of the mining.
    """

    COLUMNS: ClassVar[dict[str, type]] = {
        "enter_s": np.float64,
        "leave_s": np.float64,
        "station": np.int32,
        "reads": np.int32,
    }

    station_names: tuple[str, ...]  # sorted; they differ from one batch to the next
    enter_s: Floats
    leave_s: Floats
    station: NDArray[np.int32]  # an index into station_names
    reads: NDArray[np.int32]

    @classmethod
    def build(
        cls,
        names: Sequence[str] = (),
        subject: ArrayLike = 0,
        station_names: Sequence[str] = (),
        station: ArrayLike = (),
        enter_s: ArrayLike = (),
        leave_s: ArrayLike = (),
        reads: ArrayLike = 1,
    ) -> Self:
        """From rows in any order; `subject` indexes `names`, and `station` `station_names`."""
        named = {"subject": Named(names, subject), "station": Named(station_names, station)}
        part = {"enter_s": enter_s, "leave_s": leave_s, "reads": reads, **named}
        return cls.of_pile(cls.pile([part]))

    def as_part(self) -> Part:
        return {**super().as_part(), "station": Named(self.station_names, self.station)}

    def between(self, from_s: float, to_s: float) -> Self:
        """The visits that touch the span, cut to it."""
        kept = self.where((from_s <= self.leave_s) & (self.enter_s < to_s))
        enter_s, leave_s = np.maximum(kept.enter_s, from_s), np.minimum(kept.leave_s, to_s)
        return replace(kept, enter_s=enter_s, leave_s=leave_s)

    @staticmethod
    def _with_names(columns: Columns, names: Mapping[str, tuple[str, ...]]) -> dict[str, Any]:
        return {"station_names": names["station"], **columns, "leave_s": _leave_s(columns)}

    @staticmethod
    def _tie_keys(tied: Columns) -> tuple[Keys, Keys]:
        return [tied["station"]], [-_leave_s(tied), -tied["reads"]]


def _leave_s(columns: Columns) -> Floats:
    """Lone reads are piled as leaving at NaN, which spares storing and sorting each time twice."""
    enter_s, leave_s = columns["enter_s"], columns["leave_s"]
    lone = np.isnan(leave_s[:1] if is_constant(leave_s) else leave_s)
    return enter_s if lone.all() else np.where(lone, enter_s, leave_s) if lone.any() else leave_s


@dataclass(frozen=True)
class Station:
    lat: float | None = None
    lon: float | None = None
    # The spans, in Unix seconds, in which a reader there could hear. They may overlap.
    # None means that nobody knows, which the mining takes as always.
    listening: tuple[tuple[float, float], ...] | None = None
    error_m: float = 0  # how far it may be from that position, once coarsened

    def joined(self, other: "Station") -> "Station":
        """One station as two sources know it. This one's position wins, if it has one."""
        placed = other if self.lat is None else self
        spans = [each.listening for each in (self, other) if each.listening is not None]
        return replace(placed, listening=tuple(sorted(set().union(*spans))) if spans else None)


@dataclass(frozen=True, eq=False)
class Observations:
    """The fixes and visits of some whole subjects. It is also the simplest `Source`."""

    fixes: Fixes = field(default_factory=cache(Fixes.build))
    visits: Visits = field(default_factory=cache(Visits.build))
    stations: Mapping[str, Station] = field(default_factory=dict)
    timezone: str | None = None  # for habits; None means by longitude
    notes: tuple[str, ...] = ()  # the account of the rows read

    def sizes(self) -> dict[str, int]:
        fixes, visits = self.fixes.sizes(), self.visits.sizes()
        if not (fixes and visits):
            return fixes or visits
        return {name: fixes.get(name, 0) + visits.get(name, 0) for name in fixes | visits}

    def only(self, subjects: Sequence[str], from_s: float, to_s: float) -> Self:
        return replace(self, fixes=self.fixes.of(subjects), visits=self.visits.of(subjects))

    def load(self) -> Self:
        return self
