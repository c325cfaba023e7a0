// How messages and requests read on a terminal.
import { PROTOCOLS } from "../protocols/parts";
import type { RequestInfo } from "../kit/history/schemas";
import type { MessageInfo } from "../kit/queues/schemas";
import { timeOfDay } from "../kit/history/wording";
import { plainTextOf } from "../util/decoding";
import { printable } from "../util/log";
import { plural } from "../util/plural";

const BYTES_SHOWN = 16;

/** `form` says how it is stored, where that is not as it reads. `raw` leaves it as the control API gives it. */
export function bodyOf({ text, binary }: MessageInfo, raw = false): { text: string; form?: string } {
  if (binary) {
    const bytes = Buffer.from(text, "base64");
    const hex = bytes.toString("hex", 0, BYTES_SHOWN).replace(/..(?!$)/g, "$& ");
    return {
      text: raw ? text : hex + (bytes.length > BYTES_SHOWN ? " …" : ""),
      form: `binary, ${plural(bytes.length, "byte")}`,
    };
  }
  const plain = raw ? text : plainTextOf(text);
  return { text: plain, form: plain === text ? undefined : "base64" };
}

export function originOf({
  deadLetteredFrom: queue,
  deadLetteredFromRegion: region,
}: MessageInfo): string | undefined {
  return region ? `${queue} in ${region}` : queue;
}

export function messageLine(message: MessageInfo, raw?: boolean): string {
  const { insertedAt, id, state, priority, group } = message;
  const { text, form } = bodyOf(message, raw);
  const origin = originOf(message);
  const notes = [
    state !== "ready" && state,
    priority !== undefined && `priority ${priority}`,
    group !== undefined && `group ${group}`,
    origin && `dead letter from ${origin}`,
    form,
  ].filter(Boolean);
  return printable(
    `${timeOfDay(insertedAt)}  ${id}  ${notes.length > 0 ? `(${notes.join("; ")})  ` : ""}${text}`,
  );
}

export function requestLine(request: RequestInfo): string {
  const { time, client, worker, protocol, operation, queue, status, outcome, reason } = request;
  const hasStatus = status > 0 && !PROTOCOLS.find(({ name }) => name === protocol)?.lacksStatus;
  return printable(
    `${timeOfDay(time)}  ${worker ?? client}  ${operation.padEnd(18)}  ${queue.padEnd(16)}  ${hasStatus ? `${status} ` : ""}${outcome}${reason ? `: ${reason}` : ""}`,
  );
}
