"""The handle of one sandbox."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .api import Api, Duration, Json, segment
from .clock import Clock
from .errors import QueuestoneError
from .faults import Faults
from .queues import Queue
from .server import find_server
from .settings import ClientSettings
from .workers.host import RunningWorkers, WorkerHost
from .workers.worker import Worker


class Traces(list[Json]):
    """`complete` is false if there may have been more, and `gaps` says why, and where history begins."""

    def __init__(self, answer: Json) -> None:
        super().__init__(answer["messages"])
        self.complete: bool = answer["complete"]
        self.gaps: list[Json] = answer["gaps"]


class Emulator(ClientSettings):
    """A new sandbox, with its own queues, clock, faults and log. `stop()` or the end of a `with` removes it."""

    def __init__(self, server: Api, info: Json | None = None, *, name: str | None = None) -> None:
        info = info or server.one("POST", "/sandboxes", name=name)
        #: What the dashboard and the command call it.
        self.name: str | None = info.get("name")
        self._server = server
        self._path = "/sandboxes" + segment(info["id"])
        super().__init__(server.under(self._path), info)
        self._host = WorkerHost(self._api)
        self.clock = Clock(self._api)
        self.faults = Faults(self._api)

    def __enter__(self) -> Emulator:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def queue(self, name: str, **location: str) -> Queue:
        """`location` may have protocol, account and region."""
        return Queue(self._api, name, location)

    def start_workers(
        self, start: Callable[[Worker], object], *, count: int = 1, name: str | None = None
    ) -> RunningWorkers:
        """Calls `start` for each worker, and again after each crash or shutdown. It may be async.

        It runs until `worker.stopping` is set, or returns what stops it: a function, or an object with `stop`.
        """
        __tracebackhide__ = True
        return self._host.start(start, count, name)

    def settled(self, *, timeout: Duration | None = None) -> Any:
        """Waits until the queues that are read are empty, and the workers are between messages. Await it in a loop."""
        __tracebackhide__ = True
        return self._host.settled(timeout)

    def queues(self) -> list[Json]:
        return self._api.many("/queues")

    def requests(
        self, *, queue: str | None = None, operation: str | None = None, refused: bool | None = None
    ) -> list[Json]:
        """The last 1,000, or with `refused` the last 1,000 refusals. Oldest first."""
        return self._api.many("/requests", queue=queue, operation=operation, refused=refused)

    def transactions(self) -> Json:
        return self._api.one("GET", "/transactions")

    def trace(self, id_or_text: str | None = None, *, limit: int | None = None) -> Traces:
        """The history of each message with this id or text, oldest first. Of more than `limit`, the newest."""
        return Traces(self._api.one("GET", "/trace", search=id_or_text, limit=limit))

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

    def sandbox(self, *, name: str | None = None) -> Emulator:
        """Another one on the same server, by default of the same name."""
        return Emulator(self._server, name=self.name if name is None else name)

    def stop(self) -> None:
        self._host.stop()
        try:
            self._server("DELETE", self._path)
        except QueuestoneError as error:
            if error.code not in ("NotFound", "Unavailable"):
                raise


def sandbox(
    url: str | None = None, *, token: str | None = None, ca_file: str | None = None, name: str | None = None
) -> Emulator:
    """The defaults are QUEUESTONE_URL, QUEUESTONE_TOKEN and QUEUESTONE_CA_FILE. With no URL, it starts a server."""
    return Emulator(find_server(url, token, ca_file), name=name)
