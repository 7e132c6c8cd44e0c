"""The trips of a whole dataset, a batch at a time, all cut at one gap."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from edge_agent.coarsen import Coarsening
from edge_agent.dataset import Dataset
from edge_agent.mining.trips.cutting import Trips
from edge_agent.mining.trips.gap import gaps_called_for, median_gap_s
from edge_agent.mining.trips.options import TripOptions
from edge_agent.mining.trips.stops import Stops, find_stops
from edge_agent.notes import Notes
from edge_agent.observations import Ints, Observations
from edge_agent.units import format_duration

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class TripSource:
    data: Dataset
    options: TripOptions
    notes: Notes
    gap_s: float
    kept: list[Trips] | None  # those of each batch, where together they are no more than one

    @classmethod
    def of(cls, data: Dataset, options: TripOptions, notes: Notes) -> Self:
        """Long tracks come down to few stops, which are then found just once."""
        gap_s, kept = options.trip_gap_s.value, None
        share = data.batch_rows / (data.sizes().total() or 1)
        if share >= 1 or not options.trip_gap_s.chosen:
            surveys = data.map(notes, _survey, options, data.coarsening, share)
            counts, stops = zip(*surveys, strict=True)
            gap_s = options.trip_gap_s.at_least(median_gap_s(counts))
            kept = [Trips.cut(each, gap_s) for each in stops] if all(stops) else None
        notes.used("trip_gap", gap_s, format_duration)
        return cls(data, options, notes, gap_s, kept)

    @property
    def is_one_batch(self) -> bool:
        return self.kept is not None and len(self.kept) == 1

    def map(
        self, work: Callable[Concatenate[Trips, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> Iterator[T]:
        """Like `Dataset.map`, for work on trips."""
        if self.kept is not None:
            return (work(trips, *args, **kwargs) for trips in self.kept)
        return self.data.map(
            self.notes,
            _on_trips,
            self.options,
            self.data.coarsening,
            self.gap_s,
            work,
            args,
            kwargs,
        )

    def why_no_trips(self) -> str:
        return (
            "No trips: nobody went from one station or place to another "
            f"within --trip-gap {format_duration(self.gap_s)}."
        )


def _on_trips(
    batch: Observations,
    notes: Notes,
    options: TripOptions,
    coarsening: Coarsening | None,
    gap_s: float,
    work: Callable[..., T],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> T:
    return work(Trips.cut(find_stops(batch, notes, options, coarsening), gap_s), *args, **kwargs)


def _survey(
    batch: Observations,
    notes: Notes,
    options: TripOptions,
    coarsening: Coarsening | None,
    share: float,
) -> tuple[Ints, Stops | None]:
    """The gaps that a batch calls for, and its stops if they are at most this share of its rows."""
    stops = find_stops(batch, notes, options, coarsening)
    are_few = len(stops.visits) <= share * (len(batch.fixes) + len(batch.visits))
    return gaps_called_for(stops), stops if are_few else None
