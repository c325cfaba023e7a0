"""One start of a worker reports its steps here, and does with each what the server says."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from ..api import Api, Json, segment
from ..errors import InjectedError, QueuestoneError
from .background import in_background, running_loop
from .process import Process
from .wording import describe_error, describe_values, shorten


@dataclass
class SharedLoop:
    """The test's event loop, on which its async workers run."""

    loop: asyncio.AbstractEventLoop
    workers: set[str] = field(default_factory=set)
    #: Kept for the test, since the worker may swallow it.
    misuse: QueuestoneError | None = None

    def would_block_others(self) -> bool:
        return len(self.workers) > 1 and running_loop() is self.loop


class Steps:
    def __init__(
        self, api: Api, worker_id: str, process: Process, end: Callable[[], None], loop: SharedLoop | None
    ) -> None:
        self.process = process
        self._api = api
        self._path = f"/workers{segment(worker_id)}/steps"
        self._end_worker = end
        self._loop = loop

    def run_plain(self, name: str, detail: str, work: Callable[[], Any]) -> Any:
        """For a function that is not async, though it may return a coroutine."""
        __tracebackhide__ = True
        if not self._loop or not self._loop.would_block_others():
            return self.run(name, detail, work)
        self.process.check()
        result = work()
        if inspect.isawaitable(result):
            return self.run_async(name, detail, lambda: result)
        self._loop.misuse = QueuestoneError(
            f"{name} is not async, so waiting for its turn would block the other workers on this event loop. "
            "Make it async, or call it through `await worker.step(...)` or `await asyncio.to_thread(...)`."
        )
        raise self._loop.misuse

    def run(self, name: str, detail: str, work: Callable[[], Any]) -> Any:
        __tracebackhide__ = True
        self.process.check()
        permit = self._ask(name, detail)
        self.process.check()
        try:
            result = None if permit["action"] == "fail" else work()
        except Exception as error:
            self._report(permit, error=error)
            self.process.check()
            raise
        if inspect.isawaitable(result):
            return self._finish(permit, lambda: result)
        self._report(permit, result)
        return self._outcome(permit, result)

    async def run_async(self, name: str, detail: str, work: Callable[[], Any]) -> Any:
        __tracebackhide__ = True
        self.process.check()
        asked = in_background(lambda: self._ask(name, detail))
        try:
            permit = await asyncio.wrap_future(asked)
        except asyncio.CancelledError as error:
            # Its turn will still come, and the server would wait for its end.
            self._report_later(asked, error)
            raise
        self.process.check()
        return await self._finish(permit, work)

    async def _finish(self, permit: Json, work: Callable[[], Awaitable[Any] | Any]) -> Any:
        __tracebackhide__ = True
        try:
            result = None if permit["action"] == "fail" else work()
            if inspect.isawaitable(result):
                result = await result
        except (Exception, asyncio.CancelledError) as error:
            self._report(permit, error=error)
            self.process.check()
            raise
        # The answer comes at once, so it is not worth a thread.
        self._report(permit, result)
        return self._outcome(permit, result)

    def _ask(self, name: str, detail: str) -> Json:
        permit = self._call(self._path, name=shorten(name, 100), detail=detail)
        if permit.get("action") == "halt":
            self._end_worker()
        return permit

    def _report(self, permit: Json, result: object = None, error: BaseException | None = None) -> None:
        if not self.process.is_dead:
            self._call(
                "/steps" + segment(permit["step"]),
                result=None if result is None else describe_values([result], {}),
                error=None if error is None else describe_error(error, 100),
            )

    def _report_later(self, asked: Future[Json], error: BaseException) -> None:
        asked.add_done_callback(lambda _: self._report(asked.result(), error=error))

    def _call(self, path: str, /, **fields: Any) -> Json:
        try:
            return self._api.one("POST", path, **fields)
        except QueuestoneError:
            # The sandbox has gone, and its workers go with it.
            self._end_worker()
            return {}

    def _outcome(self, permit: Json, result: Any) -> Any:
        __tracebackhide__ = True
        self.process.check()
        if permit["action"] != "run":
            raise InjectedError(permit["message"])
        return result
