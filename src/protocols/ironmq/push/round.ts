import type { Message } from "../../../engine/message";
import { Failure, type Outcome } from "../../../sandbox/outcome";
import { internalConnection } from "../../../sandbox/connection";
import { RequestContext } from "../../../sandbox/request-context";
import type { Sandbox } from "../../../sandbox/sandbox";
import { nextLoopTurn } from "../../../util/real-time";
import { KIB, MINUTE } from "../../../util/units";
import { toIronError } from "../errors";
import { reservationOf } from "../ids";
import { type Headers, type IronDelivery, type IronQueue, projectOf, type Subscriber } from "../model";
import { answerOf, postToSubscriber, type PushAnswer } from "./http-post";
import { type PushGuard, queueNamedBy } from "./guard";
import { type PushAttempt, forward, isSuccess, settleRound } from "./outcome";
import { hasTriesLeft, pendingOf, progressOf } from "./progress";

export const PUSH_OPERATION = "Push";
const LEASE_MS = MINUTE;
const CONNECTION_BYTES = 96 * KIB;
const LOST: PushAnswer = { code: 0, msg: "No answer: a fault rule cut the connection" };
const INTERNAL_CONNECTION = internalConnection("push");

export interface PushNetwork {
  guard: PushGuard;
  originFor(localAddress: string): string;
}

/**
 * One try of a queue's next message at the subscribers that need it. It has a context like any request, so the
 * clock waits for it, and fault rules, the request log and the explorer all see it.
 */
export class PushRound {
  /** Set once it has taken one. */
  message: Message | undefined;
  private delivery: IronDelivery | undefined;
  private attempts: PushAttempt[] = [];
  private isSettled = false;
  private readonly context: RequestContext;

  /** `underWay` are all the queue's rounds. */
  constructor(
    private readonly sandbox: Sandbox,
    private readonly queue: IronQueue,
    private readonly network: PushNetwork,
    private readonly underWay: Set<PushRound>,
  ) {
    this.context = new RequestContext(sandbox, INTERNAL_CONNECTION, "ironmq");
    this.context.isAuthorized = true;
    const { target } = this.context;
    target.account = projectOf(queue);
    target.operation = PUSH_OPERATION;
    target.queue = queue.name;
    target.location = `ironmq:${queue.name}`;
  }

  /** "stalled" means that memory or the store was lacking, which is no subscriber's fault. */
  async run(): Promise<"delivered" | "failed" | "stalled"> {
    const { context } = this;
    let isStalled = false;
    const isAnswerKept = await context.respond(
      async () => ({ ...(await this.push()), reply: true }),
      (error) => {
        isStalled = true;
        const { status, code, message } = toIronError(context.failureOf(error));
        return { reply: true, status, outcome: code, reason: message };
      },
    );
    context.memory.release();
    const attempts = isAnswerKept ? this.attempts : this.attempts.map((attempt) => ({ ...attempt, ...LOST }));
    if (!this.isCutShort) context.act(() => this.settle(attempts));
    this.isSettled = true;
    if (isStalled) return "stalled";
    if (attempts.length === 0 || attempts.some(isSuccess)) return "delivered";
    return "failed";
  }

  /** Leases its message again, if a jump of the clock or a duplicate fault has ended the lease. */
  keepLease(): void {
    if (!this.isSettled && this.hasMessage && this.message!.state === "ready")
      this.queue.lease(this.message!, LEASE_MS);
  }

  private get isCutShort(): boolean {
    const { interruption, resets, engine } = this.sandbox;
    return (
      interruption.isLatched ||
      resets !== this.context.resetsAtStart ||
      engine.failure !== undefined ||
      !this.queue.attributes.push ||
      !this.isQueueCurrent
    );
  }

  /** A queue that has been read back after a failed write is a new object. */
  private get isQueueCurrent(): boolean {
    const { record, name } = this.queue;
    return this.sandbox.engine.namespace(record.namespace).get(name) === this.queue;
  }

  private get hasMessage(): boolean {
    return this.message !== undefined && this.queue.find(this.message.id) === this.message;
  }

