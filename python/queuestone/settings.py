"""What each service's clients need to reach a sandbox."""

from __future__ import annotations

import importlib
import threading
from typing import Any, TypeVar

from .api import Api, Json
from .errors import QueuestoneError
from .queues import Queue
from .workers.process import uninterrupted

_Client = TypeVar("_Client")
# boto3's default session is not safe for threads.
_BOTO3_SESSION = threading.Lock()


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

    def __init__(self, api: Api, sandbox_info: Json) -> None:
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
        with uninterrupted(), _BOTO3_SESSION:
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


class ClientSettings:
    """Those of a sandbox, or of one worker in it."""

    def __init__(self, api: Api, info: Json) -> None:
        self._api = api
        self._info = info
        self.url = f"{api.origin}/{info['accounts'][0]['name']}"
        self.connection_string: str = info["connectionString"]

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
