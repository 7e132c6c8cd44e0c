"""Fixes through Mosquitto into a store, synced to disk. Only Trackway decrypts and answers."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import mkdtemp

import trackway
from edge_agent.history.facts import READER, TRACKER
from firmware.wire.records import Fix, Record, Visit
from host_tools.bench import fleet
from host_tools.bench.measure import Cost, peer, time_call, used_so_far
from host_tools.bench.race import Course, Goal, Row, Side
from host_tools.bench.tracks import commuter, to_records
from hw_sim.broker import HOST, Mosquitto

_PEER_BATCH = 1000
_FIXES = 100_000
_REAL = {"GeoLife": "geolife", "Buffalo": "kruger-buffalo"}
_BIKES = 5000
_STORED = "SELECT (SELECT total(count) FROM fixes) + (SELECT count(*) FROM visits)"


def run(course: Course) -> Iterator[Row]:
    if course.real_data:
        for name, folder in _REAL.items():
            fixes = to_records(trackway.read(course.real_data / folder).load().fixes)
            count = min(len(fixes) - len(fixes) % fleet.DEVICES, _FIXES)
            yield _race(course, f"{name}, ", fixes[:count], None, Goal(10))
        return
    yield _race(course, "", to_records(commuter(0, course.scaled(5000))), 1, Goal(2))
    yield _race(course, "", to_records(commuter(0, course.scaled(_FIXES))), None, Goal(10))
    label, ours = _agent(course, READER, _visits(course.scaled(20_000)), None)
    yield Row(label, "the agent", ours, "none", None, "stored")


def _race(course: Course, name: str, fixes: list[Fix], per_frame: int | None, goal: Goal) -> Row:
    """Single fixes race a commit for each, and full frames race the peer's batches."""
    label, ours = _agent(course, TRACKER, fixes, per_frame)
    peer_name = "paho, a commit each" if per_frame else f"paho, {_PEER_BATCH:,} a commit"
    theirs = None
    if course.size != "tenfold" or course.full:
        theirs = _paho(Path(mkdtemp(dir=course.folder)), fixes, per_frame or _PEER_BATCH)
    return Row(name + label, "the agent", ours, peer_name, theirs, "stored", 0, course.goal(goal))


def _visits(count: int) -> list[Visit]:
    """Of UHF tags from one roll, up to the present."""
    rng = random.Random(0)
    visits = []
    for enter_s in range(fleet.CLOCK_S - 30 * count, fleet.CLOCK_S, 30):
        tag = f"E280116060000209{rng.randrange(_BIKES):08X}"
        peak_s, leave_s = sorted(enter_s + rng.randrange(30) for _ in range(2))
        peak_dbm, reads = rng.randrange(-80, -40), rng.randrange(1, 40)
        visits.append(Visit(fleet.RUN, enter_s, peak_s, leave_s, tag, peak_dbm, reads, 0, 0))
    return visits


def _agent(
    course: Course, role: str, records: Sequence[Record], per_frame: int | None
) -> tuple[str, Side]:
    with fleet.running_gateway(Path(mkdtemp(dir=course.folder)), role=role) as gateway:
        before_s, _ = used_so_far(gateway.agent_pid)
        wall_s, frames = fleet.deliver(gateway, records, per_frame)
        after_s, peak_mb = used_so_far(gateway.agent_pid)
        stored = gateway.site.store.value(_STORED)
    kind = "visits" if role == READER else "fixes"
    label = f"{len(records):,} {kind}, {len(records) / frames:.0f} a frame"
    return label, Side(stored, Cost(wall_s, after_s - before_s, peak_mb))


def _paho(folder: Path, fixes: Sequence[Fix], batch: int) -> Side:
    settings = "allow_anonymous true\nmax_queued_messages 0"
    with (
        Mosquitto(fleet.MOSQUITTO, folder, settings) as broker,
        fleet.connect(broker.port, "trackers", "") as link,
    ):
        for turn, sent in enumerate(zip(*fleet.shares(fixes), strict=True)):
            for device, fix in enumerate(sent):
                told = {"time": fix.time_s, "lat": fix.lat_e5 / 1e5, "lon": fix.lon_e5 / 1e5}
                payload = json.dumps(told | {"device": device}).encode()
                link.sendall(fleet.publish(f"fixes/{turn}/{device}", payload, retain=True))
        fleet.settle(link)
        given = folder / "fixes.db", HOST, broker.port, len(fixes), batch
        output, cost = time_call(peer("ingest", *given), patience_s=0)
    return Side(float(output), cost)
