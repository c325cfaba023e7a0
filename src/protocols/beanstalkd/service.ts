import net from "node:net";
import { listen } from "../../net/listen";
import type { ProtocolBinding, Sandbox, WorkerIdentity } from "../../sandbox/sandbox";
import type { ServerContext, Service } from "../protocol";
import { TubeRegistry } from "./tube-registry";
import { ClientConnection } from "./connection";
import { ACCOUNT, DEFAULT_MAX_JOB_SIZE } from "./model";
import type { BeanstalkdInfo, BeanstalkdOptions } from "./schemas";

const ALL_ADDRESSES = ["0.0.0.0", "::"];

interface OpenPort {
  info: BeanstalkdInfo;
  cutAll: () => void;
  close: () => Promise<void>;
}

/** The Beanstalkd endpoint. It has no credentials to tell a sandbox or a worker by, so each gets a port of its own. */
export class BeanstalkdService implements Service<BeanstalkdInfo> {
  constructor(
    private readonly host: ServerContext,
    private readonly options: BeanstalkdOptions,
  ) {}

  attach(sandbox: Sandbox): ProtocolBinding<BeanstalkdInfo> {
    const registry = new TubeRegistry(sandbox.engine);
    let own: OpenPort | undefined;
    return {
      accounts: () => [ACCOUNT],
      info: () => own!.info,
      addWorker: async (worker) => {
        const { info, cutAll, close } = await this.open(sandbox, registry, 0, worker);
        return { info, end: cutAll, remove: () => (cutAll(), void close()) };
      },
      listen: async () =>
        void (own = await this.open(sandbox, registry, sandbox.id ? 0 : (this.options.port ?? 0))),
      close: () => own?.close(),
    };
  }

  private async open(
    sandbox: Sandbox,
    registry: TubeRegistry,
    port: number,
    worker?: WorkerIdentity,
  ): Promise<OpenPort> {
    const { host, maxJobSize = DEFAULT_MAX_JOB_SIZE } = this.options;
    const connections = new Map<ClientConnection, net.Socket>();
    const server = net.createServer({ allowHalfOpen: true, noDelay: true, keepAlive: true }, (socket) => {
      const connection = new ClientConnection(socket, sandbox, registry, maxJobSize, worker);
      connections.set(connection, socket);
      void connection.serve().then(() => connections.delete(connection));
    });
    const closeIdle = (): void => connections.forEach((_, connection) => connection.closeIfIdle());
    const listener = await listen(
      server,
      { host: host ?? this.host.address, port, portFlag: "--beanstalkd-port" },
      closeIdle,
    );
    return {
      info: { port: listener.port, host: host && !ALL_ADDRESSES.includes(host) ? host : undefined },
      cutAll: () => connections.forEach((socket) => socket.destroy()),
      close: () => (closeIdle(), listener.close()),
    };
  }
}
