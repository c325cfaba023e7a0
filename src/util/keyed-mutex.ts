import { deferred } from "./deferred";

/** Work that shares a key is done in order of arrival, and other work alongside. */
export class KeyedMutex {
  private readonly latest = new Map<string, Promise<void>>();

  async runExclusive<Result>(keys: string[], work: () => Promise<Result>): Promise<Result> {
    const earlier = new Set(keys.flatMap((key) => this.latest.get(key) ?? []));
    const { promise: done, resolve } = deferred();
    for (const key of keys) this.latest.set(key, done);
    try {
      for (const previous of earlier) await previous;
      return await work();
    } finally {
      for (const key of keys) if (this.latest.get(key) === done) this.latest.delete(key);
      resolve();
    }
  }
}
