const LEASE_SECONDS = 60;
const RENEW_EVERY_MS = 30_000;
const MAX_DEQUEUES = 5;
const FIRST_RETRY_SECONDS = 10;
const [MIN_IDLE_MS, MAX_IDLE_MS] = [100, 30_000];

/** On the global timers, which a test can fake. It ends early if `signal` aborts. */
function sleep(durationMs, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, durationMs);
    signal.addEventListener("abort", wake);
    if (signal.aborted) wake();
  });
}

/** Takes orders from a queue and hands each to `handle`, at least once. Nothing in it knows about Queuestone. */
class OrderWorker {
  constructor({ orders, poison, handle, onError = console.error }) {
    Object.assign(this, { orders, poison, handle, onError });
  }

  /** Polls until `signal` aborts, less and less often while the queue is empty or failing. */
  async run(signal) {
    for (let idleMs = MIN_IDLE_MS; !signal.aborted;) {
      if (await this.pollOnce().catch((error) => void this.onError(error))) {
        idleMs = MIN_IDLE_MS;
      } else {
        await sleep(idleMs, signal);
        idleMs = Math.min(idleMs * 2, MAX_IDLE_MS);
      }
    }
  }

  /** Resolves with whether there was an order. */
  async pollOnce() {
    const [message] = (await this.orders.receiveMessages({ visibilityTimeout: LEASE_SECONDS }))
      .receivedMessageItems;
    if (!message) return false;
    if (await this.#handleUnderLease(message)) {
      await this.#delete(message);
    } else if (message.dequeueCount >= MAX_DEQUEUES) {
      await this.poison.createIfNotExists();
      await this.poison.sendMessage(message.messageText, { messageTimeToLive: -1 });
      await this.#delete(message);
    } else {
      await this.#hide(message, FIRST_RETRY_SECONDS * 2 ** (message.dequeueCount - 1));
    }
    return true;
  }

  async #handleUnderLease(message) {
    let renewal = Promise.resolve();
    const renew = () =>
      (renewal = renewal.then(() => this.#hide(message, LEASE_SECONDS)).catch(this.onError));
    const timer = setInterval(renew, RENEW_EVERY_MS);
    try {
      await this.handle(JSON.parse(message.messageText));
      return true;
    } catch (error) {
      this.onError(error);
      return false;
    } finally {
      clearInterval(timer);
      await renewal;
    }
  }

  async #hide(message, seconds) {
    const updated = await this.orders.updateMessage(
      message.messageId,
      message.popReceipt,
      undefined,
      seconds,
    );
    message.popReceipt = updated.popReceipt;
  }

  /** If the reply to a delete is lost, the SDK's retry finds the message gone. That is success. */
  async #delete({ messageId, popReceipt }) {
    await this.orders.deleteMessage(messageId, popReceipt).catch((error) => {
      if (error.code !== "MessageNotFound") throw error;
    });
  }
}

module.exports = { OrderWorker };
