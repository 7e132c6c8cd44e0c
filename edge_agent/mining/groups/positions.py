"""Where groups of tracks were."""

import numpy as np

from edge_agent.dataset import Dataset
from edge_agent.geo import Floats, lat_lon, unit_vectors
from edge_agent.mining.groups.episodes import Group, memberships
from edge_agent.mining.groups.options import GroupOptions
from edge_agent.mining.ranges.distribution import usable_fixes
from edge_agent.notes import Notes
from edge_agent.observations import Observations


def mean_positions(
    groups: list[Group], subjects: list[str], data: Dataset, options: GroupOptions
) -> dict[str, Floats]:
    """For each group, the mean of its members' own mean positions in its time."""
    group, subject, start_s, end_s = memberships(groups)
    order = np.argsort(subject, kind="stable")
    members, first = np.unique(subject[order], return_index=True)
    rows = dict(zip((subjects[each] for each in members), np.split(order, first[1:]), strict=True))
    spans = {name: (start_s[each], end_s[each]) for name, each in rows.items()}
    total = np.zeros((len(groups), 3))
    for means in data.map(Notes(), _means, spans, options):
        for name, vectors in means.items():
            total[group[rows[name]]] += vectors.T
    return dict(zip(("lat", "lon"), lat_lon(total.T), strict=True))


def _means(
    batch: Observations,
    notes: Notes,
    spans: dict[str, tuple[Floats, Floats]],
    options: GroupOptions,
) -> dict[str, Floats]:
    means = {}
    for name, fixes in usable_fixes(batch.fixes.of(list(spans)), options, notes).by_subject():
        start_s, end_s = spans[name]
        # A span that falls between two fixes takes the next one.
        first = np.minimum(np.searchsorted(fixes.time_s, start_s), len(fixes) - 1)
        stop = np.maximum(np.searchsorted(fixes.time_s, end_s, side="right"), first + 1)
        sums = np.pad(unit_vectors(fixes.lat, fixes.lon).cumsum(axis=1), [(0, 0), (1, 0)])
        means[name] = (sums[:, stop] - sums[:, first]) / (stop - first)
    return means
