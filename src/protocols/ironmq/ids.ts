import type { Message } from "../../engine/message";
import { randomInt } from "../../util/random";
import { realNow } from "../../util/real-time";

/** Makes ids of 19 digits, so that a client that reads one into a double fails here as it would there. */
const IDS_PER_MS = 4_000_000;
const HALF_DIGITS = 16;

/** Starting from the time keeps it ahead of every earlier process's, with nothing to store. */
let lastId = BigInt(realNow()) * BigInt(IDS_PER_MS) + BigInt(randomInt(0, IDS_PER_MS));

export function newMessageId(): string {
  return String(++lastId);
}

/** The messages of one reserve share a token, so the sequence tells their reservations apart. */
export function reservationOf({ token, sequence }: Readonly<Message>): string {
  return token.toString(16).padStart(HALF_DIGITS, "0") + sequence.toString(16).padStart(HALF_DIGITS, "0");
}

export function tokenIn(reservation: string | undefined): number | undefined {
  return parseInt(reservation?.slice(0, HALF_DIGITS) ?? "", 16) || undefined;
}
