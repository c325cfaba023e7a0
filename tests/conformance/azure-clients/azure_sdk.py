"""A message's life through the Python SDK. Usage: python3 azure_sdk.py ENDPOINT"""

import json
import sys
from datetime import datetime, timedelta, timezone
from urllib.request import urlopen

from azure.core.exceptions import HttpResponseError
from azure.storage.queue import LinearRetry, QueueClient, generate_queue_sas

ACCOUNT = "devstoreaccount1"
KEY = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="
endpoint = sys.argv[1]

queue = QueueClient.from_connection_string(f"AccountName={ACCOUNT};AccountKey={KEY};QueueEndpoint={endpoint}", "python")
metadata = {"a_b": "1", "a1": "two  spaces"}
queue.create_queue(metadata=metadata)
assert queue.get_queue_properties().metadata == metadata

sas = generate_queue_sas(ACCOUNT, "python", KEY, "a", expiry=datetime.now(timezone.utc) + timedelta(hours=1))
QueueClient(endpoint, "python", credential=sas).send_message("first\n<€>")
message = queue.receive_message()
assert (message.content, message.dequeue_count) == ("first\n<€>", 1)
queue.update_message(message, content="second", visibility_timeout=0)
message = queue.receive_message()
assert (message.content, message.dequeue_count) == ("second", 2)
queue.delete_message(message)
assert queue.get_queue_properties().approximate_message_count == 0

rule = json.dumps({"operation": "PutMessage", "error": "ServerBusy", "calls": 1}).encode()
urlopen(endpoint.rsplit("/", 1)[0] + "/_api/faults", rule)
impatient = QueueClient(
    endpoint, "python", credential=sas, retry_policy=LinearRetry(backoff=0, random_jitter_range=0)
)
try:
    impatient.send_message("again")
    raise AssertionError("The call outlasted a rule for one call.")
except HttpResponseError as error:
    assert error.status_code == 503
impatient.send_message("again")
queue.delete_queue()
print("The Python SDK completed a message's life.")
