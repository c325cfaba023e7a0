"""Values and errors as short text for a run's story."""

from __future__ import annotations

import reprlib
import traceback
from collections.abc import Mapping, Sequence

_short = reprlib.Repr()
_short.maxstring = _short.maxother = 100
_short.maxdict = 10


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length - 1] + "…"


def describe_values(values: Sequence[object], keywords: Mapping[str, object]) -> str:
    named = (f"{name}={_short.repr(value)}" for name, value in keywords.items())
    return shorten(", ".join([*map(_short.repr, values), *named]), 100)


def describe_error(error: BaseException, length: int = 1000) -> str:
    text = str(error)
    if not text and isinstance(error, AssertionError) and error.__traceback__:
        # Outside pytest, a bare assert has no message.
        text = traceback.extract_tb(error.__traceback__)[-1].line or ""
    return shorten(f"{type(error).__name__}: {text}" if text else type(error).__name__, length)
