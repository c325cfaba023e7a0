import { type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Hold } from "../engine/budget";
import { type Answer, Passage, REQUEST_BYTES } from "../realm/passage";
import type { Realm } from "../realm/realm";
import { readBody } from "./body";
import { type Reply, send } from "./reply";
import { SocketWire } from "./socket-wire";

const holdsBySocket = new WeakMap<Socket, Set<Hold>>();

/** The passage of an HTTP request. */
export class Exchange extends Passage {
  constructor(
    realm: Realm,
    readonly incoming: IncomingMessage,
    readonly response: ServerResponse,
    protocol?: string,
  ) {
    super(realm, new SocketWire(incoming.socket), protocol);
  }

  /** How the client reaches the server, which inside a container is not how the server sees itself. */
  get origin(): string {
    const { socket, headers } = this.incoming;
    return `${"encrypted" in socket ? "https" : "http"}://${headers.host ?? `localhost:${socket.localPort}`}`;
  }

  readBody(limitBytes: number): Buffer | Promise<Buffer> {
    return readBody(this.incoming, limitBytes, this.hold);
  }

  async serve(
    answer: () => Answer<Reply> | Promise<Answer<Reply>>,
    refuse: (error: unknown) => Answer<Reply>,
  ): Promise<void> {
    const reply = await this.respond(answer, refuse);
    if (reply) send(this.response, reply);
    this.holdUntilSent(reply?.body?.length ?? 0);
  }

  /** For after the reply has been ended. From now on the request holds only that. */
  holdUntilSent(replyBytes: number): void {
    const { hold } = this;
    const { socket } = this.incoming;
    hold.release();
    if (socket.destroyed || this.response.writableFinished) return;
    hold.add(REQUEST_BYTES + replyBytes);
    const holds = holdsOf(socket).add(hold);
    this.response.on("finish", () => {
      holds.delete(hold);
      hold.release();
    });
  }
}

/** A pipelined response that never got its turn emits nothing when the socket closes, so the socket is watched. */
function holdsOf(socket: Socket): Set<Hold> {
  const known = holdsBySocket.get(socket);
  if (known) return known;
  const holds = new Set<Hold>();
  holdsBySocket.set(socket, holds);
  socket.once("close", () => holds.forEach((hold) => hold.release()));
  return holds;
}
