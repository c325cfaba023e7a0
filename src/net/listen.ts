// Ports and sockets: listening and draining, TLS, and HTTP's bodies and replies.
import type { AddressInfo, Server, Socket } from "node:net";
import { codeOf, messageOf, UsageError } from "../util/errors";
import { clearInterval, clearTimeout, setInterval, setTimeout } from "../util/real-time";
import { MAX_CONNECTIONS, SHUTDOWN_GRACE_MS } from "./limits";

export interface ListenOptions {
  host: string;
  port: number;
  /** The flag that changes the port, for the error when it is taken. */
  portFlag: string;
}

export interface Listener {
  /** Host and port, as a client on this machine reaches them. */
  authority: string;
  port: number;
  /** Resolves when the requests in flight have been answered. */
  close(): Promise<void>;
}

const IDLE_SWEEP_MS = 10;
const openListeners = new Set<{ port: number }>();

/** Whether any emulator in this process listens on it. */
export function isOwnPort(port: number): boolean {
  return [...openListeners].some((listener) => listener.port === port);
}

/** While the listener closes, `closeIdle` is called again and again. */
export async function listen(
  server: Server,
  options: ListenOptions,
  closeIdle: (sockets: Set<Socket>) => void,
): Promise<Listener> {
  const sockets = new Set<Socket>();
  server.maxConnections = MAX_CONNECTIONS;
  server.on("connection", (socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  await new Promise<void>((resolve, reject) => {
    server.once("error", (error) => reject(explainListenError(error, options)));
    // Some systems would take ::1, and connection strings have 127.0.0.1.
    const host = options.host.toLowerCase() === "localhost" ? "127.0.0.1" : options.host;
    server.listen({ host, port: options.port, backlog: 4096 }, resolve);
  });
  const close = async (): Promise<void> => {
    const sweep = setInterval(closeIdle, IDLE_SWEEP_MS, sockets);
    const deadline = setTimeout(() => sockets.forEach((socket) => socket.destroy()), SHUTDOWN_GRACE_MS);
    await new Promise((resolve) => server.close(resolve));
    clearInterval(sweep);
    clearTimeout(deadline);
  };
  const { port } = server.address() as AddressInfo;
  const openListener = { port };
  openListeners.add(openListener);
  server.once("close", () => openListeners.delete(openListener));
  return { authority: `${reachableHost(options.host)}:${port}`, port, close };
}

function explainListenError(error: Error, { host, port, portFlag }: ListenOptions): UsageError {
  const advice: Record<string, string> = {
    EADDRINUSE: `Port ${port} on ${host} is in use. Stop what is using it, or choose another with ${portFlag}.`,
    EACCES: `This user may not listen on port ${port}. Choose another with ${portFlag}.`,
  };
  const fallback = `Cannot listen on ${host}: ${messageOf(error)}. Choose another address with --host.`;
  return new UsageError(advice[codeOf(error) ?? ""] ?? fallback, { cause: error });
}

function reachableHost(host: string): string {
  if (host === "0.0.0.0" || host === "::") return "127.0.0.1";
  return host.includes(":") ? `[${host}]` : host;
}
