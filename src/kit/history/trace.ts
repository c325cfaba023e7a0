// Finds the messages that fit, in the history and in the queues.
import type { Delivery, Message } from "../../engine/message";
import type { Queue } from "../../engine/queue";
import { take } from "../../engine/sorted";
import { nextLoopTurn } from "../../util/real-time";
import { QUEUE_UNITS, unitsOfText, WorkSlicer } from "../../util/slices";
import { Matcher, type Searched, searchedOf } from "../queues/match";
import { adapterOf, type Scope } from "../scope";
import { historiesOf, type MessageHistory } from "./by-message";
import { cutGap, limitGap, startGap } from "./gaps";
import { ownerOf, queueRefOf, type RecordedEvent } from "./history";
import type { Trace, Traces } from "./schemas";
import { contentIn, isCut, keptOf, traceOf } from "./trace-result";

const DEFAULT_LIMIT = 1000;
const LISTED_PER_TURN = 20_000;
/** For a message that need not be read. */
const SKIPPING_UNITS = 0.1;
/** As kept, in the JSON and in the reply. */
const COPIES_OF_A_TEXT = 3;
/** Of the memory for requests, so that others are still served. */
const SPARED_SHARE = 0.05;

interface TraceInput {
  search?: string;
  id?: string;
  limit?: number;
}

interface StoredMessage {
  queue: Queue;
  message: Message;
}

export async function trace(scope: Scope, input: TraceInput): Promise<Traces> {
  // So that what has just fallen due is in the history.
  await scope.sandbox.engine.written();
  return new Tracer(scope, input).run();
}

class Tracer {
  private readonly matcher: Matcher | undefined;
  private readonly limit: number;
  private readonly slicer = new WorkSlicer();
  private readonly found = new Set<MessageHistory>();
  /** Those that are not over, by namespace and id. */
  private readonly present = new Map<string, MessageHistory>();
  /** For those that the history lacks, or lacks a part of. */
  private readonly stored = new Map<MessageHistory, StoredMessage>();

  constructor(
    private readonly scope: Scope,
    private readonly input: TraceInput,
  ) {
    this.matcher = input.search ? new Matcher(input.search) : undefined;
    this.limit = input.limit ?? DEFAULT_LIMIT;
  }

  async run(): Promise<Traces> {
    const { history: recorded } = this.scope.kit.recorder;
    const gaps = [startGap(recorded.start)];
    const histories = await historiesOf(recorded.snapshot());
    await this.searchHistory(histories);
    const unrecorded = await this.searchQueues();
    const all = [...unrecorded, ...histories.filter((one) => this.found.has(one) && this.isKnown(one))];
    const messages = await this.describeNewest(all);

    const isByText = this.matcher && !messages.some(({ id }) => id === this.input.search);
    const cut = isByText ? histories.filter((one) => !this.found.has(one) && hasLostText(one)).length : 0;
    if (cut > 0) gaps.push(cutGap(cut));
    if (messages.length < all.length) gaps.push(limitGap(messages.length));
    const isWhole = gaps.every(({ kind }) => kind === "start" || kind === "reset");
    return { messages, gaps, complete: isWhole && !messages.some(({ incomplete }) => incomplete) };
  }

  private fits(message: Searched): boolean {
    return this.input.id === undefined
      ? (this.matcher?.fits(message) ?? true)
      : message.id !== "" && message.id === this.input.id;
  }

  /** A request may name an id that no message has ever had. */
  private isKnown(history: MessageHistory): boolean {
    return this.stored.has(history) || history.entries.some(({ type }) => type !== "refused");
  }

  private async searchHistory(histories: MessageHistory[]): Promise<void> {
    for (const history of histories) {
      if (!history.isOver) this.present.set(`${history.queueRef.namespace} ${history.id}`, history);
      const fits = (entry: RecordedEvent): boolean =>
        this.fits({ id: entry.id, ...contentIn(this.scope, entry) });
      if (this.found.has(history.copyOf!) || history.entries.some(fits)) this.found.add(history);
      const length = history.entries.reduce((sum, { text = "" }) => sum + text.length, 0);
      if (this.slicer.spend(unitsOfText(length))) await nextLoopTurn();
    }
  }

