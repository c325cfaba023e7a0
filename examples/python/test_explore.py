"""Run it with: pytest"""

import pytest
from azure.storage.queue import QueueClient
from workers import Database, consume_azure, consume_sqs, not_idempotent, one_transaction, two_writes

import queuestone


def on_azure(handle):
    def scenario(emulator):
        emulator.seed({"queues": {"orders": {"messages": ["order 42"]}}})
        db = Database()  # Made outside the worker, so it outlives a crash.

        def start(worker):
            queue = QueueClient.from_connection_string(worker.connection_string, "orders", **worker.client_options)
            consume_azure(queue, worker.watch("db", db), worker.stopping, handle)

        emulator.start_workers(start)
        emulator.settled()
        assert db.charges == ["order 42"]

    return scenario


def on_sqs(handle, **options):
    def scenario(emulator):
        orders = emulator.sqs.queue("orders")
        orders.create()
        orders.send("order 42")
        db = Database()
        emulator.start_workers(
            lambda worker: consume_sqs(worker.sqs.client(), worker.watch("db", db), worker.stopping, handle, **options)
        )
        emulator.settled()
        assert db.charges == ["order 42"]

    return scenario


@pytest.mark.parametrize(
    "scenario, effect, step",
    [
        pytest.param(on_azure(two_writes), "crash", "db.mark_done", id="two writes"),
        pytest.param(on_sqs(one_transaction, deletes_first=True), "crash", "db.charge_once", id="deletes first"),
        pytest.param(on_sqs(not_idempotent), "duplicate", None, id="not idempotent"),
    ],
)
def test_the_bug_is_found(scenario, effect, step):
    with pytest.raises(queuestone.ExploreError) as found:
        queuestone.explore(scenario)
    print(found.value)
    assert [(fault["effect"], fault.get("step")) for fault in found.value.faults] == [(effect, step)]


@pytest.mark.parametrize("scenario", [on_azure(one_transaction), on_sqs(one_transaction)], ids=["azure", "sqs"])
def test_the_twin_is_cleared(scenario):
    result = queuestone.explore(scenario)
    print(result.summary)
    assert result.exhausted
