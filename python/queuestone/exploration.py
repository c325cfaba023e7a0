"""Plays a scenario for each run of a search. The search itself is the server's."""

from __future__ import annotations

import asyncio
import inspect
import os
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .api import Api, Duration, Json, segment
from .emulator import Emulator
from .errors import ExploreError, QueuestoneError
from .server import find_server
from .workers.background import in_background, resolve
from .workers.interception import intercept
from .workers.process import Process
from .workers.wording import describe_error

Scenario = Callable[[Emulator], object]
#: How long a scenario whose run was cut short may take to clean up.
_GRACE_SECONDS = 1


@dataclass(frozen=True)
class Exploration:
    runs: int
    #: Whether every set of up to `max_faults` faults has been tried.
    exhausted: bool
    #: The "calls", "steps" and "effects" that were tried, and what was "unseen".
    coverage: Json
    #: All of this as text.
    summary: str
    #: Why it is not exhausted.
    reason: str | None = None


def explore(
    scenario: Scenario,
    *,
    max_faults: int | None = None,
    max_runs: int | None = None,
    effects: Sequence[str] | None = None,
    timeout: Duration | None = None,
    replay: str | None = None,
) -> Exploration:
    """Runs the scenario under each set of faults, fewest first, and raises ExploreError if one breaks it.

    An async scenario gets a new event loop for each run.
    """
    __tracebackhide__ = True
    search = _Search(
        scenario, max_faults=max_faults, max_runs=max_runs, effects=effects, timeout=timeout, replay=replay
    )
    try:
        return search.result(None)
    finally:
        search.close()


async def explore_async(
    scenario: Scenario,
    *,
    max_faults: int | None = None,
    max_runs: int | None = None,
    effects: Sequence[str] | None = None,
    timeout: Duration | None = None,
    replay: str | None = None,
) -> Exploration:
    """As `explore`, but an async scenario runs on the caller's event loop."""
    __tracebackhide__ = True
    loop = asyncio.get_running_loop()
    search = _Search(
        scenario, max_faults=max_faults, max_runs=max_runs, effects=effects, timeout=timeout, replay=replay
    )
    try:
        return await asyncio.wrap_future(in_background(lambda: search.result(loop)))
    finally:
        search.close()


def _name_of(scenario: Scenario) -> str | None:
    """That of the test that pytest is running, without its phase, or else the scenario's own."""
    return os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0] or getattr(scenario, "__qualname__", None)


class _Search:
    def __init__(self, scenario: Scenario, **options: Any) -> None:
        __tracebackhide__ = True
        if not callable(scenario) or inspect.isgeneratorfunction(scenario) or inspect.isasyncgenfunction(scenario):
            raise QueuestoneError("explore needs a function that takes an emulator, and does not yield.")
        intercept()
        self._scenario = scenario
        self._cuts: dict[int, Future[Any]] = {}
        self._server = find_server()
        made = self._server.one("POST", "/explorations", client="python", name=_name_of(scenario), **options)
        self._api = self._server.under("/explorations" + segment(made["id"]))

    def result(self, loop: asyncio.AbstractEventLoop | None) -> Exploration:
        __tracebackhide__ = True
        errors: dict[int, Exception] = {}
        in_background(self._watch)
        answer = self._api.one("POST", "/next")
        while run := answer.get("run"):
            error = _Run(self._server, run["sandbox"], loop).play(self._scenario, self._cut_short(run["number"]))
            del self._cuts[run["number"]]
            if error is None:
                answer = self._api.one("POST", "/next")
                continue
            errors[run["number"]] = error
            code = error.code if isinstance(error, QueuestoneError) else None
            answer = self._api.one("POST", "/next", error=describe_error(error, 10_000), error_code=code)
        if failure := answer.get("failure"):
            fields = {name: failure[name] for name in ("message", "kind", "faults", "replay", "runs")}
            raise ExploreError(**fields, cause=errors.get(failure.get("run")))
        found = answer["result"]
        return Exploration(found["runs"], found["exhausted"], found["coverage"], found["summary"], found.get("reason"))

    def close(self) -> None:
        # One that has given its result has gone already.
        with suppress(QueuestoneError):
            self._api("DELETE", "")

    def _cut_short(self, run: int) -> Future[Any]:
        """By number, since the news of one run may come after the next has begun."""
        return self._cuts.setdefault(run, Future())

    def _watch(self) -> None:
        run = None
        with suppress(QueuestoneError):
            while run := self._api.one("GET", "/watch", after=run).get("run"):
                resolve(self._cut_short(run), None)
        for cut in list(self._cuts.values()):
            resolve(cut, None)


class _Run:
    """The scenario has a thread of its own, so that one that hangs can be left behind."""

    def __init__(self, server: Api, sandbox: Json, loop: asyncio.AbstractEventLoop | None) -> None:
        self._emulator = Emulator(server, sandbox)
        self._host = self._emulator._host
        self._loop = loop
        self._ended: Future[Any] = Future()
        self._process = Process(self._end)

    def play(self, scenario: Scenario, cut_short: Future[Any]) -> Exception | None:
        __tracebackhide__ = True
        self._process.spawn(lambda: self._begin(scenario))
        try:
            wait([self._ended, cut_short], return_when=FIRST_COMPLETED)
        finally:
            self._host.kill()
            if not wait([self._ended], _GRACE_SECONDS).done:
                self._process.kill()
        error: BaseException | None = self._ended.result() if self._ended.done() else TimeoutError("It did not end.")
        if error is None or isinstance(error, Exception):
            return error
        # pytest.fail and pytest.raises fail a run. The likes of pytest.skip and Ctrl+C end the search.
        if type(error).__name__ not in ("Failed", "SystemExit", "CancelledError"):
            raise error
        failure = AssertionError(describe_error(error))
        failure.__cause__ = error
        return failure

    def _begin(self, scenario: Scenario) -> None:
        __tracebackhide__ = True
        result = scenario(self._emulator)
        if inspect.isawaitable(result):
            self._process.complete(self._finish(result), self._loop)
        else:
            self._end(None)

    async def _finish(self, scenario: Awaitable[object]) -> None:
        __tracebackhide__ = True
        try:
            await scenario
        except BaseException as error:
            self._end(error)
        else:
            self._end(None)

    def _end(self, error: BaseException | None) -> None:
        # At once, or the closing of the scenario's loop would cancel them, and run their handlers.
        self._host.kill()
        resolve(self._ended, self._host.take_misuse() or error)
