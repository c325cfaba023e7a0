import { realNow } from "../../util/real-time";
import { DAY } from "../../util/units";
import { AzureError } from "./errors";

/** Everything that depends on `x-ms-version`, or on a SAS's `sv`, with the first version that has it. */
export const FIRST_VERSION = {
  accessPolicies: "2012-02-12",
  serviceSas: "2012-02-12",
  cacheControl: "2012-02-12",
  serviceEndpointInListing: "2013-08-15",
  corsAndMinuteMetrics: "2013-08-15",
  serviceStats: "2013-08-15",
  zeroLengthSignedAsEmpty: "2015-02-21",
  serviceNameInSas: "2015-02-21",
  ipAndProtocolInSas: "2015-04-05",
  accountSas: "2015-04-05",
  putMessageBody: "2016-05-31",
  dequeueCountAfterReceipt: "2016-05-31",
  emptyHeadersSigned: "2016-05-31",
  errorCodeHeader: "2017-07-29",
  unlimitedTimeToLive: "2017-07-29",
  permissionsInRaupOrder: "2017-07-29",
  bearerTokens: "2017-11-09",
  clientRequestIdEcho: "2019-02-02",
  bearerChallenge: "2019-12-12",
  encryptionScopeInSas: "2020-12-06",
  userDelegation: "2025-07-05",
} as const;

export type VersionedFeature = keyof typeof FIRST_VERSION;

/** How a request that names no version is answered. */
export const NEWEST_KNOWN_VERSION = "2026-04-06";
const OLDEST_VERSION = "2008-10-27";
/** An SDK released after this emulator must keep working, so only a version far in the future is refused. */
const MAX_LEAD_MS = 10 * 365 * DAY;

export function supports(version: string, feature: VersionedFeature): boolean {
  return version >= FIRST_VERSION[feature];
}

/** A client sends the same version every time, and parsing a date is slow enough to show. */
let lastGoodVersion = NEWEST_KNOWN_VERSION;

export function isVersion(text: string): boolean {
  if (text === lastGoodVersion) return true;
  if (!/^\d{4}-\d\d-\d\d$/.test(text) || text < OLDEST_VERSION) return false;
  const date = new Date(text);
  const isGood = date.getUTCDate() === Number(text.slice(-2)) && date.getTime() < realNow() + MAX_LEAD_MS;
  if (isGood) lastGoodVersion = text;
  return isGood;
}

export function invalidVersion(
  version: string,
  reason = `x-ms-version ${version} is not a version`,
): AzureError {
  return new AzureError("InvalidHeaderValue", {
    details: { HeaderName: "x-ms-version", HeaderValue: version },
    reason,
  });
}
