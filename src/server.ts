import { type AccountOptions, checkAccounts, DEVELOPMENT_ACCOUNT, isPrivate } from "./azure/accounts";
import { AzureService } from "./azure/service";
import { localTransport } from "./control/client/local";
import type { Transport } from "./control/client/transport";
import type { ControlledServer } from "./control/operations/scope";
import { Realms } from "./control/realms";
import { generatedToken, type Token } from "./control/token";
import type { SeedResult, ServerInfo } from "./control/types";
import { Engine } from "./engine/engine";
import type { Store } from "./engine/store";
import type { Certificate } from "./http/certificate";
import { HostRule, isLoopback } from "./http/hosts";
import { createApp, listen, type Listener } from "./http/server";
import { checkOptions, type EmulatorOptions, type SqsOptions } from "./options";
import { mainApp } from "./routing";
import { UsageError } from "./support/errors";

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
  const sqsOptions = options.sqs === true ? {} : options.sqs || undefined;
  const isProtected =
    options.token !== undefined || accounts.some(isPrivate) || sqsOptions?.credentials !== undefined;

  if (isProtected && !(await isLoopback(host))) refuseOpenPorts(host, accounts, sqsOptions);
  const hosts = new HostRule([host, ...(options.allowHosts ?? [])]);

  const { store, directory } = await storeFor(options);
  const engine = await Engine.open(store, { log });
  const realms = new Realms({
    engine,
    accounts,
    isProtected,
    sqsCredentials: sqsOptions?.credentials,
    openSandboxEngine: () => storeFor({}).then(({ store }) => Engine.open(store, { log })),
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
    const certificate = await certificateFor(options, host, directory);
    const token = options.token
      ? { value: options.token }
      : isProtected
        ? generatedToken(directory)
        : undefined;
    let sqsPort = 0;
    const sqsInfo: ControlledServer["sqsInfo"] = (realm, mayHaveSecret) => {
      const { credentials, isSecret } = realms.sqsCredentialsOf(realm);
      return (
        sqsOptions && {
          port: sqsPort,
          accountId: realm.sqsAccountId,
          credentials: isSecret && !mayHaveSecret ? undefined : credentials,
        }
      );
    };
    const loadControl = async (): Promise<ControlledServer> => {
      const dialects = [(await import("./control/azure-dialect")).azureDialect];
      if (sqsOptions) dialects.push((await import("./control/sqs-dialect")).sqsDialect);
      return { realms, strict, dialects, sqsInfo };
    };
    const seeded = await applyStartSeed(options, localTransport(loadControl, ""));

    if (sqsOptions) {
      const sqs = new (await import("./sqs/service")).SqsService({
        accounts: realms,
        realm: realms.main,
        hosts,
        strict,
        log,
      });
      const app = createApp().use((request, response) => sqs.handle(request, response));
      const listener = await listen(app, sqs, {
        host,
        port: sqsOptions.port ?? 0,
        portFlag: "--sqs-port",
        tls: certificate?.tls,
      });
      listeners.push(listener);
      sqsPort = listener.port;
    }

    const azure = new AzureService({
      accounts: realms.azureAccounts,
      realm: realms.main,
      strict,
      oauth,
      pathStyleOnly,
      hosts,
      log,
    });
    const app = mainApp({
      azure,
      engine,
      loadControlApi: async () =>
        (await import("./control/api/router")).controlApi(await loadControl(), {
          hosts,
          token: token?.value,
          log,
        }),
    });
    const main = await listen(app, azure, {
      host,
      port,
      portFlag: "--port",
      tls: certificate?.tls,
    });
    listeners.push(main);

    const { origin } = main;
    return {
      origin,
      info: { accounts, sqs: sqsInfo(realms.main, true) },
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

/** Someone who has set a secret expects all of the server to be closed without one. */
function refuseOpenPorts(host: string, accounts: AccountOptions[], sqs: SqsOptions | undefined): void {
  const publicAccount = accounts.find(({ key, secondaryKey }) =>
    [key, secondaryKey].includes(DEVELOPMENT_ACCOUNT.key),
  );
  const needs = [
    publicAccount &&
      `--account NAME:KEY in place of ${publicAccount.name}, which has the public development key`,
    sqs && !sqs.credentials && "--sqs-credentials ID:SECRET, without which SQS takes any request",
  ].filter(Boolean);
  if (needs.length === 0) return;
  throw new UsageError(
    `This server has a private credential, and on ${host} other hosts could still use it without one. It needs ${needs.join("; and ")}.`,
  );
}

async function storeFor({
  location,
  fsync = true,
}: EmulatorOptions): Promise<{ store: Store; directory?: string }> {
  if (location === undefined) return { store: (await import("./store/memory-store")).memoryStore() };
  const folder = new (await import("./store/folder")).Folder(location);
  return {
    store: new (await import("./store/level-store")).LevelStore(folder, fsync),
    directory: folder.directory,
  };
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
