import fs from "node:fs";
import path from "node:path";
import { randomBytes } from "../util/random";

export interface Token {
  value: string;
  /** Where it is kept, if we made it and keep it. */
  file?: string;
}

/** Without a `given` one, it makes one. It reuses the one in `directory`, so that a restart does not lock out a dashboard or a script. */
export function tokenFor(given: string | undefined, directory: string | undefined): Token {
  if (given) return { value: given };
  const file = directory && path.join(directory, "control-token");
  const kept = file && fs.existsSync(file) ? fs.readFileSync(file, "utf8").trim() : "";
  const value = kept || randomBytes(24).toString("base64url");
  if (file && !kept) fs.writeFileSync(file, `${value}\n`, { mode: 0o600 });
  return { value, file };
}
