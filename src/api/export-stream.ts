import { pipeline } from "node:stream/promises";
import type { Response } from "express";
import type { Scope } from "../kit/scope";
import { beginExport } from "./operations";
import type { ExportRecord } from "../kit/seeds/export-records";
import { exportText, JSON_SYNTAX } from "../kit/seeds/export-text";

/** A failure on the way cuts the connection, so that no client takes a part for the whole. */
export async function streamExport(
  scope: Scope,
  input: { records?: boolean },
  response: Response,
): Promise<void> {
  const records = await beginExport(scope, input);
  response.type(input.records ? "application/jsonl" : "json");
  const text = input.records ? linesOf(records) : exportText(records, JSON_SYNTAX);
  const stopListening = scope.sandbox.closing.listen(() => response.destroy());
  await pipeline(text, response).catch(() => response.destroy());
  stopListening();
}

async function* linesOf(records: AsyncIterable<ExportRecord>): AsyncGenerator<string> {
  for await (const record of records) yield `${JSON.stringify(record)}\n`;
}
