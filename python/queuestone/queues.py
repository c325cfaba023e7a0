"""Looking into a queue, and changing it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Union

from .api import Api, Duration, Json, segment

#: Its text, or a description such as {"json": {"id": 42}, "delay": "1m"}.
NewMessage = Union[str, Mapping[str, Any]]


class Queue:
    """One queue, which need not exist yet. Looking at it changes nothing."""

    def __init__(self, api: Api, name: str, location: Json) -> None:
        self.name = name
        self._api = api
        self._location = location

    def _call(self, method: str, path: str = "", /, **keywords: Any) -> Json:
        __tracebackhide__ = True
        return self._api.one(method, "/queues" + segment(self.name) + path, **{**self._location, **keywords})

    @property
    def url(self) -> str:
        """As its service's SDK has it, such as an SQS QueueUrl."""
        return str(self._call("GET", "/url")["url"])

    def info(self) -> Json:
        return self._call("GET")

    def counts(self) -> dict[str, int]:
        return dict(self.info()["counts"])

    def messages(self, *, state: str | None = None, search: str | None = None, limit: int | None = None) -> list[Json]:
        """All that fit, or the first `limit`, in order of arrival. Delayed and leased ones are included."""
        found: list[Json] = []
        cursor = None
        while limit is None or len(found) < limit:
            page = self.page(state=state, search=search, cursor=cursor, limit=min(limit or 1000, 1000))
            found += page["messages"]
            if (cursor := page.get("nextCursor")) is None:
                break
        return found[:limit]

    def page(self, **request: Any) -> Json:
        return self._call("GET", "/messages", **request)

    def message(self, id: str) -> Json:
        return self._call("GET", "/messages" + segment(id))

    def wait_for(self, *, state: str | None = None, search: str | None = None, timeout: Duration | None = None) -> Json:
        """The first message that fits. It waits in real time, 4 seconds by default."""
        return self._call("GET", "/wait", state=state, search=search, timeout=timeout)

    def wait_until_drained(self, *, timeout: Duration | None = None) -> None:
        """Returns when no message is left, hidden ones included."""
        self._call("GET", "/drained", timeout=timeout)

    def create(self, **settings: Any) -> None:
        self._call("PUT", **settings)

    def send(self, messages: NewMessage | Sequence[NewMessage]) -> int:
        """Sends all of them or none. Returns the number stored, which leaves out a FIFO queue's duplicates."""
        listed = [messages] if isinstance(messages, (str, Mapping)) else list(messages)
        return int(self._call("POST", "/messages", messages=listed)["count"])

    def end_lease(self, id: str) -> None:
        """Makes a leased or delayed message ready now."""
        self._call("POST", f"/messages{segment(id)}/end-lease")

    def delete_message(self, id: str) -> None:
        self._call("DELETE", "/messages" + segment(id))

    def move_to(self, queue: str, *, ids: list[str] | None = None, keep_dequeue_count: bool | None = None) -> int:
        return int(self._call("POST", "/move", to=queue, ids=ids, keep_dequeue_count=keep_dequeue_count)["count"])

    def kick(self, ids: list[str] | None = None) -> int:
        """Makes buried messages ready: those with these ids, or all."""
        return int(self._call("POST", "/kick", ids=ids)["count"])

    def clear(self) -> None:
        self._call("DELETE", "/messages")

    def delete(self) -> None:
        self._call("DELETE")
