import { MemoryLevel } from "memory-level";
import type { Medium } from "./medium";

export function memoryMedium(): Medium {
  const database = new MemoryLevel();
  let acknowledgedBatches = 0;
  return {
    inMemory: true,
    fsync: false,
    async open() {
      await database.open();
      return { database, acknowledgedBatches };
    },
    close: () => database.close(),
    acknowledge: (batch) => void (acknowledgedBatches = batch),
    // A deleted row's memory is free at once.
    usedBytes: () => Promise.resolve(0),
    compact: () => Promise.resolve(),
    damaged: (symptom) => new Error(`The in-memory store is damaged: ${symptom}`),
  };
}
