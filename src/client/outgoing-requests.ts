import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { ClientRequest } from "node:http";

type Listener = (message: unknown) => void;

/** Calls to the file system and DNS, and connections that are being made. */
const PENDING_WORK = /Req|ConnectWrap/;

export function hasPendingSystemCalls(): boolean {
  return process.getActiveResourcesInfo().some((name) => PENDING_WORK.test(name));
}

/** Follows the requests that this process makes, to any server, with node:http or with fetch. */
export class OutgoingRequests {
  begun = 0;
  private readonly underWay = new Set<unknown>();
  private readonly listeners: [string, Listener][];

  constructor() {
    const requestOf = (message: unknown): ClientRequest => (message as { request: ClientRequest }).request;
    const onHttp: Listener = (message) => {
      const request = requestOf(message);
      if (this.begin(request)) request.once("close", () => this.underWay.delete(request));
    };
    const onFetchEnd: Listener = (message) => void this.underWay.delete(requestOf(message));
    this.listeners = [
      ["http.client.request.created", onHttp],
      // Older releases of Node have only this one, which comes later.
      ["http.client.request.start", onHttp],
      ["undici:request:create", (message) => void this.begin(requestOf(message))],
      ["undici:request:trailers", onFetchEnd],
      ["undici:request:error", onFetchEnd],
    ];
    for (const listener of this.listeners) subscribe(...listener);
  }

  /** A long poll that the server has parked is no work. */
  isIdle(longPolls: number): boolean {
    return this.underWay.size <= longPolls && !hasPendingSystemCalls();
  }

  /** For requests that may never end, such as streams. */
  giveUp(): void {
    this.underWay.clear();
  }

  stop(): void {
    for (const listener of this.listeners) unsubscribe(...listener);
  }

  private begin(request: { path: string }): boolean {
    if (request.path.startsWith("/_api/") || this.underWay.has(request)) return false;
    this.underWay.add(request);
    this.begun++;
    return true;
  }
}
