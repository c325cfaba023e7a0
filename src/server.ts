import { applySeed } from "./client/controls";
import { localTransport } from "./client/local";
import type { Transport } from "./client/transport";
import type { ControlledServer } from "./kit/scope";
import type { SeedResult } from "./kit/seeds/schemas";
import { type Token, tokenFor } from "./api/token";
import { Engine } from "./engine/engine";
import type { Store } from "./engine/store";
import type { Certificate } from "./net/certificate";
import { HostRule, isLoopback } from "./net/hosts";
import { type HttpListener, listenHttp } from "./net/http-server";
import { checkOptions, type EmulatorOptions } from "./options";
import { partOf, PROTOCOLS } from "./protocols/parts";
import { Sandbox } from "./sandbox/sandbox";
import { Sandboxes } from "./sandbox/sandboxes";
import { Kit } from "./kit/kit";
import { mainApp } from "./routing";
import { UsageError } from "./util/errors";

export interface Server {
  origin: string;
  main: Sandbox;
  sandboxes: Sandboxes;
  /** For the explorer, which needs to know what each protocol can suffer. */
  loadControl(): Promise<ControlledServer>;
  certificate: Certificate | undefined;
  token: Token | undefined;
  transport: Transport;
  seeded: SeedResult | undefined;
  warnings: string[];
  stop(): Promise<void>;
}

/** The one place that wires the parts together. The library and the command are both views of its result. */
export async function startServer(options: EmulatorOptions): Promise<Server> {
  checkOptions(options);
  const { host: address = "127.0.0.1", port = 0, strict = false, seed, log } = options;
  const protocols = PROTOCOLS.filter((protocol) => partOf(protocol, options));
  const access = protocols.map((protocol) => protocol.access(partOf(protocol, options)!));
  const hasSecret = options.token !== undefined || access.some((one) => one.hasSecret);
  const lacking = access.flatMap(({ lacks }) => lacks ?? []);
  if (hasSecret) await refuseOpenPorts(address, lacking);

  const { store, directory } = await storeFor(options.location, options.fsync);
  const openSandbox = async (own: Store, id?: string): Promise<Sandbox> =>
    new Kit(new Sandbox(await Engine.open(own, { log }), id)).sandbox;
  const main = await openSandbox(store);
  let sandboxes: Sandboxes | undefined;
  let listener: HttpListener | undefined;
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopping ??= sandboxes?.close(listener?.close()) ?? main.close());
  try {
    const certificate = await certificateFor(options, address, directory);
    const token = hasSecret ? tokenFor(options.token, directory) : undefined;
    const hosts = new HostRule([address, ...(options.allowHosts ?? [])]);
    const host = { address, tls: certificate?.tls, hosts, strict, hasSecret, main };
    const services = await Promise.all(
      protocols.map((protocol) => protocol.start(host, partOf(protocol, options)!)),
    );
    const attach = (sandbox: Sandbox): void =>
      protocols.forEach(({ name }, index) => sandbox.bindings.set(name, services[index]!.attach(sandbox)));
    sandboxes = new Sandboxes(main, attach, async (id) => openSandbox((await storeFor()).store, id));
    attach(main);
    await finishJobs(main);
    main.engine.reloaded.listen(() => void finishJobs(main));

    let control: Promise<ControlledServer> | undefined;
    const loadControl = (): Promise<ControlledServer> =>
      (control ??= Promise.all(
        protocols.map(async (protocol) => ({ protocol, adapter: await protocol.loadKitAdapter() })),
      ).then((enabled) => ({ sandboxes: sandboxes!, strict, enabled })));
    const seeded = seed
      ? await applySeed(localTransport(loadControl, ""), seed, { onlyEdits: true })
      : undefined;

    await main.listen();
    const front = services[0]!.front!;
    const app = mainApp(front, main.engine, async () =>
      (await import("./api/router")).controlApi(await loadControl(), { hosts, token: token?.value }),
    );
    listener = await listenHttp(app, front, { host: address, port, portFlag: "--port", tls: host.tls });
    const { origin } = listener;
    const warnings = access.flatMap((one) => one.warnings ?? []);
    const transport = localTransport(loadControl, origin);
    return { origin, main, sandboxes, loadControl, certificate, token, transport, seeded, warnings, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Large seeds, sends and resets that were interrupted. One that cannot be finished stays, for the next start. */
async function finishJobs(sandbox: Sandbox): Promise<void> {
  const { engine } = sandbox;
  const items = engine.pendingWork.all();
  try {
    if (engine.pendingWork.hasReset) await sandbox.reset();
    else if (items.length > 0) await (await import("./kit/seeds/storing")).finishJobs(engine, items);
  } catch (error) {
    engine.report(error);
  }
}

/** Someone who has set a secret expects all of the server to be closed without one. */
async function refuseOpenPorts(address: string, lacking: string[]): Promise<void> {
  if (lacking.length === 0 || (await isLoopback(address))) return;
  throw new UsageError(
    `This server has a private credential, and on ${address} other hosts could still use it without one. ` +
      `It needs ${lacking.join("; and ")}.`,
  );
}

async function storeFor(location?: string, fsync = true): Promise<{ store: Store; directory?: string }> {
  if (location === undefined) return { store: (await import("./store/memory-store")).memoryStore() };
  const folder = new (await import("./store/folder")).DataFolder(location);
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
  const { loadCertificate, selfSignedCertificate } = await import("./net/certificate");
  return cert === undefined
    ? selfSignedCertificate(host, directory)
    : loadCertificate({ cert, key, password });
}
