import { once } from "node:events";
import net from "node:net";
import { afterThisTest } from "./emulator";

export type Stalker = Awaited<ReturnType<typeof stalker>>;

/** A bare client. Text is one character a byte, and a reply comes without its last line ending. */
export async function stalker({ port }: { port: number }) {
  const socket = net.connect({ host: "127.0.0.1", port, noDelay: true }).setEncoding("latin1");
  afterThisTest(() => socket.destroy());
  let received = "";
  let wake = () => {};
  socket.on("data", (text) => ((received += text), wake()));
  socket.on("close", () => wake()).on("error", () => {});
  await once(socket, "connect");
  const write = (text: string) => socket.write(text, "latin1");
  const reply = async (): Promise<string> => {
    for (;;) {
      const head = /^(?:(?:RESERVED \d+|FOUND \d+|OK) (\d+)|.*)\r\n/.exec(received);
      const length = head ? head[0].length + (head[1] ? Number(head[1]) + 2 : 0) : Infinity;
      if (received.length >= length) {
        const whole = received.slice(0, length - 2);
        received = received.slice(length);
        return whole;
      }
      if (socket.destroyed) return "(closed)";
      await new Promise<void>((resolve) => (wake = resolve));
    }
  };
  const say = (command: string) => (write(`${command}\r\n`), reply());
  const stats = async (command: string) =>
    Object.fromEntries(
      [...(await say(command)).matchAll(/^(\S+): (.*)$/gm)].map(([, key, value]) => [key, value]),
    );
  return { socket, write, reply, say, stats };
}
