"""A client of Queuestone's HTTP API, and a pytest plugin whose `emulator` fixture is a sandbox.

Calls and their keywords are the JavaScript library's, in snake case. Seeds and results are the API's own JSON.
"""

from importlib.util import find_spec

from .api import Duration, Json
from .clock import Clock
from .emulator import Emulator, Traces, sandbox
from .errors import ExploreError, InjectedError, QueuestoneError
from .exploration import Exploration, explore, explore_async
from .faults import Faults
from .queues import NewMessage, Queue
from .settings import Beanstalkd, IronMq, Sqs, without_waits
from .workers.host import RunningWorkers
from .workers.worker import Worker

if find_spec("pytest"):
    from .plugin import emulator_fixture, pytest_runtest_makereport  # noqa: F401

__version__ = "0.3.0"

__all__ = [
    "Beanstalkd",
    "Clock",
    "Duration",
    "Emulator",
    "Exploration",
    "ExploreError",
    "Faults",
    "InjectedError",
    "IronMq",
    "Json",
    "NewMessage",
    "Queue",
    "QueuestoneError",
    "RunningWorkers",
    "Sqs",
    "Traces",
    "Worker",
    "explore",
    "explore_async",
    "sandbox",
    "without_waits",
]
