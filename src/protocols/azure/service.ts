import { hash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Express, Request, Response } from "express";
import { HttpExchange } from "../../net/exchange";
import type { MainPortHandler } from "../../net/http-server";
import type { Reply } from "../../net/reply";
import { newRequestId } from "../../net/request-id";
import type { Answer, Failure } from "../../sandbox/outcome";
import type { ProtocolBinding, Sandbox, WorkerIdentity } from "../../sandbox/sandbox";
import { andThen } from "../../util/and-then";
import { KIB } from "../../util/units";
import type { ServerContext, Service } from "../protocol";
import { randomBytes } from "../../util/random";
import { DEVELOPMENT_ACCOUNT, isPrivate, keyIdOf } from "./accounts";
import { Account, type Address, addressOf, NoAccountError, type ResourceKind } from "./address";
import { authorize } from "./auth/authorize";
import type { Principal } from "./auth/bearer";
import { corsHeaders, isFromDisallowedPage, preflight } from "./cors";
import { endpointsOf } from "./endpoints";
import { AZURE_ERRORS, AzureError, type AzureErrorCode, explained } from "./errors";
import { checkQueueName, type CorsRule } from "./model";
import { AzureCall } from "./operations/call";
import { messageRefsOf } from "./operations/messages";
import { messageTooLarge } from "./operations/message-xml";
import {
  checkRoute,
  type Operation,
  OPERATIONS,
  PATHS,
  refuseUnrouted,
  selectorOf,
} from "./operations/table";
import { AzureRequest } from "./request";
import { type RequestSummary, errorReply, type AzureResult, successReply } from "./response";
import type { AccountOptions, AzureInfo, AzureOptions } from "./schemas";
import { describeMisdirected } from "./misdirected";
import { Throttle } from "./throttle";
import { FIRST_VERSION, invalidVersion, NEWEST_KNOWN_VERSION, supports } from "./versions";

/** Room for a 64 KiB text in which every character is a ten-byte character reference. */
const MAX_BODY_BYTES = 1024 * KIB;
/** The SDKs that send one request id with all the attempts of a call. Python's makes a new one each time. */
const KEEPS_ITS_ID = /azsdk-(js|net|java|go|cpp)-|queuestone-functions/i;
const FAILURE_CODES = { malformed: "InvalidInput", busy: "ServerBusy" } as Record<string, AzureErrorCode>;

/** A request whose account is known. */
interface AddressedRequest {
  request: AzureRequest;
  address: Address;
}

/** The Azure Queue Storage endpoint. A sandbox is one more account on it. */
export class AzureService implements Service<AzureInfo> {
  readonly front: MainPortHandler = {
    claims: isForAzure,
    addRoutes: (app) => this.addRoutes(app),
    refuseMalformed: (reason) => this.refuseMalformed(reason),
  };
  private readonly accounts = new Map<string, Account>();
  private readonly throttle: Throttle | undefined;

  constructor(
    private readonly host: ServerContext,
    private readonly options: AzureOptions & { cert?: string },
  ) {
    this.throttle = host.strict ? new Throttle() : undefined;
  }

  attach(sandbox: Sandbox): ProtocolBinding<AzureInfo> {
    const { id: sandboxId } = sandbox;
    const sandboxKey = (): string =>
      this.host.hasSecret ? randomBytes(64).toString("base64") : DEVELOPMENT_ACCOUNT.key;
    const own = this.options.accounts ?? [DEVELOPMENT_ACCOUNT];
    const ownNames = own.map(({ name }) => name);
    const accounts = sandboxId ? [{ name: sandboxId, key: sandboxKey() }] : own;
    for (const account of accounts) this.accounts.set(account.name, new Account(account, sandbox));
    const infoWith = (keyOf: (account: AccountOptions) => string | undefined): AzureInfo => ({
      accounts: accounts.map((one) => ({
        name: one.name,
        key: keyOf(one),
        ...endpointsOf(one.name, this.options, ownNames),
      })),
      // A server on ::1 does not answer on 127.0.0.1, and a user's certificate may not name it.
      keepsLocalhost: this.host.address === "::1" || this.options.cert !== undefined,
    });
    return {
      accounts: () => accounts.map(({ name }) => name),
      info: (withSecrets) => infoWith((one) => (withSecrets || !isPrivate(one) ? one.key : undefined)),
      addWorker: (worker) => {
        const key = randomBytes(64);
        const removals = accounts.map(({ name }) => this.accounts.get(name)!.addWorker(worker, key));
        return {
          info: infoWith(() => key.toString("base64")),
          remove: () => removals.forEach((remove) => remove()),
        };
      },
      close: () => void this.accounts.delete(sandboxId ?? ""),
    };
  }

