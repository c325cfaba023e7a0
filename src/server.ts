import { checkAccounts, DEVELOPMENT_ACCOUNT, isPrivate } from "./azure/accounts";
import { AzureService } from "./azure/service";
import { localTransport } from "./control/client/local";
import type { Transport } from "./control/client/transport";
import type { ControlledServer } from "./control/operations/scope";
import { Realms } from "./control/realms";
import { generatedToken, type Token } from "./control/token";
import type { SeedResult, ServerInfo } from "./control/types";
import { Capacity } from "./engine/capacity";
import { Engine } from "./engine/engine";
import type { Certificate } from "./http/certificate";
import { listen, type Listener } from "./http/server";
import { checkOptions, type EmulatorOptions } from "./options";
import { mainApp } from "./routing";
import { LevelStore } from "./store/level-store";
import type { Medium } from "./store/medium";

export interface Server {
  origin: string;
  /** With every key, unlike what the control API gives. */
  info: Pick<ServerInfo, "accounts" | "sqs">;
  engine: Engine;
  certificate: Certificate | undefined;
  token: Token | undefined;
  transport: Transport;
  seeded: SeedResult | undefined;
  stop(): Promise<void>;
}

/** The one place that wires the parts together. The library and the command are both views of its result. */
export async function startServer(options: EmulatorOptions): Promise<Server> {
  checkOptions(options);
  const { host = "127.0.0.1", port = 0, strict = false, oauth = false, pathStyleOnly = false, log } = options;
  const accounts = options.accounts ?? [DEVELOPMENT_ACCOUNT];
  checkAccounts(accounts);
  const isProtected = options.token !== undefined || accounts.some(isPrivate);

  const capacity = new Capacity();
  const openEngine = (medium: Medium): Promise<Engine> =>
    Engine.open(new LevelStore(medium), { capacity, log });
  const medium = await mediumFor(options);
  const engine = await openEngine(medium);
  const realms = new Realms({
    engine,
    accounts,
    isProtected,
    openSandboxEngine: () => mediumFor({}).then(openEngine),
  });
  const listeners: Listener[] = [];
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => {
    realms.beginClosing();
    return (stopping ??= Promise.all(listeners.map((listener) => listener.close())).then(() =>
      realms.close(),
    ));
  };

  try {
    const certificate = await certificateFor(options, host, medium.directory);
    const token = options.token
      ? { value: options.token }
      : isProtected
        ? generatedToken(medium.directory)
        : undefined;
    const loadControl = async (): Promise<ControlledServer> => {
      const dialects = [(await import("./control/azure-dialect")).azureDialect];
      return { realms, strict, dialects, sqsInfo: () => undefined };
    };
    const seeded = await applyStartSeed(options, localTransport(loadControl, ""));

    const azure = new AzureService({
      accounts: realms.azureAccounts,
      realm: realms.main,
      strict,
      oauth,
      pathStyleOnly,
      log,
    });
    const app = mainApp({
      azure,
      engine,
      loadControlApi: async () =>
        (await import("./control/api/router")).controlApi(await loadControl(), {
          host,
          token: token?.value,
          log,
        }),
    });
    const refuseMalformed = azure.refuseMalformed.bind(azure);
    const main = await listen(app, {
      host,
      port,
      portFlag: "--port",
      tls: certificate?.tls,
      refuseMalformed,
    });
    listeners.push(main);

    const { origin } = main;
    return {
      origin,
      info: { accounts },
      engine,
      certificate,
      token,
      transport: localTransport(loadControl, origin),
      seeded,
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function mediumFor({ location, fsync }: EmulatorOptions): Promise<Medium> {
  if (location === undefined) return (await import("./store/memory")).memoryMedium();
  return new (await import("./store/folder")).FolderMedium(location, fsync);
}

async function certificateFor(
  options: EmulatorOptions,
  host: string,
  directory?: string,
): Promise<Certificate | undefined> {
  const { cert, key, password } = options;
  if (cert === undefined && !(options.https ?? options.oauth)) return undefined;
  const { loadCertificate, selfSignedCertificate } = await import("./http/certificate");
  return cert === undefined
    ? selfSignedCertificate(host, directory)
    : loadCertificate({ cert, key, password });
}

async function applyStartSeed(
  { seed }: EmulatorOptions,
  transport: Transport,
): Promise<SeedResult | undefined> {
  if (seed === undefined) return undefined;
  return (await import("./control/client/controls")).applySeed(transport, seed, { skipExisting: true });
}
