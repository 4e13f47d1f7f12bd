"""Stands in for the system's list of USB ports."""

import os
import select
import threading

import pytest
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

PICO = {"vid": 0x1209, "pid": 0x0001, "product": "mainsight"}
ST_LINK = {"vid": 0x0483, "pid": 0x374B, "product": "STM32 STLink"}


def usb_port(name, serial_number, **ids):
    port = ListPortInfo(name, skip_link_detection=True)
    vars(port).update(ids, serial_number=serial_number)
    return port


@pytest.fixture
def plugged(monkeypatch):
    """The ports that the system lists, for the test to change."""
    ports = []
    monkeypatch.setattr(list_ports, "comports", lambda: list(ports))
    return ports


class Terminal:
    """Someone else's device on a pseudo-terminal. It repeats `chatter`, and keeps what it gets."""

    def __init__(self, chatter=b""):
        tty = pytest.importorskip("tty")
        self.chatter, self.received = chatter, b""
        self._device, self._port = os.openpty()
        tty.setraw(self._port)
        os.set_blocking(self._device, False)
        self.name = os.ttyname(self._port)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        os.close(self._device)
        os.close(self._port)

    def _run(self):
        while True:
            stopping = self._stop.wait(0.02)
            readable, writable, _ = select.select([self._device], [self._device], [], 0)
            if readable:
                self.received += os.read(self._device, 4096)
            if writable:
                os.write(self._device, self.chatter)
            if stopping:
                return
