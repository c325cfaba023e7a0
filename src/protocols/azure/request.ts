import type { IncomingMessage } from "node:http";
import type { TLSSocket } from "node:tls";
import { newRequestId } from "../../net/request-id";
import { SocketConnection } from "../../net/socket-connection";
import { splitUrl } from "../../util/urls";
import { QueryParameters } from "./query";
import { isVersion, NEWEST_KNOWN_VERSION } from "./versions";

/** What a request says, before anything is checked. */
export class AzureRequest {
  readonly id = newRequestId();
  readonly method: string;
  /** As it was sent. Routing changes the one in `incoming`. */
  readonly url: string;
  /** Still percent-encoded, as it is signed. */
  readonly path: string;
  readonly query: QueryParameters;
  /** The version that the client names, in the header or through its SAS. */
  readonly statedVersion: string | undefined;
  /** The version to answer in. Undefined if the stated one is not a version. */
  readonly version: string | undefined;

  /** The key that signed it, or the id of the key that its bearer token was made from. */
  signer: Buffer | string | undefined;

  constructor(readonly incoming: IncomingMessage) {
    // A client that takes us for its proxy sends the whole URL.
    this.url = incoming.url!.startsWith("/") ? incoming.url! : incoming.url!.replace(/^\w+:\/\/[^/?]*/, "");
    const { path, query } = splitUrl(this.url);
    this.method = incoming.method!;
    this.path = path || "/";
    this.query = new QueryParameters(query);
    const stated = this.header("x-ms-version") ?? this.query.get("api-version") ?? this.sasVersion();
    this.statedVersion = stated;
    this.version = stated === undefined ? NEWEST_KNOWN_VERSION : isVersion(stated) ? stated : undefined;
  }

  header(lowerCaseName: string): string | undefined {
    return this.incoming.headers[lowerCaseName] as string | undefined;
  }

  get isHttps(): boolean {
    return (this.incoming.socket as TLSSocket).encrypted === true;
  }

  /** Whether a browser sent it for a page at the same address, which CORS rules have no say over. */
  get isFromPageAtItsHost(): boolean {
    const origin = this.header("origin");
    if (origin !== undefined) return origin.replace(/^https?:\/\//, "") === this.header("host");
    return this.header("user-agent")?.startsWith("Mozilla/") ?? false;
  }

  get clientAddress(): string {
    return new SocketConnection(this.incoming.socket).client;
  }

  private sasVersion(): string | undefined {
    const version = this.query.get("sv");
    return version !== undefined && isVersion(version) ? version : undefined;
  }
}
