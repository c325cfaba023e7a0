"""Calls of the control API."""

from __future__ import annotations

import http.client
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, Union
from urllib.parse import quote, urlencode, urlsplit

from .connections import connection_to
from .errors import QueuestoneError

Json = dict[str, Any]
#: Text such as "500ms", "31s", "1h30m" or "7d", or a timedelta.
Duration = Union[str, timedelta]


def _plain(value: Any) -> Any:
    """As JSON can carry it, at any depth."""
    if isinstance(value, timedelta):
        return f"{round(value.total_seconds() * 1000)}ms"
    if isinstance(value, Mapping):
        return {key: _plain(member) for key, member in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(member) for member in value]
    return value


def _for_api(keywords: Mapping[str, Any]) -> Json:
    """Only the top level is renamed: below it are the user's own names."""
    return {
        re.sub(r"_(\w)", lambda match: match[1].upper(), name): _plain(value)
        for name, value in keywords.items()
        if value is not None
    }


def segment(name: str) -> str:
    """A URL loses the segments "." and "..", so the API takes a name of dots with one more "@" in front."""
    return "/" + quote(f"@{name}" if re.fullmatch(r"@*\.+", name) else name, safe="")


@dataclass(frozen=True)
class Api:
    scheme: str
    netloc: str
    token: str | None = field(repr=False)
    ca_file: str | None
    base: str = "/_api"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.netloc}"

    @property
    def host(self) -> str:
        return urlsplit(self.origin).hostname or ""

    def url_at(self, port: int) -> str:
        return re.sub(r"(:\d+)?$", f":{port}", self.origin, count=1)

    def __call__(self, method: str, path: str, /, **keywords: Any) -> Any:
        __tracebackhide__ = True
        fields = _for_api(keywords)
        body = json.dumps(fields).encode() if method in ("POST", "PUT") else None
        query = f"?{urlencode(fields)}" if fields and body is None else ""
        headers = {"Content-Type": "application/json"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        try:
            with connection_to(self.scheme, self.netloc, self.ca_file) as connection:
                connection.request(method, self.base + path + query, body, headers)
                response = connection.getresponse()
                content = response.read()
        except (OSError, http.client.HTTPException) as error:
            is_in_doubt = method != "GET" and isinstance(error, ConnectionResetError)
            doubt = ". No answer came, so the action may have happened." if is_in_doubt else ""
            raise QueuestoneError(f"Cannot reach Queuestone at {self.origin}: {error}{doubt}", "Unreachable") from None
        if not response.getheader("Content-Type", "").startswith("application/json"):
            raise QueuestoneError(f"The server at {self.origin} has no control API. Is that Queuestone's main port?")
        answer = json.loads(content)
        if response.status == 200:
            return answer
        refusal = answer.get("error") or {"message": f"{self.origin} answered {response.status}.", "code": "Usage"}
        raise QueuestoneError(**refusal)

    def under(self, path: str) -> Api:
        return replace(self, base=self.base + path)

    def one(self, method: str, path: str, /, **keywords: Any) -> Json:
        __tracebackhide__ = True
        return dict(self(method, path, **keywords))

    def many(self, path: str, /, **keywords: Any) -> list[Json]:
        __tracebackhide__ = True
        return list(self("GET", path, **keywords))
