"""Three workers with a bug that teams really ship, each with a corrected twin."""

from contextlib import suppress

from azure.core.exceptions import AzureError
from botocore.exceptions import BotoCoreError, ClientError


class Database:
    """Each method is one transaction."""

    def __init__(self):
        self.done = set()
        self.charges = []

    def is_done(self, order):
        return order in self.done

    def mark_done(self, order):
        self.done.add(order)

    def charge(self, order):
        self.charges.append(order)

    def charge_once(self, order):
        if order not in self.done:
            self.done.add(order)
            self.charges.append(order)


def two_writes(db, order):
    """Bug: after a crash between the two writes, the order is charged again."""
    if not db.is_done(order):
        db.charge(order)
        db.mark_done(order)


def not_idempotent(db, order):
    """Bug: a message that is delivered again is charged again."""
    db.charge(order)


def one_transaction(db, order):
    db.charge_once(order)


def consume_azure(queue, db, stopping, handle):
    while not stopping.is_set():
        with suppress(AzureError):  # The message comes back when its lease ends.
            if message := queue.receive_message(visibility_timeout=30):
                handle(db, message.content)
                queue.delete_message(message)


def consume_sqs(sqs, db, stopping, handle, deletes_first=False):
    """Bug, with `deletes_first`: a crash after the delete loses the order."""
    url = sqs.get_queue_url(QueueName="orders")["QueueUrl"]
    while not stopping.is_set():
        with suppress(BotoCoreError, ClientError):
            for message in sqs.receive_message(QueueUrl=url, WaitTimeSeconds=20).get("Messages", []):
                if deletes_first:
                    sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
                handle(db, message["Body"])
                if not deletes_first:
                    sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
