import type { IncomingMessage } from "node:http";
import { type HostRule, isFromOtherSite } from "../net/hosts";
import { secretsMatch } from "../util/secrets";
import { ControlError } from "../util/control-error";

export interface GuardOptions {
  hosts: HostRule;
  token: string | undefined;
}

/** Keeps out web pages of other sites, whether they call us by our name or point a name of theirs at us. */
export function checkSite({ headers }: IncomingMessage, options: GuardOptions): void {
  const refusal = options.token === undefined && options.hosts.refusalOf(headers.host || undefined);
  if (refusal) throw new ControlError("Forbidden", refusal);
  if (headers.origin !== undefined && isFromOtherSite(headers))
    throw new ControlError("Forbidden", "Pages of other sites may not use the control API.");
}

export function checkToken({ headers }: IncomingMessage, { token }: GuardOptions): void {
  const given = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
  if (token === undefined || secretsMatch(given ?? "", token)) return;
  const problem =
    given === undefined ? "needs its token, as Authorization: Bearer TOKEN" : "has a different token";
  throw new ControlError(
    "Unauthorized",
    `The control API ${problem}. The server says at start where its token is.`,
    given === undefined ? { reason: "token-required" } : {},
  );
}
