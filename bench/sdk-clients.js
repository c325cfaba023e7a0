// The official SDKs, with the same methods as the raw clients.
const { SQS } = require("@aws-sdk/client-sqs");
const { QueueServiceClient } = require("@azure/storage-queue");
const { connectionString, DEVELOPMENT_ACCOUNT } = require("../build/protocols/azure/accounts");

class AzureSdkClient {
  #service;
  #queues = new Map();

  constructor(port) {
    const text = connectionString(DEVELOPMENT_ACCOUNT, `http://127.0.0.1:${port}`);
    this.#service = QueueServiceClient.fromConnectionString(text);
  }

  put(queue, text) {
    return this.#queue(queue).sendMessage(text);
  }

  async get(queue, numberOfMessages) {
    const { receivedMessageItems } = await this.#queue(queue).receiveMessages({ numberOfMessages });
    return receivedMessageItems.map((message) => ({ ...message, text: message.messageText }));
  }

  delete(queue, { messageId, popReceipt }) {
    return this.#queue(queue).deleteMessage(messageId, popReceipt);
  }

  /** Its connections belong to the whole process. */
  close() {}

  #queue(name) {
    if (!this.#queues.has(name)) this.#queues.set(name, this.#service.getQueueClient(name));
    return this.#queues.get(name);
  }
}

class SqsSdkClient {
  #endpoint;
  #sqs;

  constructor(port) {
    this.#endpoint = `http://127.0.0.1:${port}`;
    const credentials = { accessKeyId: "bench", secretAccessKey: "bench" };
    this.#sqs = new SQS({ endpoint: this.#endpoint, region: "us-east-1", credentials });
  }

  put(queue, MessageBody) {
    return this.#sqs.sendMessage({ QueueUrl: this.#url(queue), MessageBody });
  }

  async get(queue, MaxNumberOfMessages) {
    const { Messages = [] } = await this.#sqs.receiveMessage({
      QueueUrl: this.#url(queue),
      MaxNumberOfMessages,
    });
    return Messages.map((message) => ({ ...message, text: message.Body }));
  }

  delete(queue, { ReceiptHandle }) {
    return this.#sqs.deleteMessage({ QueueUrl: this.#url(queue), ReceiptHandle });
  }

  close() {
    this.#sqs.destroy();
  }

  #url(queue) {
    return `${this.#endpoint}/000000000000/${queue}`;
  }
}

module.exports = { AzureSdkClient, SqsSdkClient };
