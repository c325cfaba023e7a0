const { Connection } = require("./connection");

const GROUPS = 10_000;
// Neither server verifies it by default.
const AUTHORIZATION =
  "AWS4-HMAC-SHA256 Credential=bench/20260101/us-east-1/sqs/aws4_request, SignedHeaders=host, Signature=0";

/** The JSON protocol, with the same methods as the Azure client. It throws on any error. */
class SqsClient extends Connection {
  suffix = "";

  createQueue(queue, Attributes = {}) {
    return this.#call("CreateQueue", { QueueName: queue + this.suffix, Attributes });
  }

  put(queue, MessageBody, more = {}) {
    return this.#call("SendMessage", { QueueUrl: this.#url(queue), MessageBody, ...more });
  }

  setAttributes(queue, Attributes) {
    return this.#call("SetQueueAttributes", { QueueUrl: this.#url(queue), Attributes });
  }

  async get(queue, count, VisibilityTimeout) {
    const { Messages = [] } = await this.#call("ReceiveMessage", {
      QueueUrl: this.#url(queue),
      MaxNumberOfMessages: count,
      VisibilityTimeout,
    });
    return Messages.map(({ Body, ReceiptHandle }) => ({ text: Body, receipt: ReceiptHandle }));
  }

  delete(queue, { receipt }) {
    return this.#call("DeleteMessage", { QueueUrl: this.#url(queue), ReceiptHandle: receipt });
  }

  #url(queue) {
    return `http://127.0.0.1:${this.port}/000000000000/${queue}${this.suffix}`;
  }

  async #call(action, parameters) {
    const head =
      `POST / HTTP/1.1\r\nX-Amz-Target: AmazonSQS.${action}\r\nContent-Type: application/x-amz-json-1.0\r\n` +
      `Authorization: ${AUTHORIZATION}\r\n`;
    const { status, body } = await this.request(head, JSON.stringify(parameters));
    if (status !== 200) throw new Error(`${action}: ${status} ${body}`);
    return JSON.parse(body);
  }
}

let sent = 0;

/** Sends to each of the groups in turn. */
class FifoClient extends SqsClient {
  suffix = ".fifo";

  createQueue(queue) {
    return super.createQueue(queue, { FifoQueue: "true" });
  }

  put(queue, text) {
    return super.put(queue, text, {
      MessageGroupId: `group-${sent % GROUPS}`,
      MessageDeduplicationId: String(sent++),
    });
  }
}

module.exports = { FifoClient, SqsClient };
