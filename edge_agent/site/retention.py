"""Erasing what has outlived the site's retention period."""

import logging
import math
import threading
from pathlib import Path

from edge_agent.alerts.listing import erase_alerts_before
from edge_agent.errors import TrackwayError
from edge_agent.ingest import News
from edge_agent.site import Site
from edge_agent.site.backup import copies
from edge_agent.site.files import holding
from edge_agent.site.forgetting import discard_results, sources
from edge_agent.site.importing import BULK_REFUSAL
from edge_agent.store.erasing import Eraser, empty_log
from edge_agent.units import DAY_S, HOUR_S, MINUTE_S, format_time

log = logging.getLogger(__name__)

_SETTLE_S = HOUR_S  # a mistyped year must not erase everything before it can be put right


def erase_before(site: Site, before_s: float) -> int:
    """Return the number of fixes and visits erased."""
    with holding(site.bulk_lock, BULK_REFUSAL):
        eraser = Eraser(site.store)
        count = sum(eraser.erase(*each, [(-math.inf, before_s)]) for each in sources(site.store))
        eraser.erase_routine(before_s)
        if erase_alerts_before(site.store, before_s, "cleared IS NOT NULL") or count:
            discard_results(site)
            empty_log(site.store)
    return count


class Retention:
    """An observer of ingest that erases once a day, on its own thread, when the time is steady."""

    def __init__(self, site: Path, keep_s: float) -> None:
        self._site = site
        self._keep_s = keep_s
        self._offset_s = math.inf
        self._due_s = math.inf
        self.worker: threading.Thread | None = None

    def observe(self, news: News) -> None:
        if news.time_s is None:
            return
        offset_s = news.time_s - news.monotonic_s
        if abs(offset_s - self._offset_s) > MINUTE_S:
            self._due_s = news.monotonic_s + _SETTLE_S
        self._offset_s = offset_s
        if news.monotonic_s >= self._due_s:
            self._due_s = news.monotonic_s + DAY_S
            before_s = news.time_s - self._keep_s
            # Every step of it can be cut short, so the agent need not wait for it to end.
            self.worker = threading.Thread(target=self._erase, args=(before_s,), daemon=True)
            self.worker.start()

    def settled(self, committed: bool) -> None:
        pass

    def _erase(self, before_s: float) -> None:
        try:
            with Site(self._site) as site:
                if count := erase_before(site, before_s):
                    log.info("Erased %d fixes and visits before %s.", count, format_time(before_s))
                    for place in copies(site.store):
                        log.info("The copy at %s is out of reach, and may hold them.", place)
        except (TrackwayError, OSError) as error:
            log.warning("Old data will be erased tomorrow instead: %s", error)
