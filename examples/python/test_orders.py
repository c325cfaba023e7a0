"""Run it with: pytest"""

import pytest
from azure.core.exceptions import HttpResponseError
from azure.storage.queue import QueueClient


@pytest.fixture
def orders(emulator):
    emulator.seed({"queues": {"orders": {"messages": ["order 42"]}, "orders-poison": {}}})
    with QueueClient.from_connection_string(emulator.connection_string, "orders", **emulator.client_options) as client:
        yield client


def test_redelivery_until_poison_and_back(emulator, orders):
    for expected in range(1, 6):
        assert orders.receive_message(visibility_timeout=60).dequeue_count == expected
        assert orders.receive_message() is None
        emulator.clock.advance("61s")
    poison = emulator.queue("orders-poison")
    emulator.queue("orders").move_to(poison.name, keep_dequeue_count=True)
    assert poison.wait_for(search="order 42")["dequeueCount"] == 5
    poison.move_to("orders")
    assert orders.receive_message().dequeue_count == 1


def test_expiry(emulator, orders):
    emulator.clock.advance("7d")
    assert orders.receive_message() is None


def test_server_busy(emulator, orders):
    emulator.faults.add(operation="GetMessages", error="ServerBusy", attempts=4)
    with pytest.raises(HttpResponseError) as raised:
        orders.receive_message()
    assert raised.value.status_code == 503
    assert orders.receive_message().content == "order 42"


def test_a_lost_reply_sends_twice(emulator, orders):
    emulator.faults.add(operation="PutMessage", drop_response=True, attempts=1)
    orders.send_message("order 43")
    assert len(emulator.queue("orders").messages(search="order 43")) == 2


def test_boto3_outlasts_two_503s(emulator):
    sqs = emulator.sqs.client()
    url = sqs.create_queue(QueueName="jobs")["QueueUrl"]
    emulator.faults.add(operation="SendMessage", error="ServiceUnavailable", attempts=2)
    sqs.send_message(QueueUrl=url, MessageBody="job 1")
    assert emulator.queue("jobs").counts()["ready"] == 1
