import path from "node:path";
import { connectionString, DEVELOPMENT_ACCOUNT } from "../azure/accounts";
import type { EmulatorOptions } from "../options";
import type { Server } from "../server";
import { describeShift } from "../support/duration";
import { plural } from "../support/plural";
import { withPort } from "../support/urls";
import { scratchFile } from "./scratch-file";
import type { ServerSettings } from "./server-flags";

/** What the command says once it serves. */
export function announce(server: Server, { options, silent }: ServerSettings): void {
  const lines = [`Azure Queue service is successfully listening at ${server.origin}`];
  if (server.info.sqs)
    lines.push(`SQS service is successfully listening at ${withPort(server.origin, server.info.sqs.port)}`);
  if (!silent) lines.push(...describe(server, options));
  console.log([...lines, ...essentials(server, options)].join("\n"));
  for (const warning of warningsAbout(server, options)) console.error(`Warning: ${warning}`);
}

function describe({ info, origin, seeded }: Server, { location }: EmulatorOptions): string[] {
  const lines = info.accounts.map(({ name, key }) => {
    const shown = key === DEVELOPMENT_ACCOUNT.key ? key : "<key>";
    return `Connection string: ${connectionString({ name, key: shown }, origin)}`;
  });
  lines.push(
    `Dashboard: ${origin}/`,
    `Data: ${location === undefined ? "in memory" : path.resolve(location)}`,
  );
  if (seeded) {
    const { createdQueues, messages, skippedQueues } = seeded;
    lines.push(
      `Seed: ${plural(createdQueues, "queue")} created with ${plural(messages, "message")}, ${skippedQueues} left as they were`,
    );
  }
  return lines;
}

/** What a user cannot do without, and so is told even under --silent. */
function essentials({ certificate, token, engine }: Server, options: EmulatorOptions): string[] {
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
  const shift = describeShift(engine.clock.snapshot());
  if (shift) lines.push(`The clock is shifted: it is ${shift}. \`queuestone clock real\` sets it right.`);
  return lines;
}

function warningsAbout({ info, certificate }: Server, { oauth }: EmulatorOptions): string[] {
  const warnings: string[] = [];
  if (oauth && !certificate) warnings.push("bearer tokens are refused over HTTP, as on Azure. Add --https.");
  if (oauth && info.accounts.some(({ key }) => key !== DEVELOPMENT_ACCOUNT.key)) {
    warnings.push(
      "--oauth does not check token signatures, so whoever can reach the port needs no account key.",
    );
  }
  return warnings;
}
