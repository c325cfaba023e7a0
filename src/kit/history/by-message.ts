import { plainTextOf } from "../../util/decoding";
import { nextLoopTurn } from "../../util/real-time";
import type { RecordedEvent, QueueRef } from "./history";
import { ENDINGS } from "./wording";

/** All that the history has of one message, across the queues that it has been in. */
export interface MessageHistory {
  id: string;
  /** Where it is, or last was. */
  queueRef: QueueRef;
  text: string | undefined;
  entries: RecordedEvent[];
  isOver: boolean;
  copyOf?: MessageHistory;
}

const LEASE_CHANGES: RecordedEvent["type"][] = ["received", "lapsed", "released", "buried"];
const CHUNKS_PER_TURN = 50;
/** How many of the latest leases a sent message is compared with. */
const MAX_ORIGINALS = 64;
/** A shorter text could be inside another by chance. */
const MIN_WRAPPED_LENGTH = 6;

/** Sorts a history's entries by message, oldest message first. Requests are served meanwhile. */
export async function historiesOf(chunks: RecordedEvent[][]): Promise<MessageHistory[]> {
  const sorter = new HistorySorter();
  for (const [index, entries] of chunks.entries()) {
    for (const entry of entries) sorter.take(entry);
    if ((index + 1) % CHUNKS_PER_TURN === 0) await nextLoopTurn();
  }
  return sorter.histories;
}

class HistorySorter {
  readonly histories: MessageHistory[] = [];
  private readonly byKey = new Map<string, MessageHistory>();
  private readonly present = new Map<QueueRef, Set<MessageHistory>>();
  /** Those that a worker has received and still holds, the latest last. */
  private readonly leased = new Set<MessageHistory>();

  take(entry: RecordedEvent): void {
    if (entry.id === "") {
      for (const history of this.present.get(entry.queueRef) ?? []) this.extend(history, entry);
      return;
    }
    const { namespace } = entry.queueRef;
    let history = this.byKey.get(`${namespace} ${entry.details?.previousId ?? entry.id}`);
    if (!history) {
      history = { id: entry.id, queueRef: entry.queueRef, text: undefined, entries: [], isOver: false };
      this.histories.push(history);
    }
    this.byKey.set(`${namespace} ${entry.id}`, history);
    if (entry.type === "sent" && entry.cause?.client) history.copyOf = this.originalOf(entry);
    if (entry.type === "refused") history.entries.push(entry);
    else this.extend(history, entry);
  }

  private extend(history: MessageHistory, entry: RecordedEvent): void {
    this.present.get(history.queueRef)?.delete(history);
    history.entries.push(entry);
    history.id = entry.id || history.id;
    history.queueRef = entry.queueRef;
    history.text = entry.text ?? history.text;
    history.isOver = ENDINGS.includes(entry.type);
    if (!history.isOver)
      this.present.set(
        history.queueRef,
        (this.present.get(history.queueRef) ?? new Set<MessageHistory>()).add(history),
      );

    if (history.isOver || LEASE_CHANGES.includes(entry.type) || entry.details?.from)
      this.leased.delete(history);
    if (entry.type === "received") this.leased.add(history);
    if (this.leased.size > MAX_ORIGINALS)
      this.leased.delete(this.leased.values().next().value as MessageHistory);
  }

  /** A copy has the original's text: as it is, or inside a wrapper, where JSON may have escaped it. */
  private originalOf({ queueRef, text = "" }: RecordedEvent): MessageHistory | undefined {
    const candidates = [...this.leased]
      .filter((history) => history.queueRef !== queueRef && history.text)
      .reverse();
    if (candidates.length === 0) return undefined;
    const plain = plainTextOf(text);
    const wraps = (inner: string): boolean =>
      inner.length >= MIN_WRAPPED_LENGTH && (plain.includes(inner) || plain.includes(JSON.stringify(inner)));
    return (
      candidates.find((history) => history.text === text) ??
      candidates.find((history) => history.text!.length < text.length && wraps(plainTextOf(history.text!)))
    );
  }
}
