"""An archive's heartbeats as Parquet: by device, in the order in which each made them."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from edge_agent.archive.fleet import devices_by_name
from edge_agent.archive.parts import read_parquet, timestamps
from edge_agent.archive.settled import Edition, redated_s
from edge_agent.history.dating import Dating
from edge_agent.history.facts import Device
from edge_agent.observations import Ints
from edge_agent.store.database import Store
from firmware.wire.records import Heartbeat

_FILE = "heartbeats.parquet"
_COUNTS = [name for name in Heartbeat._fields if name not in ("run", "clock_s")]


def write_heartbeats(folder: Path, store: Store, dating: Dating, last: Edition | None) -> None:
    if last:
        tables = _brought_up_to_date(store, dating, last)
    else:
        tables = (_read(store, dating, d, _seqs(store, d)) for d in devices_by_name(store))
    schema = _table("", [], dating).schema
    with pq.ParquetWriter(folder / _FILE, schema, write_page_checksum=True) as writer:
        for table in filter(len, tables):
            writer.write_table(table)


def _brought_up_to_date(store: Store, dating: Dating, last: Edition) -> Iterator[pa.Table]:
    """Each device's table, of which only the new and the redated rows come from the ledger."""
    devices, since_s = devices_by_name(store), redated_s(last.dating, dating)
    bearers = Counter(each.name for each in devices)
    with read_parquet(last.archive / _FILE) as file:
        groups = _row_groups(file)
        for device in devices:
            seq, old = _seqs(store, device), file.read_row_groups(groups[device.name])
            was_at = np.flatnonzero(seq <= last.newest_seq)
            if bearers[device.name] > 1 or len(was_at) != len(old):
                yield _read(store, dating, device, seq)
                continue
            stands = old["time"].cast(pa.int64()).to_numpy() / 1e6 < since_s[device.id]
            rest_at = np.delete(np.arange(len(seq)), was_at[stands])
            both = pa.concat_tables(
                [old.filter(stands), _read(store, dating, device, seq[rest_at])]
            )
            yield both.take(np.argsort(np.append(was_at[stands], rest_at), kind="stable"))


def _row_groups(file: pq.ParquetFile) -> defaultdict[str, list[int]]:
    """By the name of their device."""
    groups = defaultdict(list)
    for number in range(file.num_row_groups):
        groups[file.metadata.row_group(number).column(0).statistics.min].append(number)
    return groups


def _seqs(store: Store, device: Device) -> Ints:
    query = "SELECT seq FROM heartbeats WHERE device = ? ORDER BY stream, number"
    return np.fromiter(chain.from_iterable(store.db.execute(query, (device.id,))), np.int64)


def _read(store: Store, dating: Dating, device: Device, seq: Ints) -> pa.Table:
    query = f"""SELECT device, run, clock_s, {", ".join(_COUNTS)}
        FROM json_each(?) AS wanted CROSS JOIN heartbeats ON seq = wanted.value"""
    return _table(device.name, store.rows(query, json.dumps(seq.tolist())), dating)


def _table(name: str, rows: list[Any], dating: Dating) -> pa.Table:
    device, run, clock_s, *counts = np.array(rows, np.int64).reshape(-1, 3 + len(_COUNTS)).T
    time = timestamps(dating.times_s(device, run, clock_s))
    named = {"device": pa.repeat(name, len(rows)), "time": time}
    return pa.table(named | dict(zip(_COUNTS, counts, strict=True)))
