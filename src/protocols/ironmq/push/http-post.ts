// One POST to a subscriber: the only connection that the emulator makes.
import type { LookupAddress } from "node:dns";
import http from "node:http";
import https from "node:https";
import { deferred } from "../../../util/deferred";
import { codeOf } from "../../../util/errors";
import { clearTimeout, setTimeout } from "../../../util/real-time";
import type { Signal } from "../../../util/signal";
import { PUSH } from "../limits";
import type { Headers } from "../model";
import { type PushGuard, PushRefusal } from "./guard";

/** `msg` goes into logs and traces, so it quotes nothing of the request or of the answer. */
export interface PushAnswer {
  /** 0 if there was no answer. */
  code: number;
  msg: string;
}

export interface PushRequest {
  url: string;
  body: Buffer;
  /** Given our end of the connection. Of two that differ only in case, the later counts. */
  headersFor(localAddress: string): Headers;
}

export function answerOf(code: number): PushAnswer {
  return { code, msg: `${code} ${http.STATUS_CODES[code] ?? ""}`.trim() };
}

/** It never rejects, follows no redirect, and reads no more than the answer's head. */
export async function postToSubscriber(
  guard: PushGuard,
  push: PushRequest,
  interruption: Signal,
  withinMs = PUSH.answerWithinMs,
): Promise<PushAnswer> {
  const { promise, resolve } = deferred<PushAnswer>();
  const fail = (msg: string): void => resolve({ code: 0, msg });
  const onError = (error: unknown): void =>
    fail(
      error instanceof PushRefusal
        ? `Not sent: the URL ${error.message}`
        : `No answer: ${codeOf(error) ?? "an error"}`,
    );
  const timer = setTimeout(() => fail(`No answer within ${withinMs} ms`), withinMs);
  const stopListening = interruption.listen(() => fail("Cut short"));
  let isOver = false;
  let request: http.ClientRequest | undefined;

  const url = new URL(push.url);
  guard
    .addressesOf(url)
    .then((addresses) => {
      if (isOver) return;
      request = open(url, addresses, push).on("error", onError);
      request.on("response", (response) => resolve(answerOf(response.on("error", onError).statusCode!)));
      request.on("close", () => fail("No answer: the connection was closed"));
    })
    .catch(onError);

  const answer = await promise;
  isOver = true;
  clearTimeout(timer);
  stopListening();
  request?.destroy();
  return answer;
}

function open(url: URL, addresses: LookupAddress[], push: PushRequest): http.ClientRequest {
  const request = (url.protocol === "https:" ? https : http).request(url, {
    method: "POST",
    // A connection of its own: no proxy, and no idle one that the subscriber is about to close.
    agent: false,
    maxHeaderSize: PUSH.maxAnswerBytes,
    // The addresses that were checked, where a second look-up could give others.
    lookup: (_, { all }, callback) =>
      void Promise.resolve().then(() =>
        all ? callback(null, addresses) : callback(null, addresses[0]!.address, addresses[0]!.family),
      ),
  });
  const send = (localAddress = ""): void => {
    // Node writes a header one byte to a character.
    for (const [name, value] of Object.entries(push.headersFor(localAddress)))
      request.setHeader(name, Buffer.from(value).toString("latin1"));
    request.end(push.body);
  };
  return request.on("socket", (socket) =>
    socket.connecting ? socket.once("connect", () => send(socket.localAddress)) : send(socket.localAddress),
  );
}
