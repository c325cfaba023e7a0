"""A sandbox's clock."""

from __future__ import annotations

from .api import Api, Duration, Json


class Clock:
    """Message time. Signatures, tokens and sockets stay on real time."""

    def __init__(self, api: Api) -> None:
        self._api = api

    def get(self) -> Json:
        return self._api.one("GET", "/clock")

    def advance(self, duration: Duration) -> Json:
        """Returns once all that fell due has happened."""
        return self._api.one("POST", "/clock/advance", duration=duration)

    def run(self, duration: Duration, *, patience: Duration | None = None) -> Json:
        """Moves from event to event, and at each lets the workers react. Returns what happened."""
        return self._api.one("POST", "/clock/run", duration=duration, patience=patience)

    def next(self) -> Json | None:
        """What will happen next, if anything. It moves nothing."""
        return self._api.one("GET", "/clock/next").get("next")

    def advance_to_next(self) -> Json:
        return self._api.one("POST", "/clock/next")

    def freeze(self) -> Json:
        return self._api.one("POST", "/clock/freeze")

    def resume(self) -> Json:
        return self._api.one("POST", "/clock/resume")

    def to_real_time(self) -> Json:
        return self._api.one("POST", "/clock/real")
