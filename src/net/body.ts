import type { IncomingMessage } from "node:http";
import type { MemoryReservation } from "../engine/budget";
import { Failure } from "../sandbox/outcome";

const EMPTY = Buffer.alloc(0);
/** A Buffer's own weight, which is what counts when a body comes a byte at a time. */
const CHUNK_OVERHEAD_BYTES = 200;

/** After a refusal the rest is read and dropped, because a client that is cut off never sees the error. */
export function readBody(
  request: IncomingMessage,
  limitBytes: number,
  memory: MemoryReservation,
): Buffer | Promise<Buffer> {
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
