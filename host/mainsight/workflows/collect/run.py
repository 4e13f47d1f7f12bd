"""Collects boards' events into a store."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from mainsight.collecting.job import Job, Summary, ignore
from mainsight.collecting.mqtt import Broker
from mainsight.collecting.ports import AnyPorts, NamedPorts
from mainsight.collecting.supervisor import Supervisor
from mainsight.store.labels import clean_label
from mainsight.store.outbox import Outbox
from mainsight.store.records import StoredEvent
from mainsight.store.store import Store


def collect(
    store: Path,
    ports: Sequence[str] = (),
    *,
    label: str | None = None,
    seconds: float | None = None,
    snapshot_every_s: float | None = None,
    broker: Broker | None = None,
    stop: threading.Event | None = None,
    on_event: Callable[[StoredEvent], None] = ignore,
    on_note: Callable[[str], None] = ignore,
) -> Summary:
    """Stores events from these ports, or from every board, for `seconds` or until `stop` is set.

    The callbacks come from other threads, one at a time.
    """
    label = None if label is None else clean_label(label)
    job = Job(label, snapshot_every_s, on_event, on_note, stop or threading.Event())
    with Store(store, create=True) as opened:
        Supervisor(store, NamedPorts(ports) if ports else AnyPorts(), job, seconds).run(broker)
        if broker and Outbox(opened, str(broker)).waiting():
            job.note(f"MQTT {broker}: the next collect --mqtt will publish what is still waiting.")
    return job.summary()
