import sys
from importlib import import_module

import pytest
from click.testing import CliRunner

from host_tools.bench.__main__ import main
from host_tools.bench.measure import Cost, time_process
from host_tools.bench.race import Goal, Row, Side
from host_tools.bench.races import RACES
from host_tools.bench.table import race_line


def test_a_race_prints_a_row_for_each_way_with_both_answers():
    result = CliRunner(env={"TRACKWAY_DATA": None}).invoke(
        main, ["routes", "--size", "small"], catch_exceptions=False
    )
    heading, _, *rows = (line.strip("| ").split(" | ") for line in result.stdout.splitlines())
    cells = [dict(zip(heading, row, strict=False)) for row in rows]
    assert result.exit_code == 0
    assert [each["Through"] for each in cells] == ["Python", "command"]
    assert {each["Answers"] for each in cells} == {"22 / 22 routes"}


@pytest.mark.parametrize("name", RACES)
def test_every_race_can_be_loaded_without_the_peers(name):
    assert callable(import_module(f"host_tools.bench.races.{name}").run)


def test_a_row_tells_of_unlike_answers_and_of_each_goal():
    ours, peer = Side(80, Cost(1, 1, 60)), Side(100, Cost(3, 4, 100))
    line = race_line("stays", Row("a", "b", ours, "c", peer, "stays", 0.1, Goal(2, memory=0.5)))
    assert line.endswith(
        "| **3x** | 4x | 80 / 100 stays: **unlike** | 2x met; 50% of the memory **missed** |"
    )


def test_a_contender_is_charged_its_own_memory_and_not_the_runners():
    ballast = b"x" * 200_000_000
    _, cost = time_process([sys.executable, "-c", "print(len(b'x' * 50_000_000))"])
    assert 50 < cost.peak_mb < len(ballast) / 2e6
