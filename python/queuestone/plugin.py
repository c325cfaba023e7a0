"""The pytest plugin."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from typing import Any

import pytest

from .emulator import Emulator
from .errors import QueuestoneError
from .server import find_server

_SANDBOX = "_queuestone_sandbox"


@pytest.fixture(name="emulator")
def emulator_fixture(request: pytest.FixtureRequest) -> Iterator[Emulator]:
    """A sandbox of this test's own, on the server at QUEUESTONE_URL or else on one that this process starts."""
    try:
        server = find_server(test_file=request.module.__file__ if request.module else None)
        made = Emulator(server, name=request.node.nodeid)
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
