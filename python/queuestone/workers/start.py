"""One start of a worker: runs its function, and does what the server orders."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any

from ..api import Api, Json, segment
from ..errors import QueuestoneError
from .background import in_background, resolve
from .process import Process
from .steps import SharedLoop, Steps
from .wording import describe_error
from .worker import Stopping, Worker

#: A function that stops a worker may go on to wait for it, and so for the call that the server is holding back.
_TIME_TO_TELL_SECONDS = 0.05


class Start:
    def __init__(self, api: Api, info: Json, shared: SharedLoop | None) -> None:
        #: Its result is the error that it died of, if any.
        self.ended: Future[str | None] = Future()
        self._api = api.under("/workers" + segment(info["id"]))
        self._shared = shared
        self._process = Process(self._fail)
        self._has_stopper = False
        steps = Steps(api, info["id"], self._process, self.end, shared)
        self._worker = Worker(api, info, steps, Stopping(self._report_idle), self.report)

    def begin(self, function: Callable[[Worker], object]) -> None:
        in_background(self._obey)
        self._process.spawn(lambda: self._main(function))

    def report(self, event: str, **fields: Any) -> Json:
        try:
            return self._api.one("POST", "/events", event=event, **fields)
        except QueuestoneError:
            return {}  # The sandbox has gone.

    def shut_down(self) -> None:
        self._worker.stopping.set()

    def end(self, error: str | None = None) -> None:
        self._process.kill()
        # For any thread that the process does not know of.
        self._worker.stopping.set()
        resolve(self.ended, error)

    def _obey(self) -> None:
        with suppress(QueuestoneError):
            if self._api.one("GET", "/order")["order"] == "shutdown":
                self.shut_down()
                if self._has_stopper:
                    wait([self.ended], _TIME_TO_TELL_SECONDS)
                self._api("GET", "/order", after="shutdown")
        self.end()

    def _main(self, function: Callable[[Worker], object]) -> None:
        loop = self._shared.loop if self._shared else None
        if loop:
            # Before Python 3.10, asyncio's locks look for it when they are made.
            asyncio.set_event_loop(loop)
        result = function(self._worker)
        if inspect.isawaitable(result):
            if self._shared:
                self._shared.workers.add(self._worker.name)
            self._process.complete(self._main_async(result), loop)
        else:
            stop = self._returned(result)
            if not stop:
                self._process.join()
            self._worker.stopping.wait()
            if stop and inspect.isawaitable(stopped := stop()):
                self._process.complete(stopped, loop)
        self._process.join()
        self.end()

    async def _main_async(self, work: Awaitable[object]) -> None:
        try:
            stop = self._returned(await work)
            await self._worker.stopping.wait()
            if stop and inspect.isawaitable(stopped := stop()):
                await stopped
        except BaseException as error:
            if self._process.is_dead:
                raise
            # Here, before a closing loop can cancel its other tasks and run their handlers.
            self._fail(error)

    def _returned(self, result: object) -> Callable[[], object] | None:
        """Gives what stops the worker, if the function has returned that."""
        self._process.check()
        if inspect.isgenerator(result) or inspect.isasyncgen(result):
            raise QueuestoneError("A worker's function must not yield.")
        stop = getattr(result, "stop", result)
        if not callable(stop):
            return None
        self._has_stopper = True
        return stop

    def _report_idle(self) -> None:
        """Its function has ended, or only waits to be stopped."""
        if not self._worker.stopping.is_set():
            self.report("returned" if self._process.is_alone and not self._has_stopper else "started")

    def _fail(self, error: BaseException) -> None:
        # These are ways of stopping.
        is_exit = isinstance(error, asyncio.CancelledError) or (isinstance(error, SystemExit) and not error.code)
        self.end(None if is_exit and self._worker.stopping.is_set() else describe_error(error))
