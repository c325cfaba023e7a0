// An account of the emulator, as one start of an app reaches it.
import { createHmac } from "node:crypto";
import { accountSasString } from "../protocols/azure/auth/sas-strings";
import type { AccountHandle } from "../protocols/azure/handle";
import { QueryParameters } from "../protocols/azure/query";

export const API_VERSION = "2025-01-05";
const SAS_FIELDS = { sv: API_VERSION, ss: "q", srt: "sco", sp: "rwdlacup", se: "9999-12-31T00:00:00Z" };

/** By lower-case name. */
export function connectionStringParts(text: string): Map<string, string> {
  const parts = text.split(";").map((part) => /^\s*([^=]*?)\s*=(.*)$/s.exec(part) ?? []);
  return new Map(parts.map(([, name = "", value = ""]) => [name.toLowerCase(), value.trim()]));
}

export class StorageAccount {
  readonly name: string;
  readonly key: string;
  /** It allows everything. Like the key, it tells the emulator which worker is calling. */
  readonly sas: string;
  private readonly parts: Map<string, string>;

  constructor(readonly handle: AccountHandle) {
    this.parts = connectionStringParts(handle.connectionString);
    this.name = this.parts.get("accountname")!;
    this.key = this.parts.get("accountkey")!;
    const fields = new URLSearchParams(SAS_FIELDS).toString();
    const signature = createHmac("sha256", Buffer.from(this.key, "base64"))
      .update(accountSasString(new QueryParameters(fields), API_VERSION, this.name))
      .digest("base64");
    this.sas = `${fields}&sig=${encodeURIComponent(signature)}`;
  }

  /** `service` is "queue", "blob", "table" or "file". */
  endpoint(service: string): string {
    return this.parts.get(`${service}endpoint`)!;
  }
}
