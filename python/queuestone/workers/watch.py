"""Makes the calls of an object's methods into steps."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from .process import uninterrupted
from .steps import Steps
from .wording import describe_values


class Watched:
    """The objects in it are watched too, as in `db.orders.insert`. Plain data is given as it is."""

    def __init__(self, steps: Steps, name: str, target: Any) -> None:
        vars(self)["_Watched__parts"] = steps, name, target

    __parts: tuple[Steps, str, Any]

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self.__parts[2])

    def __getattr__(self, key: str) -> Any:
        steps, name, target = self.__parts
        member = getattr(target, key)
        if key.startswith("__") or not _is_watchable(member):
            return member
        return Watched(steps, f"{name}.{key}", member)

    def __setattr__(self, key: str, value: object) -> None:
        steps, _, target = self.__parts
        steps.process.check()
        setattr(target, key, value)

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        steps, name, target = self.__parts
        detail = describe_values(args, keywords)

        def work() -> Any:
            __tracebackhide__ = True
            with uninterrupted():
                return target(*args, **keywords)

        if inspect.iscoroutinefunction(inspect.unwrap(target)) or inspect.iscoroutinefunction(target):
            return steps.run_async(name, detail, work)
        return steps.run_plain(name, detail, work)

    def __getitem__(self, key: object) -> Any:
        return self.__step("get", operator.getitem, key)

    def __setitem__(self, key: object, value: object) -> None:
        self.__step("set", operator.setitem, key, value)

    def __delitem__(self, key: object) -> None:
        self.__step("delete", operator.delitem, key)

    def __contains__(self, key: object) -> Any:
        return self.__step("contains", operator.contains, key)

    def __step(self, title: str, operation: Callable[..., Any], *args: object) -> Any:
        steps, name, target = self.__parts
        return Watched(steps, f"{name}.{title}", lambda *given: operation(target, *given))(*args)

    def __enter__(self) -> Any:
        return self.__or_self(self.__parts[2].__enter__())

    def __exit__(self, *error: object) -> Any:
        return self.__parts[2].__exit__(*error)

    async def __aenter__(self) -> Any:
        return self.__or_self(await self.__parts[2].__aenter__())

    async def __aexit__(self, *error: object) -> Any:
        return await self.__parts[2].__aexit__(*error)

    def __or_self(self, entered: object) -> object:
        return self if entered is self.__parts[2] else entered

    def __iter__(self) -> Any:
        return iter(self.__parts[2])

    def __len__(self) -> int:
        return len(self.__parts[2])

    def __bool__(self) -> bool:
        return bool(self.__parts[2])

    def __eq__(self, other: object) -> bool:
        return bool(self.__parts[2] == other)

    def __hash__(self) -> int:
        return hash(self.__parts[2])

    def __repr__(self) -> str:
        return repr(self.__parts[2])

    def __str__(self) -> str:
        return str(self.__parts[2])


def _is_watchable(member: object) -> bool:
    """A class stays as it is, for `except client.exceptions.Missing`. So do locks and values."""
    if isinstance(member, (type, Enum, PurePath, UUID)) or type(member).__module__.startswith(("threading", "asyncio")):
        return False
    return callable(member) or (hasattr(member, "__dict__") and not isinstance(member, (dict, list, set, tuple)))
