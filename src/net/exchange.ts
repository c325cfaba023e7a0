import { type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { MemoryReservation } from "../engine/budget";
import { type Answer, Failure } from "../sandbox/outcome";
import { RequestContext, REQUEST_BYTES } from "../sandbox/request-context";
import type { Sandbox } from "../sandbox/sandbox";
import { type Reply, send } from "./reply";
import { SocketConnection } from "./socket-connection";

const EMPTY = Buffer.alloc(0);
/** A Buffer's own weight, which is what counts when a body comes a byte at a time. */
const CHUNK_OVERHEAD_BYTES = 200;
const reservationsBySocket = new WeakMap<Socket, Set<MemoryReservation>>();

/** The context of one HTTP request, with its body and its response. */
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

  /** After a refusal the rest is read and dropped, because a client that is cut off never sees the error. */
  readBody(limitBytes: number): Buffer | Promise<Buffer> {
    const { incoming: request, memory } = this;
    const tooLarge = (): Failure =>
      new Failure("tooLarge", `The request body is larger than ${limitBytes} bytes.`);
    const declaredBytes = Number(request.headers["content-length"] ?? 0);
    if (declaredBytes > limitBytes) throw tooLarge();
    if (declaredBytes === 0 && !request.headers["transfer-encoding"]) return EMPTY;

    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let size = 0;
      const onData = (chunk: Buffer): void => {
        size += chunk.length;
        memory.add(chunk.length + CHUNK_OVERHEAD_BYTES);
        if (size <= limitBytes && memory.pool.freeBytes >= 0) return void chunks.push(chunk);
        request.off("data", onData).resume();
        chunks.length = 0;
        reject(size > limitBytes ? tooLarge() : memory.pool.refusal());
      };
      request.on("data", onData);
      request.on("end", () => resolve(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks)));
      request.on("error", () =>
        reject(new Failure("malformed", "The client left before its request was complete.")),
      );
    });
  }

  async serve(
    answer: () => Answer<Reply> | Promise<Answer<Reply>>,
    refuse: (error: unknown) => Answer<Reply>,
  ): Promise<void> {
    const reply = await this.respond(answer, refuse);
    if (reply) send(this.response, reply);
    this.reserveUntilSent(reply?.body?.length ?? 0);
  }

  /** For after the reply has been ended. From now on only the reply counts against the memory budget. */
  reserveUntilSent(replyBytes: number): void {
    const { memory } = this;
    const { socket } = this.incoming;
    memory.release();
    if (socket.destroyed || this.response.writableFinished) return;
    memory.add(REQUEST_BYTES + replyBytes);
    const reservations = reservationsOf(socket).add(memory);
    this.response.on("finish", () => {
      reservations.delete(memory);
      memory.release();
    });
  }
}

/** A pipelined response that was never sent emits nothing when the socket closes, so the socket is watched. */
function reservationsOf(socket: Socket): Set<MemoryReservation> {
  const known = reservationsBySocket.get(socket);
  if (known) return known;
  const reservations = new Set<MemoryReservation>();
  reservationsBySocket.set(socket, reservations);
  socket.once("close", () => reservations.forEach((memory) => memory.release()));
  return reservations;
}
