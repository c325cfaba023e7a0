// What a scenario works with: a fresh emulator, clients for both protocols, and queues.
const { setTimeout: pause } = require("node:timers/promises");
const { SQS } = require("@aws-sdk/client-sqs");
const { AwsQueryProtocol } = require("@aws-sdk/core/protocols");
const { startEmulator } = require("../../..");

const TIME_TO_PARK_MS = 20;

/** Calls `play` with the stage. `onAnswer` gets each step's name and our answer. */
async function withStage({ overQuery, variant, options, onAnswer }, play) {
  const emulator = await startEmulator({ sqs: true, ...options });
  const { clientConfig } = emulator.sqs;
  const clients = [];
  const connect = (config) => {
    clients.push(new SQS({ ...clientConfig, maxAttempts: 1, ...config }));
    return clients.at(-1);
  };
  const json = connect();
  const query = connect({ protocol: AwsQueryProtocol });
  const sqs = overQuery ? query : json;
  const advance = (seconds) => emulator.clock.advance(seconds * 1000);
  let queuesMade = 0;

  /** The recorded tests created their queues over JSON, whichever protocol they went on with. */
  async function queue(Attributes, QueueName = `queue-${++queuesMade}`) {
    const { QueueUrl } = await json.createQueue({ QueueName, Attributes });
    return queueAt(QueueUrl, sqs, advance);
  }

  const stage = {
    variant,
    overQuery,
    // An emulator's access key is its account's id.
    account: clientConfig.credentials.accessKeyId,
    endpoint: clientConfig.endpoint,
    region: clientConfig.region,
    sqs,
    json,
    query,
    connect,
    advance,
    queue,
    fifo: (attributes, name = `queue-${++queuesMade}.fifo`) =>
      queue({ FifoQueue: "true", ...attributes }, name),

    /** Hands in the answer to a step, be it a success or an error. `pick` gives the part that was recorded. */
    async check(step, request, pick = (answer) => answer) {
      const answer = await Promise.resolve(request).catch((error) => {
        if (!error.$metadata?.httpStatusCode) throw error;
        return error;
      });
      onAnswer(step, pick(answer), stage);
      return answer;
    },
  };

  try {
    // Otherwise a one-second lease could lapse on a busy machine.
    await emulator.clock.freeze();
    await play(stage);
  } finally {
    for (const client of clients) client.destroy();
    await emulator.stop();
  }
}

function queueAt(QueueUrl, sqs, advance) {
  const call = (operation, input) => sqs[operation]({ QueueUrl, ...input });
  const attributes = (...names) => call("getQueueAttributes", { AttributeNames: names });
  return {
    url: QueueUrl,
    call,
    attributes,
    arn: async () => (await attributes("QueueArn")).Attributes.QueueArn,
    set: (Attributes) => call("setQueueAttributes", { Attributes }),
    send: (MessageBody, input) => call("sendMessage", { MessageBody, ...input }),
    sendBatch: (Entries) => call("sendMessageBatch", { Entries }),
    receive: (input) => call("receiveMessage", input),
    delete: ({ ReceiptHandle }) => call("deleteMessage", { ReceiptHandle }),
    hide: ({ ReceiptHandle }, VisibilityTimeout) =>
      call("changeMessageVisibility", { ReceiptHandle, VisibilityTimeout }),

    /** A long poll of one second that should find nothing. If the advance comes too early, real time ends it. */
    async pollInVain(input, client = sqs) {
      const poll = client.receiveMessage({ QueueUrl, WaitTimeSeconds: 1, ...input });
      const [answer] = await Promise.all([poll, pause(TIME_TO_PARK_MS).then(() => advance(1))]);
      return answer;
    },
  };
}

module.exports = { withStage };
