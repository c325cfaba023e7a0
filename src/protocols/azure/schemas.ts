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
export type Endpoints = Partial<s.Values<typeof endpointFields>>;

export const info = s.object({
  /** The Azure accounts. A private key is given only to whoever made the server or the sandbox. */
  accounts: s.listOf(s.object({ name: s.string }, { key: s.string, ...endpointFields })),
  /** Whether 127.0.0.1 cannot stand for localhost in a connection string. */
  keepsLocalhost: s.boolean,
});
export type AzureInfo = s.Infer<typeof info>;