  private async push(): Promise<Outcome> {
    const { context, sandbox } = this;
    let injected: PushAnswer | undefined;
    try {
      await context.perform(() => this.take(context));
    } catch (error) {
      if (!(error instanceof Failure) || error.kind !== "injected") throw error;
      // The rule stands in for the subscribers, so the message still spends a try.
      injected = answerOf(toIronError(error).status);
      context.act(() => this.take(undefined));
    }
    // A message is pushed only once it is stored, so that a kill cannot undo it.
    await sandbox.engine.written();
    // Queues that feed each other in memory must let requests in between.
    await nextLoopTurn();
    if (this.delivery && !this.isCutShort) this.attempts = await this.tryPending(injected);

    const failed = this.attempts.find((attempt) => !isSuccess(attempt));
    const common = { messages: this.delivery ? 1 : 0, transactions: 0 };
    if (!failed) return { status: this.attempts[0]?.code ?? 200, outcome: "OK", ...common };
    return {
      status: failed.code,
      outcome: "PushFailed",
      leavesNoWork: !this.attempts.some(isSuccess),
      reason: `${failed.subscriber}: ${failed.msg}`,
      ...common,
    };
  }

  private take(receiver: RequestContext | undefined): void {
    if (this.isCutShort) return;
    const { queue, sandbox, context } = this;
    for (const round of this.underWay) round.keepLease();
    const [next] = queue.inState("ready");
    // A first round adds the subscribers' statuses to what is stored.
    if (next?.dequeueCount === 0) sandbox.engine.usage.requireRoomToDrain();
    // Pushes leave half of the memory for requests, which may be the acknowledgements that they wait for.
    context.memory.pool.require(context.memory.pool.limitBytes / 2);
    context.memory.take(queue.attributes.push!.subscribers.length * CONNECTION_BYTES);
    [this.delivery] = queue.receive(1, LEASE_MS, receiver);
    if (!receiver) context.noteRead(queue, []);
    this.message = this.delivery && queue.find(this.delivery.message.id);
    this.keepLease();
  }

  private async tryPending(injected: PushAnswer | undefined): Promise<PushAttempt[]> {
    const { queue } = this;
    const { message, body } = this.delivery!;
    const progress = progressOf(queue, message.id);
    const pending = this.hasMessage && hasTriesLeft(queue, progress) ? pendingOf(queue, progress) : [];
    const bytes = Buffer.from(body.text);
    const attemptAt = async (subscriber: Subscriber): Promise<PushAttempt> => ({
      subscriber: subscriber.name,
      ...(injected ?? (await this.send(subscriber, bytes))),
    });
    if (queue.attributes.type === "multicast") return Promise.all(pending.map(attemptAt));

    const first = Number(message.id.slice(-9)) % pending.length;
    const attempts: PushAttempt[] = [];
    for (const subscriber of [...pending.slice(first), ...pending.slice(0, first)]) {
      attempts.push(await attemptAt(subscriber));
      if (isSuccess(attempts.at(-1)!) || this.isCutShort) break;
    }
    return attempts;
  }

  private send(subscriber: Subscriber, bytes: Buffer): PushAnswer | Promise<PushAnswer> {
    const { sandbox, queue, network } = this;
    const { text, properties } = this.delivery!.body;
    const destination = queueNamedBy(subscriber.url);
    if (destination !== undefined) {
      const copy = { target: destination, text, headers: properties?.headers };
      return this.context.act(() => forward(sandbox.engine, queue, this.delivery!, copy));
    }
    const headersFor = (address: string): Headers => this.headersFor(subscriber, network.originFor(address));
    return postToSubscriber(
      network.guard,
      { url: subscriber.url, body: bytes, headersFor },
      sandbox.interruption,
    );
  }

  private headersFor({ name, headers }: Subscriber, origin: string): Headers {
    const { queue } = this;
    const { message, body } = this.delivery!;
    const reservation = reservationOf(message);
    const path = `/3/projects/${projectOf(queue)}/queues/${encodeURIComponent(queue.name)}/messages/${message.id}`;
    const query = `reservation_id=${reservation}&subscriber_name=${encodeURIComponent(name)}`;
    return {
      "User-Agent": "IronMQ Pusherd",
      "Content-Type": "text/plain; encoding=utf-8",
      ...headers,
      ...body.properties?.headers,
      "Iron-Message-Id": message.id,
      "Iron-Reservation-Id": reservation,
      "Iron-Subscriber-Name": name,
      "Iron-Subscriber-Message-Url": `${origin}${path}?${query}`,
    };
  }

  private settle(attempts: PushAttempt[]): void {
    const { queue, message, delivery } = this;
    if (!message || !delivery) return;
    for (const { subscriber, msg: outcome } of attempts) queue.notePush(message, { subscriber, outcome });
    if (this.hasMessage) settleRound(this.sandbox.engine, queue, { message, body: delivery.body }, attempts);
  }
}
