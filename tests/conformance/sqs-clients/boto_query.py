"""A message's life through a boto3 old enough to speak the Query protocol. Run it under `queuestone exec`."""

import os

import boto3

sqs = boto3.client("sqs", endpoint_url=os.environ["AWS_ENDPOINT_URL_SQS"])
assert sqs.meta.service_model.protocol == "query"

url = sqs.create_queue(QueueName="python", Attributes={"VisibilityTimeout": "60"}, tags={"team": "shop"})["QueueUrl"]
assert sqs.list_queues()["QueueUrls"] == [url]
assert sqs.list_queue_tags(QueueUrl=url)["Tags"] == {"team": "shop"}

body = "first\r\n<€> &amp;"
attributes = {"raw": {"DataType": "Binary", "BinaryValue": b"\x00\xff"}}
sqs.send_message(QueueUrl=url, MessageBody=body, MessageAttributes=attributes)
[message] = sqs.receive_message(QueueUrl=url, MessageAttributeNames=["All"], WaitTimeSeconds=1)["Messages"]
assert (message["Body"], message["MessageAttributes"]) == (body, attributes)
sqs.change_message_visibility(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"], VisibilityTimeout=0)
[message] = sqs.receive_message(QueueUrl=url, AttributeNames=["All"])["Messages"]
assert message["Attributes"]["ApproximateReceiveCount"] == "2"

entries = [{"Id": "good", "ReceiptHandle": message["ReceiptHandle"]}, {"Id": "bad", "ReceiptHandle": "x"}]
result = sqs.delete_message_batch(QueueUrl=url, Entries=entries)
assert (result["Successful"], result["Failed"][0]["SenderFault"]) == ([{"Id": "good"}], True)
counts = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
assert (counts["ApproximateNumberOfMessages"], counts["ApproximateNumberOfMessagesNotVisible"]) == ("0", "0")

sqs.delete_queue(QueueUrl=url)
try:
    sqs.get_queue_url(QueueName="python")
    raise AssertionError("the queue is still there")
except sqs.exceptions.QueueDoesNotExist:
    print("boto3 completed a message's life over the Query protocol.")