  /** One Express route for each resource, with a handler for each operation. Their paths start after the account. */
  private addRoutes(app: Express): void {
    const addressedOf = (response: Response): AddressedRequest =>
      response.locals.addressed as AddressedRequest;
    app.use((incoming, response, next) => {
      const addressed = this.findAccount(incoming, response);
      if (!addressed) return;
      response.locals.addressed = addressed;
      incoming.url = addressed.request.path.slice(addressed.address.basePathLength) || "/";
      next();
    });
    for (const [resource, path] of Object.entries(PATHS) as [ResourceKind, string][]) {
      const route = app.route(path);
      for (const operation of OPERATIONS.filter((one) => one.route[1] === resource)) {
        const [methods, , selector] = operation.route;
        for (const method of methods) {
          route[method.toLowerCase() as "get"]((incoming, response, next) => {
            const addressed = addressedOf(response);
            // Express would give a HEAD to a GET's handler, and so have it take a message.
            const fits = incoming.method === method && selectorOf(addressed.request, resource) === selector;
            return fits ? this.serve(addressed, response, operation) : next();
          });
        }
      }
    }
    app.use((_, response) => this.serve(addressedOf(response), response));
  }

  /** Undefined if it has refused the request. */
  private findAccount(incoming: Request, response: Response): AddressedRequest | undefined {
    const request = new AzureRequest(incoming);
    try {
      if (request.version === undefined) throw invalidVersion(request.statedVersion!);
      return { request, address: addressOf(request, this.accounts, this.options.pathStyleOnly ?? false) };
    } catch (error) {
      void this.respond(request, undefined, response, ({ target }) => {
        if (!(error instanceof NoAccountError)) throw error;
        const { reason = error.reason, ...about } = describeMisdirected(request, this.accounts);
        Object.assign(target, {
          ...about,
          account: withoutSignature(about.account),
          queue: withoutSignature(about.queue),
        });
        throw new AzureError(error.code, { ...error.options, reason });
      });
      return undefined;
    }
  }

  /** Without an operation, it is a preflight or a request that no route takes. */
  private serve(
    { request, address }: AddressedRequest,
    response: Response,
    operation?: Operation,
  ): Promise<void> {
    return this.respond(request, address, response, (exchange) => {
      if (operation) return this.answer(exchange, request, address, operation);
      if (request.method !== "OPTIONS") return refuseUnrouted(request, address);
      exchange.target.operation = "Preflight";
      exchange.isAuthorized = true;
      return preflight(request, corsRulesOf(address));
    });
  }

  private respond(
    request: AzureRequest,
    address: Address | undefined,
    response: Response,
    work: (exchange: HttpExchange) => AzureResult | Promise<AzureResult>,
  ): Promise<void> {
    const sandbox = address?.account.sandbox ?? this.host.main;
    const exchange = new HttpExchange(sandbox, request.incoming, response, "azure");
    const { target } = exchange;
    target.account = address?.account.name ?? "";
    target.queue = withoutSignature(address?.segments[0] ?? "");
    target.location = withoutSignature(request.path);
    target.callId = request.header("x-ms-client-request-id") ?? "";
    // Read before the work, so that the wait for the store covers them.
    const corsRules = address ? corsRulesOf(address) : [];
    const withCors = (reply: Reply): Reply => {
      if (corsRules.length > 0) reply.headers.push(...corsHeaders(request, corsRules, reply.headers));
      return reply;
    };
    return exchange.serve(
      () =>
        andThen(work(exchange), (result): Answer<Reply> => ({
          reply: withCors(successReply(request, result)),
          status: result.status,
          outcome: "OK",
          messages: result.messages,
        })),
      (error) => {
        const refusal = error instanceof AzureError ? error : toAzureError(exchange.failureOf(error));
        const { status, code, reason } = refusal;
        return {
          reply: withCors(errorReply(request, refusal)),
          status,
          outcome: code,
          reason: withoutSignature(reason),
        };
      },
    );
  }

