"""Serves the review page on loopback."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from werkzeug.serving import WSGIRequestHandler, make_server

from mainsight.arguments import StrPath
from mainsight.errors import InputError
from mainsight.model.file import choose_model
from mainsight.model.model import Model
from mainsight.store.store import Store
from mainsight.web.app import create_app

HOST = "127.0.0.1"


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Errors are still logged."""


@contextmanager
def serve(store: StrPath, port: int = 0, model: Model | StrPath | None = None) -> Iterator[str]:
    """Serves the page while the block runs, and yields its address. Port 0 is any free one."""
    Store(store).close()  # refuses a wrong file now, rather than in the browser
    loaded = choose_model(model) if model else None
    try:
        listener = socket.create_server((HOST, port))
    except OSError:
        raise InputError(
            f"Port {port} is in use or reserved. Give another --port, or leave it out."
        ) from None
    with listener:
        app = create_app(Path(store), loaded)
        server = make_server(
            HOST, port, app, threaded=True, request_handler=_QuietHandler, fd=listener.fileno()
        )
    thread = threading.Thread(target=server.serve_forever, args=[0.05], daemon=True)
    thread.start()
    try:
        yield f"http://{HOST}:{server.port}/"
    finally:
        server.shutdown()
        thread.join()
