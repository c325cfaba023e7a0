import net from "node:net";
import { listen, type Listener } from "../../net/listen";
import type { ProtocolBinding, Sandbox } from "../../sandbox/sandbox";
import type { ServerContext, Service } from "../protocol";
import { TubeRegistry } from "./tube-registry";
import { ClientConnection } from "./connection";
import { ACCOUNT, DEFAULT_MAX_JOB_SIZE } from "./model";
import type { BeanstalkdInfo, BeanstalkdOptions } from "./schemas";

const ALL_ADDRESSES = ["0.0.0.0", "::"];

/** The Beanstalkd endpoint. It has no credentials to tell a sandbox by, so each gets a port of its own. */
export class BeanstalkdService implements Service<BeanstalkdInfo> {
  constructor(
    private readonly host: ServerContext,
    private readonly options: BeanstalkdOptions,
  ) {}

  attach(sandbox: Sandbox): ProtocolBinding<BeanstalkdInfo> {
    const { host, port = 0, maxJobSize = DEFAULT_MAX_JOB_SIZE } = this.options;
    const registry = new TubeRegistry(sandbox.engine);
    const connections = new Set<ClientConnection>();
    const server = net.createServer({ allowHalfOpen: true, noDelay: true, keepAlive: true }, (socket) => {
      const connection = new ClientConnection(socket, sandbox, registry, maxJobSize);
      connections.add(connection);
      void connection.serve().then(() => connections.delete(connection));
    });
    const where = {
      host: host ?? this.host.address,
      port: sandbox.id ? 0 : port,
      portFlag: "--beanstalkd-port",
    };
    const closeIdle = (): void => connections.forEach((connection) => connection.closeIfIdle());
    let listener: Listener | undefined;
    return {
      accounts: () => [ACCOUNT],
      info: () => ({ port: listener!.port, host: host && !ALL_ADDRESSES.includes(host) ? host : undefined }),
      listen: async () => void (listener = await listen(server, where, closeIdle)),
      close: () => {
        closeIdle();
        return listener?.close();
      },
    };
  }
}
