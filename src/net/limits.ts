import { KIB, MINUTE, SECOND } from "../util/units";

/** Room for 8 KiB of metadata in the shortest names, each with its "x-ms-meta-". */
export const MAX_HEADER_BYTES = 96 * KIB;
export const MAX_CONNECTIONS = 10_000;

/** For a request to arrive whole, and for a client to take more of a reply. */
export const STALL_TIMEOUT_MS = 30 * SECOND;
/** Longer than any SDK keeps an idle connection, so that the client is always the one to close it. */
export const KEEP_ALIVE_MS = 10 * MINUTE;
export const SHUTDOWN_GRACE_MS = 5 * SECOND;
