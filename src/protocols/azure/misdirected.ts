// What a request that names no account of this server was meant to be. It is for the log, not for the client.
import { type Account, RESOURCES } from "./address";
import { OPERATIONS, selectorOf } from "./operations/table";
import type { AzureRequest } from "./request";

interface MisdirectedRequest {
  operation: string;
  account: string;
  queue: string;
  /** Undefined where the advice that the client gets is the real cause. */
  reason?: string;
}

const MAX_NAME_LENGTH = 64;

export function describeMisdirected(
  request: AzureRequest,
  accounts: ReadonlyMap<string, Account>,
): MisdirectedRequest {
  const authorization = request.header("authorization") ?? "";
  const awsService = /^AWS4-\S+ Credential=(?:[^/]*\/){3}([a-z\d]{1,20})\//.exec(authorization)?.[1];
  if (awsService) {
    return {
      operation: /\.(\w{1,64})$/.exec(request.header("x-amz-target") ?? "")?.[1] ?? "",
      account: "",
      queue: "",
      reason: `An AWS client signed this for "${awsService}" and sent it to Azure's port. Give it the port that --${awsService}-port opens.`,
    };
  }
  const segments = request.path.split("/").filter(Boolean);
  const signer = /^SharedKey(?:Lite)? ([^:]+):/.exec(authorization)?.[1];
  const named = signer ?? segments[0] ?? "";
  if (segments[0] === named) segments.shift();
  const account = named.slice(0, MAX_NAME_LENGTH);
  const own = [...accounts.values()].filter(({ sandbox }) => !sandbox.id).map(({ name }) => name);
  const operation = OPERATIONS.find(
    ({ route: [methods, resource, selector] }) =>
      resource === RESOURCES[segments.length] &&
      methods.includes(request.method) &&
      selectorOf(request, resource) === selector,
  );
  return {
    operation: operation?.name ?? "",
    account,
    queue: (segments[0] ?? "").slice(0, MAX_NAME_LENGTH),
    reason:
      account === "" || accounts.has(account)
        ? undefined
        : `This server has no account named "${account}". It has ${own.join(", ")}. --account adds another.`,
  };
}
