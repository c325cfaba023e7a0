"""Makes the threads, jobs, tasks and timers that a worker starts part of its process. Other callers see no change."""

from __future__ import annotations

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial, wraps
from typing import Any

from .process import OwnedCoroutine, Process, current
from .unwinding import Unwound

_Method = Callable[..., Any]


@lru_cache(maxsize=None)
def intercept() -> None:
    _replace(threading.Thread, "start", _start)
    _replace(ThreadPoolExecutor, "submit", _submit)
    _replace(asyncio.BaseEventLoop, "create_task", _create_task)
    _replace(asyncio.BaseEventLoop, "call_at", _call_at)


def _replace(owner: type, name: str, replacement: _Method) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def method(*args: Any, **keywords: Any) -> Any:
        process = current.get()
        return replacement(process, original, *args, **keywords) if process else original(*args, **keywords)

    setattr(owner, name, method)


def _start(process: Process, start: _Method, thread: threading.Thread) -> None:
    if thread.ident is not None:
        raise RuntimeError("threads can only be started once")
    # One that starts after the death is a library's cleaning up.
    run = partial(process.run if process.is_dead else process.run_job, thread.run)
    ended: Future[None] = Future()

    def run_owned() -> None:
        try:
            process.catch(run)
        finally:
            delattr(thread, "run")
            ended.set_result(None)

    process.track(ended, thread.daemon)
    thread.daemon = True
    setattr(thread, "run", run_owned)
    contextvars.Context().run(start, thread)


def _submit(process: Process, submit: _Method, pool: object, job: _Method, /, *args: Any, **keywords: Any) -> Any:
    # The job is the worker's, but the thread is not: the pool may outlive the worker.
    return process.track(contextvars.Context().run(submit, pool, process.run_job, partial(job, *args, **keywords)))


def _create_task(process: Process, create_task: _Method, loop: object, coro: Any, **keywords: Any) -> Any:
    task = create_task(loop, OwnedCoroutine(process, coro) if asyncio.iscoroutine(coro) else coro, **keywords)
    process.tasks.add(task)
    task.add_done_callback(process.tasks.discard)
    return task


def _call_at(
    process: Process, call_at: _Method, loop: object, when: float, callback: _Method, *args: Any, **keywords: Any
) -> Any:
    def fire() -> None:
        with suppress(Unwound):
            process.run_in_loop(partial(callback, *args))

    return call_at(loop, when, fire, **keywords)
