import type { IncomingMessage, ServerResponse } from "node:http";
import { v4 as uuid } from "uuid";
import { type Answer, Exchange, originOf, type Trouble } from "../http/exchange";
import type { HostRule } from "../http/hosts";
import type { Realm } from "../http/realm";
import type { Reply } from "../http/reply";
import type { LogSink } from "../support/log";
import { MIB } from "../support/units";
import { authenticate, type SqsAccounts } from "./auth";
import type { Codec } from "./codecs/codec";
import { jsonCodec } from "./codecs/json";
import { queryCodec } from "./codecs/query";
import { queryJsonCodec } from "./codecs/query-json";
import { invalid, invalidAction, SQS_ERRORS, SqsError, type SqsErrorName } from "./errors";
import { Input } from "./input";
import { queuesOf } from "./model";
import { resumeMoveTasks } from "./mover";
import { outcomeOf } from "./outcome";
import { splitQueueUrl } from "./operations/call";
import { OPERATIONS } from "./operations/table";

export interface SqsServiceOptions {
  accounts: SqsAccounts;
  /** The server's own, where a request that names no account is recorded. */
  realm: Realm;
  hosts: HostRule;
  strict: boolean;
  log: LogSink | undefined;
}

/** Room for a 1 MiB message in which every character is a six-byte escape. */
const MAX_BODY_BYTES = 7 * MIB;

/** The Amazon SQS endpoint. */
export class SqsService {
  constructor(private readonly options: SqsServiceOptions) {
    resumeMoveTasks(options.realm.engine, options.accounts.mainSqsAccountId);
  }

  handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const exchange = new Exchange(incoming, response, this.options, "sqs");
    const codec = codecFor(incoming);
    const requestId = uuid();
    exchange.subject.callId = (incoming.headers["amz-sdk-invocation-id"] as string | undefined) ?? "";
    return exchange.respond(
      () => `sqs:${exchange.subject.queue}`,
      () => this.answer(exchange, incoming, codec, requestId),
      (error) => {
        const refusal = error instanceof SqsError ? error : toSqsError(exchange.classify(error));
        const transactions = refusal.name.includes("Throttl") ? 0 : 1;
        const outcome = {
          status: refusal.status,
          outcome: refusal.name,
          reason: refusal.reason,
          transactions,
        };
        return { reply: codec.failure(refusal, requestId), outcome };
      },
    );
  }

  refuseMalformed(reason: string): Reply {
    this.options.log?.("refusal", `400 SerializationException: ${reason}`);
    return queryCodec.failure(new SqsError("SerializationException", reason), uuid());
  }

  private async answer(
    exchange: Exchange,
    incoming: IncomingMessage,
    codec: Codec,
    requestId: string,
  ): Promise<Answer> {
    const body = await exchange.readBody(MAX_BODY_BYTES);
    const { account, region } = authenticate(incoming, body, this.options);
    exchange.isAuthorized = true;
    exchange.realm = account.realm;
    exchange.subject.account = account.id;

    const { action, fields } = codec.decode(incoming, body);
    if (!action) throw new SqsError("UnknownOperationException");
    const operation = OPERATIONS.get(action);
    if (!operation) throw invalidAction(action);
    exchange.subject.operation = action;
    if (incoming.method !== "POST" && incoming.method !== "GET")
      throw new SqsError("UnsupportedOperation", "Use POST or GET.");
    const input = new Input(fields);
    const path = incoming.url!.split("?", 1)[0];
    const queueUrl = input.text("QueueUrl") ?? (path === "/" ? undefined : path);
    exchange.subject.queue =
      input.text("QueueName") ??
      input.text("SourceArn")?.split(":").pop() ??
      splitQueueUrl(queueUrl ?? "").name;

    const { engine } = account.realm;
    const payload = { bytes: 0 };
    const output = await exchange.perform(() =>
      operation({
        exchange,
        engine,
        queues: queuesOf(engine, account.id),
        input,
        queueUrl,
        origin: originOf(incoming),
        region,
        strict: this.options.strict,
        traceHeader: incoming.headers["x-amzn-trace-id"] as string | undefined,
        payload,
      }),
    );
    return {
      reply: codec.success(action, output ?? undefined, requestId),
      outcome: outcomeOf(action, output ?? {}, payload.bytes),
    };
  }
}

function codecFor({ headers }: IncomingMessage): Codec {
  if (headers["x-amz-target"] !== undefined) return jsonCodec;
  return headers.accept?.startsWith("application/json") ? queryJsonCodec : queryCodec;
}

function toSqsError({ kind, message }: Trouble): SqsError {
  if (kind === "injected" && message in SQS_ERRORS) return new SqsError(message as SqsErrorName);
  if (kind === "tooLarge") return invalid(`One or more parameters are invalid. Reason: ${message}`);
  return new SqsError(
    kind === "malformed"
      ? "SerializationException"
      : kind === "busy"
        ? "ServiceUnavailable"
        : "InternalFailure",
    message,
  );
}
