import type { Body, Message } from "../engine/message";
import type { Store } from "../engine/store";
import { LargeMap } from "../util/large-map";
import { setImmediate } from "../util/real-time";
import { decodeBody, encodeBody } from "./rows";

const DONE = Promise.resolve();
const nothing = (): void => {};

/** The engine has everything else in memory already, so this keeps only the bodies: as bytes, outside the heap. */
export function memoryStore(): Store {
  const generations = new Map<number, LargeMap<number, Buffer>>();
  let nextBatch: Promise<void> | undefined;
  // The requests of one event loop iteration are answered together, which wakes their clients once and not once for each.
  const written = (): Promise<void> =>
    (nextBatch ??= new Promise((resolve) => setImmediate(() => resolve((nextBatch = undefined)))));
  return {
    inMemory: true,
    load: () => DONE,
    close() {
      generations.clear();
      return DONE;
    },
    written,
    writtenExceptLazy: written,
    retire: (generation) => void generations.delete(generation),
    saveBody(generation: number, { sequence }: Message, body: Body) {
      if (!generations.has(generation)) generations.set(generation, new LargeMap());
      generations.get(generation)!.set(sequence, Buffer.from(encodeBody(body)));
    },
    readBody: (generation, { sequence }) =>
      decodeBody(generations.get(generation)!.get(sequence)!.toString()),
    deleteMessage: (generation, { sequence }) => generations.get(generation)!.delete(sequence),
    saveCheckpoint: nothing,
    saveNamespace: nothing,
    saveQueue: nothing,
    deleteQueue: nothing,
    saveMessage: nothing,
    saveMessageLazily: nothing,
    saveMemo: nothing,
    deleteMemo: nothing,
    saveServedGroup: nothing,
    deleteServedGroup: nothing,
    savePendingItem: nothing,
    deletePendingItem: nothing,
  };
}