  /** The queues have the whole of each text, and messages older than the history. Returns those, oldest first. */
  private async searchQueues(): Promise<MessageHistory[]> {
    // One more than the limit shows that more fit.
    const room = this.limit + 1 - [...this.found].filter((one) => this.isKnown(one)).length;
    const unrecorded: MessageHistory[][] = [];
    for (const queue of this.scope.sandbox.engine.allQueues()) {
      unrecorded.push(await this.searchQueue(queue, room));
      if (this.slicer.spend(QUEUE_UNITS)) await nextLoopTurn();
    }
    const sequenceOf = (history: MessageHistory): number => this.stored.get(history)!.message.sequence;
    return unrecorded.flat().sort((a, b) => sequenceOf(a) - sequenceOf(b));
  }

  private async searchQueue(queue: Queue, room: number): Promise<MessageHistory[]> {
    const { id: exactId, search = "" } = this.input;
    const queueRef = queueRefOf(queue);
    const named = queue.find(exactId ?? search);
    const unrecorded: MessageHistory[] = [];
    for (const message of exactId === undefined ? await newestIn(queue) : [named ?? []].flat()) {
      const recorded = this.present.get(`${queueRef.namespace} ${message.id}`);
      const isWanted = recorded ? !isWhollyKept(recorded) : unrecorded.length < room || message === named;
      const searched = isWanted ? this.read({ queue, message }) : undefined;
      if (searched && (this.found.has(recorded!) || this.fits(searched))) {
        const history = recorded ?? { id: message.id, queueRef, text: undefined, entries: [], isOver: false };
        this.stored.set(history, { queue, message });
        if (recorded) this.found.add(recorded);
        else unrecorded.push(history);
      }
      if (this.slicer.spend(searched ? unitsOfText(message.bodyBytes) : SKIPPING_UNITS)) await nextLoopTurn();
    }
    return unrecorded;
  }

  /** Undefined if it has gone meanwhile. */
  private read({ queue, message }: StoredMessage): Searched | undefined {
    const isThere = !queue.isDeleted && queue.find(message.id) === message;
    const [delivery]: Delivery[] = isThere ? queue.read([message]) : [];
    return delivery && searchedOf(adapterOf(this.scope, ownerOf(queueRefOf(queue)).protocol), delivery);
  }

  /** As many as the limit and the memory allow. One whose whole id was asked for is not left out. */
  private async describeNewest(all: MessageHistory[]): Promise<Trace[]> {
    const { memory } = this.scope.context;
    const named = all.filter(({ id }) => id === this.input.search);
    const traces = new Map<MessageHistory, Trace>();
    for (const history of take(new Set([...named, ...all.slice(-this.limit).reverse()]), this.limit)) {
      if (memory.pool.freeBytes < memory.pool.limitBytes * SPARED_SHARE) break;
      const stored = this.stored.get(history);
      const whole = stored && this.read(stored);
      const content = whole ? keptOf(whole) : contentIn(this.scope, latestTextIn(history));
      traces.set(history, traceOf(history, content, this.scope.sandbox.engine.clock));
      const bytes = Buffer.byteLength(JSON.stringify(content) ?? "");
      memory.add(bytes * COPIES_OF_A_TEXT);
      if (this.slicer.spend(unitsOfText(stored?.message.bodyBytes ?? bytes))) await nextLoopTurn();
    }
    return all.flatMap((history) => traces.get(history) ?? []);
  }
}

async function newestIn(queue: Queue): Promise<Message[]> {
  const messages: Message[] = [];
  const count = queue.contents.index.size;
  while (messages.length < count && !queue.isDeleted) {
    const slice = take(queue.arrivedAfter(messages.at(-1)?.sequence ?? 0), LISTED_PER_TURN);
    for (const message of slice) messages.push(message);
    if (slice.length < LISTED_PER_TURN) break;
    await nextLoopTurn();
  }
  return messages.reverse();
}

/** A refusal's text is that of another message, which was dropped as a duplicate. */
function latestTextIn({ entries }: MessageHistory): RecordedEvent | undefined {
  return entries.findLast(({ type, text }) => text !== undefined && type !== "refused");
}

function isWhollyKept(history: MessageHistory): boolean {
  const entry = latestTextIn(history);
  return entry !== undefined && !isCut(entry);
}

/** Whether it has had a text of which neither the history nor a queue has the whole. */
function hasLostText({ entries, isOver, text }: MessageHistory): boolean {
  return entries.some((entry) => isCut(entry) && (isOver || entry.text !== text));
}
