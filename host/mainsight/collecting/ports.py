"""Decides which ports to open, and which boards belong to the run."""

import os
from collections.abc import Sequence

from mainsight.device import discovery
from mainsight.device.discovery import FollowedPort, FoundPort, OtherDeviceError
from mainsight.device.link import Link, LinkError, PortInUseError
from mainsight.device.port import is_socket
from mainsight.errors import MainsightError


class NamedPorts:
    """The boards that were on these ports at the start, wherever they turn up later."""

    def __init__(self, names: Sequence[str]) -> None:
        unique = {os.path.realpath(name): name for name in names}.values()
        self._ports = [FollowedPort(name) for name in unique]
        self._unmet = set(unique)
        self._serials: set[str] = set()

    def present(self) -> list[str]:
        return [name for port in self._ports if (name := port.locate())]

    def open(self, name: str) -> Link:
        link = Link(name)
        # An emulator has a new serial number at each start, and cannot move to another port.
        if name in self._unmet or is_socket(name):
            self._serials.add(link.hello.serial)
            self._unmet.discard(name)
        if link.hello.serial not in self._serials:
            link.close()
            raise OtherDeviceError(f"{name} is now another board, {link.hello.serial}. Leaving it.")
        return link

    def is_fatal(self, name: str, error: MainsightError) -> bool:
        """A port that has never worked is a mistake, and one that has is a loose cable."""
        return name in self._unmet


class AnyPorts:
    """Every board that is plugged in, now or later."""

    def __init__(self) -> None:
        self._found: dict[str, FoundPort] = {}
        self._boards: set[FoundPort] = set()
        self._strangers: set[FoundPort] = set()  # left alone until they are plugged in again
        self._failed: set[FoundPort] = set()
        self._connected = False

    def present(self) -> list[str]:
        found = discovery.find_ports()
        for known in (self._boards, self._strangers, self._failed):
            known.intersection_update(found)
        self._found = {port.name: port for port in found}
        return [port.name for port in found if port not in self._strangers]

    def open(self, name: str) -> Link:
        if (port := self._found.get(name)) is None:
            raise LinkError(f"{name} was unplugged.")
        try:
            if port not in self._boards:
                discovery.identify(port)
                self._boards.add(port)
            link = Link(name)
        except MainsightError as error:
            (self._strangers if isinstance(error, OtherDeviceError) else self._failed).add(port)
            raise
        self._connected = True
        return link

    def is_fatal(self, name: str, error: MainsightError) -> bool:
        """Other collectors have all the boards that there are."""
        tried = self._failed | self._strangers
        hopeless = not self._connected and tried.issuperset(self._found.values())
        return hopeless and isinstance(error, PortInUseError)
