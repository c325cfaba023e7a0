import type { IncomingMessage, ServerResponse } from "node:http";
import { v4 as uuid } from "uuid";
import { CapacityError } from "../engine/capacity";
import { StoreFailedError } from "../engine/engine";
import { BodyTooLargeError, ClientGoneError, readBody } from "../http/body";
import { Hold, OverloadError } from "../http/in-flight";
import { type Reply, send } from "../http/reply";
import { messageOf } from "../support/errors";
import { type LogSink, printable, shorten } from "../support/log";
import { KIB } from "../support/units";
import type { Account } from "./accounts";
import { type Address, addressOf } from "./address";
import { type AuthOptions, authorize } from "./auth/authorize";
import { corsHeaders, preflight } from "./cors";
import { AzureError, explained } from "./errors";
import { checkQueueName, type CorsRule, queuesOf } from "./model";
import { messageTooLarge } from "./operations/message-xml";
import { type Operation, operationOf } from "./operations/table";
import { AzureRequest } from "./request";
import { type Asker, errorReply, type Result, successReply } from "./response";
import { Throttle } from "./throttle";
import { FIRST_VERSION, invalidVersion, NEWEST_KNOWN_VERSION, supports } from "./versions";

export interface AzureServiceOptions extends AuthOptions {
  accounts: ReadonlyMap<string, Account>;
  log: LogSink | undefined;
}

/** Room for a 64 KiB text in which every character is a ten-byte character reference. */
const MAX_BODY_BYTES = 1024 * KIB;

/** The Azure Queue Storage endpoint. */
export class AzureService {
  private readonly throttle: Throttle | undefined;

  constructor(private readonly options: AzureServiceOptions) {
    this.throttle = options.strict ? new Throttle() : undefined;
  }

  async handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const request = new AzureRequest(incoming);
    const hold = new Hold(incoming, response);
    let address: Address | undefined;
    let operation: Operation | undefined;
    let refusal: AzureError | undefined;
    let reply: Reply;
    try {
      if (request.version === undefined) throw invalidVersion(request.statedVersion!);
      address = addressOf(request, this.options.accounts);
      if (request.method === "OPTIONS") {
        reply = successReply(request, preflight(request, corsRulesOf(address)));
      } else {
        operation = operationOf(request, address);
        const body = await readBody(incoming, MAX_BODY_BYTES, hold);
        try {
          if (hold.isOverloaded) throw new OverloadError();
          reply = successReply(request, this.perform(request, address, operation, body));
          hold.add(reply.body?.length ?? 0);
        } finally {
          // A refusal too may rest on a change that is not written yet.
          await address.account.engine.written();
        }
      }
    } catch (error) {
      refusal = this.toAzureError(error);
      reply = errorReply(request, refusal);
    }
    if (address) reply.headers.push(...corsHeaders(request, corsRulesOf(address), reply.headers));
    send(response, reply);
    const outcome = refusal ? `${reply.status} ${refusal.code}: ${refusal.reason}` : String(reply.status);
    const line = `${request.clientAddress} ${operation?.name ?? request.method} ${shorten(request.path, 200)} ${outcome}`;
    this.options.log?.(refusal ? "refusal" : "request", printable(shorten(line, 1000)));
  }

  refuseMalformed(reason: string): Reply {
    this.options.log?.("refusal", `400 InvalidInput: ${reason}`);
    const asker: Asker = {
      id: uuid(),
      method: "",
      version: NEWEST_KNOWN_VERSION,
      statedVersion: undefined,
      header: () => undefined,
    };
    return errorReply(asker, explained("InvalidInput", reason));
  }

  private perform(request: AzureRequest, address: Address, operation: Operation, body: Buffer): Result {
    const { account, segments } = address;
    const version = request.version!;
    if (operation.since && !supports(version, operation.since)) {
      throw invalidVersion(
        version,
        `${operation.name} needs x-ms-version ${FIRST_VERSION[operation.since]} or later.`,
      );
    }
    const principal = authorize(request, address, operation, this.options);
    if (address.isSecondary && !operation.readOnly) {
      throw new AzureError("InsufficientAccountPermissions", {
        reason: "The secondary endpoint is read-only.",
      });
    }
    const queueName = segments[0] ?? "";
    if (segments.length > 0) checkQueueName(queueName);

    const throttledQueue = segments.length > 1 ? queueName : "";
    this.throttle?.admit(account.name, throttledQueue);
    const queues = queuesOf(account.engine, account.name);
    const { strict } = this.options;
    const result = operation.run({
      request,
      address,
      version,
      query: request.query,
      body,
      queues,
      queueName,
      principal,
      strict,
    });
    if (result.messages) this.throttle?.count(account.name, throttledQueue, result.messages - 1);
    return result;
  }

  private toAzureError(error: unknown): AzureError {
    if (error instanceof AzureError) return error;
    if (error instanceof BodyTooLargeError) return messageTooLarge();
    if (error instanceof ClientGoneError) return explained("InvalidInput", error.message);
    if (error instanceof OverloadError || error instanceof CapacityError)
      return explained("ServerBusy", error.message);
    if (!(error instanceof StoreFailedError))
      this.options.log?.("warning", printable((error as Error).stack ?? ""));
    return explained("InternalError", messageOf(error));
  }
}

function corsRulesOf({ account }: Address): readonly CorsRule[] {
  return account.engine.failure ? [] : (queuesOf(account.engine, account.name).settings?.cors ?? []);
}
