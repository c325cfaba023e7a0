"""A sandbox's fault rules."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .api import Api, Json, segment


class Faults:
    def __init__(self, api: Api) -> None:
        self._api = api

    def add(self, rule: Mapping[str, Any] | None = None, /, **fields: Any) -> Json:
        """For example add(operation="DeleteMessage", drop_response=True, attempts=1), or the same as a dict."""
        return self._api.one("POST", "/faults", **{**(rule or {}), **fields})

    def remove(self, id: str) -> None:
        self._api("DELETE", "/faults" + segment(id))

    def clear(self) -> None:
        self._api("DELETE", "/faults")

    def list(self) -> list[Json]:
        return self._api.many("/faults")
