import type { IncomingMessage } from "node:http";
import { secretsMatch } from "../../support/secrets";
import { ControlError } from "../errors";

export interface GuardOptions {
  /** The address that the server listens on. */
  host: string;
  token: string | undefined;
}

const LOOPBACK = /^(([\w-]+\.)*localhost\.?|(::ffff:)?127(\.\d{1,3}){3}|\[?::1\]?)$/i;

/** Keeps out web pages of other sites, whether they call us by our name or point a name of theirs at us. */
export function checkSite({ headers: { host = "", origin } }: IncomingMessage, options: GuardOptions): void {
  if (LOOPBACK.test(options.host) && !LOOPBACK.test(host.replace(/:\d+$/, ""))) {
    throw new ControlError(
      "Forbidden",
      "This server listens on loopback, so use localhost or 127.0.0.1 in the URL.",
    );
  }
  if (origin !== undefined && origin.replace(/^https?:\/\//, "").toLowerCase() !== host.toLowerCase()) {
    throw new ControlError("Forbidden", "Pages of other sites may not use the control API.");
  }
}

export function checkToken({ headers }: IncomingMessage, { token }: GuardOptions): void {
  const given = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
  if (token === undefined || secretsMatch(given ?? "", token)) return;
  const problem =
    given === undefined ? "needs its token, as Authorization: Bearer TOKEN" : "has a different token";
  throw new ControlError(
    "Unauthorized",
    `The control API ${problem}. The server says at start where its token is.`,
  );
}
