"""Books each payment in SQLite. With "buggy" it books one again when it is delivered again."""
import json
import os
import signal
import sqlite3
import sys
import threading

import boto3


def main(is_buggy: bool) -> None:
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    db = sqlite3.connect(os.path.join(os.environ["QUEUESTONE_RUN_DIR"], "ledger.db"))
    # Debian's boto3 is too old to read this variable by itself.
    sqs = boto3.client("sqs", endpoint_url=os.environ["AWS_ENDPOINT_URL_SQS"])
    url = sqs.get_queue_url(QueueName="payments")["QueueUrl"]
    while not stopping.is_set():
        for message in sqs.receive_message(QueueUrl=url, WaitTimeSeconds=20).get("Messages", []):
            payment = json.loads(message["Body"])
            with db:
                db.execute("BEGIN IMMEDIATE")
                if is_buggy or not db.execute("SELECT 1 FROM ledger WHERE id = :id", payment).fetchone():
                    db.execute("INSERT INTO ledger VALUES (:id, :cents)", payment)
                    print("booked", payment["id"])
            sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])


main(sys.argv[1] == "buggy")
