"""Episodes from fixes: two subjects close together at nearly one time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edge_agent.dataset import Dataset
from edge_agent.geo import Floats
from edge_agent.mining.groups.episodes import Episode, Spans
from edge_agent.mining.groups.legs import Legs
from edge_agent.mining.groups.options import GroupOptions
from edge_agent.mining.groups.outlook import Outlook, possible_pairs
from edge_agent.mining.indexing import run_bounds, unrolled
from edge_agent.mining.ranges.distribution import tracks
from edge_agent.notes import Notes
from edge_agent.observations import Ints

_BATCHES_HELD = 2  # more would save passes over the data, at 20 MB each


class _Job(NamedTuple):
    """Some subjects, to be held in memory while the later ones that they could have met go by."""

    data: Dataset
    outlooks: dict[int, Outlook]
    earlier: dict[int, list[int]]  # for a subject, the held ones that it could have met


@dataclass(frozen=True, eq=False)
class _Path:
    index: int
    outlook: Outlook
    time_s: Floats
    vectors: Floats
    legs: Legs

    @cached_property
    def travelled(self) -> Floats:
        return np.append(0, np.cumsum(np.linalg.norm(np.diff(self.vectors), axis=0)))


def companion_episodes(
    data: Dataset, outlooks: list[Outlook], options: GroupOptions
) -> list[Episode]:
    parts = data.spread(partial(_episodes_of, options, len(outlooks)), _jobs(data, outlooks))
    return Spans.join(parts).episodes(np.array([each.max_break_s for each in outlooks]))


def _jobs(data: Dataset, outlooks: list[Outlook]) -> Iterator[_Job]:
    so_far = np.cumsum([each.fixes for each in outlooks])
    job_of = (so_far // (_BATCHES_HELD * data.batch_rows)).tolist()
    jobs: defaultdict[int, defaultdict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for a, b in zip(*(each.tolist() for each in possible_pairs(outlooks)), strict=True):
        jobs[job_of[a]][b].append(a)
    for earlier in jobs.values():
        needed = {index: outlooks[index] for index in set(earlier).union(*earlier.values())}
        own = data.only([each.subject for each in needed.values()], data.from_s, data.to_s)
        yield _Job(replace(own, spread=map), needed, earlier)


def _episodes_of(options: GroupOptions, subjects: int, job: _Job) -> Spans:
    to_hold = set[int]().union(*job.earlier.values())
    held: dict[int, _Path] = {}
    found = []
    for path in _paths(job, options):
        if others := [held[each] for each in job.earlier.get(path.index, []) if each in held]:
            for other, chances in _chances(path, others, options):
                pair = other.index * subjects + path.index
                found.append(_episodes(pair, other, path, chances, options))
        if path.index in to_hold:
            held[path.index] = path
    return Spans.join(found)


def _paths(job: _Job, options: GroupOptions) -> Iterator[_Path]:
    """In order of subject."""
    known = {outlook.subject: (index, outlook) for index, outlook in job.outlooks.items()}
    for batch in job.data.batches():
        for track in tracks(batch.load().fixes, options, Notes()):
            index, outlook = known[track.subject]
            time_s, vectors = track.fixes.time_s, track.vectors
            legs = Legs.of(time_s, vectors, track.sampling.interval_s, outlook.within_s)
            yield _Path(index, outlook, time_s, vectors, legs)


def _chances(
    path: _Path, others: list[_Path], options: GroupOptions
) -> Iterator[tuple[_Path, Spans]]:
    """The others that could have an episode with this subject, and when."""
    max_break_s = max(each.outlook.max_break_s for each in (path, *others))
    instances = path.legs.instances([each.legs for each in others], options.chord)
    chances = instances.chained(max_break_s).lasting(options.tracked_duration_s)
    for first, stop in pairwise(run_bounds(chances.pair)):
        yield others[chances.pair[first]], chances.take(slice(first, stop))


def _episodes(pair: int, a: _Path, b: _Path, chances: Spans, options: GroupOptions) -> Spans:
    max_break_s = max(a.outlook.max_break_s, b.outlook.max_break_s)
    within_s = max(a.outlook.within_s, b.outlook.within_s)
    found: list[tuple[Floats, Floats]] = []
    for late, early in (a, b), (b, a):
        _, fix = unrolled(
            np.searchsorted(late.time_s, chances.last_s),
            np.searchsorted(late.time_s, chances.first_s + within_s, side="right"),
        )
        found += _instances(late, fix, early, options.chord, within_s)
    instances = Spans.join(Spans(np.full(len(last), pair), last, first) for last, first in found)
    return instances.chained(max_break_s).lasting(options.tracked_duration_s)


def _instances(
    late: _Path, fix: Ints, early: _Path, chord: float, within_s: float
) -> Iterator[tuple[Floats, Floats]]:
    """Each of these fixes with the latest fix of `early` before it that makes an instance.

    Earlier ones would add nothing, since their intervals lie inside this one's. So 1 Hz tracks
    have one instance a fix, not thousands. The search goes back in strides: a subject that is too
    far away by some length cannot have been near until it has travelled that length.
    """
    partner = np.searchsorted(early.time_s, late.time_s[fix], side="right") - 1
    while True:
        timely = (partner >= 0) & (late.time_s[fix] - early.time_s[partner] <= within_s)
        if not timely.any():
            return
        fix, partner = fix[timely], partner[timely]
        apart = late.vectors.take(fix, axis=1) - early.vectors.take(partner, axis=1)
        excess = np.sqrt(np.einsum("ij,ij->j", apart, apart)) - chord
        near = excess <= 0
        yield late.time_s[fix[near]], early.time_s[partner[near]]
        # Most partners have no other fix in time, and need no stride worked out.
        more = ~near & (partner > 0) & (late.time_s[fix] - early.time_s[partner - 1] <= within_s)
        if not more.any():
            return
        fix, partner, excess = fix[more], partner[more], excess[more]
        back_to = early.travelled[partner] - 0.999 * excess  # a little short, for rounding
        partner = np.minimum(np.searchsorted(early.travelled, back_to, "right"), partner) - 1
