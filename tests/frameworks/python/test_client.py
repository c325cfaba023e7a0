"""The handle of a sandbox. Run by .ci/check-python."""

import socket
import threading
import time
from datetime import timedelta

import pytest
from azure.core.exceptions import HttpResponseError
from azure.storage.queue import QueueClient
from botocore.config import Config
from botocore.exceptions import ClientError

import queuestone

pytest_plugins = ["pytester"]


@pytest.fixture
def sleeps(monkeypatch):
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


def test_messages(emulator):
    emulator.seed({"queues": {"orders": {"metadata": {"my_key": "kept"}}}})
    orders, poison = emulator.queue("orders"), emulator.queue("poison")
    poison.create()
    assert orders.send({"json": {"order_id": 1}, "delay": "1h"}) == 1
    assert orders.send([f"order {n} & é" for n in range(1200)]) == 1200
    assert [len(orders.messages(limit=limit)) for limit in (None, 0, 3, 1100)] == [1201, 0, 3, 1100]
    [delayed] = orders.messages(state="delayed")
    assert delayed["text"] == '{"order_id":1}'
    orders.end_lease(delayed["id"])
    assert orders.message(delayed["id"])["state"] == "ready"
    orders.delete_message(orders.wait_for(search="order 7 & é")["id"])
    assert orders.move_to("poison", ids=[delayed["id"]], keep_dequeue_count=True) == 1
    assert orders.counts()["total"] == 1199
    orders.clear()
    orders.wait_until_drained()
    assert emulator.export()["queues"]["orders"]["metadata"] == {"my_key": "kept"}
    orders.delete()
    assert [queue["name"] for queue in emulator.queues()] == ["poison"]
    emulator.reset()
    assert emulator.queues() == []


def test_clock(emulator):
    clock = emulator.clock
    assert clock.freeze()["frozen"] and clock.next() is None
    emulator.seed({"queues": {"orders": {"messages": [{"text": "a", "delay": "2h"}]}}})
    clock.advance(timedelta(hours=1))
    assert clock.next()["inMs"] == 3_600_000
    clock.advance_to_next()
    assert clock.run("8d", patience="1s")["expired"] == 1
    assert [event["type"] for event in emulator.trace("a")[0]["events"]] == ["sent", "expired"]
    assert not clock.resume()["frozen"]
    assert clock.to_real_time()["offsetMs"] == clock.get()["offsetMs"] == 0


def test_faults(emulator):
    rule = emulator.faults.add(operation="PutMessage", drop_response=True, during=timedelta(minutes=1))
    other = emulator.faults.add({"dropResponse": True})
    emulator.faults.remove(other["id"])
    assert emulator.faults.list() == [rule]
    emulator.faults.clear()
    with pytest.raises(queuestone.QueuestoneError, match="is not one of"):
        emulator.faults.add(operation="PutMesage", reset=True)
    assert emulator.faults.list() == []


def test_azure_retries_at_once(emulator, sleeps):
    emulator.faults.add(error="ServerBusy")
    client = QueueClient.from_connection_string(emulator.connection_string, "orders", **emulator.client_options)
    with client, pytest.raises(HttpResponseError):
        client.create_queue()
    assert len(emulator.requests(refused=True)) == 4
    assert not any(sleeps)


@pytest.mark.parametrize("mode, attempts", [("legacy", 5), ("standard", 3)])
def test_boto3_retries_at_once(emulator, sleeps, mode, attempts):
    client = emulator.sqs.client(config=Config(retries={"mode": mode}))
    client.create_queue(QueueName="jobs")
    assert emulator.sqs.queue("jobs").counts()["total"] == 0
    emulator.faults.add(error="ServiceUnavailable")
    with pytest.raises(ClientError):
        client.list_queues()
    assert len(emulator.requests(operation="ListQueues")) == attempts
    assert not any(sleeps)


def test_the_other_services(emulator):
    with socket.create_connection((emulator.beanstalkd.host, emulator.beanstalkd.port)) as connection:
        connection.sendall(b"use a/b\r\nput 0 0 60 2\r\nhi\r\n")
        assert emulator.beanstalkd.queue("a/b").wait_for()["text"] == "hi"
    assert emulator.ironmq.url.endswith(str(emulator.ironmq.client_config["port"]))


def test_a_sandbox_is_apart_and_ends(emulator):
    with emulator.sandbox() as other:
        other.queue("orders").create()
        assert emulator.queues() == []
    other.stop()
    with pytest.raises(queuestone.QueuestoneError) as raised:
        other.queues()
    assert raised.value.code == "NotFound"


