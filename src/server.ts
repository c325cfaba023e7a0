import type { IncomingMessage } from "node:http";
import { type AccountOptions, checkAccounts, createAccount, DEVELOPMENT_ACCOUNT } from "./azure/accounts";
import { AzureService } from "./azure/service";
import { Engine } from "./engine/engine";
import type { Certificate } from "./http/certificate";
import { createApp, listen } from "./http/server";
import { checkOptions, type EmulatorOptions } from "./options";
import { LevelStore } from "./store/level-store";
import type { Medium } from "./store/medium";

export interface Server {
  origin: string;
  engine: Engine;
  accounts: AccountOptions[];
  certificate: Certificate | undefined;
  stop(): Promise<void>;
}

/** The one place that wires the parts together. The library and the command are both views of its result. */
export async function startServer(options: EmulatorOptions): Promise<Server> {
  checkOptions(options);
  const { host = "127.0.0.1", port = 0, strict = false, oauth = false, log } = options;
  const accountOptions = options.accounts ?? [DEVELOPMENT_ACCOUNT];
  checkAccounts(accountOptions);

  const engine = await Engine.open(new LevelStore(await mediumFor(options)), { log });
  try {
    const certificate = await certificateFor(options, host);
    const accounts = new Map(accountOptions.map((account) => [account.name, createAccount(account, engine)]));
    const azure = new AzureService({ accounts, strict, oauth, log });

    const app = createApp();
    app.use((request, response, next) => (isHealthCheck(request) ? next() : azure.handle(request, response)));
    app.get("/health", (_, response) => {
      const { failure } = engine;
      response
        .status(failure ? 503 : 200)
        .json(failure ? { status: "failing", reason: failure.message } : { status: "ok" });
    });
    const refuseMalformed = azure.refuseMalformed.bind(azure);
    const listener = await listen(app, {
      host,
      port,
      portFlag: "--port",
      tls: certificate?.tls,
      refuseMalformed,
    });

    let stopping: Promise<void> | undefined;
    const stop = (): Promise<void> => (stopping ??= listener.close().then(() => engine.close()));
    return { origin: listener.origin, engine, accounts: accountOptions, certificate, stop };
  } catch (error) {
    await engine.close();
    throw error;
  }
}

/** With the account in the host name, /health is also a queue, but every use of a queue is signed. */
function isHealthCheck({ method, url, headers }: IncomingMessage): boolean {
  const isSigned = headers.authorization !== undefined || url!.includes("sig=");
  return /^\/health\/?(\?|$)/.test(url!) && (method === "GET" || method === "HEAD") && !isSigned;
}

async function mediumFor({ location, fsync }: EmulatorOptions): Promise<Medium> {
  if (location === undefined) return (await import("./store/memory")).memoryMedium();
  return new (await import("./store/folder")).FolderMedium(location, fsync);
}

async function certificateFor(options: EmulatorOptions, host: string): Promise<Certificate | undefined> {
  const { cert, key, password, location } = options;
  if (cert === undefined && !(options.https ?? options.oauth)) return undefined;
  const { loadCertificate, selfSignedCertificate } = await import("./http/certificate");
  if (cert !== undefined) return loadCertificate({ cert, key, password });
  const directory =
    location === undefined ? undefined : (await import("./store/folder")).dataDirectory(location);
  return selfSignedCertificate(host, directory);
}
