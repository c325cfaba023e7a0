import type { Address } from "../address";
import { authenticationFailed, AzureError, challenge, missingHeader } from "../errors";
import type { Operation } from "../operations/table";
import type { AzureRequest } from "../request";
import { supports } from "../versions";
import { checkBearer, type Principal } from "./bearer";
import { checkSas } from "./sas";
import { checkDate, checkSharedKey } from "./shared-key";

/** Throws unless the request's credential allows the operation. Returns who a bearer token says is calling. */
export function authorize(
  request: AzureRequest,
  address: Address,
  operation: Operation,
  { strict, oauth }: { strict: boolean; oauth: boolean },
): Principal | undefined {
  const { account } = address;
  const authorization = request.header("authorization");
  const hasSas = request.query.get("sig") !== undefined;
  if (!authorization && !hasSas) throw anonymous(request);
  if (authorization && request.statedVersion === undefined) throw missingHeader("x-ms-version");

  let principal: Principal | undefined;
  const [, scheme, credentials = ""] = /^(\S+) +(\S+)$/.exec(authorization ?? "") ?? [];
  if ((scheme === "SharedKey" || scheme === "SharedKeyLite") && credentials.includes(":")) {
    checkSharedKey(request, address, scheme, credentials);
    checkDate(request, strict || account.isPrivate);
  } else if (scheme?.toLowerCase() === "bearer") {
    principal = checkBearer(request, account.name, credentials, oauth);
  } else if (authorization) {
    throw new AzureError("InvalidAuthenticationInfo");
  }
  if (hasSas) checkSas({ request, address, operation, principal });
  if (operation.bearerOnly && !principal)
    throw authenticationFailed("Only authentication scheme Bearer is supported");
  return principal;
}

function anonymous(request: AzureRequest): AzureError {
  const reason = "The request has no Authorization header and no SAS.";
  if (supports(request.version!, "bearerChallenge")) return challenge("NoAuthenticationInformation", reason);
  return new AzureError("ResourceNotFound", { reason });
}
