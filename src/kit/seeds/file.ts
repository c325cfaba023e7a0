import { createHash } from "node:crypto";
import fs from "node:fs";
import { MemoryReservation, NoRoomError, processBudget } from "../../engine/budget";
import { codeOf, messageOf } from "../../util/errors";
import { inOneGo } from "../../util/slices";
import { ControlError, detailsOf } from "../../util/control-error";
import { InputReader, type MessageInList } from "./parsing/input-reader";
import { JsonScanner } from "./parsing/json-scanner";
import { decodeUtf8, CHUNK_BYTES, chunksOf } from "./parsing/text";
import { yamlAsJson } from "./parsing/yaml";
import type { Seed } from "./schemas";

/** Its text in pieces and joined, at up to two bytes a character. */
const YAML_BYTES_PER_BYTE = 4;

export const isYamlName = (file: string): boolean => /\.ya?ml$/i.test(file);

/** Complaints about the seed get the file's name. */
export async function withSeedFile<Result>(
  name: string,
  use: (file: SeedFile) => Promise<Result>,
): Promise<Result> {
  let file: SeedFile | undefined;
  try {
    file = new SeedFile(name);
    return await use(file);
  } catch (error) {
    if (error instanceof NoRoomError) throw new ControlError("Unavailable", `${name}: ${error.message}`);
    const isAboutFile = codeOf(error) === "InvalidInput" || (error as NodeJS.ErrnoException).syscall;
    if (!isAboutFile) throw error;
    throw new ControlError("InvalidInput", `${name}: ${messageOf(error)}`, detailsOf(error));
  } finally {
    file?.close();
  }
}

/** A seed that can be read many times. JSON in an ordinary file is never in memory as a whole. */
export class SeedFile {
  private readonly descriptor: number;
  private readonly memory = new MemoryReservation(processBudget.inFlight);
  /** A pipe can be read only once. */
  private piped: Buffer | undefined;
  private yaml: (() => Generator<string>) | undefined;

  constructor(private readonly name: string) {
    this.descriptor = fs.openSync(name, "r");
  }

  /** It releases its own reservation of memory, since applying the seed makes another. */
  readAll(): Seed {
    const seed = inOneGo(new InputReader(this.json(), this.memory).readAll());
    this.forget();
    return seed;
  }

  *stream(): Generator<MessageInList, Seed> {
    const memory = new MemoryReservation(processBudget.inFlight);
    try {
      return yield* new InputReader(this.json(), memory).stream();
    } finally {
      memory.release();
    }
  }

  hash(): string {
    const hash = createHash("sha256");
    for (const chunk of this.bytes()) hash.update(chunk);
    return hash.digest("hex");
  }

  close(): void {
    this.forget();
    fs.closeSync(this.descriptor);
  }

  private forget(): void {
    this.yaml = undefined;
    this.memory.release();
  }

  private json(): Generator<string> {
    if (this.isJson()) return decodeUtf8(this.bytes());
    this.yaml ??= this.parseYaml();
    return this.yaml();
  }

  private isJson(): boolean {
    if (isYamlName(this.name)) return false;
    return /\.json$/i.test(this.name) || new JsonScanner(decodeUtf8(this.bytes())).peek() === "{";
  }

  private parseYaml(): () => Generator<string> {
    try {
      this.memory.take((this.piped?.length ?? fs.fstatSync(this.descriptor).size) * YAML_BYTES_PER_BYTE);
      return yamlAsJson([...decodeUtf8(this.bytes())].join(""), this.memory);
    } catch (error) {
      if (!(error instanceof NoRoomError)) throw error;
      throw new NoRoomError(
        `YAML is read whole, and this is too large. \`queuestone import\` takes JSON of any size. ${error.message}`,
      );
    }
  }

  private *bytes(): Generator<Buffer, void> {
    if (!fs.fstatSync(this.descriptor).isFile()) {
      this.piped ??= fs.readFileSync(this.descriptor);
      return yield* chunksOf(this.piped);
    }
    const chunk = Buffer.alloc(CHUNK_BYTES);
    for (let position = 0; ;) {
      const length = fs.readSync(this.descriptor, chunk, { position });
      if (length === 0) return;
      position += length;
      yield chunk.subarray(0, length);
    }
  }
}
