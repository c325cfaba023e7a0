"""A client of Queuestone's HTTP API, and a pytest plugin whose `emulator` fixture is a sandbox.

Calls and their keywords are the JavaScript library's, in snake case. Seeds and results are the API's own JSON.
"""

from __future__ import annotations

import http.client
import importlib
import json
import os
import re
import ssl
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, TypeVar, Union
from urllib.parse import quote, urlencode, urlsplit

__version__ = "0.3.0"

Json = dict[str, Any]
#: Text such as "500ms", "31s", "1h30m" or "7d", or a timedelta.
Duration = Union[str, timedelta]
#: Its text, or a description such as {"json": {"id": 42}, "delay": "1m"}.
NewMessage = Union[str, Mapping[str, Any]]
_Client = TypeVar("_Client")

_NO_SERVER = (
    "QUEUESTONE_URL is not set. Run the tests with `queuestone exec -- pytest`, "
    "or set it to a running server, such as http://127.0.0.1:10001."
)


class QueuestoneError(Exception):
    """`code` is the API's, such as "NotFound", or "Unreachable" or "Usage" if the API gave no answer.

    `details` has the error's other fields, such as "reason", "queue" and "path".
    """

    def __init__(self, message: str, code: str = "Usage", **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.details: Json = details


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


def _segment(name: str) -> str:
    return "/" + quote(name, safe="")


@dataclass(frozen=True)
class _Api:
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
            response, content = self._exchange(method, self.base + path + query, body, headers)
        except (OSError, http.client.HTTPException) as error:
            raise QueuestoneError(f"Cannot reach Queuestone at {self.origin}: {error}", "Unreachable") from None
        if not response.getheader("Content-Type", "").startswith("application/json"):
            raise QueuestoneError(f"The server at {self.origin} has no control API. Is that Queuestone's main port?")
        answer = json.loads(content)
        if response.status == 200:
            return answer
        refusal = answer.get("error") or {"message": f"{self.origin} answered {response.status}.", "code": "Usage"}
        raise QueuestoneError(**refusal)

    def _exchange(
        self, method: str, target: str, body: bytes | None, headers: dict[str, str]
    ) -> tuple[http.client.HTTPResponse, bytes]:
        # Not urllib, which would send the token through whatever proxy the environment names.
        connection = (
            http.client.HTTPSConnection(self.netloc, context=ssl.create_default_context(cafile=self.ca_file))
            if self.scheme == "https"
            else http.client.HTTPConnection(self.netloc)
        )
        try:
            connection.request(method, target, body, headers)
            response = connection.getresponse()
            return response, response.read()
        finally:
            connection.close()

    def one(self, method: str, path: str, /, **keywords: Any) -> Json:
        __tracebackhide__ = True
        return dict(self(method, path, **keywords))

    def many(self, path: str, /, **keywords: Any) -> list[Json]:
        __tracebackhide__ = True
        return list(self("GET", path, **keywords))


class Clock:
    """Message time. Signatures, tokens and sockets stay on real time."""

    def __init__(self, api: _Api) -> None:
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


class Faults:
    def __init__(self, api: _Api) -> None:
        self._api = api

    def add(self, rule: Mapping[str, Any] | None = None, /, **fields: Any) -> Json:
        """For example add(operation="DeleteMessage", drop_response=True, attempts=1), or the same as a dict."""
        return self._api.one("POST", "/faults", **{**(rule or {}), **fields})

    def remove(self, id: str) -> None:
        self._api("DELETE", "/faults" + _segment(id))

    def clear(self) -> None:
        self._api("DELETE", "/faults")

    def list(self) -> list[Json]:
        return self._api.many("/faults")


class Queue:
    """One queue, which need not exist yet. Looking at it changes nothing."""

    def __init__(self, api: _Api, name: str, location: Json) -> None:
        self.name = name
        self._api = api
        self._location = location

    def _call(self, method: str, path: str = "", /, **keywords: Any) -> Json:
        __tracebackhide__ = True
        return self._api.one(method, "/queues" + _segment(self.name) + path, **{**self._location, **keywords})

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
        return self._call("GET", "/messages" + _segment(id))

    def wait_for(self, *, state: str | None = None, search: str | None = None, timeout: Duration | None = None) -> Json:
        """The first message that fits. It waits in real time, 4 seconds by default."""
        return self._call("GET", "/wait", state=state, search=search, timeout=timeout)

    def wait_until_drained(self, *, timeout: Duration | None = None) -> None:
        """Returns when no message is left, hidden ones included."""
        self._call("GET", "/drained", timeout=timeout)

    def create(self, **settings: Any) -> None:
        self._call("PUT", **settings)

    def send(self, messages: NewMessage | Sequence[NewMessage]) -> int:
        """Sends all of them or none. Returns the number stored."""
        listed = [messages] if isinstance(messages, (str, Mapping)) else list(messages)
        return int(self._call("POST", "/messages", messages=listed)["count"])

    def end_lease(self, id: str) -> None:
        """Makes a leased or delayed message ready now."""
        self._call("POST", f"/messages{_segment(id)}/end-lease")

    def delete_message(self, id: str) -> None:
        self._call("DELETE", "/messages" + _segment(id))

    def move_to(self, queue: str, *, ids: list[str] | None = None, keep_dequeue_count: bool | None = None) -> int:
        return int(self._call("POST", "/move", to=queue, ids=ids, keep_dequeue_count=keep_dequeue_count)["count"])

    def kick(self, ids: list[str] | None = None) -> int:
        """Makes buried messages ready: those with these ids, or all."""
        return int(self._call("POST", "/kick", ids=ids)["count"])

    def clear(self) -> None:
        self._call("DELETE", "/messages")

    def delete(self) -> None:
        self._call("DELETE")


def without_waits(client: _Client) -> _Client:
    """Makes a boto3 client retry as often as it would, but at once. No setting of boto3's can do that."""
    events = getattr(client, "meta").events
    emit = events.emit

    def emit_without_waits(event_name: str, **details: Any) -> Any:
        answers = emit(event_name, **details)
        if not event_name.startswith("needs-retry."):
            return answers
        # Each answer is the seconds to sleep, or None or False for no retry.
        return [(handler, delay if delay is None or delay is False else 0) for handler, delay in answers]

    events.emit = emit_without_waits
    return client


class _Service:
    _protocol: str

    def __init__(self, api: _Api, sandbox_info: Json) -> None:
        if self._protocol not in sandbox_info:
            raise QueuestoneError(f"{self._protocol} is off. Start the server with --{self._protocol}-port.")
        self._api = api
        self._info: Json = sandbox_info[self._protocol]

    def queue(self, name: str, **location: str) -> Queue:
        return Queue(self._api, name, {**location, "protocol": self._protocol})


class Sqs(_Service):
    _protocol = "sqs"

    @property
    def url(self) -> str:
        return self._api.url_at(self._info["port"])

    @property
    def account_id(self) -> str:
        return str(self._info["accountId"])

    @property
    def client_config(self) -> Json:
        """Keywords for boto3.client("sqs") and boto3.resource("sqs")."""
        credentials = self._info["credentials"]
        return {
            "endpoint_url": self.url,
            "region_name": "us-east-1",
            "aws_access_key_id": credentials["accessKeyId"],
            "aws_secret_access_key": credentials["secretAccessKey"],
            **({"verify": self._api.ca_file} if self._api.ca_file else {}),
        }

    def client(self, **overrides: Any) -> Any:
        """A boto3 client for this sandbox, which retries without waiting."""
        boto3 = importlib.import_module("boto3")
        return without_waits(boto3.client("sqs", **{**self.client_config, **overrides}))


class Beanstalkd(_Service):
    _protocol = "beanstalkd"

    @property
    def host(self) -> str:
        return str(self._info.get("host", self._api.host))

    @property
    def port(self) -> int:
        return int(self._info["port"])


class IronMq(_Service):
    _protocol = "ironmq"

    @property
    def url(self) -> str:
        return self._api.url_at(self._info["port"])

    @property
    def client_config(self) -> Json:
        """Keywords for iron_mq.IronMQ()."""
        server = {"protocol": self._api.scheme, "host": self._api.host, "port": self._info["port"]}
        return {**server, "project_id": self._info["projectId"], "token": self._info["token"]}


class Emulator:
    """A new sandbox, with its own queues, clock, faults and log. `stop()` or the end of a `with` removes it."""

    def __init__(self, server: _Api) -> None:
        self._server = server
        self._info = server.one("POST", "/sandboxes")
        self._path = "/sandboxes" + _segment(self._info["id"])
        self._api = replace(server, base=server.base + self._path)
        self.url = f"{server.origin}/{self._info['accounts'][0]['name']}"
        self.connection_string: str = self._info["connectionString"]
        self.clock = Clock(self._api)
        self.faults = Faults(self._api)

    def __enter__(self) -> Emulator:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def client_options(self) -> Json:
        """Keywords for any client of azure-storage-queue: its usual attempts, without the waits between them."""
        trust = {"connection_verify": self._api.ca_file} if self._api.ca_file else {}
        waits = {"initial_backoff": 0, "increment_base": 0, "random_jitter_range": 0}
        # The SDK would look for the secondary endpoint on public Azure.
        return {**waits, "secondary_hostname": self._api.netloc, **trust}

    @property
    def sqs(self) -> Sqs:
        return Sqs(self._api, self._info)

    @property
    def beanstalkd(self) -> Beanstalkd:
        return Beanstalkd(self._api, self._info)

    @property
    def ironmq(self) -> IronMq:
        return IronMq(self._api, self._info)

    def queue(self, name: str, **location: str) -> Queue:
        """`location` may have protocol, account and region."""
        return Queue(self._api, name, location)

    def queues(self) -> list[Json]:
        return self._api.many("/queues")

    def requests(
        self, *, queue: str | None = None, operation: str | None = None, refused: bool | None = None
    ) -> list[Json]:
        """The last 1,000, or with `refused` the last 1,000 refusals. Oldest first."""
        return self._api.many("/requests", queue=queue, operation=operation, refused=refused)

    def transactions(self) -> Json:
        return self._api.one("GET", "/transactions")

    def trace(self, id_or_text: str | None = None, *, limit: int | None = None) -> list[Json]:
        """The history of each message with this id or text, oldest first."""
        return list(self._api("GET", "/trace", search=id_or_text, limit=limit)["messages"])

    def findings(self) -> list[Json]:
        """What the history shows to be wrong with the consumers."""
        return self._api.many("/findings")

    def postmortem(self) -> str | None:
        """The findings and stories that a failed test prints, if any. It never raises, so as not to hide that."""
        try:
            return self._api.one("GET", "/postmortem").get("text")
        except QueuestoneError as error:
            return f"The emulator cannot tell what happened: {error}"

    def seed(self, seed: Mapping[str, Any], *, skip_existing: bool | None = None, dry_run: bool | None = None) -> Json:
        """Nothing changes unless all of it is valid."""
        return self._api.one("POST", "/seed", **seed, skip_existing=skip_existing, dry_run=dry_run)

    def export(self) -> Json:
        """Everything, in the seed format."""
        return self._api.one("GET", "/export")

    def reset(self) -> None:
        """Removes all queues, fault rules and logs, and sets the clock right."""
        self._api("POST", "/reset")

    def sandbox(self) -> Emulator:
        """Another one on the same server."""
        return Emulator(self._server)

    def stop(self) -> None:
        try:
            self._server("DELETE", self._path)
        except QueuestoneError as error:
            if error.code not in ("NotFound", "Unavailable"):
                raise


def sandbox(url: str | None = None, *, token: str | None = None, ca_file: str | None = None) -> Emulator:
    """A sandbox on a running server. The defaults are QUEUESTONE_URL, QUEUESTONE_TOKEN and QUEUESTONE_CA_FILE."""
    url = url or os.environ.get("QUEUESTONE_URL")
    if not url:
        raise QueuestoneError(_NO_SERVER)
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise QueuestoneError("The URL of Queuestone must look like http://127.0.0.1:10001.")
    token = token or os.environ.get("QUEUESTONE_TOKEN")
    return Emulator(_Api(parts.scheme, parts.netloc, token, ca_file or os.environ.get("QUEUESTONE_CA_FILE") or None))


try:
    import pytest
except ImportError:
    pass  # The client works without it.
else:
    _SANDBOX = "_queuestone_sandbox"

    @pytest.fixture(name="emulator")
    def _emulator(request: pytest.FixtureRequest) -> Iterator[Emulator]:
        """A sandbox of this test's own, on the server at QUEUESTONE_URL."""
        try:
            made = sandbox()
        except QueuestoneError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        with made:
            setattr(request.node, _SANDBOX, made)
            yield made
            delattr(request.node, _SANDBOX)

    @pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]  # An older pluggy has no types.
    def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.failed and hasattr(item, _SANDBOX) and (text := getattr(item, _SANDBOX).postmortem()):
            report.sections.append(("queuestone", text))