  private refuseMalformed(reason: string): Reply {
    this.host.main.engine.log?.("refusal", `400 InvalidInput: ${reason}`);
    const summary: RequestSummary = {
      id: newRequestId(),
      method: "",
      version: NEWEST_KNOWN_VERSION,
      statedVersion: undefined,
      header: () => undefined,
    };
    return errorReply(summary, explained("InvalidInput", reason));
  }

  private answer(
    exchange: HttpExchange,
    request: AzureRequest,
    address: Address,
    operation: Operation,
  ): AzureResult | Promise<AzureResult> {
    checkRoute(request, operation);
    const { target } = exchange;
    target.operation = operation.name;
    return andThen(exchange.readBody(MAX_BODY_BYTES), (body) => {
      const principal = this.admit(request, address, operation);
      const call = new AzureCall(exchange, request, address, body, principal, this.host.strict);
      exchange.isAuthorized = true;
      exchange.worker = workerOf(request, address.account);
      target.fingerprint = () => fingerprintOf(request, body);
      if (address.segments.length > 0) checkQueueName(call.queueName);
      target.messageRefs = operation.attempt && messageRefsOf(operation.attempt, call);
      return exchange.perform(() => this.run(operation, call));
    });
  }

  private run(operation: Operation, call: AzureCall): AzureResult {
    const { account, segments } = call.address;
    const throttledQueue = segments.length > 1 ? call.queueName : "";
    this.throttle?.admit(account.name, throttledQueue);
    const result = operation.run(call);
    if (result.messages) this.throttle?.count(account.name, throttledQueue, result.messages - 1);
    return result;
  }

  /** The checks that come before any operation. */
  private admit(request: AzureRequest, address: Address, operation: Operation): Principal | undefined {
    const version = request.version!;
    const { since, name, readOnly } = operation;
    if (since && !supports(version, since))
      throw invalidVersion(version, `${name} needs x-ms-version ${FIRST_VERSION[since]} or later.`);
    if (!address.account.isPrivate) this.refuseOtherSites(request, address);
    const { strict } = this.host;
    const principal = authorize(request, address, operation, { strict, oauth: this.options.oauth ?? false });
    if (address.isSecondary && !readOnly)
      throw new AzureError("InsufficientAccountPermissions", {
        reason: "The secondary endpoint is read-only.",
      });
    return principal;
  }

  /** Any web page can sign with the public key. */
  private refuseOtherSites(request: AzureRequest, address: Address): void {
    const refusal = isFromDisallowedPage(request, corsRulesOf(address))
      ? "This account's key is public, so a page of another site may call it only if a CORS rule allows that."
      : request.isFromPageAtItsHost && this.host.hosts.refusalOf(request.header("host"));
    if (refusal) throw explained("AuthorizationFailure", refusal);
  }
}

function workerOf({ signer }: AzureRequest, { workers }: Account): WorkerIdentity | undefined {
  if (workers.size === 0 || signer === undefined) return undefined;
  return workers.get(typeof signer === "string" ? signer : keyIdOf(signer));
}

/** Empty for a client whose request ids can be relied on. */
function fingerprintOf(request: AzureRequest, body: Buffer): string {
  const agent = `${request.header("user-agent")} ${request.header("x-ms-useragent")}`;
  if (KEEPS_ITS_ID.test(agent)) return "";
  return hash("sha256", [request.clientAddress, agent, request.method, request.url, body].join("\n"));
}

function toAzureError({ kind, message }: Failure): AzureError {
  if (kind === "tooLarge") return messageTooLarge();
  if (kind === "injected" && message in AZURE_ERRORS) return new AzureError(message as AzureErrorCode);
  return explained(FAILURE_CODES[kind] ?? "InternalError", message);
}

function corsRulesOf({ account }: Address): readonly CorsRule[] {
  return account.sandbox.engine.failure ? [] : (account.queues.settings?.cors ?? []);
}

/** A SAS that was joined to its URL wrongly ends up in the path, or in another parameter's value. */
function withoutSignature(text: string): string {
  return text.includes("sig") ? text.replace(/sig(=|%3D)[^&]*/gi, "sig=…") : text;
}

/** With the account in the host name, /health is also a queue, but every use of a queue is signed. */
function isForAzure({ url = "", headers }: IncomingMessage): boolean {
  return headers.authorization !== undefined || url.includes("sig=") || url.includes("comp=");
}
