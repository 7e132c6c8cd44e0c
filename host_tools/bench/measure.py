"""Run a contender, and take its answer and its cost."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from host_tools.bench import stopwatch

ROOT = Path(__file__).parents[2]
PEERS = ROOT / ".tools" / "peers"
MLXTEND = ROOT / ".tools" / "mlxtend"  # apart, or pyarrow would import its pandas in every race
TRACKWAY = Path(sys.executable).with_name("trackway")

# Containers often set these, which would have Trackway alone compile its source at every start.
_ENVIRONMENT = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONUNBUFFERED": ""}

Command = Sequence[object]

_PATIENCE_S = 0.5
_PROCESS_TRIES = 3


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


class Outcome(NamedTuple):
    output: str
    cost: Cost


def peer(name: str, *words: object, environment: Path = PEERS) -> Command:
    return [environment / "bin" / "python", "-m", f"host_tools.bench.peers.{name}", *words]


def trackway(*words: object) -> Command:
    """It keeps to one process, as on a small Pi, so that all of its cost is counted."""
    return ["env", "LOKY_MAX_CPU_COUNT=1", TRACKWAY, *words]


def time_call(command: Command, patience_s: float = _PATIENCE_S) -> Outcome:
    """The call that the program times. The memory is the whole program's, input included."""
    output, reports = _run(command, patience_s)
    wall_s, cpu_s = reports["call"]
    return Outcome(output, Cost(wall_s, cpu_s, Cost(*reports["process"]).peak_mb))


def time_process(command: Command, tries: int = _PROCESS_TRIES) -> Outcome:
    """The program from start to exit."""
    costs: list[Cost] = []
    while len(costs) < tries and sum(cost.cpu_s for cost in costs) < 3 * _PATIENCE_S:
        output, reports = _run(command, 0)
        costs.append(Cost(*reports["process"]))
    return Outcome(output, Cost(*map(min, zip(*costs, strict=True))))


def used_so_far(pid: int) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of a running process, added to its children's."""
    folder = Path(f"/proc/{pid}")
    cpu_ns = sum(int(each.read_text().split()[0]) for each in folder.glob("task/*/schedstat"))
    peak_kib = int((folder / "status").read_text().split("VmHWM:")[1].split()[0])
    children = " ".join(each.read_text() for each in folder.glob("task/*/children")).split()
    used = [(cpu_ns / 1e9, peak_kib * 1024 / 1e6), *map(used_so_far, map(int, children))]
    return sum(cpu_s for cpu_s, _ in used), sum(peak_mb for _, peak_mb in used)


def _run(command: Command, patience_s: float) -> tuple[str, dict[str, list[float]]]:
    words = [sys.executable, "-IS", stopwatch.__file__, *map(str, command)]
    environment = _ENVIRONMENT | {stopwatch.PATIENCE: str(patience_s)}
    done = subprocess.run(words, cwd=ROOT, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    lines = (line.split() for line in done.stderr.splitlines() if line.strip())
    return done.stdout, {
        kind: list(map(float, figures)) for kind, *figures in lines if kind in ("call", "process")
    }
