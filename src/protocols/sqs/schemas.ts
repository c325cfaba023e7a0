import * as s from "../../util/schema/schema";

const credentials = s.object({
  accessKeyId: s.refined(s.string, { pattern: "^[\\w-]+$", title: "letters and digits" }),
  secretAccessKey: s.filled,
});
export type SqsCredentials = s.Infer<typeof credentials>;

export const options = s.partial({
  /** The default, 0, takes a free port. */
  port: s.port,
  /** Requests must then be signed with this pair. By default any credentials are accepted. */
  credentials,
});
export type SqsOptions = s.Infer<typeof options>;

export const info = s.object(
  { port: s.port, accountId: s.string },
  {
    /** Only when the server takes any credentials, or to whoever made the server or the sandbox. */
    credentials,
  },
);
export type SqsInfo = s.Infer<typeof info>;

/** A binary value is in base64. */
const attribute = s.object({ DataType: s.string }, { StringValue: s.text, BinaryValue: s.string });
export type MessageAttribute = s.Infer<typeof attribute>;

export const queueFields = {
  /** SQS only. Without one, it answers in every region. */
  region: s.string,
  /** SQS only, as CreateQueue takes them. */
  attributes: s.mapOf(s.anything),
  tags: s.mapOf(s.text),
};

export const messageFields = {
  /** SQS only. */
  group: s.text,
  /** A string is short for a String attribute. */
  attributes: s.mapOf(s.either(attribute, s.text, 'text, or an object with "DataType"')),
  /** A send to a FIFO queue drops duplicates by it. A seed does not. */
  deduplicationId: s.text,
  traceHeader: s.string,
  /** The queue that a move task sends it back to. */
  deadLetteredFrom: s.string,
  deadLetteredFromRegion: s.string,
};

export const shownFields = { group: s.string, deduplicationId: s.string, attributes: s.mapOf(attribute) };
