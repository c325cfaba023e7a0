// The exchanges that Microsoft's SDK teams recorded against Azure. Each line of a file is one of their tests.
import fs from "node:fs";
import path from "node:path";

export interface RecordedRequest {
  method: string;
  /** Within the account. */
  path: string;
  query: string;
  headers: Record<string, string>;
  body?: string;
  secondary?: boolean;
}

export interface HttpResponse {
  status: number;
  /** Null where the recorder did not keep it. */
  statusText: string | null;
  headers: Record<string, string>;
  body: string;
}

export interface RecordedResponse extends HttpResponse {
  /** The headers and elements whose values it is no evidence for, or "bom". */
  ignore?: string[];
}

export interface Recording {
  name: string;
  steps: { at: string; request: RecordedRequest; response: RecordedResponse }[];
}

export function readRecordings(folder: string): Recording[] {
  return fs
    .readdirSync(folder)
    .filter((file) => file.endsWith(".jsonl"))
    .flatMap((file) => fs.readFileSync(path.join(folder, file), "utf8").split("\n"))
    .filter((line) => line.trim() !== "")
    .map((line) => JSON.parse(line));
}
