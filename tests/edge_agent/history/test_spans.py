import random

import pytest

from edge_agent.history import spans


@pytest.mark.parametrize("seed", range(50))
def test_spans_behave_as_sets(seed):
    rng = random.Random(seed)
    one, other = ([(n := rng.randrange(40), n + rng.randrange(8)) for _ in range(6)] for _ in "ab")

    def points(some):
        return {point for span in some for point in range(*span)}

    assert points(spans.subtract(one, other)) == points(one) - points(other)
    assert points(spans.intersect(one, other)) == points(one) & points(other)
    assert spans.total(spans.union(one + other)) == len(points(one) | points(other))
