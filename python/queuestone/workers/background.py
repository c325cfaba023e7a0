"""Threads for the client's own waits, which belong to no worker and never keep the interpreter from exiting."""

from __future__ import annotations

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import TypeVar

_Result = TypeVar("_Result")


def in_background(work: Callable[[], _Result]) -> Future[_Result]:
    """Not in a pool, which calls that wait for each other would fill."""
    future: Future[_Result] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    contextvars.Context().run(threading.Thread(target=run, name="queuestone", daemon=True).start)
    return future


def resolve(future: Future[_Result], result: _Result) -> None:
    """The first result counts."""
    with suppress(InvalidStateError):
        future.set_result(result)


def running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
