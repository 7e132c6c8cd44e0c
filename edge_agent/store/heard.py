"""The visits that readers reported, fetched in bulk and not yet dated."""

import json
import math
from collections.abc import Sequence

import numpy as np

from edge_agent.history.dating import Dating
from edge_agent.observations import Columns, Ints
from edge_agent.store.database import Store

_COLUMNS = ("device", "run", "enter_s", "leave_s", "reads")
_SINCE = """CREATE TEMP TABLE since (device INTEGER, run INTEGER, clock_s REAL,
    PRIMARY KEY (device, run)) WITHOUT ROWID"""


def read_heard(
    store: Store, tags: Sequence[str], newest_seq: int, dating: Dating, from_s: float
) -> tuple[Ints, Columns]:
    """Each visit's place in `tags`, and its columns. Some may have ended before `from_s`."""
    rows = "FROM visits WHERE tag = wanted.value AND seq <= ?2"
    if from_s > -math.inf:
        _note_earliest_clocks(store, dating, from_s)
        rows = """FROM visits CROSS JOIN since USING (device, run)
            WHERE tag = wanted.value AND seq <= ?2 AND leave_s >= clock_s"""
    # As text, a tag's rows cost one Python object and not six each.
    texts = " || ',' || ".join(f"group_concat({name})" for name in _COLUMNS)
    query = f"SELECT (SELECT {texts} {rows}) FROM json_each(?1) AS wanted"
    each = [
        np.fromstring(text or "", np.int64, sep=",").reshape(len(_COLUMNS), -1)
        for (text,) in store.db.execute(query, (json.dumps(tags), newest_seq))
    ]
    source = np.repeat(np.arange(len(each)), [own.shape[1] for own in each])
    table = np.hstack([np.empty((len(_COLUMNS), 0), np.int64), *each])
    return source, dict(zip(_COLUMNS, table, strict=True))


def _note_earliest_clocks(store: Store, dating: Dating, from_s: float) -> None:
    """For each run with a date, a reading of its clock that is surely before `from_s`."""
    since = [
        (*run, from_s - timeline.points[:, 1].max() - 1)
        for run, timeline in dating.timelines.items()
    ]
    store.db.execute(_SINCE)
    store.db.executemany("INSERT INTO since VALUES (?, ?, ?)", since)
