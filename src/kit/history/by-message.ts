import { nextLoopTurn } from "../../util/real-time";
import { plainTextOf } from "../../util/search";
import type { Entry, QueueRef } from "./history";

/** All that the history has of one message, across the queues that it has been in. */
export interface MessageHistory {
  id: string;
  /** Where it is, or last was. */
  place: QueueRef;
  text: string | undefined;
  entries: Entry[];
  isOver: boolean;
  copyOf?: MessageHistory;
}

const ENDINGS: Entry["type"][] = ["deleted", "expired", "cleared"];
const LEASE_CHANGES: Entry["type"][] = ["received", "lapsed", "released", "buried"];
const CHUNKS_PER_TURN = 50;
/** How many of the latest leases a sent message is compared with. */
const MAX_ORIGINALS = 64;
/** A shorter text could be inside another by chance. */
const MIN_WRAPPED_LENGTH = 6;

/** Sorts a history's entries by message, oldest message first. Requests are served meanwhile. */
export async function historiesOf(chunks: Entry[][]): Promise<MessageHistory[]> {
  const sorter = new Sorter();
  for (const [index, entries] of chunks.entries()) {
    for (const entry of entries) sorter.take(entry);
    if ((index + 1) % CHUNKS_PER_TURN === 0) await nextLoopTurn();
  }
  return sorter.lives;
}

class Sorter {
  readonly lives: MessageHistory[] = [];
  private readonly byKey = new Map<string, MessageHistory>();
  private readonly present = new Map<QueueRef, Set<MessageHistory>>();
  /** Those that a worker has received and still holds, the latest last. */
  private readonly held = new Set<MessageHistory>();

  take(entry: Entry): void {
    if (entry.id === "") {
      for (const life of this.present.get(entry.place) ?? []) this.extend(life, entry);
      return;
    }
    const { namespace } = entry.place;
    let life = this.byKey.get(`${namespace} ${entry.more?.previousId ?? entry.id}`);
    if (!life) {
      life = { id: entry.id, place: entry.place, text: undefined, entries: [], isOver: false };
      this.lives.push(life);
    }
    this.byKey.set(`${namespace} ${entry.id}`, life);
    if (entry.type === "sent" && entry.cause?.client) life.copyOf = this.originalOf(entry);
    if (entry.type === "refused") life.entries.push(entry);
    else this.extend(life, entry);
  }

  private extend(life: MessageHistory, entry: Entry): void {
    this.present.get(life.place)?.delete(life);
    life.entries.push(entry);
    life.id = entry.id || life.id;
    life.place = entry.place;
    life.text = entry.text ?? life.text;
    life.isOver = ENDINGS.includes(entry.type);
    if (!life.isOver)
      this.present.set(life.place, (this.present.get(life.place) ?? new Set<MessageHistory>()).add(life));

    if (life.isOver || LEASE_CHANGES.includes(entry.type) || entry.more?.from) this.held.delete(life);
    if (entry.type === "received") this.held.add(life);
    if (this.held.size > MAX_ORIGINALS) this.held.delete(this.held.values().next().value as MessageHistory);
  }

  /** A copy has the original's text: as it is, or inside a wrapper, where JSON may have escaped it. */
  private originalOf({ place, text = "" }: Entry): MessageHistory | undefined {
    const candidates = [...this.held].filter((life) => life.place !== place && life.text).reverse();
    if (candidates.length === 0) return undefined;
    const plain = plainTextOf(text);
    const wraps = (inner: string): boolean =>
      inner.length >= MIN_WRAPPED_LENGTH && (plain.includes(inner) || plain.includes(JSON.stringify(inner)));
    return (
      candidates.find((life) => life.text === text) ??
      candidates.find((life) => life.text!.length < text.length && wraps(plainTextOf(life.text!)))
    );
  }
}
