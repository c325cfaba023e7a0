import type { IncomingHttpHeaders } from "node:http";
import type { Request, Response } from "express";
import { HttpExchange } from "../../net/exchange";
import { isFromOtherSite } from "../../net/hosts";
import { createApp, type HttpListener, listenHttp } from "../../net/http-server";
import type { Reply } from "../../net/reply";
import type { Answer } from "../../sandbox/outcome";
import type { ProtocolBinding, Sandbox } from "../../sandbox/sandbox";
import { splitUrl } from "../../util/urls";
import type { ServerContext, Service } from "../protocol";
import { IronError, toIronError } from "./errors";
import { checkName, RequestFields } from "./input";
import { MAX_BYTES } from "./limits";
import { projectsIn } from "./model";
import type { IronMqCall } from "./operations/call";
import { messageRefsOf, type Operation, ROUTES } from "./operations/table";
import { countArrivals, openProject } from "./posting";
import type { IronMqInfo, IronMqOptions } from "./schemas";
import { GUARDS, PushGuard } from "./push/guard";
import { Pusher } from "./push/pusher";
import { Tenants } from "./tenants";

/** JSON of many short values grows about this much when it is parsed. */
const PARSED_JSON_FACTOR = 12;
const NO_INPUT = new RequestFields({});

/** The IronMQ endpoint. A sandbox is one more token on it. */
export class IronMqService implements Service<IronMqInfo> {
  private readonly tenants: Tenants;
  private readonly guard: PushGuard;
  private listener: HttpListener | undefined;

  constructor(
    private readonly host: ServerContext,
    private readonly options: IronMqOptions,
  ) {
    this.tenants = new Tenants(options.credentials);
    this.guard = new PushGuard(options.pushAllow ?? []);
  }

  attach(sandbox: Sandbox): ProtocolBinding<IronMqInfo> {
    const { tenants, guard } = this;
    const { engine, id: sandboxId } = sandbox;
    const pusher = new Pusher(sandbox, { guard, originFor: (address) => this.originFor(address) });
    const tenant = tenants.add(sandbox);
    GUARDS.set(engine, guard);
    countArrivals(engine);
    return {
      accounts: () => [...new Set([tenants.firstProject, ...projectsIn(engine)])],
      openAccount: (project) => void (tenants.accepts(project) && openProject(engine, project)),
      info: (withSecrets) => ({
        port: this.listener!.port,
        projectId: tenants.firstProject,
        token: withSecrets || !this.options.credentials ? tenant.token : undefined,
      }),
      addWorker: (worker) => {
        const own = tenants.add(sandbox, worker);
        const info = { port: this.listener!.port, projectId: tenants.firstProject, token: own.token };
        return { info, remove: () => tenants.remove(own) };
      },
      listen: async () => {
        if (!sandboxId) await this.listen();
        pusher.start();
      },
      close: async () => {
        tenants.remove(tenant);
        await Promise.all([pusher.stopped(), sandboxId ? undefined : this.listener?.close()]);
      },
    };
  }

  refuseMalformed(reason: string): Reply {
    this.host.main.engine.log?.("refusal", `400 BadRequest: ${reason}`);
    return jsonReply(400, { msg: reason });
  }

  private async listen(): Promise<void> {
    const app = createApp();
    for (const [path, methods] of Object.entries(ROUTES)) {
      app.all(`/3/projects/:project/queues${path}`, (request, response) =>
        this.handle(request, response, methods[request.method] ?? new IronError("MethodNotAllowed")),
      );
    }
    const unknownPath = "Paths begin with /3/projects/PROJECT/queues, and this is none of them.";
    app.use((request, response) => this.handle(request, response, new IronError("NotFound", unknownPath)));
    const { address: host, tls } = this.host;
    const { port = 0 } = this.options;
    this.listener = await listenHttp(app, this, { host, port, portFlag: "--ironmq-port", tls });
  }

  /** How a subscriber reaches us, given our end of the connection to it. */
  private originFor(localAddress: string): string {
    const { origin, port } = this.listener!;
    if (this.host.address !== "0.0.0.0" && this.host.address !== "::") return origin;
    if (!localAddress.includes(":")) return `${new URL(origin).protocol}//${localAddress}:${port}`;
    return this.host.address === "::" ? `${new URL(origin).protocol}//[${localAddress}]:${port}` : origin;
  }

  private handle(request: Request, response: Response, routed: Operation[] | IronError): Promise<void> {
    const exchange = new HttpExchange(this.host.main, request, response, "ironmq");
    return exchange.serve(
      () => this.answer(exchange, request, routed),
      (error) => {
        const { status, code, message } =
          error instanceof IronError ? error : toIronError(exchange.failureOf(error));
        return { reply: jsonReply(status, { msg: message }), status, outcome: code, reason: message };
      },
    );
  }

  private async answer(
    exchange: HttpExchange,
    request: Request,
    routed: Operation[] | IronError,
  ): Promise<Answer<Reply>> {
    const { target } = exchange;
    const { project = "", queue: name = "", id = "" } = request.params as Record<string, string | undefined>;
    // Never the URL, whose query may have a token.
    target.location = `ironmq:${name}`;
    if (routed instanceof IronError) throw routed;
    target.operation = routed[0]!.name;
    const body = await exchange.readBody(MAX_BYTES.request);
    const { query: queryText } = splitUrl(request.url);
    const query = queryText ? RequestFields.ofQuery(new URLSearchParams(queryText)) : NO_INPUT;
    if (!this.options.credentials) this.refuseOtherSites(request.headers);
    const token = /^OAuth +(.+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? query.text("oauth");
    const { sandbox, worker } = this.tenants.authenticate(project, token);
    exchange.isAuthorized = true;
    exchange.sandbox = sandbox;
    exchange.worker = worker;
    target.account = project;
    if (name) checkName(name);
    target.queue = name;

    exchange.memory.take(body.length * PARSED_JSON_FACTOR);
    const input = routed[0]!.takesText ? NO_INPUT : RequestFields.ofBody(body);
    const operation = routed.find(({ appliesTo }) => appliesTo?.(input) ?? true)!;
    const { engine } = sandbox;
    const call: IronMqCall = { exchange, engine, guard: this.guard, project, name, id, input, query, body };
    target.operation = operation.name;
    target.messageRefs = messageRefsOf(operation, call);
    const output = await exchange.perform(() => operation.run(call));
    const { status = 200 } = operation;
    return { reply: jsonReply(status, output), status, outcome: "OK", messages: output.messages?.length };
  }

  /** With no secret to ask for, a web page could otherwise post here, and have us post to other local ports. */
  private refuseOtherSites(headers: IncomingHttpHeaders): void {
    const refusal = isFromOtherSite(headers)
      ? "A page of another site may call this server only if it has --ironmq-credentials."
      : this.host.hosts.refusalOf(headers.host);
    if (refusal) throw new IronError("Forbidden", refusal);
  }
}

function jsonReply(status: number, content: object): Reply {
  const body = Buffer.from(JSON.stringify(content));
  // The Python client parses an answer only under exactly this type.
  return {
    status,
    headers: ["Content-Type", "application/json", "Content-Length", String(body.length)],
    body,
  };
}
