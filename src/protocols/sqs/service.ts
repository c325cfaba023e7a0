import type { IncomingMessage, ServerResponse } from "node:http";
import { HttpExchange } from "../../net/exchange";
import { createApp, type HttpListener, listenHttp } from "../../net/http-server";
import type { Reply } from "../../net/reply";
import { newRequestId } from "../../net/request-id";
import type { Answer, Failure, Outcome } from "../../sandbox/outcome";
import type { ProtocolBinding, Sandbox } from "../../sandbox/sandbox";
import type { RequestTarget } from "../../sandbox/request-target";
import { KIB, MIB } from "../../util/units";
import { splitUrl } from "../../util/urls";
import type { ServerContext, Service } from "../protocol";
import { SqsAccounts } from "./accounts";
import { authenticate, claimedAccount } from "./auth";
import type { Codec } from "./codecs/codec";
import { jsonCodec } from "./codecs/json";
import { queryCodec } from "./codecs/query";
import { queryJsonCodec } from "./codecs/query-json";
import { invalid, invalidAction, SQS_ERRORS, SqsError, type SqsErrorName } from "./errors";
import { SqsParameters } from "./input";
import { queuesOf } from "./model";
import { resumeMoveTasks } from "./move-task-runner";
import { type SqsCall, type SqsResult, splitQueueUrl } from "./operations/call";
import { messageRefsOf } from "./operations/message-refs";
import { OPERATIONS } from "./operations/table";
import type { SqsInfo, SqsOptions } from "./schemas";

/** Room for a 1 MiB message in which every character is a six-byte escape. */
const MAX_BODY_BYTES = 7 * MIB;
/** Of a refused request, no more than this is parsed for the sake of the log. */
const MAX_REFUSED_BYTES = 16 * KIB;
const BYTES_PER_TRANSACTION = 64 * KIB;

/** The Amazon SQS endpoint. A sandbox is one more account on it. */
export class SqsService implements Service<SqsInfo> {
  private readonly accounts: SqsAccounts;
  private listener: HttpListener | undefined;

  constructor(
    private readonly host: ServerContext,
    private readonly options: SqsOptions,
  ) {
    this.accounts = new SqsAccounts(options.credentials);
  }

  attach(sandbox: Sandbox): ProtocolBinding<SqsInfo> {
    const account = this.accounts.add(sandbox);
    resumeMoveTasks(sandbox.engine, account.id);
    return {
      accounts: () => [account.id],
      info: (withSecrets) => ({
        port: this.listener!.port,
        accountId: account.id,
        credentials: withSecrets || !this.accounts.areVerified ? account.credentials : undefined,
      }),
      addWorker: (worker) => {
        const own = this.accounts.addWorker(account, worker);
        const info = { port: this.listener!.port, accountId: account.id, credentials: own.credentials };
        return { info, remove: () => this.accounts.remove(own) };
      },
      listen: sandbox.id ? undefined : () => this.listen(),
      close: () => (sandbox.id ? this.accounts.remove(account) : this.listener?.close()),
    };
  }

  private async listen(): Promise<void> {
    const app = createApp().use((incoming, response) => this.handle(incoming, response));
    const { address: host, tls } = this.host;
    const { port = 0 } = this.options;
    this.listener = await listenHttp(app, this, { host, port, portFlag: "--sqs-port", tls });
  }

