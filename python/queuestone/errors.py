"""What the client raises."""

from __future__ import annotations

from typing import Any


class QueuestoneError(Exception):
    """`code` is the API's, such as "NotFound", or "Unreachable" or "Usage" if the API gave no answer.

    `details` has the error's other fields, such as "reason", "queue" and "path".
    """

    def __init__(self, message: str, code: str = "Usage", **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.details: dict[str, Any] = details


class ExploreError(Exception):
    """The search found a failure, or could not do its job. The message tells the story."""

    def __init__(
        self, message: str, kind: str, faults: list[dict[str, Any]], replay: str, runs: int, cause: BaseException | None
    ) -> None:
        super().__init__(message)
        #: "fault", "no-fault", "hang", "unrepeatable", "nothing-explored" or "incomplete".
        self.kind = kind
        self.faults = faults
        #: For explore(replay=...).
        self.replay = replay
        self.runs = runs
        #: What the scenario raised.
        self.cause = self.__cause__ = cause

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.kind, self.faults, self.replay, self.runs, self.cause)


class InjectedError(Exception):
    """What a step raises under "failed-step" and "lost-result"."""
