"""What a worker's function is given."""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar, cast

from ..api import Api, Json
from ..errors import QueuestoneError
from ..settings import ClientSettings
from .background import resolve, running_loop
from .steps import Steps
from .watch import Watched
from .wording import shorten

_Target = TypeVar("_Target")


class Stopping(threading.Event):
    """In an event loop, `wait` is to be awaited."""

    def __init__(self, on_idle: Callable[[], None]) -> None:
        super().__init__()
        self._on_idle = on_idle
        self._waiters: set[Future[None]] = set()

    def set(self) -> None:
        super().set()
        for waiter in list(self._waiters):
            resolve(waiter, None)

    def wait(self, timeout: float | None = None) -> Any:
        if running_loop():
            return self._wait_async(timeout)
        if timeout is None:
            self._on_idle()
        return super().wait(timeout)

    async def _wait_async(self, timeout: float | None) -> bool:
        if timeout is None:
            self._on_idle()
        waiter: Future[None] = Future()
        woken = asyncio.wrap_future(waiter)
        self._waiters.add(waiter)
        try:
            if not self.is_set():
                await asyncio.wait([woken], timeout=timeout)
        finally:
            self._waiters.discard(waiter)
            woken.cancel()
        return self.is_set()


class Worker(ClientSettings):
    """One start of a worker. The server knows its queue calls by its client settings."""

    def __init__(self, api: Api, info: Json, steps: Steps, stopping: Stopping, report: Callable[..., object]) -> None:
        super().__init__(api, info)
        #: Such as "worker 1". It stays the same across restarts.
        self.name: str = info["name"]
        #: Set when it is to shut down.
        self.stopping = stopping
        self._steps = steps
        self._report = report

    def watch(self, name: str, target: _Target) -> _Target:
        """Makes each call of a method a step, named such as "db.insert"."""
        return cast(_Target, Watched(self._steps, _checked(name), target))

    def step(self, name: str, work: Callable[[], Any]) -> Any:
        """Does the work as one step, and gives its result. Await it in an event loop."""
        __tracebackhide__ = True
        if not callable(work):
            raise QueuestoneError('A step needs a function, as in step("charge", lambda: charge(order)).')
        is_async = running_loop() or inspect.iscoroutinefunction(work)
        return (self._steps.run_async if is_async else self._steps.run)(_checked(name), "", work)

    def log(self, text: str) -> None:
        """Puts a line into the story of an explored run."""
        self._report("logged", text=shorten(str(text), 1000))


def _checked(name: str) -> str:
    if not isinstance(name, str) or not name.strip():
        raise QueuestoneError('A step needs a name first, as in watch("db", db).')
    return name
