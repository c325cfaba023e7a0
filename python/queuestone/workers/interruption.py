"""Raises `Killed` in another thread, and wakes it from the waits that might never end."""

from __future__ import annotations

import ctypes
import socket
import sys
import threading
import time
import traceback
from contextlib import suppress
from types import FrameType

from .unwinding import Killed

#: An exception at the wrong moment would leave these with a lock that the whole interpreter needs.
_DELICATE_MODULES = ("logging", "importlib._bootstrap", "_frozen_importlib")
_MAX_WAIT_MS = 2000


class _Reset(BaseException):
    pass


def interrupt(thread: int) -> None:
    for _ in range(_MAX_WAIT_MS):
        if not any(frame.f_globals.get("__name__") in _DELICATE_MODULES for frame in _stack(thread)):
            break
        time.sleep(0.001)
    # On Python 3.11, traced threads, as under coverage, make no progress until some thread has taken such an exception.
    tracer = sys.gettrace()
    sys.settrace(None)
    try:
        _raise_in(thread, Killed)
        _wake(thread)
        if sys.version_info[:2] == (3, 11):
            with suppress(_Reset):
                _raise_in(threading.get_ident(), _Reset)
    finally:
        sys.settrace(tracer)


def _wake(thread: int) -> None:
    for frame in _stack(thread):
        # The thread may have moved on by itself.
        with suppress(KeyError, AttributeError, TypeError, OSError, RuntimeError):
            if frame.f_code is socket.SocketIO.readinto.__code__:
                socket.socket.shutdown(frame.f_locals["self"]._sock, socket.SHUT_RDWR)
            elif frame.f_code is threading.Condition.wait.__code__:
                frame.f_locals["waiter"].release()


def is_reading_socket(thread: int) -> bool:
    return any(frame.f_code is socket.SocketIO.readinto.__code__ for frame in _stack(thread))


def _raise_in(thread: int, error: type[BaseException]) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(error))


def _stack(thread: int) -> list[FrameType]:
    top = sys._current_frames().get(thread)
    return [frame for frame, _ in traceback.walk_stack(top)] if top else []
