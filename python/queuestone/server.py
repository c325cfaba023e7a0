"""Finds the server to use, or starts one that ends with this process."""

from __future__ import annotations

import atexit
import os
import secrets
import shutil
import subprocess
import tempfile
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from .api import Api
from .errors import QueuestoneError
from .workers.unwinding import is_library

_FLAGS = "--stop-with-stdin --print-url --silent --in-memory --port 0 --sqs-port 0 --beanstalkd-port 0 --ironmq-port 0"
_NOT_FOUND = (
    "QUEUESTONE_URL is not set, and there is no `queuestone` command on the path, or in a node_modules above the "
    "working folder or the tests. Install Queuestone's npm package in your project, or set QUEUESTONE_URL to a "
    "running server, such as http://127.0.0.1:10001."
)

_starting = threading.Lock()
_own: tuple[subprocess.Popen[bytes], Api] | None = None


def find_server(
    url: str | None = None, token: str | None = None, ca_file: str | None = None, *, test_file: str | None = None
) -> Api:
    global _own
    __tracebackhide__ = True
    url = url or os.environ.get("QUEUESTONE_URL")
    if url:
        token = token or os.environ.get("QUEUESTONE_TOKEN")
        return _api_at(url, token, ca_file or os.environ.get("QUEUESTONE_CA_FILE") or None)
    with _starting:
        if _own is None or _own[0].poll() is not None:
            _own = _start(_find_command(test_file))
        return _own[1]


def _api_at(url: str, token: str | None, ca_file: str | None) -> Api:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise QueuestoneError("The URL of Queuestone must look like http://127.0.0.1:10001.")
    return Api(parts.scheme, parts.netloc, token, ca_file)


def _find_command(test_file: str | None) -> str:
    """The project's own version comes before one on the path."""
    __tracebackhide__ = True
    callers = [frame.f_code.co_filename for frame, _ in traceback.walk_stack(None)]
    files = [file for file in (test_file, *callers) if file and not is_library(file)]
    folders = [*(folder for file in files for folder in Path(file).resolve().parents), Path.cwd(), *Path.cwd().parents]
    path = [*(str(folder / "node_modules" / ".bin") for folder in folders), *os.get_exec_path()]
    command = shutil.which("queuestone", path=os.pathsep.join(path))
    if command is None:
        raise QueuestoneError(_NOT_FOUND)
    return command


def _start(command: str) -> tuple[subprocess.Popen[bytes], Api]:
    __tracebackhide__ = True
    token = secrets.token_hex(16)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("QUEUESTONE_")}
    with tempfile.TemporaryFile() as log:
        try:
            server = subprocess.Popen(
                [command, *_FLAGS.split()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env={**environment, "QUEUESTONE_TOKEN": token},
                # Ctrl+C must leave it there for the fixtures' teardown.
                start_new_session=True,
            )
        except OSError as error:
            raise QueuestoneError(f"{command} did not start: {error}", "Unreachable") from None
        atexit.register(_stop, server)
        assert server.stdout
        with server.stdout:
            url = server.stdout.readline().decode().strip()
        if not url:
            _stop(server)
            log.seek(0)
            reason = log.read().decode(errors="replace").strip()
            raise QueuestoneError(f"{command} did not start: {reason}", "Unreachable")
    return server, _api_at(url, token, None)


def _stop(server: subprocess.Popen[bytes]) -> None:
    assert server.stdin
    server.stdin.close()
    # A forked child may still have the pipe open.
    with suppress(subprocess.TimeoutExpired):
        server.wait(2)
