"""The fleet as all gateways together know it: each device's receipt."""

from collections import Counter, defaultdict
from typing import Any

from edge_agent.archive.conflicts import ranges_text
from edge_agent.history.dating import GATEWAY, Dating
from edge_agent.history.facts import Device
from edge_agent.history.naming import Naming, name_at
from edge_agent.store import status
from edge_agent.store.database import Store
from edge_agent.store.receipts import Stream, read_streams
from edge_agent.table import Cell, Column, Table

_AT_A_SITE = {column.name: column for column in status.COLUMNS}
COLUMNS = (
    *(_AT_A_SITE[name] for name in ("device", "id", "role", "assigned")),
    Column("state", Cell.TEXT, "heard, never heard or revoked."),
    Column("home", Cell.TEXT, "The gateway that added it."),
    Column("heard_by", Cell.LIST, "The gateways that have heard it."),
    *(_AT_A_SITE[name] for name in ("last_heard", "battery_mv", "made", "stored")),
    Column("pending", Cell.COUNT, "Made, but delivered by no gateway yet."),
    Column("missing", Cell.LIST, "The numbers of those records."),
    *(_AT_A_SITE[name] for name in ("lost", "lost_why")),
    Column("conflicts", Cell.COUNT, "Records that came with two contents."),
)


def fleet_table(store: Store, naming: Naming, dating: Dating) -> Table:
    streams, hearings = defaultdict(list), defaultdict(list)
    for stream in read_streams(store):
        streams[stream.device].append(stream)
    for site, device, _, boot, monotonic_s, stream in store.rows("SELECT * FROM hearings"):
        hearings[device].append((site, dating.time_s(GATEWAY, boot, monotonic_s), stream))
    query = "SELECT * FROM disputed UNION SELECT device, stream, number FROM conflicts"
    conflicts = Counter(device for device, _, _ in store.rows(query))
    rows = []
    for device in devices_by_name(store):
        heard = hearings[device.id]
        cells = _receipt(store, device, streams[device.id], _present_stream(heard)) | {
            "device": device.name,
            "id": device.text,
            "role": device.role,
            "assigned": name_at(naming.spells(device.role, device.text), None),
            "state": "revoked" if device.revoked else "heard" if heard else "never heard",
            "home": device.home,
            "heard_by": sorted(site for site, _, _ in heard),
            "last_heard": max((s for _, s, _ in heard if s is not None), default=None),
            "conflicts": conflicts[device.id],
        }
        rows.append([cells[column.name] for column in COLUMNS])
    return Table.from_rows(COLUMNS, rows)


def devices_by_name(store: Store) -> list[Device]:
    return sorted(store.facts(Device), key=lambda device: (device.name, device.id))


def _present_stream(heard: list[tuple[str, float | None, int]]) -> int | None:
    """The stream of the last contact, or None if nobody can tell which that was."""
    streams = {stream for _, _, stream in heard}
    if len(streams) > 1 and all(time_s is not None for _, time_s, _ in heard):
        return max(each[1:] for each in heard)[1]
    return streams.pop() if len(streams) == 1 else None


def _receipt(
    store: Store, device: Device, streams: list[Stream], present: int | None
) -> dict[str, Any]:
    query = "SELECT battery_mv FROM heartbeats WHERE device = ? AND stream = ?"
    battery_mv = store.value(f"{query} ORDER BY number DESC LIMIT 1", device.id, present)
    missing = [
        span for each in streams if present in (None, each.stream) for span in each.missing()
    ]
    own = {"battery_mv": battery_mv or None, "missing": ranges_text(sorted(missing))}
    return status.receipt(streams, present) | own
