import path from "node:path";
import { protocolInfoOf } from "../api/server-info";
import type { EmulatorOptions } from "../options";
import type { Server } from "../server";
import { describeShift } from "../util/duration";
import { plural } from "../util/plural";
import { waysToConnect } from "./environment";
import { noticesOfUnreadData } from "./predecessors";
import { scratchFile } from "./scratch-file";
import { DEFAULT_LOCATION, type ServerSettings } from "./server-flags";

/** What the command says once it serves. */
export function announce(
  server: Server,
  { options, silent }: ServerSettings,
  print: (text: string) => void,
): void {
  const ways = waysToConnect(protocolInfoOf(server.main, false), server.origin);
  const details = silent ? [] : [...ways.flatMap(({ banner }) => banner), ...describe(server, options)];
  print([...ways.map(({ readyLine }) => readyLine), ...details, ...essentials(server, options)].join("\n"));
  for (const warning of server.warnings) console.error(`Warning: ${warning}`);
  if (options.location === undefined) return;
  // Whoever names no folder has had the other emulator's data in the working one.
  const folder = options.location === DEFAULT_LOCATION ? "." : options.location;
  for (const notice of noticesOfUnreadData(folder)) console.error(`Notice: ${notice}`);
}

function describe({ origin, seeded }: Server, { location }: EmulatorOptions): string[] {
  const lines = [
    `Dashboard: ${origin}/`,
    `Data: ${location === undefined ? "in memory" : path.resolve(location)}`,
  ];
  if (seeded) {
    const { createdQueues, messages, changedQueues, skippedQueues } = seeded;
    const changed = changedQueues ? `${changedQueues} given new settings, ` : "";
    lines.push(
      `Seed: ${plural(createdQueues, "queue")} created with ${plural(messages, "message")}, ${changed}${skippedQueues} left as they were`,
    );
  }
  return lines;
}

/** What a user cannot do without, and so is told even under --silent. */
function essentials({ certificate, token, main }: Server, options: EmulatorOptions): string[] {
  const lines: string[] = [];
  if (certificate && options.cert === undefined) {
    lines.push(
      `Certificate: ${certificate.file ?? scratchFile("certificate.pem", certificate.pem)}`,
      "  To trust it, set NODE_EXTRA_CA_CERTS (Node), REQUESTS_CA_BUNDLE (Python) or SSL_CERT_FILE (Go, .NET on",
      "  Linux) to that path, or import it into your system's or Java's trust store.",
    );
  }
  if (token && options.token === undefined) {
    lines.push(
      `The control API's token is in ${token.file ?? scratchFile("control-token", `${token.value}\n`)}`,
    );
  }
  const shift = describeShift(main.engine.clock.snapshot());
  if (shift) lines.push(`The clock is shifted: it is ${shift}. \`queuestone clock real\` sets it right.`);
  return lines;
}
