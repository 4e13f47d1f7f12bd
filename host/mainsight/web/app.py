"""The review page's files, and the JSON that it reads and writes.

The page holds a list of ids that changes only when the user asks, and labels events by id. So an
event that `collect` stores meanwhile never moves the list, or gets a label unseen.
"""

import mimetypes
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from flask import Flask, Response, request
from msgspec import Meta, Struct
from werkzeug.exceptions import HTTPException

from mainsight.errors import InputError, MainsightError
from mainsight.model.model import Model
from mainsight.replay import signals
from mainsight.sensor.results import FLAGS
from mainsight.store.filters import EVENTS, Filter, Order
from mainsight.store.ids import count_after, event_ids, groups, labels_in_use, last_id
from mainsight.store.labels import set_label, undo_label
from mainsight.store.store import Store
from mainsight.web.event_map import EventMap
from mainsight.web.guard import guard

MAX_LISTED = 250_000
"""Browsers cannot scroll through many more rows."""

T = TypeVar("T")
Id = Annotated[int, Meta(ge=0, lt=2**53)]
Time = Annotated[datetime, Meta(tz=True)]


class Query(Struct, forbid_unknown_fields=True):
    """What the page lists. `through` is the last id that it knows of."""

    through: Id
    order: Order = "doubtful"
    cells: list[Annotated[int, Meta(ge=0, lt=128)]] = []
    type: str | None = None
    label: str | None = None
    labelled: bool | None = None
    device: str | None = None
    channel: str | None = None
    flag: str | None = None
    since: Time | None = None
    until: Time | None = None
    min_duration_s: float | None = None
    max_duration_s: float | None = None
    min_magnitude_pu: float | None = None
    max_magnitude_pu: float | None = None
    snapshots: bool = False

    def filter(self, ids: list[int] | None = None) -> Filter:
        fields = msgspec.structs.asdict(self)
        shared = fields.keys() - {"through", "order", "cells", "type"}
        types = [self.type] if self.type else []
        return Filter(ids=ids, types=types, **{name: fields[name] for name in shared})


class Labelling(Struct, forbid_unknown_fields=True):
    ids: list[Id]
    label: str | None


def create_app(path: Path, model: Model | None = None) -> Flask:
    """Each request opens the store for itself, so none waits for another."""
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say otherwise
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 20 * MAX_LISTED
    guard(app)
    app.register_error_handler(MainsightError, _explain)
    app.register_error_handler(HTTPException, _explain)
    event_map = EventMap(model)

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/summary")
    def summary() -> Response:
        with Store(path) as store:
            return _json(_summary(store))

    @app.get("/api/news/<int(max=9007199254740991):through>")
    def news(through: int) -> Response:
        with Store(path) as store:
            return _json(count_after(store, through))

    @app.get("/api/ids")
    def listed() -> Response:
        query = _query()
        members = event_map.sheet.members(query.cells) if query.cells else None
        with Store(path) as store:
            ids = event_ids(store, query.filter(members), query.order)
        ids = ids[ids <= query.through]
        return _json({"ids": ids[:MAX_LISTED], "count": len(ids)})

    @app.get("/api/events")
    def rows() -> Response:
        chosen = Filter(ids=request.args.getlist("id", int), snapshots=None)
        with Store(path) as store:
            return _json(list(store.events(chosen)))

    @app.get("/api/events/<int:event_id>")
    def detail(event_id: int) -> Response:
        with Store(path) as store:
            event, trace = store.event(event_id), store.trace(event_id)
            pieces = [signals(event, piece, model) for piece in store.waveforms(event_id)]
        return _json({"event": event, "trace": trace, "pieces": pieces})

    @app.get("/api/map")
    def mapped() -> Response:
        query = _query()
        with Store(path) as store:
            sheet = event_map.update(store, query.through)
            shown = [
                group._replace(ids=group.ids[group.ids <= query.through])
                for group in groups(store, query.filter())
            ]
        cells, count = sheet.cells(shown), sum(len(group.ids) for group in shown)
        return _json(
            {"version": sheet.version, "waiting": sheet.waiting, "cells": cells, "count": count}
        )

    @app.post("/api/label")
    def label() -> Response:
        asked = _decode(request.get_data(), Labelling)
        with Store(path) as store:
            return _json(set_label(store, Filter(ids=asked.ids, snapshots=None), asked.label))

    @app.post("/api/undo")
    def undo() -> Response:
        with Store(path) as store:
            return _json(undo_label(store))

    return app


def _summary(store: Store) -> dict[str, object]:
    through = last_id(store)
    types, classes = Counter[str](), set()
    labelled = doubtful = 0
    for group in groups(store, EVENTS):
        types[group.type] += len(group.ids)
        classes.add(group.label)
        labelled += len(group.ids) * (group.user_label is not None)
        doubtful += len(group.ids) * group.doubtful
    return {
        "name": store.path.name.encode(errors="replace").decode(),
        "through": through,
        "count": types.total(),
        "labelled": labelled,
        "doubtful": doubtful,
        "types": [name for name, _ in types.most_common()],
        "classes": sorted(classes),
        "user_labels": labels_in_use(store, "user_label"),
        "run_labels": labels_in_use(store, "run_label"),
        "flags": FLAGS,
        "devices": sorted({boot.device for boot in store.boots().values()}),
    }


def _query() -> Query:
    return _decode(request.args.get("query", "").encode(), Query)


def _decode(text: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"The request is not valid: {error}") from None


def _json(content: Any, status: int = 200) -> Response:
    body = msgspec.json.encode(content, enc_hook=lambda array: array.tolist())
    return Response(body, status, mimetype="application/json")


def _explain(error: MainsightError | HTTPException) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": error.description}, error.code or 500)
    return _json({"error": str(error)}, 400 if isinstance(error, InputError) else 503)
