"""The alerts as operators see and answer them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from edge_agent.alerts.book import TEST, Alert, Book, Finding, Matter
from edge_agent.alerts.moments import Moment, Moments, date_s
from edge_agent.clock import Clock
from edge_agent.site import Site
from edge_agent.site.names import checked_name
from edge_agent.store.clocks import read_dating
from edge_agent.store.database import Store
from edge_agent.table import LAT, LON, SUBJECT, Cell, Column, Table

Ask = Callable[[Moment], float | None]

NEEDS_ATTENTION = "(cleared IS NULL OR acknowledged IS NULL)"

COLUMNS = (
    Column("id", Cell.TEXT),
    Column("kind", Cell.TEXT),
    Column("state", Cell.TEXT, "open or cleared."),
    SUBJECT,
    Column("device", Cell.TEXT),
    Column("station", Cell.TEXT),
    LAT,
    LON,
    Column("time", Cell.TIME, "When it happened."),
    Column("age_s", Cell.NUMBER, "The time since, known even without a true clock.", 0),
    Column("late", Cell.FLAG, "Whether the news took over 15 minutes to come."),
    Column("text", Cell.TEXT),
    Column("opened", Cell.TIME),
    Column("cleared", Cell.TIME),
    Column("all_clear", Cell.TEXT),
    Column("acknowledged", Cell.TIME),
    Column("acknowledged_by", Cell.TEXT, "Empty until someone has."),
)


def list_alerts(
    site: Site,
    clock: Clock | None = None,
    *,
    everything: bool = False,
    subject: str | None = None,
    limit: int = -1,
) -> Table:
    """The alerts that are open or not acknowledged: the open ones first, and then the newest."""
    where = f"{1 if everything else NEEDS_ATTENTION} AND (?1 IS NULL OR subject = ?1)"
    with site.store.reading():
        book = Book(site, Moments.of(site, clock))
        order = "ORDER BY cleared IS NOT NULL, seq DESC LIMIT ?2"
        table = alert_table(book.alerts(f"{where} {order}", subject, limit), book.moments)
        waiting = site.store.rows("SELECT destination, count(*) FROM deliveries GROUP BY 1")
    notes = [f"Messages still to be delivered by {to}: {count:,}." for to, count in waiting]
    return replace(table, notes=tuple(notes))


def alert_history(store: Store) -> Table:
    """Every alert, with no cell that depends on when one asks."""
    time_s = partial(date_s, read_dating(store))
    alerts = [Alert(*row[1:]) for row in store.rows("SELECT * FROM alerts ORDER BY id")]
    return _table(alerts, [each for each in COLUMNS if each.name != "age_s"], time_s, time_s)


def alert_table(alerts: list[Alert], moments: Moments) -> Table:
    alerts.sort(key=lambda each: (bool(each.cleared), -moments.seconds(Moment.parse(each.since))))
    return _table(alerts, COLUMNS, moments.time_s, moments.age_s)


def _table(alerts: list[Alert], columns: Sequence[Column], time_s: Ask, age_s: Ask) -> Table:
    def dated(moment: str | None) -> float | None:
        return time_s(Moment.parse(moment)) if moment else None

    rows = []
    for alert in alerts:
        cells = alert._asdict()
        cells |= {name: dated(cells[name]) for name in ("opened", "cleared", "acknowledged")}
        cells["state"] = "cleared" if alert.cleared else "open"
        cells["time"], cells["age_s"] = dated(alert.since), age_s(Moment.parse(alert.since))
        rows.append([cells[column.name] for column in columns])
    return Table.from_rows(columns, rows)


def acknowledge(site: Site, ids: list[str] | None, by: str, clock: Clock | None = None) -> int:
    """Acknowledge these alerts, or with None all. Return how many had not been before."""
    book = Book(site, Moments.of(site, clock))
    with site.store.writing():
        if ids is None:
            ids = [alert.id for alert in book.alerts("acknowledged IS NULL")]
        return len(book.acknowledge(ids, checked_name(by, "a person's name")))


def raise_test(site: Site, clock: Clock | None = None) -> None:
    book = Book(site, Moments.of(site, clock))
    with site.store.writing():
        alert = book.open(Matter(TEST), Finding("This is a test of the alerts."))
        book.clear(alert, "The test is over.")


def erase_alerts_before(store: Store, before_s: float, where: str, *values: str) -> int:
    """Erase those of some alerts that surely tell of what happened before a time. Count them."""
    dating = read_dating(store)
    rows = store.rows(f"SELECT id, since FROM alerts WHERE {where}", *values)
    old = [(id_,) for id_, at in rows if (date_s(dating, Moment.parse(at)) or before_s) < before_s]
    with store.writing():
        store.db.executemany("DELETE FROM alerts WHERE id = ?", old)
    return len(old)
