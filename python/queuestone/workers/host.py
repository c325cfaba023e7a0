"""A sandbox's workers in this process: starts each again for as long as the server gives it a next start."""

from __future__ import annotations

import asyncio
import gc
import inspect
from collections.abc import Callable, Coroutine
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from typing import Any

from ..api import Api, Duration, Json
from ..errors import QueuestoneError
from .background import in_background, resolve, running_loop
from .interception import intercept
from .start import Start
from .steps import SharedLoop
from .worker import Worker

#: How long a worker that the test stops may take.
_GRACE_SECONDS = 2
#: A restarted worker that takes longer may be waiting for what only garbage still holds, such as SQLite's lock.
_COLLECT_AFTER_SECONDS = 0.25


class RunningWorkers:
    def __init__(self, stopping: Future[Any], supervisors: list[Future[None]]) -> None:
        self._stopping = stopping
        self._supervisors = supervisors

    def stop(self) -> Any:
        """Waits until they have stopped, and kills them after 2 seconds. Await it in an event loop."""
        resolve(self._stopping, None)
        if running_loop():
            return asyncio.gather(*(asyncio.wrap_future(one) for one in self._supervisors))
        wait(self._supervisors)
        return None


class WorkerHost:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._groups: list[RunningWorkers] = []
        self._starts: set[Start] = set()
        self._shared: SharedLoop | None = None
        self._waits: list[Coroutine[Any, Any, None]] = []
        self._is_over = False

    def start(self, function: Callable[[Worker], object], count: int, name: str | None) -> RunningWorkers:
        __tracebackhide__ = True
        if not callable(function):
            raise QueuestoneError("start_workers needs a function that runs one worker.")
        intercept()
        loop = running_loop()
        if loop and (not self._shared or self._shared.loop is not loop):
            self._shared = SharedLoop(loop)
        shared = self._shared if loop else None
        added = self._api("POST", "/workers", count=count, name=name)
        stopping: Future[Any] = Future()
        supervisors = [in_background(partial(self._supervise, info, function, shared, stopping)) for info in added]
        self._groups.append(group := RunningWorkers(stopping, supervisors))
        return group

    def settled(self, timeout: Duration | None) -> Coroutine[Any, Any, None] | None:
        __tracebackhide__ = True
        if not running_loop():
            self._api("GET", "/settled", timeout=timeout)
            return None

        async def settled() -> None:
            __tracebackhide__ = True
            try:
                await asyncio.wrap_future(in_background(lambda: self._api("GET", "/settled", timeout=timeout)))
            finally:
                if self._shared and self._shared.misuse:
                    raise self._shared.misuse

        self._waits.append(waiting := settled())
        return waiting

    def take_misuse(self) -> QueuestoneError | None:
        """A mistake in the test that makes its outcome mean nothing."""
        forgotten = [one for one in self._waits if inspect.getcoroutinestate(one) == inspect.CORO_CREATED]
        for waiting in forgotten:
            waiting.close()
        if forgotten:
            return QueuestoneError("In an async scenario, write `await emulator.settled()`.")
        return self._shared.misuse if self._shared else None

    def stop(self) -> None:
        if self._shared and (running_loop() or not self._shared.loop.is_running()):
            # Async workers cannot stop by themselves while their loop stands still.
            self.kill()
        for group in self._groups:
            resolve(group._stopping, None)
        wait([supervisor for group in self._groups for supervisor in group._supervisors])

    def kill(self) -> None:
        self._is_over = True
        for start in list(self._starts):
            start.end()

    def _supervise(
        self, first: Json, function: Callable[[Worker], object], shared: SharedLoop | None, stopping: Future[Any]
    ) -> None:
        info: Json | None = first
        while info:
            start = Start(self._api, info, shared)
            self._starts.add(start)
            if self._is_over:
                return
            start.begin(function)
            if info is not first and not wait([start.ended, stopping], _COLLECT_AFTER_SECONDS, FIRST_COMPLETED).done:
                gc.collect()
            wait([start.ended, stopping], return_when=FIRST_COMPLETED)
            if not start.ended.done():
                start.report("stopping")
                start.shut_down()
                if not wait([start.ended], _GRACE_SECONDS).done:
                    start.end()
            self._starts.discard(start)
            info = None if self._is_over else start.report("ended", error=start.ended.result()).get("next")