def test_a_wrong_address():
    with pytest.raises(queuestone.QueuestoneError, match="must look like"):
        queuestone.sandbox("127.0.0.1:10001")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(queuestone.QueuestoneError, match="Cannot reach.*refused$"):
            queuestone.sandbox(f"http://127.0.0.1:{unheard.getsockname()[1]}")


def test_a_change_that_gets_no_answer_may_have_happened() -> None:
    def hang_up(server: socket.socket) -> None:
        with server.accept()[0] as connection:
            connection.recv(65536)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=hang_up, args=[server], daemon=True).start()
        with pytest.raises(queuestone.QueuestoneError, match="may have happened"):
            queuestone.sandbox(f"http://127.0.0.1:{server.getsockname()[1]}")


@pytest.mark.parametrize("workers", ["0", "1"])
def test_a_failure_is_explained(pytester, workers):
    pytester.makepyfile("""
        def test_fails(emulator):
            emulator.seed({"queues": {"orders": {"messages": ["order 42"]}}})
            emulator.clock.advance("8d")
            assert False
    """)
    result = pytester.runpytest_subprocess("-n", workers)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["expired-unprocessed in orders*", '"order 42" in orders*', "* sent *", "* expired"])


def test_an_error_has_details(emulator):
    with pytest.raises(queuestone.QueuestoneError) as refusal:
        emulator.queue("missing").info()
    assert refusal.value.code == "NotFound"
    assert refusal.value.details == {"reason": "no-such-queue", "queue": "missing"}


def test_a_timedelta_at_any_depth(emulator):
    message = {"text": "later", "delay": timedelta(hours=1)}
    emulator.clock.freeze()
    emulator.seed({"queues": {"orders": {"messages": [message]}}})
    emulator.queue("orders").send(message)
    emulator.clock.advance(timedelta(minutes=59))
    assert emulator.queue("orders").counts()["delayed"] == 2
    emulator.clock.advance(timedelta(minutes=1))
    assert emulator.queue("orders").counts()["ready"] == 2


def test_the_secondary_endpoint_is_ours(emulator):
    client = QueueClient.from_connection_string(emulator.connection_string, "orders", **emulator.client_options)
    assert client.secondary_hostname.startswith("127.0.0.1:")


def test_a_trace_says_what_it_left_out(emulator: queuestone.Emulator) -> None:
    emulator.seed({"queues": {"orders": {"messages": ["order 41", "order 42"]}}})
    traces = emulator.trace("order", limit=1)
    assert [trace["text"] for trace in traces] == ["order 42"]
    assert (traces.complete, [gap["kind"] for gap in traces.gaps]) == (False, ["start", "limit"])


def test_the_sandbox_has_the_name_of_its_test(emulator: queuestone.Emulator) -> None:
    assert emulator.name.endswith("test_client.py::test_the_sandbox_has_the_name_of_its_test")
    with emulator.sandbox() as same, emulator.sandbox(name="other") as other:
        assert (same.name, other.name) == (emulator.name, "other")


def test_an_explored_run_has_the_name_of_its_test() -> None:
    names = []

    def sends(emulator: queuestone.Emulator) -> None:
        names.append(emulator.name)
        emulator.queue("jobs", protocol="sqs").create()
        emulator.sqs.client().send_message(QueueUrl=emulator.queue("jobs").url, MessageBody="a")

    queuestone.explore(sends, max_faults=1, effects=["lost-reply"])
    assert names[0].endswith("::test_an_explored_run_has_the_name_of_its_test: run 1, no fault")
    assert names[-1].endswith("sqs:SendMessage:jobs:1:lost-reply")


def test_a_queue_has_the_url_that_its_sdk_has(emulator: queuestone.Emulator) -> None:
    early = emulator.sqs.queue("jobs").url
    assert early == emulator.sqs.client().create_queue(QueueName="jobs")["QueueUrl"] == emulator.queue("jobs").url
    assert emulator.queue("orders").url == QueueClient.from_connection_string(emulator.connection_string, "orders").url


def test_queues_are_told_apart_whatever_their_names(emulator: queuestone.Emulator) -> None:
    names = [".", "..", "@..", "a/b", "100%", "a+b"]
    for name in names:
        emulator.ironmq.queue(name).create()
    assert [emulator.queue(name).info()["name"] for name in names] == names
