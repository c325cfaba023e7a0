import { nextTurn } from "../support/real-time";
import { plainTextOf } from "../support/search";
import type { Entry, Place } from "./history";

/** All that the history has of one message, across the queues that it has been in. */
export interface Life {
  id: string;
  /** Where it is, or last was. */
  place: Place;
  text: string | undefined;
  entries: Entry[];
  isOver: boolean;
  copyOf?: Life;
}

const ENDINGS: Entry["type"][] = ["deleted", "expired", "cleared"];
const LEASE_CHANGES: Entry["type"][] = ["received", "lapsed", "released", "buried"];
const CHUNKS_PER_TURN = 50;
/** How many of the latest leases a sent message is compared with. */
const MAX_ORIGINALS = 64;
/** A shorter text could be inside another by chance. */
const MIN_WRAPPED_LENGTH = 6;

/** Sorts a history's entries by message, oldest message first. Requests are served meanwhile. */
export async function livesOf(chunks: Entry[][]): Promise<Life[]> {
  const sorter = new Sorter();
  for (const [index, entries] of chunks.entries()) {
    for (const entry of entries) sorter.take(entry);
    if ((index + 1) % CHUNKS_PER_TURN === 0) await nextTurn();
  }
  return sorter.lives;
}

class Sorter {
  readonly lives: Life[] = [];
  private readonly byKey = new Map<string, Life>();
  private readonly present = new Map<Place, Set<Life>>();
  /** Those that a worker has received and still holds, the latest last. */
  private readonly held = new Set<Life>();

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

  private extend(life: Life, entry: Entry): void {
    this.present.get(life.place)?.delete(life);
    life.entries.push(entry);
    life.id = entry.id || life.id;
    life.place = entry.place;
    life.text = entry.text ?? life.text;
    life.isOver = ENDINGS.includes(entry.type);
    if (!life.isOver)
      this.present.set(life.place, (this.present.get(life.place) ?? new Set<Life>()).add(life));

    if (life.isOver || LEASE_CHANGES.includes(entry.type) || entry.more?.from) this.held.delete(life);
    if (entry.type === "received") this.held.add(life);
    if (this.held.size > MAX_ORIGINALS) this.held.delete(this.held.values().next().value as Life);
  }

  /** A copy has the original's text: as it is, or inside a wrapper, where JSON may have escaped it. */
  private originalOf({ place, text = "" }: Entry): Life | undefined {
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
