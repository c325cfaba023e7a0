import { type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { MemoryReservation } from "../engine/budget";
import type { Answer } from "../sandbox/outcome";
import { RequestContext, REQUEST_BYTES } from "../sandbox/request-context";
import type { Sandbox } from "../sandbox/sandbox";
import { readBody } from "./body";
import { type Reply, send } from "./reply";
import { SocketConnection } from "./socket-connection";

const holdsBySocket = new WeakMap<Socket, Set<MemoryReservation>>();

/** The passage of an HTTP request. */
export class HttpExchange extends RequestContext {
  constructor(
    sandbox: Sandbox,
    readonly incoming: IncomingMessage,
    readonly response: ServerResponse,
    protocol?: string,
  ) {
    super(sandbox, new SocketConnection(incoming.socket), protocol);
  }

  /** How the client reaches the server, which inside a container is not how the server sees itself. */
  get origin(): string {
    const { socket, headers } = this.incoming;
    return `${"encrypted" in socket ? "https" : "http"}://${headers.host ?? `localhost:${socket.localPort}`}`;
  }

  readBody(limitBytes: number): Buffer | Promise<Buffer> {
    return readBody(this.incoming, limitBytes, this.memory);
  }

  async serve(
    answer: () => Answer<Reply> | Promise<Answer<Reply>>,
    refuse: (error: unknown) => Answer<Reply>,
  ): Promise<void> {
    const reply = await this.respond(answer, refuse);
    if (reply) send(this.response, reply);
    this.reserveUntilSent(reply?.body?.length ?? 0);
  }

  /** For after the reply has been ended. From now on the request holds only that. */
  reserveUntilSent(replyBytes: number): void {
    const { memory } = this;
    const { socket } = this.incoming;
    memory.release();
    if (socket.destroyed || this.response.writableFinished) return;
    memory.add(REQUEST_BYTES + replyBytes);
    const holds = holdsOf(socket).add(memory);
    this.response.on("finish", () => {
      holds.delete(memory);
      memory.release();
    });
  }
}

/** A pipelined response that never got its turn emits nothing when the socket closes, so the socket is watched. */
function holdsOf(socket: Socket): Set<MemoryReservation> {
  const known = holdsBySocket.get(socket);
  if (known) return known;
  const holds = new Set<MemoryReservation>();
  holdsBySocket.set(socket, holds);
  socket.once("close", () => holds.forEach((memory) => memory.release()));
  return holds;
}
