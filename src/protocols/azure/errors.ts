const NOT_AUTHORIZED = "This request is not authorized to perform this operation";
const SEE_CHALLENGE =
  "Server failed to authenticate the request. Please refer to the information in the www-authenticate header.";

/** Azure's errors, with their status and exact text. A few are only ever given by a fault rule. */
export const AZURE_ERRORS = {
  EmptyMetadataKey: [400, "The key for one of the metadata key-value pairs is empty."],
  InvalidAuthenticationInfo: [
    400,
    "Authentication information is not given in the correct format. Check the value of Authorization header.",
  ],
  InvalidHeaderValue: [400, "The value for one of the HTTP headers is not in the correct format."],
  InvalidInput: [400, "One of the request inputs is not valid."],
  InvalidMetadata: [400, "The metadata specified is invalid. It has characters that are not permitted."],
  InvalidQueryParameterValue: [
    400,
    "Value for one of the query parameters specified in the request URI is invalid.",
  ],
  InvalidResourceName: [400, "The specifed resource name contains invalid characters."],
  InvalidMarker: [400, "The specified marker is invalid."],
  MessageTooLarge: [400, "The message exceeds the maximum allowed size."],
  PopReceiptMismatch: [
    400,
    "The specified pop receipt did not match the pop receipt for a dequeued message.",
  ],
  InvalidUri: [400, "The requested URI does not represent any resource on the server."],
  InvalidXmlDocument: [400, "XML specified is not syntactically valid."],
  InvalidXmlNodeValue: [400, "The value for one of the XML nodes is not in the correct format."],
  MetadataTooLarge: [400, "The size of the specified metadata exceeds the maximum size permitted."],
  MissingRequiredHeader: [400, "An HTTP header that's mandatory for this request is not specified."],
  MissingRequiredQueryParameter: [
    400,
    "A query parameter that's mandatory for this request is not specified.",
  ],
  OutOfRangeInput: [400, "One of the request inputs is out of range."],
  OutOfRangeQueryParameterValue: [
    400,
    "One of the query parameters specified in the request URI is outside the permissible range.",
  ],
  NoAuthenticationInformation: [401, SEE_CHALLENGE],
  AccountIsDisabled: [403, "The specified account is disabled."],
  AuthenticationFailed: [
    403,
    "Server failed to authenticate the request. Make sure the value of Authorization header is formed correctly including the signature.",
  ],
  AuthorizationFailure: [403, `${NOT_AUTHORIZED}.`],
  AuthorizationPermissionMismatch: [403, `${NOT_AUTHORIZED} using this permission.`],
  AuthorizationProtocolMismatch: [403, `${NOT_AUTHORIZED} using this protocol.`],
  AuthorizationResourceTypeMismatch: [403, `${NOT_AUTHORIZED} using this resource type.`],
  AuthorizationServiceMismatch: [403, `${NOT_AUTHORIZED} using this service.`],
  AuthorizationSourceIPMismatch: [403, `${NOT_AUTHORIZED} using this source IP.`],
  CorsPreflightFailure: [403, "CORS not enabled or no matching rule found for this request."],
  InsufficientAccountPermissions: [403, "Write operations are not allowed."],
  MessageNotFound: [404, "The specified message does not exist."],
  QueueNotFound: [404, "The specified queue does not exist."],
  ResourceNotFound: [404, "The specified resource does not exist."],
  UnsupportedHttpVerb: [405, "The resource doesn't support specified Http Verb."],
  QueueAlreadyExists: [409, "The specified queue already exists."],
  QueueBeingDeleted: [409, "The specified queue is being deleted."],
  QueueDisabled: [409, "The specified queue has been disabled by the administrator."],
  QueueNotEmpty: [409, "The specified queue is not empty."],
  RequestBodyTooLarge: [413, "The request body is too large and exceeds the maximum permissible limit."],
  InternalError: [500, "The server encountered an internal error. Please retry the request."],
  OperationTimedOut: [500, "The operation could not be completed within the permitted time."],
  ServerBusy: [503, "The server is currently unable to receive requests. Please retry your request."],
} as const satisfies Record<string, readonly [number, string]>;

export type AzureErrorCode = keyof typeof AZURE_ERRORS;

export interface AzureErrorOptions {
  /** The elements that follow Message, in order. */
  details?: Record<string, string | number>;
  /** For the log, which otherwise shows the details. It must hold no secret. */
  reason?: string;
  /** Where Azure words or numbers one code in more than one way. */
  text?: string;
  status?: number;
  headers?: string[];
  /** Azure refuses a few requests before it reads their version. */
  beforeVersion?: boolean;
}

export class AzureError extends Error {
  readonly status: number;

  constructor(
    readonly code: AzureErrorCode,
    readonly options: AzureErrorOptions = {},
  ) {
    const [status, text] = AZURE_ERRORS[code];
    super(options.text ?? text);
    this.status = options.status ?? status;
  }

  get reason(): string {
    const details = Object.entries(this.options.details ?? {}).filter(([, value]) => value !== "");
    return this.options.reason ?? (details.map((detail) => detail.join("=")).join(", ") || this.message);
  }
}

/** For a refusal whose cause Azure's text alone would hide. SDKs show the message, and often nothing else. */
export function explained(code: AzureErrorCode, explanation: string): AzureError {
  return new AzureError(code, { text: `${AZURE_ERRORS[code][1]}\n${explanation}`, reason: explanation });
}

export function invalidParameter(name: string, value: string, reason: string, logged = reason): AzureError {
  return new AzureError("InvalidQueryParameterValue", {
    details: { QueryParameterName: name, QueryParameterValue: value, Reason: reason },
    reason: `${name}: ${logged}`,
  });
}

export function invalidXml(
  reason: string,
  { line, column } = { line: 0, column: 0 },
  logged = reason,
): AzureError {
  return new AzureError("InvalidXmlDocument", {
    details: { LineNumber: line, LinePosition: column, Reason: reason },
    reason: logged,
  });
}

export function invalidXmlValue(name: string, value: string, reason: string): AzureError {
  return new AzureError("InvalidXmlNodeValue", {
    details: { XmlNodeName: name, XmlNodeValue: value },
    reason: `${name} ${reason}`,
  });
}

export function missingHeader(name: string): AzureError {
  return new AzureError("MissingRequiredHeader", { details: { HeaderName: name } });
}

export function authenticationFailed(detail: string, reason = detail): AzureError {
  return new AzureError("AuthenticationFailed", { details: { AuthenticationErrorDetail: detail }, reason });
}

/** The 401 that tells a token client where to sign in. */
export function challenge(
  code: "NoAuthenticationInformation" | "InvalidAuthenticationInfo",
  detail: string,
): AzureError {
  const authority = "https://login.microsoftonline.com/common/oauth2/authorize";
  return new AzureError(code, {
    status: 401,
    text: SEE_CHALLENGE,
    details: { AuthenticationErrorDetail: detail },
    reason: detail,
    headers: [
      "WWW-Authenticate",
      `Bearer authorization_uri=${authority} resource_id=https://storage.azure.com`,
    ],
    beforeVersion: code === "InvalidAuthenticationInfo",
  });
}
