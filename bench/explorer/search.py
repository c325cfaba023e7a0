"""One search for bench/explorer.js: python search.py azure|boto3"""

import json
import sys
import time
from contextlib import suppress
from typing import Any

from azure.core.exceptions import AzureError
from azure.storage.queue import QueueClient
from botocore.exceptions import BotoCoreError, ClientError

import queuestone

ORDERS = ["order 1", "order 2"]
QUEUES = {"queues": {"orders": {"messages": ORDERS}}}


class Database:
    def __init__(self) -> None:
        self.saved: set[str] = set()

    def save(self, order: str) -> None:
        self.saved.add(order)


def poll_azure(worker: queuestone.Worker, db: Database) -> None:
    queue = QueueClient.from_connection_string(worker.connection_string, "orders", **worker.client_options)
    while not worker.stopping.is_set():
        with suppress(AzureError):
            if message := queue.receive_message():
                db.save(message.content)
                queue.delete_message(message)
                continue
        worker.stopping.wait(0.001)


def poll_sqs(worker: queuestone.Worker, db: Database) -> None:
    sqs = worker.sqs.client()
    url = f"{worker.sqs.url}/{worker.sqs.account_id}/orders"
    while not worker.stopping.is_set():
        with suppress(BotoCoreError, ClientError):
            for message in sqs.receive_message(QueueUrl=url, WaitTimeSeconds=20).get("Messages", []):
                db.save(message["Body"])
                sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])


SEARCHES: dict[str, Any] = {"azure": (QUEUES, poll_azure), "boto3": ({"sqs": QUEUES}, poll_sqs)}


def scenario(emulator: queuestone.Emulator) -> None:
    seed, poll = SEARCHES[sys.argv[1]]
    emulator.seed(seed)
    db = Database()
    emulator.start_workers(lambda worker: poll(worker, worker.watch("db", db)))
    emulator.settled()
    assert db.saved == set(ORDERS)


started_at, cpu_before = time.perf_counter(), time.process_time()
result = queuestone.explore(scenario)
times = {"seconds": time.perf_counter() - started_at, "cpuSeconds": time.process_time() - cpu_before}
print(json.dumps({"runs": result.runs, "exhausted": result.exhausted, **times}))
