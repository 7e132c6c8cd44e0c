"""The agent: the links' threads round one loop, which alone touches the store."""

import gc
import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Protocol

from edge_agent.alerts.book import COMMAND, MQTT, destinations
from edge_agent.alerts.delivery import Courier, drop_undeliverable, publish, run_command
from edge_agent.alerts.sentry import Sentry
from edge_agent.children import mining_child, page_child
from edge_agent.clock import Clock
from edge_agent.errors import TrackwayError
from edge_agent.ingest import Ingest
from edge_agent.links.inbox import Inbox
from edge_agent.links.mqtt_link import MqttLink
from edge_agent.links.serial_link import SerialLink
from edge_agent.site import Site
from edge_agent.site.broker import AGENT, password_of
from edge_agent.site.files import holding
from edge_agent.site.retention import Retention
from edge_agent.site.settings import Port

log = logging.getLogger(__name__)

_IDLE_S = 0.5
# More than the records of a group, which are freed when it ends. At Python's usual 700, looking
# through them for cycles takes a fifth of the time.
_OBJECTS_BEFORE_COLLECTING = 20_000


class Service(Protocol):
    """Work that goes on beside the loop, on threads or in processes of its own."""

    def start(self) -> None: ...

    def stop(self) -> None: ...


def run_agent(
    site: Site, clock: Clock, stopping: threading.Event, more_ports: Sequence[Port] = ()
) -> None:
    """Gather until `stopping` is set."""
    gc.set_threshold(_OBJECTS_BEFORE_COLLECTING)
    with ExitStack() as stack:
        refusal = f"Another agent is running on {site.path}. Stop that one first."
        stack.enter_context(holding(site.agent_lock, refusal))
        stack.enter_context(_ending_with_any_thread(stopping))
        ingest, inbox = Ingest(site, clock), Inbox(clock)
        stack.callback(ingest.flush)
        ingest.flush()
        if ingest.time_s is None:
            log.warning("The time is not known yet. Records are kept, and dated once it is.")
        services = _services(site, ingest, inbox, [*site.settings.ports, *more_ports])
        for service in [*services, *_alerting(site, ingest, clock, services)]:
            service.start()
            stack.callback(service.stop)
        log.info("The agent is listening.")
        while not stopping.is_set():
            _serve(ingest, inbox)


@contextmanager
def _ending_with_any_thread(stopping: threading.Event) -> Iterator[None]:
    """An agent that has lost a thread would look well and hear nothing. Let systemd restart it."""
    failures = []

    def note(failure: threading.ExceptHookArgs) -> None:
        log.error("A thread has failed.", exc_info=failure.exc_value)
        failures.append(failure.exc_value)
        stopping.set()

    usual, threading.excepthook = threading.excepthook, note
    try:
        yield
    finally:
        threading.excepthook = usual
    if failures:
        raise TrackwayError(f"The agent stopped on {failures[0]!r}. Start it again.")


def _services(site: Site, ingest: Ingest, inbox: Inbox, ports: Sequence[Port]) -> list[Service]:
    settings = site.settings
    services: list[Service] = [SerialLink(ports, inbox)]
    if settings.broker:
        services.append(
            MqttLink(settings.broker, password_of(site.keys, AGENT), inbox, ingest.devices)
        )
    elif not ports:
        log.warning("No device can reach this agent: site.toml has no ports and no broker.")
    if settings.retention_s:
        ingest.observers.append(Retention(site.path, settings.retention_s))
    if settings.mine_every_s:
        services.append(mining_child(site.path, settings.mine_every_s))
    if settings.page:
        services.append(page_child(site.path))
    return services


def _alerting(site: Site, ingest: Ingest, clock: Clock, services: list[Service]) -> list[Courier]:
    couriers = [
        Courier(site.path, MQTT, partial(publish, link.client))
        for link in services
        if isinstance(link, MqttLink)
    ]
    if words := site.settings.alert_command:
        couriers.append(Courier(site.path, COMMAND, partial(run_command, words, site.path)))
    drop_undeliverable(site.store, destinations(site.settings))
    Sentry(site, ingest, clock, couriers)
    return couriers


def _serve(ingest: Ingest, inbox: Inbox) -> None:
    group = inbox.take(_IDLE_S)
    replies = ingest.receive([arrival for arrival, _ in group])
    for (_, answer), reply in zip(group, replies, strict=True):
        if reply:
            answer(reply)
