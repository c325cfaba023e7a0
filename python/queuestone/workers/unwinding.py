"""Ends a thread or a task without running the user's `except` and `finally` blocks.

Only an exception can end one. So while `Killed` travels up the stack, a trace function raises it anew at each line of
the user's code, which skips every handler. Libraries still clean up and `with` still exits, so locks, sockets and
transactions are given back, as they are when a real process dies.
"""

from __future__ import annotations

import dis
import os
import sys
import threading
import traceback
from collections.abc import Callable
from functools import lru_cache
from types import FrameType
from typing import TypeVar

_Result = TypeVar("_Result")
_LIBRARIES = ("<frozen ", os.path.dirname(os.__file__) + os.sep, os.path.dirname(os.path.dirname(__file__)) + os.sep)
_LEAVING_WITH = {"WITH_EXCEPT_START", "PUSH_EXC_INFO", "CLEANUP_THROW"}
if sys.version_info < (3, 10):
    _LEAVING_WITH |= {"GET_AWAITABLE", "LOAD_CONST", "YIELD_FROM"}
_state = threading.local()


class Killed(GeneratorExit):
    """Making one begins the unwinding of this thread. As a GeneratorExit, it closes generators with no warning."""

    def __init__(self) -> None:
        skip_user_code()


class Unwound(Exception):
    """What `contained` raises in place of `Killed`."""


def contained(work: Callable[[], _Result]) -> _Result:
    """The unwinding goes no further up than this call."""
    __tracebackhide__ = True
    tracer, was_unwinding = sys.gettrace(), _is_unwinding()
    try:
        return work()
    except Killed as killed:
        # What only the dead code refers to, such as its connection to a database, closes now.
        traceback.clear_frames(killed.__traceback__)
    finally:
        if _is_unwinding() and not was_unwinding:
            _state.is_unwinding = False
            sys.settrace(tracer)
    raise Unwound


def skip_user_code() -> None:
    frame: FrameType | None = sys._getframe()
    frames = []
    while frame and frame.f_code is not contained.__code__:
        frames.append(frame)
        frame = frame.f_back
    # On Python 3.9, a coroutine that has been thrown into may not know its caller.
    if frame is None and not _is_unwinding():
        return
    _state.is_unwinding = True
    for frame in frames:
        if not is_library(frame.f_code.co_filename) and not isinstance(frame.f_trace, _LineTracer):
            frame.f_trace = _tracer_for(frame)
    frames.clear()
    sys.settrace(_trace_call)


@lru_cache(maxsize=None)
def is_library(file: str) -> bool:
    return file.startswith(_LIBRARIES) or not {"site-packages", "dist-packages"}.isdisjoint(file.split(os.sep))


def _is_unwinding() -> bool:
    return getattr(_state, "is_unwinding", False)


def _trace_call(frame: FrameType, event: str, argument: object) -> _LineTracer | None:
    return None if is_library(frame.f_code.co_filename) else _tracer_for(frame)


def _tracer_for(frame: FrameType) -> _LineTracer:
    if sys.version_info < (3, 10):
        # There, entering a handler does not always count as a new line.
        frame.f_trace_lines, frame.f_trace_opcodes = False, True
    return _LineTracer()


class _LineTracer:
    # Static, so that the exception's traceback does not keep this object alive.
    @staticmethod
    def __call__(frame: FrameType, event: str, argument: object) -> None:
        if event in ("line", "opcode") and _is_unwinding() and not _is_leaving_with(frame):
            raise Killed

    def __del__(self) -> None:
        # Python turns tracing off when a trace function raises, and drops the function: the moment to turn it on again.
        if _is_unwinding() and sys.gettrace() is None:
            skip_user_code()


def _is_leaving_with(frame: FrameType) -> bool:
    return dis.opname[frame.f_code.co_code[frame.f_lasti]] in _LEAVING_WITH
