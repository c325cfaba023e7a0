"""A worker that is not idempotent, for `queuestone explore -- pytest` to catch."""

from azure.storage.queue import QueueClient


def test_charges_once(emulator):
    emulator.seed({"queues": {"orders": {"messages": ["order 42"]}}})
    orders = QueueClient.from_connection_string(emulator.connection_string, "orders", **emulator.client_options)
    charges = []
    while emulator.queue("orders").counts()["total"] > 0:
        if message := orders.receive_message():
            charges.append(message.content)
            orders.delete_message(message)
    assert charges == ["order 42"]
