"""The test kit over HTTP. Run it with: queuestone exec -- python3 examples/python/test_orders.py"""

import json
import os
import unittest
from urllib.request import Request, urlopen

from azure.core.exceptions import HttpResponseError
from azure.storage.queue import LinearRetry, QueueClient


def api(method, path, **body):
    data = json.dumps(body).encode() if body else None
    with urlopen(Request(f"{os.environ['QUEUESTONE_URL']}/_api{path}", data, method=method)) as response:
        return json.load(response)


class Orders(unittest.TestCase):
    def setUp(self):
        api("POST", "/reset")
        api("POST", "/seed", queues={"orders": {"messages": ["order 42"]}, "orders-poison": {}})
        connection_string = os.environ["AZURE_STORAGE_CONNECTION_STRING"]
        quick = LinearRetry(backoff=0, random_jitter_range=0, retry_total=3)
        self.orders = QueueClient.from_connection_string(connection_string, "orders", retry_policy=quick)
        self.addCleanup(self.orders.close)

    def test_redelivery_until_poison_and_back(self):
        for expected in range(1, 6):
            self.assertEqual(self.orders.receive_message(visibility_timeout=60).dequeue_count, expected)
            self.assertIsNone(self.orders.receive_message())
            api("POST", "/clock/advance", duration="61s")
        api("POST", "/queues/orders/move", to="orders-poison", keepDequeueCount=True)
        self.assertEqual(api("GET", "/queues/orders-poison/wait?search=42")["dequeueCount"], 5)
        api("POST", "/queues/orders-poison/move", to="orders")
        self.assertEqual(self.orders.receive_message().dequeue_count, 1)

    def test_expiry(self):
        api("POST", "/clock/advance", duration="7d")
        self.assertIsNone(self.orders.receive_message())

    def test_server_busy(self):
        api("POST", "/faults", operation="GetMessages", error="ServerBusy", attempts=4)
        with self.assertRaises(HttpResponseError) as raised:
            self.orders.receive_message()
        self.assertEqual(raised.exception.status_code, 503)
        self.assertEqual(self.orders.receive_message().content, "order 42")

    def test_a_lost_reply_sends_twice(self):
        api("POST", "/faults", operation="PutMessage", dropResponse=True, attempts=1)
        self.orders.send_message("order 43")
        self.assertEqual(len(api("GET", "/queues/orders/messages?search=order+43")["messages"]), 2)


if __name__ == "__main__":
    unittest.main()
