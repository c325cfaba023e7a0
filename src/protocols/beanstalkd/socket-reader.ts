import type { Socket } from "node:net";
import { STALL_TIMEOUT_MS } from "../../net/limits";
import { clearTimeout, setTimeout } from "../../util/real-time";
import { KIB } from "../../util/units";

export const MAX_LINE_BYTES = 224;
/** Past this, the rest waits in the kernel, and then the client waits. */
const MAX_BUFFERED_BYTES = 16 * KIB;
const CRLF = Buffer.from("\r\n");
const EMPTY = Buffer.alloc(0);

export interface CommandLine {
  /** Of an overlong line, only the start. */
  text: string;
  isOverlong: boolean;
}

/**
 * A socket's bytes as lines and as bodies of a given length, however they were split. What is cut off by the end is dropped.
 * A line or body that takes too long to arrive ends the input.
 */
export class SocketReader {
  hasStalled = false;
  isEnded = false;
  private deadline: NodeJS.Timeout | undefined;
  private buffer: Buffer = EMPTY;
  private overlongStart: string | undefined;
  private wake: (() => void) | undefined;

  constructor(private readonly socket: Socket) {
    socket.on("end", () => this.end()).on("close", () => this.end());
    socket.on("data", (chunk: Buffer) => {
      const isBacklog = this.buffer.length > 0;
      this.buffer = isBacklog ? Buffer.concat([this.buffer, chunk]) : chunk;
      if (isBacklog && this.buffer.length > MAX_BUFFERED_BYTES) socket.pause();
      this.wakeReader();
    });
  }

  get hasMore(): boolean {
    return this.buffer.length > 0;
  }

  /** Undefined if no whole line has come yet. */
  takeLine(): CommandLine | undefined {
    if (!this.hasMore) return undefined;
    const end = this.buffer.indexOf(CRLF);
    if (end >= 0) {
      const isOverlong = this.overlongStart !== undefined || end + CRLF.length > MAX_LINE_BYTES;
      const text = this.overlongStart ?? this.buffer.toString("latin1", 0, Math.min(end, MAX_LINE_BYTES));
      this.overlongStart = undefined;
      this.drop(end + CRLF.length);
      this.clearDeadline();
      return { text, isOverlong };
    }
    if (this.buffer.length >= MAX_LINE_BYTES) {
      this.overlongStart ??= this.buffer.toString("latin1", 0, MAX_LINE_BYTES);
      // Its last byte may be the first half of the line's end.
      this.drop(this.buffer.length - 1);
    }
    if (!this.isEnded) this.startDeadline();
    return undefined;
  }

  /** Resolves when more has come, or the input has ended. */
  more(): Promise<void> {
    if (this.socket.isPaused()) this.socket.resume();
    return new Promise((resolve) => (this.wake = resolve));
  }

  /** Gives them to `consume` as they come. Resolves with whether all came. */
  async bytes(count: number, consume: (part: Buffer) => void): Promise<boolean> {
    for (let left = count; ; await this.more()) {
      const part = left < this.buffer.length ? this.buffer.subarray(0, left) : this.buffer;
      this.drop(part.length);
      if (part.length > 0) consume(part);
      left -= part.length;
      if (left === 0) this.clearDeadline();
      if (left === 0 || this.isEnded) return left === 0;
      this.startDeadline();
    }
  }

  private end(): void {
    this.isEnded = true;
    this.clearDeadline();
    this.wakeReader();
  }

  /** Resolving a promise a second time is slow, since V8 reports it to Node. */
  private wakeReader(): void {
    this.wake?.();
    this.wake = undefined;
  }

  private startDeadline(): void {
    this.deadline ??= setTimeout(() => {
      this.hasStalled = true;
      this.end();
    }, STALL_TIMEOUT_MS);
  }

  private clearDeadline(): void {
    clearTimeout(this.deadline);
    this.deadline = undefined;
  }

  private drop(count: number): void {
    this.buffer = count < this.buffer.length ? this.buffer.subarray(count) : EMPTY;
  }
}
