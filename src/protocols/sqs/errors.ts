const OLD = "AWS.SimpleQueueService.";

/** By their name in the JSON protocol: the status, the Query protocol's code, and the usual text. */
// prettier-ignore
export const SQS_ERRORS = {
  AccessDenied: [403, "AccessDenied", "Access to the resource is denied."],
  BatchEntryIdsNotDistinct: [400, `${OLD}BatchEntryIdsNotDistinct`, "Two or more batch entries in the request have the same Id."],
  BatchRequestTooLong: [400, `${OLD}BatchRequestTooLong`, "The batch request is too long."],
  EmptyBatchRequest: [400, `${OLD}EmptyBatchRequest`, "The batch request doesn't contain any entries."],
  IncompleteSignature: [400, "IncompleteSignature", "The request signature does not conform to AWS standards."],
  InternalFailure: [500, "InternalFailure", "The request processing has failed because of an unknown error, exception or failure."],
  InvalidAction: [400, "InvalidAction", "The action or operation requested is invalid."],
  InvalidAddress: [404, "InvalidAddress", "The address is not valid for this endpoint."],
  InvalidAttributeName: [400, "InvalidAttributeName", "The specified attribute doesn't exist."],
  InvalidAttributeValue: [400, "InvalidAttributeValue", "A queue attribute value is invalid."],
  InvalidBatchEntryId: [400, `${OLD}InvalidBatchEntryId`, "A batch entry id can only contain alphanumeric characters, hyphens and underscores. It can be at most 80 letters long."],
  InvalidClientTokenId: [403, "InvalidClientTokenId", "The security token included in the request is invalid."],
  InvalidMessageContents: [400, "InvalidMessageContents", "The message contains characters outside the allowed set."],
  InvalidParameterValueException: [400, "InvalidParameterValue", "An invalid or out-of-range value was supplied for the input parameter."],
  KmsAccessDenied: [400, "KMS.AccessDeniedException", "The caller doesn't have the required KMS access."],
  KmsDisabled: [400, "KMS.DisabledException", "The KMS key is disabled."],
  KmsThrottled: [400, "KMS.ThrottlingException", "KMS throttled the request."],
  MalformedQueryString: [404, "MalformedQueryString", "The query string contains a syntax error."],
  MessageNotInflight: [400, `${OLD}MessageNotInflight`, "The specified message isn't in flight."],
  MissingAction: [400, "MissingAction", "The request must contain the parameter Action."],
  MissingAuthenticationToken: [403, "MissingAuthenticationToken", "Request is missing Authentication Token"],
  MissingRequiredParameterException: [400, "MissingParameter", "A required parameter for the specified action is not supplied."],
  OverLimit: [403, "OverLimit", "The specified action violates a limit."],
  PurgeQueueInProgress: [403, `${OLD}PurgeQueueInProgress`, "Only one PurgeQueue operation is allowed every 60 seconds."],
  QueueDeletedRecently: [400, `${OLD}QueueDeletedRecently`, "You must wait 60 seconds after deleting a queue before you can create another with the same name."],
  QueueDoesNotExist: [400, `${OLD}NonExistentQueue`, "The specified queue does not exist."],
  QueueNameExists: [400, "QueueAlreadyExists", "A queue already exists with the same name."],
  ReceiptHandleIsInvalid: [404, "ReceiptHandleIsInvalid", "The specified receipt handle isn't valid."],
  RequestThrottled: [403, "RequestThrottled", "Request is throttled."],
  ResourceNotFoundException: [404, "ResourceNotFoundException", "One or more specified resources don't exist."],
  SerializationException: [400, "MalformedInput", "The request could not be read."],
  ServiceUnavailable: [503, "ServiceUnavailable", "The request has failed due to a temporary failure of the server."],
  SignatureDoesNotMatch: [403, "SignatureDoesNotMatch", "The request signature we calculated does not match the signature you provided. Check your AWS Secret Access Key and signing method. Consult the service documentation for details."],
  ThrottlingException: [400, "ThrottlingException", "Rate exceeded"],
  TooManyEntriesInBatchRequest: [400, `${OLD}TooManyEntriesInBatchRequest`, "The batch request contains more entries than permissible."],
  UnknownOperationException: [404, "UnknownOperationException", "The request names no action."],
  UnsupportedOperation: [400, `${OLD}UnsupportedOperation`, "The operation is not supported."],
} as const satisfies Record<string, readonly [number, string, string]>;

export type SqsErrorName = keyof typeof SQS_ERRORS;

export class SqsError extends Error {
  readonly status: number;
  readonly queryCode: string;

  constructor(
    override readonly name: SqsErrorName,
    message: string = SQS_ERRORS[name][2],
    /** For the log, where AWS's own text would hide the cause. */
    readonly reason: string = message,
  ) {
    super(message);
    [this.status, this.queryCode] = SQS_ERRORS[name];
  }

  get fault(): "Sender" | "Receiver" {
    return this.status < 500 ? "Sender" : "Receiver";
  }
}

export function invalid(message: string): SqsError {
  return new SqsError("InvalidParameterValueException", message);
}

export function invalidValue(parameter: string, value: string | number, reason: string): SqsError {
  return invalid(
    `Value ${String(value).slice(0, 1024)} for parameter ${parameter} is invalid. Reason: ${reason}`,
  );
}

export function invalidAction(action: string): SqsError {
  return new SqsError("InvalidAction", `The action ${action.slice(0, 100)} is not valid for this endpoint.`);
}

export function invalidSetting(name: string, reason = ""): SqsError {
  return new SqsError("InvalidAttributeValue", `Invalid value for the parameter ${name}.${reason}`);
}

export function missing(parameter: string): SqsError {
  return new SqsError(
    "MissingRequiredParameterException",
    `The request must contain the parameter ${parameter}.`,
  );
}
