// For each protocol: the names that the test kit knows it by, and a client that does not retry.
import { type Stalker, stalker } from "../support/beanstalkd";
import { callerOf } from "../ironmq/support";
import { openSocket } from "../support/raw";
import { receiveOne, serviceOf } from "../support/emulator";
import { sqsClient } from "../support/sqs";

export interface Client {
  send(queue: string, text: string): Promise<unknown>;
  /** Leases one for a minute. */
  receive(queue: string): Promise<{ text: string; remove(): Promise<unknown> } | undefined>;
}

export interface Driver {
  name: string;
  sendOperation: string;
  busyError: string;
  connect(emulator): Client;
}

const azure: Driver = {
  name: "azure",
  sendOperation: "PutMessage",
  busyError: "ServerBusy",
  connect({ connectionString }) {
    const service = serviceOf({ connectionString, clientOptions: { retryOptions: { maxTries: 1 } } });
    return {
      send: (name, text) => service.getQueueClient(name).sendMessage(text),
      async receive(name) {
        const queue = service.getQueueClient(name);
        const message = await receiveOne(queue, 60);
        return (
          message && {
            text: message.messageText,
            remove: () => queue.deleteMessage(message.messageId, message.popReceipt),
          }
        );
      },
    };
  },
};

const sqs: Driver = {
  name: "sqs",
  sendOperation: "SendMessage",
  busyError: "ServiceUnavailable",
  connect(emulator) {
    const { send, receive, remove } = sqsClient({ ...emulator.sqs.clientConfig, maxAttempts: 1 });
    return {
      send,
      async receive(name) {
        const [message] = await receive(name, { MaxNumberOfMessages: 1, VisibilityTimeout: 60 });
        return message && { text: message.Body, remove: () => remove(name, message) };
      },
    };
  },
};

const beanstalkd: Driver = {
  name: "beanstalkd",
  sendOperation: "put",
  busyError: "OUT_OF_MEMORY",
  connect(emulator) {
    // A reservation lasts only as long as its connection.
    let connecting: Promise<Stalker> | undefined;
    const call = async (command: string, expected: RegExp) => {
      const reply = await (await (connecting ??= stalker(emulator.beanstalkd))).say(command);
      return expected.exec(reply) ?? Promise.reject(new Error(reply));
    };
    let watched = "default";
    return {
      async send(tube, text) {
        await call(`use ${tube}`, /^USING/);
        await call(`put 1024 0 60 ${Buffer.byteLength(text)}\r\n${text}`, /^INSERTED/);
      },
      async receive(tube) {
        await call(`watch ${tube}`, /^WATCHING/);
        if (watched !== tube) await call(`ignore ${watched}`, /^WATCHING/);
        watched = tube;
        const [, id, text] = await call("reserve-with-timeout 0", /^TIMED_OUT|^RESERVED (\d+) \d+\r\n(.*)/s);
        return id && { text, remove: () => call(`delete ${id}`, /^DELETED/) };
      },
    };
  },
};

const ironmq: Driver = {
  name: "ironmq",
  sendOperation: "PostMessages",
  busyError: "ServiceUnavailable",
  connect(emulator) {
    const { ok } = callerOf(emulator.ironmq);
    return {
      send: (queue, body) => ok("POST", `/${queue}/messages`, { messages: [{ body }] }),
      async receive(queue) {
        const [message] = (await ok("POST", `/${queue}/reservations`, { timeout: 60 })).messages;
        const remove = () => ok("DELETE", `/${queue}/messages/${message.id}`, message);
        return message && { text: message.body, remove };
      },
    };
  },
};

const toy: Driver = {
  name: "toy",
  sendOperation: "Put",
  busyError: "Busy",
  connect(emulator) {
    const call = async (operation: string, queue: string, fields: object) => {
      const { socket, nextData } = await openSocket(`tcp://127.0.0.1:${emulator.toy.port}`);
      socket.write(`${JSON.stringify({ operation, queue, ...fields })}\n`);
      const cut = new Promise<string>((resolve) => socket.on("close", () => resolve('{"error":"Cut"}')));
      const { error, result } = JSON.parse(await Promise.race([nextData(), cut]));
      socket.destroy();
      return error ? Promise.reject(new Error(error)) : result;
    };
    return {
      send: (queue, text) => call("Put", queue, { text }),
      async receive(queue) {
        const message = await call("Take", queue, { leaseMs: 60_000 });
        return message && { text: message.text, remove: () => call("Done", queue, message) };
      },
    };
  },
};

export const DRIVERS = [azure, sqs, beanstalkd, ironmq, toy];
