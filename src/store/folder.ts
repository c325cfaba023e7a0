import fs from "node:fs";
import path from "node:path";
import { runInThisContext } from "node:vm";
import { NoRoomError } from "../engine/budget";
import { codeOf, messageOf, rootCause, UsageError } from "../support/errors";
import { isCorruption } from "./database";
import { FORMAT_VERSION } from "./rows";

const FORMAT_FILE = "FORMAT";
const SCRATCH_PREFIX = "scratch-";

/**
 * LevelDB's lock belongs to the process, and a refused second attempt from the same process releases it.
 * So the process keeps its own list, where every copy of this module finds it, Jest's sandboxes included.
 */
const claimedDirectories = runInThisContext(
  'globalThis[Symbol.for("queuestone.openDirectories")] ??= new Set()',
) as Set<string>;

/** The location may hold other things, such as Azurite's blobs or a repository, so ours go one level down. */
export function dataDirectory(location: string): string {
  return path.resolve(location, "queuestone-data");
}

/** The data folder: what is in it, who may use it, and what to tell a user when something is wrong with it. */
export class Folder {
  readonly directory: string;
  private claimedPath: string | undefined;

  constructor(location: string) {
    this.directory = dataDirectory(location);
  }

  file(name: string): string {
    return path.join(this.directory, name);
  }

  namesLike(pattern: RegExp): string[] {
    return fs.existsSync(this.directory)
      ? fs.readdirSync(this.directory).filter((name) => pattern.test(name))
      : [];
  }

  get isNew(): boolean {
    return this.namesLike(/^(FORMAT|\d+\.(log|ldb))$/).length === 0;
  }

  create(): void {
    const location = path.dirname(this.directory);
    fs.mkdirSync(location, { recursive: true });
    const isOursAlone = fs.readdirSync(location).length === 0;
    if (isOursAlone) fs.writeFileSync(path.join(location, ".gitignore"), "*\n");
    fs.mkdirSync(this.directory, { recursive: true });
    fs.writeFileSync(this.file(".gitignore"), "*\n");
  }

  claim(): void {
    const realPath = fs.realpathSync(this.directory);
    if (claimedDirectories.has(realPath)) throw this.inUse();
    claimedDirectories.add(realPath);
    this.claimedPath = realPath;
  }

  release(): void {
    if (this.claimedPath) claimedDirectories.delete(this.claimedPath);
    this.claimedPath = undefined;
  }

  /** Undefined if the file is missing or holds no version. */
  get statedFormat(): number | undefined {
    const file = this.file(FORMAT_FILE);
    return (fs.existsSync(file) && Number(fs.readFileSync(file, "utf8"))) || undefined;
  }

  markFormat(): void {
    if (this.statedFormat === FORMAT_VERSION) return;
    fs.writeFileSync(this.file(`${FORMAT_FILE}.new`), `${FORMAT_VERSION}\n`, { flush: true });
    fs.renameSync(this.file(`${FORMAT_FILE}.new`), this.file(FORMAT_FILE));
  }

  refuseNewer(format = this.statedFormat): void {
    if (format === undefined || format <= FORMAT_VERSION) return;
    throw new UsageError(
      `The data in ${this.directory} has format ${format}, and this Queuestone reads up to format ` +
        `${FORMAT_VERSION}. Upgrade Queuestone, or choose another folder with --location.`,
    );
  }

  /** It is inside, because files can be linked and renamed only within one file system. */
  newScratch(): string {
    return fs.mkdtempSync(this.file(SCRATCH_PREFIX));
  }

  /** Those that a kill left behind too, so it is only for the holder of the lock. */
  removeScratch(except?: string): void {
    for (const name of this.namesLike(new RegExp(`^${SCRATCH_PREFIX}`))) {
      if (this.file(name) !== except) fs.rmSync(this.file(name), { recursive: true, force: true });
    }
  }

  damaged(symptom: string): UsageError {
    return new UsageError(
      `The data in ${this.directory} is damaged: ${symptom}. It has been left as it is. To keep what is sound, run ` +
        `\`queuestone repair --location "${path.dirname(this.directory)}"\`. Or restore the folder from a copy.`,
    );
  }

  describeMending(symptom: string, oldFiles: string): string {
    return `The data in ${this.directory} was damaged: ${symptom}. It has been written afresh, and the old files are in ${oldFiles}.`;
  }

  explain(error: unknown): UsageError {
    if (error instanceof UsageError) return error;
    const cause = rootCause(error);
    if (codeOf(cause) === "LEVEL_LOCKED") return this.inUse();
    if (isCorruption(cause)) return this.damaged(messageOf(cause));
    if (cause instanceof NoRoomError) {
      return new UsageError(
        `The data in ${this.directory} needs a larger heap than this process has. It has been left as it is. ` +
          "Start again with NODE_OPTIONS=--max-old-space-size=MEGABYTES.",
      );
    }
    return new UsageError(
      `Cannot keep data in ${this.directory}: ${messageOf(cause)}. ` +
        "Make the folder writable, choose another with --location, or use --in-memory.",
      { cause },
    );
  }

  private inUse(): UsageError {
    return new UsageError(
      `Another Queuestone is using ${this.directory}. Stop it, or choose another folder with --location.`,
    );
  }
}
