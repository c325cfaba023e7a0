import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { connectionString, isPrivate } from "../azure/accounts";
import type { EmulatorOptions } from "../options";
import type { Server } from "../server";
import { consoleLog } from "./console-log";
import { type Flags, readServerSettings } from "./server-flags";

export async function serve(flags: Flags): Promise<void> {
  const settings = readServerSettings(flags, process.env);
  // A second signal finds no listener, and so ends the process at once.
  const stopRequested = new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  const { startServer } = await import("../server");
  const server = await startServer({ ...settings.options, log: consoleLog(settings, process.stdout) });

  const lines = [`Azure Queue service is successfully listening at ${server.origin}`];
  if (!settings.silent) lines.push(...describe(server, settings.options));
  console.log(lines.join("\n"));
  for (const warning of warningsAbout(server, settings.options)) console.error(`Warning: ${warning}`);

  await stopRequested;
  await server.stop();
}

/** A file that other programs can be told to trust, if the certificate is one that we made. */
export function certificateFile({ certificate }: Server, { cert }: EmulatorOptions): string | undefined {
  if (!certificate || cert !== undefined) return undefined;
  if (certificate.file) return certificate.file;
  const directory = fs.mkdtempSync(path.join(tmpdir(), "queuestone-"));
  process.once("exit", () => fs.rmSync(directory, { recursive: true, force: true }));
  certificate.file = path.join(directory, "certificate.pem");
  fs.writeFileSync(certificate.file, certificate.pem);
  return certificate.file;
}

function describe(server: Server, options: EmulatorOptions): string[] {
  const lines = server.accounts.map((account) => {
    const shown = isPrivate(account) ? { ...account, key: "<key>" } : account;
    return `Connection string: ${connectionString(shown, server.origin)}`;
  });
  lines.push(`Data: ${options.location === undefined ? "in memory" : path.resolve(options.location)}`);
  const file = certificateFile(server, options);
  if (file) {
    lines.push(
      `Certificate: ${file}`,
      "  To trust it, set NODE_EXTRA_CA_CERTS (Node), REQUESTS_CA_BUNDLE (Python) or SSL_CERT_FILE (Go, .NET on",
      "  Linux) to that path, or import it into your system's or Java's trust store.",
    );
  }
  return lines;
}

function warningsAbout({ accounts, certificate }: Server, { oauth }: EmulatorOptions): string[] {
  const warnings: string[] = [];
  if (oauth && !certificate) warnings.push("bearer tokens are refused over HTTP, as on Azure. Add --https.");
  if (oauth && accounts.some(isPrivate)) {
    warnings.push(
      "--oauth does not check token signatures, so whoever can reach the port needs no account key.",
    );
  }
  return warnings;
}
