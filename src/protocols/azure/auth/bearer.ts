// Entra ID's signing keys cannot be fetched without leaving the machine, so a token's claims are checked
// and its signature is not. That is why tokens work only under --oauth.
import { parseObject } from "../../../util/json";
import { realNow } from "../../../util/real-time";
import { HOUR, MINUTE, SECOND } from "../../../util/units";
import { authenticationFailed, type AzureError, challenge, explained } from "../errors";
import type { AzureRequest } from "../request";
import { FIRST_VERSION, supports } from "../versions";

export interface Principal {
  objectId: string;
  tenantId: string;
}

/** The same as @azure/core-auth's TokenCredential. */
export interface TokenCredential {
  getToken(): Promise<{ token: string; expiresOnTimestamp: number }>;
}

const NOBODY = "00000000-0000-0000-0000-000000000000";
const STORAGE_APPLICATION_ID = "e406a681-f3d4-42a8-90b6-c2b029497af1";
const ISSUER =
  /^https:\/\/(sts\.(windows\.net|microsoftonline\.de|chinacloudapi\.cn|windows-ppe\.net)|login\.microsoftonline\.(com|us))\//;
const ACCOUNT_AUDIENCE =
  /^https:\/\/([a-z0-9]+)\.queue\.core\.(windows\.net|chinacloudapi\.cn|usgovcloudapi\.net)\/?$/;
const LEEWAY_MS = 5 * MINUTE;

export function checkBearer(
  request: AzureRequest,
  account: string,
  token: string,
  isEnabled: boolean,
): Principal {
  const version = request.version!;
  const refuse = (detail: string): AzureError =>
    supports(version, "bearerChallenge")
      ? challenge("InvalidAuthenticationInfo", detail)
      : authenticationFailed(detail);
  if (!supports(version, "bearerTokens")) {
    throw authenticationFailed(
      `Authentication scheme Bearer is not supported before version ${FIRST_VERSION.bearerTokens}.`,
    );
  }
  if (!isEnabled) throw refuse("Bearer tokens are accepted only when the emulator is started with --oauth.");
  if (!request.isHttps) throw authenticationFailed("Authentication scheme Bearer is not allowed with HTTP.");

  const parts = token.split(".");
  const claims = parts.length === 3 ? parseObject(Buffer.from(parts[1]!, "base64url").toString()) : undefined;
  if (typeof claims?.exp !== "number") {
    const detail = "The bearer token is not a JWT with an expiry.";
    throw supports(version, "bearerChallenge")
      ? refuse(detail)
      : explained("InvalidAuthenticationInfo", detail);
  }
  if (claims.exp * SECOND < realNow()) throw refuse("Lifetime validation failed. The token is expired.");
  if (typeof claims.nbf === "number" && claims.nbf * SECOND > realNow() + LEEWAY_MS) {
    throw refuse("Lifetime validation failed. The token is not yet valid.");
  }
  if (!ISSUER.test(textOr(claims.iss, ""))) throw refuse("Issuer validation failed. Issuer did not match.");
  if (!isAudience(textOr(claims.aud, ""), account))
    throw refuse("Audience validation failed. Audience did not match.");
  request.signer = textOr(claims.appid, "");
  return { objectId: textOr(claims.oid, NOBODY), tenantId: textOr(claims.tid, NOBODY) };
}

/** Makes tokens that only this emulator accepts, and only for `account`. By `keyId` a worker is recognised. */
export function localCredential(account: string, keyId: string): TokenCredential {
  return {
    getToken() {
      const expiresOnTimestamp = realNow() + 24 * HOUR;
      const claims = {
        aud: `https://${account}.queue.core.windows.net`,
        iss: `https://sts.windows.net/${NOBODY}/`,
        exp: Math.floor(expiresOnTimestamp / SECOND),
        appid: keyId,
        oid: NOBODY,
        tid: NOBODY,
      };
      const parts = [{ alg: "none", typ: "JWT" }, claims].map((part) =>
        Buffer.from(JSON.stringify(part)).toString("base64url"),
      );
      return Promise.resolve({ token: `${parts.join(".")}.`, expiresOnTimestamp });
    },
  };
}

function isAudience(audience: string, account: string): boolean {
  if (/^https:\/\/storage\.azure\.com\/?$/.test(audience) || audience === STORAGE_APPLICATION_ID) return true;
  return ACCOUNT_AUDIENCE.exec(audience)?.[1] === account;
}

function textOr(claim: unknown, fallback: string): string {
  return typeof claim === "string" && claim !== "" ? claim : fallback;
}
