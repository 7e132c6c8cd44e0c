"""Groups straight from the definition: every instance, and every subset of the subjects."""

from itertools import combinations, pairwise, product

import numpy as np

from edge_agent.geo import distance_m


def instances_of_fixes(a, b, reach_m, within_s):
    """Each as (last, first)."""
    apart_m = distance_m(a.lat[:, None], a.lon[:, None], b.lat, b.lon)
    i, j = np.nonzero((apart_m <= reach_m) & (abs(a.time_s[:, None] - b.time_s) <= within_s))
    return [(max(s, t), min(s, t)) for s, t in zip(a.time_s[i], b.time_s[j], strict=True)]


def instances_of_visits(a, b, within_s):
    visits = [zip(each.station, each.enter_s, each.leave_s, strict=True) for each in (a, b)]
    return [
        (max(one[1], other[1]), min(one[2], other[2]))
        for one, other in product(*visits)
        if one[0] == other[0] and max(one[1], other[1]) - min(one[2], other[2]) <= within_s
    ]


def episodes(instances, max_break_s, min_duration_s):
    chains = []
    for last_s, first_s in sorted(instances):
        if chains and last_s <= chains[-1][1] + max_break_s:
            chains[-1][1] = max(chains[-1][1], first_s)
        elif last_s <= first_s + max_break_s:
            chains.append([last_s, first_s])
    spans = [(start_s, max(start_s, end_s)) for start_s, end_s in chains]
    return [(start_s, end_s) for start_s, end_s in spans if end_s - start_s >= min_duration_s]


def all_groups(pairs, min_duration_s):
    """Each as (start, end, members), from the episodes of each pair."""
    subjects = sorted({subject for pair in pairs for subject in pair})
    found = []
    for size in range(2, len(subjects) + 1):
        for members in combinations(subjects, size):
            spans = [(float("-inf"), float("inf"))]
            for pair in combinations(members, 2):
                spans = [
                    (max(one[0], other[0]), min(one[1], other[1]))
                    for one, other in product(spans, pairs.get(pair, []))
                    if min(one[1], other[1]) - max(one[0], other[0]) >= min_duration_s
                ]
            found += [(*span, members) for span in spans]
    return sorted(found)


def groups(pairs, min_duration_s, max_break_s):
    every = all_groups(pairs, min_duration_s)
    return [
        (start_s, end_s, members)
        for start_s, end_s, members in every
        if not any(
            set(members) < set(more)
            and start_s <= from_s <= start_s + max_break_s
            and end_s - max_break_s <= to_s <= end_s
            for from_s, to_s, more in every
        )
    ]


def in_stopovers(found, stopovers, min_duration_s, max_break_s):
    """`stopovers` are (subject, arrive, leave)."""
    cut = []
    for start_s, end_s, members in found:
        edges_s = {each for _, *span in stopovers for each in span if start_s < each < end_s}
        edges_s = sorted({start_s, end_s, *edges_s})
        stopped = [
            (from_s, to_s)
            for from_s, to_s in [*zip(edges_s, edges_s, strict=True), *pairwise(edges_s)]
            if len({who for who, a, b in stopovers if who in members and a <= from_s <= to_s <= b})
            > len(members) / 2
        ]
        cut += [(*span, members) for span in episodes(stopped, max_break_s, min_duration_s)]
    return sorted(
        (start_s, end_s, members)
        for start_s, end_s, members in cut
        if not any(
            set(members) < set(more)
            and from_s <= min(start_s + max_break_s, end_s)
            and to_s >= max(end_s - max_break_s, start_s)
            for from_s, to_s, more in cut
        )
    )


def chains(pairs):
    """For episodes of some length. Looks at the instant of each event and between each two."""
    times_s = sorted({time_s for spans in pairs.values() for span in spans for time_s in span})
    found = []
    for start_s, end_s in pairwise(times_s):
        for members in _connected(pairs, (start_s + end_s) / 2):
            going_on = [each for each in found if each[1:] == [start_s, members]]
            if going_on and members in _connected(pairs, start_s):
                going_on[0][1] = end_s
            else:
                found.append([start_s, end_s, members])
    return sorted(map(tuple, found))


def _connected(pairs, time_s):
    sets = []
    for pair, spans in pairs.items():
        if any(start_s <= time_s <= end_s for start_s, end_s in spans):
            joined = set(pair).union(*(each for each in sets if each & set(pair)))
            sets = [each for each in sets if not each & joined] + [joined]
    return [tuple(sorted(each)) for each in sets]
