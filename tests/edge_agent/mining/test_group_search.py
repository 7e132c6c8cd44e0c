"""From the episodes of pairs to groups, whatever kind of data they came from."""

from itertools import combinations

import numpy as np
import pytest

from edge_agent.mining.groups.chains import chains
from edge_agent.mining.groups.cliques import cliques
from edge_agent.mining.groups.episodes import Episode
from tests.oracles import groups as oracle


def random_episodes(rng, min_duration_s, max_break_s):
    """On a coarse clock, so that ties abound."""
    chance = rng.uniform(0.05, 0.5)
    pairs = {}
    for pair in combinations(range(rng.integers(3, 8)), 2):
        first_s = np.flatnonzero(rng.random(40) < chance).tolist()
        instances = [(each + int(rng.choice([0, 1, max_break_s])), each) for each in first_s]
        pairs[pair] = oracle.episodes(instances, max_break_s, min_duration_s)
    episodes = [Episode(*span, *pair, max_break_s) for pair in pairs for span in pairs[pair]]
    return pairs, sorted(episodes)


@pytest.mark.parametrize("seed", range(20))
def test_groups_from_episodes_match_the_definition(seed):
    rng = np.random.default_rng(seed)
    for _ in range(15):
        shortest_s, break_s = max(int(rng.integers(-3, 9)), 0), int(rng.integers(1, 12))
        pairs, episodes = random_episodes(rng, shortest_s, break_s)
        every, wanted = (
            oracle.all_groups(pairs, shortest_s),
            oracle.groups(pairs, shortest_s, break_s),
        )
        assert sorted(cliques(episodes, shortest_s, all_subsets=True)) == every
        assert sorted(cliques(episodes, shortest_s, all_subsets=False)) == wanted
        if shortest_s:
            assert sorted(chains(episodes, shortest_s)) == oracle.chains(pairs)


def test_an_instant_of_contact_does_not_hide_the_episode_that_follows():
    spans = {(0, 1): [(0, 100)], (0, 2): [(5, 100)], (1, 2): [(1, 1), (8, 100)]}
    episodes = sorted(Episode(*span, *pair, 10) for pair in spans for span in spans[pair])
    assert sorted(cliques(episodes, 0, all_subsets=False)) == [(1, 1, (1, 2)), (8, 100, (0, 1, 2))]


@pytest.mark.parametrize("seed", range(10))
def test_groups_in_a_crowd_that_comes_and_goes_match_the_definition(seed):
    """Whoever arrives starts an episode with nearly everyone at once."""
    rng = np.random.default_rng(seed)
    for _ in range(15):
        shortest_s, break_s = rng.integers(1, 6, 2).tolist()
        come_s, go_s = rng.integers(0, 8, 7).tolist(), rng.integers(8, 24, 7).tolist()
        pairs = {}
        for a, b in combinations(range(7), 2):
            start_s = max(come_s[a], come_s[b]) + 3 * (rng.random() < 0.1)
            end_s = min(go_s[a], go_s[b]) - 5 * (rng.random() < 0.1)
            pairs[a, b] = [(start_s, end_s)] * (end_s - start_s >= shortest_s)
        episodes = sorted(Episode(*span, *pair, break_s) for pair in pairs for span in pairs[pair])
        found = cliques(episodes, shortest_s, all_subsets=False)
        assert sorted(found) == oracle.groups(pairs, shortest_s, break_s)
