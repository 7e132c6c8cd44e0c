"""What races are made of: a course to run on, and heats between a method and a peer."""

import csv
import io
import json
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from host_tools.bench.measure import Command, Cost, time_call, time_process, trackway

SIZES = ("small", "large", "tenfold", "real")

Records = list[dict[str, str]]


@dataclass(frozen=True)
class Course:
    size: str
    folder: Path  # for inputs, which the races of one size share
    real_data: Path | None = None  # given where the size is "real"
    full: bool = False  # whether to wait for peers that take minutes

    def scaled(self, large: int) -> int:
        return large * {"small": 1, "large": 10, "tenfold": 100}[self.size] // 10

    def goal(self, goal: "Goal", *sizes: str) -> "Goal | None":
        """A goal holds at the sizes for which it was set: the large one, and any named."""
        return goal if self.size in ("large", *sizes) else None


class Goal(NamedTuple):
    speed: float  # times the peer's
    memory: float | None = None  # at most this share of the peer's


class Side(NamedTuple):
    answer: float
    cost: Cost


@dataclass(frozen=True)
class Row:
    input: str
    through: str
    ours: Side
    peer_name: str
    peer: Side | None  # None where only a full run waits for it
    unit: str  # of the answers
    tolerance: float | None = 0  # the share by which they may differ; None if they cannot agree
    goal: Goal | None = None

    @property
    def alike(self) -> bool:
        """Whether both sides did like work. Two empty answers prove nothing."""
        ours, theirs = self.ours.answer, (self.peer or self.ours).answer
        close = self.tolerance is None or abs(ours - theirs) <= self.tolerance * theirs
        return close and min(ours, theirs) > 0


@dataclass(frozen=True, kw_only=True)
class Heat:
    """A mining method and a peer on one input."""

    input: str
    method: str
    paths: tuple[Path, ...] = ()
    options: Mapping[str, object] = field(default_factory=dict)
    answer: Callable[[Records], float] = len  # from the method's rows
    unit: str
    tolerance: float | None = 0
    peer_name: str
    peer: Command | None  # it prints its answer
    turns: int = 1  # more for a close race, since a shared machine's speed drifts

    def through_python(self, goal: Goal | None = None) -> Row:
        """The mining alone, of data that is in memory."""
        given = self.method, json.dumps(self.options, default=str), *self.paths
        return self.call(own("mine", *given), goal)

    def call(self, ours: Command, goal: Goal | None = None) -> Row:
        return self._row("Python", time_call, ours, goal)

    def through_command(self, goal: Goal | None = None) -> Row:
        """Both programs from start to exit."""
        flags = [
            f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
            for name, value in self.options.items()
        ]
        command = trackway(self.method, *self.paths, *flags, "--format=csv")
        return self._row("command", time_process, command, goal)

    def _row(
        self,
        through: str,
        measure: Callable[[Command], tuple[str, Cost]],
        command: Command,
        goal: Goal | None,
    ) -> Row:
        def turn() -> tuple[Side, Side | None]:
            output, cost = measure(command)
            ours = Side(self.answer(list(csv.DictReader(io.StringIO(output)))), cost)
            if not self.peer:
                return ours, None
            output, cost = measure(self.peer)
            return ours, Side(float(output), cost)

        ours, peer = sorted((turn() for _ in range(self.turns)), key=_speed)[self.turns // 2]
        return Row(self.input, through, ours, self.peer_name, peer, self.unit, self.tolerance, goal)


def _speed(sides: tuple[Side, Side | None]) -> float:
    ours, peer = sides
    return (peer or ours).cost.wall_s / ours.cost.wall_s


def own(name: str, *words: object) -> Command:
    return [sys.executable, "-m", "host_tools.bench.ours", name, *words]
