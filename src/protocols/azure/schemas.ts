import * as s from "../../util/schema/schema";

/** The keys are in base64. */
export const account = s.object({ name: s.string, key: s.string }, { secondaryKey: s.string });
export type AccountOptions = s.Infer<typeof account>;

export const endpointFields = {
  /** The URL of a blob service, such as Azurite's, for the connection string. */
  blobEndpoint: s.string,
  /** The same for a table service. */
  tableEndpoint: s.string,
};
export type BlobAndTableEndpoints = Partial<s.Values<typeof endpointFields>>;

export const info = s.object({
  /** The Azure accounts. A private key is given only to whoever made the server or the sandbox. */
  accounts: s.listOf(s.object({ name: s.string }, { key: s.string, ...endpointFields })),
  /** Whether 127.0.0.1 cannot stand for localhost in a connection string. */
  keepsLocalhost: s.boolean,
});
export type AzureInfo = s.Infer<typeof info>;

export const options = s.partial({
  /** These replace the development account. The first is the one that `connectionString` is for. */
  accounts: s.listOf(account),
  /** Accepts bearer tokens, without checking their signature. It turns `https` on unless that is given. */
  oauth: s.boolean,
  /** Never takes the account from the host name, even if that starts with an account's name. */
  pathStyleOnly: s.boolean,
  ...endpointFields,
});
export type AzureOptions = s.Infer<typeof options>;

export const queueFields = {
  /** Azure only. */
  metadata: s.mapOf(s.text),
  policies: s.listOf(s.object({ id: s.text }, { start: s.string, expiry: s.string, permissions: s.string })),
};

export const messageFields = {
  /** Azure only. From its insertion; "never", or by default 7 days. */
  ttl: s.duration,
};
