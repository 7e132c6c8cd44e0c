from edge_agent.history.listening import deaf_spans
from edge_agent.units import DAY_S, HOUR_S


def test_quiet_nights_are_not_deafness_but_a_quiet_week_is():
    days = [(day * DAY_S, day * DAY_S + 12 * HOUR_S) for day in range(10)]
    assert deaf_spans([(0, 10 * DAY_S)], days) == []
    assert deaf_spans([(0, 17 * DAY_S)], days) == [(days[-1][1], 17 * DAY_S)]
