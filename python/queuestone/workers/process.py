"""The threads and tasks of one start of a worker, which die together as those of a real process do."""

from __future__ import annotations

import asyncio
import contextvars
import threading
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from ..errors import QueuestoneError
from .interruption import interrupt, is_reading_socket
from .unwinding import Killed, Unwound, contained, skip_user_code

_Result = TypeVar("_Result")
current: contextvars.ContextVar[Process | None] = contextvars.ContextVar("queuestone_process", default=None)
_uninterrupted: set[int] = set()


class Process:
    def __init__(self, on_error: Callable[[BaseException], None]) -> None:
        self.is_dead = False
        self.tasks: set[asyncio.Future[Any]] = set()
        #: The ends of its other threads and its jobs in pools, each with whether it is a daemon.
        self._jobs: dict[Future[Any], bool] = {}
        self._on_error = on_error
        self._threads: Counter[int] = Counter()
        self._lock = threading.RLock()

    @property
    def is_alone(self) -> bool:
        """Whether nothing of it runs but its function."""
        return len(self.tasks) <= 1 and all(job.done() for job in list(self._jobs))

    def run(self, work: Callable[[], _Result]) -> _Result:
        """Does the work as part of this process, on the calling thread. Raises `Unwound` if it is killed.

        Once the process is dead, only libraries' code runs here.
        """
        __tracebackhide__ = True
        thread = threading.get_ident()

        def registered() -> _Result:
            __tracebackhide__ = True
            try:
                with self._lock:
                    self._threads[thread] += 1
                if self.is_dead:
                    skip_user_code()
                return work()
            finally:
                with self._lock:
                    self._threads -= Counter([thread])
                _take_interruption()

        token = current.set(self)
        try:
            return contained(registered)
        finally:
            current.reset(token)

    def run_job(self, work: Callable[[], _Result]) -> _Result:
        """As `run`, for work that must not begin at all in a dead process."""
        __tracebackhide__ = True

        def job() -> _Result:
            __tracebackhide__ = True
            self.check()
            return work()

        return self.run(job)

    def run_in_loop(self, work: Callable[[], _Result]) -> _Result:
        """As `run`. An exception from outside could break the event loop, so a kill waits for the next `await`."""
        try:
            with _spared():
                return self.run(work)
        finally:
            # If the loop is the worker's own, the code that started it is dead too.
            if self.is_dead and threading.get_ident() in self._threads:
                skip_user_code()

    def catch(self, work: Callable[[], object]) -> None:
        """Takes the error that one of its threads leaves unhandled."""
        __tracebackhide__ = True
        try:
            work()
        except BaseException as error:
            if not self.is_dead:
                self._on_error(error)

    def spawn(self, work: Callable[[], object]) -> None:
        context = contextvars.copy_context()
        thread = _MainThread(lambda: context.run(self.catch, lambda: self.run_job(work)))
        contextvars.Context().run(thread.start)

    def complete(self, work: Awaitable[_Result], loop: asyncio.AbstractEventLoop | None) -> _Result:
        """Awaits the work on that loop, or on a new one."""

        async def main() -> _Result:
            return await work

        if loop is None:
            with uninterrupted():
                return asyncio.run(main())
        return asyncio.run_coroutine_threadsafe(main(), loop).result()

    def track(self, future: Future[_Result], is_daemon: bool = False) -> Future[_Result]:
        self._jobs[future] = is_daemon
        future.add_done_callback(self._jobs.pop)
        return future

    def join(self) -> None:
        """Waits for what Python would wait for before it exits."""
        while unfinished := [job for job, is_daemon in self._jobs.copy().items() if not is_daemon and not job.done()]:
            wait(unfinished)

    def check(self) -> None:
        """Does not return if it is dead."""
        if self.is_dead and current.get() is self:
            raise Killed
        if self.is_dead:
            raise QueuestoneError("This worker has ended.")

    def kill(self) -> None:
        with self._lock:
            if self.is_dead:
                return
            self.is_dead = True
            for thread in set(self._threads) - {threading.get_ident()}:
                if thread not in _uninterrupted or is_reading_socket(thread):
                    interrupt(thread)
        for task in list(self.tasks):
            with suppress(RuntimeError):  # Its loop has closed.
                task.get_loop().call_soon_threadsafe(task.cancel)


class OwnedCoroutine(Coroutine[Any, Any, Any]):
    """Stands for the coroutine of a process's task, and unwinds it when the process has died."""

    def __init__(self, process: Process, coroutine: Coroutine[Any, Any, Any]) -> None:
        self._process = process
        self._coroutine = coroutine
        # A task that is made after the death is a library's cleaning up, and needs no cancelling.
        self._is_unwinding = process.is_dead

    def send(self, value: Any) -> Any:
        return self._resume(lambda: self._coroutine.send(value))

    def throw(self, *error: Any) -> Any:
        return self._resume(lambda: self._coroutine.throw(*error))

    def close(self) -> None:
        self._coroutine.close()

    def __await__(self) -> Generator[Any, None, Any]:
        return self._coroutine.__await__()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._coroutine, name)

    def _resume(self, resume: Callable[[], Any]) -> Any:
        def step() -> Any:
            if self._is_unwinding or not self._process.is_dead:
                return resume()
            self._is_unwinding = True
            # To libraries it is a cancellation, which they know how to clean up after.
            skip_user_code()
            return self._coroutine.throw(asyncio.CancelledError())

        try:
            return self._process.run_in_loop(step)
        except Unwound:
            raise asyncio.CancelledError from None


class _MainThread(threading.Thread):
    """A daemon that says it is none once it runs, so that the threads that it makes are daemons only if they ask."""

    def __init__(self, work: Callable[[], object]) -> None:
        super().__init__(name="queuestone", daemon=True)
        self._work: Callable[[], object] | None = work

    @property
    def daemon(self) -> bool:  # type: ignore[override]
        return self._work is not None

    def run(self) -> None:
        work, self._work = self._work, None
        assert work
        work()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """For work on something that outlives the process. A kill waits until it is over, unless it waits on a socket."""
    try:
        with _spared():
            yield
    finally:
        if (process := current.get()) and threading.get_ident() not in _uninterrupted:
            process.check()


@contextmanager
def _spared() -> Iterator[None]:
    thread = threading.get_ident()
    is_outermost = thread not in _uninterrupted
    try:
        _uninterrupted.add(thread)
        yield
    finally:
        if is_outermost:
            _uninterrupted.discard(thread)


def _take_interruption() -> None:
    """Python raises an exception from another thread no later than at the next call of a function."""
