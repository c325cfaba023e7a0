"""Adding to a total is not idempotent, so a payment that is delivered again is counted again.

queuestone explore -- python3 examples/gallery/running_total.py buggy    (or: corrected)
"""

import json
import os
import sys
import time
from urllib.request import Request, urlopen

from azure.core.exceptions import AzureError
from azure.storage.queue import LinearRetry, QueueClient


def buggy(account, payment):
    account["balance"] += payment["amount"]


def corrected(account, payment):
    if payment["id"] not in account["applied"]:
        account["applied"].add(payment["id"])
        account["balance"] += payment["amount"]


def api(method, path, **body):
    data = json.dumps(body).encode() if body else None
    with urlopen(Request(f"{os.environ['QUEUESTONE_URL']}/_api{path}", data, method=method)) as response:
        return json.load(response)


apply = {"buggy": buggy, "corrected": corrected}[sys.argv[1]]
api("POST", "/seed", queues={"payments": {"messages": [{"json": {"id": 42, "amount": 10}}]}})
quick = LinearRetry(backoff=0, random_jitter_range=0, retry_total=3)
payments = QueueClient.from_connection_string(
    os.environ["AZURE_STORAGE_CONNECTION_STRING"], "payments", retry_policy=quick
)
account = {"balance": 0, "applied": set()}

while api("GET", "/queues/payments")["counts"]["total"] > 0:
    try:
        if message := payments.receive_message():
            apply(account, json.loads(message.content))
            payments.delete_message(message)
    except AzureError:
        pass  # The message comes back when its lease ends.
    time.sleep(0.005)

if account["balance"] != 10:
    sys.exit(f"The balance is {account['balance']}, not 10.")
