"""Groups as connected sets of running episodes."""

import math
from collections import defaultdict
from collections.abc import Iterator
from heapq import merge
from itertools import chain, groupby
from operator import attrgetter, itemgetter

from edge_agent.mining.groups.episodes import Episode, Group, TooManyGroupsError

# A unit of work is one link followed, and takes some tens of nanoseconds.
_MOST_WORK = 500_000_000
_WORK_A_MEMBER = 10
_WHEN = itemgetter(0, 1)  # of an event; at one time, starts come before ends


def chains(episodes: list[Episode], min_duration_s: float, patient: bool = True) -> Iterator[Group]:
    """A group for each stretch of unchanged membership. `episodes` are in order of start.

    Stretches of no length, as where one episode ends just as another starts, count only if
    `min_duration_s` is 0. Unless `patient`, it gives up after some seconds of work.
    """
    starts = ((each.start_s, False, each.a, each.b) for each in episodes)
    ends = (
        (each.end_s, True, each.a, each.b) for each in sorted(episodes, key=attrgetter("end_s"))
    )
    linked: defaultdict[int, set[int]] = defaultdict(set)
    set_of: dict[int, frozenset[int]] = {}
    since_s: dict[frozenset[int], float] = {}
    work_left = math.inf if patient else _MOST_WORK
    for (time_s, _), changes in groupby(merge(starts, ends, key=_WHEN), key=_WHEN):
        touched: set[int] = set()
        for _, _, a, b in changes:
            linked[a] ^= {b}
            linked[b] ^= {a}
            touched |= {a, b}
        before = {set_of.pop(subject) for subject in touched if subject in set_of}
        after = set(_connected_sets(touched, linked))
        work_left -= sum(_WORK_A_MEMBER + len(linked[each]) for each in chain(*after))
        if work_left < 0:
            raise TooManyGroupsError
        for members in before - after:
            if (start_s := since_s.pop(members)) < time_s or not min_duration_s:
                yield Group(start_s, time_s, tuple(sorted(members)))
        for members in after:
            since_s.setdefault(members, time_s)
            set_of.update(dict.fromkeys(members, members))


def _connected_sets(seeds: set[int], linked: dict[int, set[int]]) -> Iterator[frozenset[int]]:
    while seeds:
        members, frontier = set[int](), {seeds.pop()}
        while frontier:
            members |= frontier
            frontier = set[int]().union(*(linked[each] for each in frontier)) - members
        seeds -= members
        if len(members) > 1:
            yield frozenset(members)
