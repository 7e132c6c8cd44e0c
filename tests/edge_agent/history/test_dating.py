import random

import pytest

from edge_agent.history.dating import GATEWAY, Anchor, Dating, Mark


@pytest.mark.parametrize("seed", range(20))
def test_dates_hold_the_truth_and_do_not_depend_on_order(seed):
    rng = random.Random(seed)
    boots = {(GATEWAY, n): (rng.uniform(0, 1e6), 1 + rng.uniform(-5e-5, 5e-5)) for n in range(5)}
    runs = {(n, n): (rng.uniform(0, 1e6), 1 + rng.uniform(-5e-4, 5e-4)) for n in range(8)}
    clocks = boots | runs

    def reading_s(name, time_s):
        return (time_s - clocks[name][0]) * clocks[name][1]

    def moment_s():
        return rng.uniform(1e6, 2e6)

    pairs = [(rng.choice(list(runs)), rng.choice(list(boots)), moment_s()) for _ in range(25)]
    anchors = [Anchor(*r, reading_s(r, t), b[1], reading_s(b, t), 0) for r, b, t in pairs]
    told = [(rng.choice(list(clocks)), moment_s()) for _ in range(3)]
    marks = [Mark(*name, reading_s(name, t), t, "gnss") for name, t in told]

    dating = Dating(marks, anchors)
    shuffled = Dating(marks[::-1], rng.sample(anchors * 2, 50))
    assert len(dating.timelines) > 3
    for name, timeline in dating.timelines.items():
        clock_s = reading_s(name, time_s := moment_s())
        assert abs(timeline.time_s(clock_s) - time_s) <= 2 * timeline.error_s(clock_s)
        assert shuffled.time_s(*name, clock_s) == dating.time_s(*name, clock_s)
