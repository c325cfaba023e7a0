/** All that a request needs to know of the connection that it came on. */
export interface Connection {
  readonly client: string;
  /** Only its identity matters: it is the same for all the requests of one connection. */
  readonly socket: object;
  readonly isGone: boolean;
  /** Returns the way to stop listening. */
  onGone(listener: () => void): () => void;
  cut(): void;
}

/** For a request that the emulator makes of itself: nobody can leave, and there is nothing to cut. */
export function internalConnection(client: string): Connection {
  return { client, socket: {}, isGone: false, onGone: () => () => {}, cut() {} };
}
