"""The server that the client starts when there is no QUEUESTONE_URL."""

import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

pytest_plugins = ["pytester"]
BIN = Path(__file__).resolve().parents[3] / "bin" / "queuestone.js"


@pytest.fixture(autouse=True)
def only_node(monkeypatch, tmp_path):
    (tmp_path / "node").symlink_to(shutil.which("node"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("QUEUESTONE_URL", raising=False)


def install(project):
    command = project / "node_modules" / ".bin" / "queuestone"
    command.parent.mkdir(parents=True)
    command.symlink_to(BIN)


def test_with_none_found(pytester):
    pytester.makepyfile("def test_needs(emulator): pass\ndef test_needs_none(): pass")
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, errors=1)
    result.stdout.fnmatch_lines(["QUEUESTONE_URL is not set*Install*"])


def test_one_is_found_above_the_tests(pytester, monkeypatch):
    install(pytester.path / "app")
    monkeypatch.setenv("QUEUESTONE_SEED", "for-another-server.yaml")
    pytester.makepyfile(**{"app/tests/test_it": """
        import queuestone

        def test_it(emulator):
            assert emulator.ironmq.url and emulator.beanstalkd.port
            assert queuestone.sandbox().sqs.url == emulator.sqs.url
    """})
    pytester.runpytest_subprocess().assert_outcomes(passed=1)


def test_a_failed_start_says_why(pytester, tmp_path):
    install(pytester.path)
    (tmp_path / "node").unlink()
    result = pytester.run(sys.executable, "-c", "import queuestone; queuestone.sandbox()")
    result.stderr.fnmatch_lines(["*queuestone did not start: *node*"])


def test_it_ends_with_a_killed_process(pytester):
    install(pytester.path)
    code = "import queuestone; print(queuestone.sandbox().url, flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        address = "127.0.0.1", urlsplit(child.stdout.readline().decode()).port
        socket.create_connection(address).close()
        child.kill()
    with pytest.raises(ConnectionError):
        for _ in range(200):
            socket.create_connection(address).close()
            time.sleep(0.05)


def test_workers_do_not_keep_the_interpreter_alive(pytester):
    install(pytester.path)
    code = """if True:
        import queuestone, threading, time
        begun = threading.Event()
        def start(worker):
            threading.Thread(target=time.sleep, args=[3600]).start()
            begun.set()
            time.sleep(3600)
        queuestone.sandbox().start_workers(start)
        begun.wait()
    """
    assert subprocess.run([sys.executable, "-c", code], timeout=60).returncode == 0