  private handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const exchange = new HttpExchange(this.host.main, incoming, response, "sqs");
    const codec = codecFor(incoming);
    const requestId = newRequestId();
    exchange.target.callId = (incoming.headers["amz-sdk-invocation-id"] as string | undefined) ?? "";
    return exchange.serve(
      () => this.answer(exchange, incoming, codec, requestId),
      (error) => {
        const refusal = error instanceof SqsError ? error : toSqsError(exchange.failureOf(error));
        const { status, name, reason } = refusal;
        const transactions = name.includes("Throttl") ? 0 : 1;
        return { reply: codec.failure(refusal, requestId), status, outcome: name, reason, transactions };
      },
    );
  }

  refuseMalformed(reason: string): Reply {
    this.host.main.engine.log?.("refusal", `400 SerializationException: ${reason}`);
    return queryCodec.failure(new SqsError("SerializationException", reason), newRequestId());
  }

  private async answer(
    exchange: HttpExchange,
    incoming: IncomingMessage,
    codec: Codec,
    requestId: string,
  ): Promise<Answer<Reply>> {
    const body = await exchange.readBody(MAX_BODY_BYTES);
    const { account, region } = this.admit(exchange, incoming, codec, body);
    exchange.isAuthorized = true;
    exchange.sandbox = account.sandbox;
    exchange.worker = account.worker;
    exchange.target.account = account.id;

    const { action, fields } = codec.decode(incoming, body);
    if (!action) throw new SqsError("UnknownOperationException");
    const operation = OPERATIONS.get(action);
    if (!operation) throw invalidAction(action);
    exchange.target.operation = action;
    if (incoming.method !== "POST" && incoming.method !== "GET")
      throw new SqsError("UnsupportedOperation", "Use POST or GET.");
    const input = new SqsParameters(fields);
    const queueUrl = noteQueue(exchange.target, incoming, input);

    const { engine } = account.sandbox;
    const payload = { bytes: 0 };
    // Made afresh each time, since the queues are read back from the store after a failed write.
    const callOf = (): SqsCall => ({
      exchange,
      engine,
      queues: queuesOf(engine, account.id),
      input,
      queueUrl,
      origin: exchange.origin,
      region,
      strict: this.host.strict,
      traceHeader: incoming.headers["x-amzn-trace-id"] as string | undefined,
      payload,
    });
    exchange.target.messageRefs = messageRefsOf(action, callOf);
    const output = await exchange.perform(() => operation(callOf()));
    return {
      reply: codec.success(action, output ?? undefined, requestId),
      ...outcomeOf(action, output ?? {}, payload.bytes),
    };
  }

  /** If it is refused, the log is still told what the request was for. */
  private admit(
    { target }: HttpExchange,
    incoming: IncomingMessage,
    codec: Codec,
    body: Buffer,
  ): ReturnType<typeof authenticate> {
    try {
      return authenticate(incoming, body, this.accounts, this.host.hosts);
    } catch (refusal) {
      target.account = claimedAccount(incoming, this.accounts)?.id ?? "";
      try {
        const { action, fields } = codec.decode(
          incoming,
          body.length > MAX_REFUSED_BYTES ? Buffer.alloc(0) : body,
        );
        if (action && OPERATIONS.has(action)) target.operation = action;
        noteQueue(target, incoming, new SqsParameters(fields));
      } catch {
        // The client is told of the refusal, whatever else is wrong.
      }
      throw refusal;
    }
  }
}

/** Returns the queue's URL, if the request has one. */
function noteQueue(
  target: RequestTarget,
  incoming: IncomingMessage,
  input: SqsParameters,
): string | undefined {
  const { path } = splitUrl(incoming.url!);
  const queueUrl = input.text("QueueUrl") ?? (path === "/" ? undefined : path);
  target.queue =
    input.text("QueueName") ??
    input.text("SourceArn")?.split(":").pop() ??
    splitQueueUrl(queueUrl ?? "").name;
  target.location = `sqs:${target.queue}`;
  return queueUrl;
}

function codecFor({ headers }: IncomingMessage): Codec {
  if (headers["x-amz-target"] !== undefined) return jsonCodec;
  return headers.accept?.startsWith("application/json") ? queryJsonCodec : queryCodec;
}

function toSqsError({ kind, message }: Failure): SqsError {
  if (kind === "injected" && message in SQS_ERRORS) return new SqsError(message as SqsErrorName);
  if (kind === "tooLarge") return invalid(`One or more parameters are invalid. Reason: ${message}`);
  if (kind === "malformed") return new SqsError("SerializationException", message);
  return new SqsError(kind === "busy" ? "ServiceUnavailable" : "InternalFailure", message);
}

/** What the log says of a request that was answered with 200. A batch with a failed entry counts as refused. */
function outcomeOf(action: string, output: SqsResult, payloadBytes: number): Outcome {
  const { Messages = [], Failed: failed } = output as {
    Messages?: unknown[];
    Failed?: Record<string, string>[];
  };
  const transactions = Math.max(1, Math.ceil(payloadBytes / BYTES_PER_TRANSACTION));
  const messages = action === "ReceiveMessage" ? Messages.length : undefined;
  if (!failed) return { status: 200, outcome: "OK", messages, transactions };
  const reason = failed.map(({ Id, Message }) => `Entry ${Id} failed: ${Message}`).join(" ");
  return { status: 200, outcome: failed[0]!.Code!, reason, transactions };
}
