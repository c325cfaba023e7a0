"""Keeps connections to the control API alive. Not urllib, which would send the token through any proxy that is set."""

from __future__ import annotations

import atexit
import os
import selectors
import ssl
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPSConnection

_MAX_IDLE = 16
# For one look at one socket. The default selector would open and close a descriptor of its own each time.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_idle: defaultdict[tuple[str, str, str | None], list[HTTPConnection]] = defaultdict(list)


@contextmanager
def connection_to(scheme: str, netloc: str, ca_file: str | None) -> Iterator[HTTPConnection]:
    idle = _idle[scheme, netloc, ca_file]
    try:
        connection = idle.pop()
    except IndexError:
        connection = (
            HTTPSConnection(netloc, context=ssl.create_default_context(cafile=ca_file))
            if scheme == "https"
            else HTTPConnection(netloc)
        )
    try:
        if connection.sock and _has_hung_up(connection):
            connection.close()  # The next request opens it again.
        yield connection
    except BaseException:
        connection.close()
        raise
    if len(idle) < _MAX_IDLE:
        idle.append(connection)
    else:
        connection.close()


def _has_hung_up(connection: HTTPConnection) -> bool:
    with _Selector() as selector:
        selector.register(connection.sock, selectors.EVENT_READ)
        return bool(selector.select(0))


@atexit.register
def _close_idle() -> None:
    for idle in list(_idle.values()):
        while idle:
            idle.pop().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_close_idle)
