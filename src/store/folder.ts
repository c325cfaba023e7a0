import fs from "node:fs";
import path from "node:path";
import { NoRoomError } from "../engine/budget";
import { messageOf, rootCause, UsageError } from "../util/errors";
import { isCorruption, isLockError } from "./database";
import { attempt, statOf, syncDirectory } from "./files";
import { FORMAT_VERSION } from "./rows";

const FORMAT_FILE = "FORMAT";
const SCRATCH_PREFIX = "scratch-";

/** The location may hold other things, such as Azurite's blobs or a repository, so ours go one level down. */
export function dataDirectory(location: string): string {
  return path.resolve(location, "queuestone-data");
}

/** The data folder: what is in it, who may use it, and what to tell a user when something is wrong with it. */
export class DataFolder {
  readonly directory: string;

  constructor(location: string) {
    this.directory = dataDirectory(location);
  }

  file(name: string): string {
    return path.join(this.directory, name);
  }

  namesLike(pattern: RegExp): string[] {
    return statOf(this.directory)?.isDirectory()
      ? fs.readdirSync(this.directory).filter((name) => pattern.test(name))
      : [];
  }

  get isNew(): boolean {
    return this.namesLike(/^(FORMAT|LAST-WRITE|\d+\.(log|ldb))$/).length === 0;
  }

  create(): void {
    const location = path.dirname(this.directory);
    const firstMade = fs.mkdirSync(location, { recursive: true }) ?? this.directory;
    const isOursAlone = fs.readdirSync(location).length === 0;
    if (isOursAlone) fs.writeFileSync(path.join(location, ".gitignore"), "*\n");
    fs.mkdirSync(this.directory, { recursive: true });
    fs.writeFileSync(this.file(".gitignore"), "*\n");
    // A power cut could otherwise take the new folders' names, and all that is in them. A parent may be unreadable.
    for (let made = this.directory; made.length >= firstMade.length; made = path.dirname(made))
      attempt(() => syncDirectory(path.dirname(made)));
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

  /** A temporary folder. It is inside the data folder, because files can be linked and renamed only within one file system. */
  newScratch(): string {
    return fs.mkdtempSync(this.file(SCRATCH_PREFIX));
  }

  /** It also removes those that a crash left behind, so only the holder of the lock may call it. */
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

  moved(): UsageError {
    return new UsageError(
      `${this.directory} was removed, moved, emptied or replaced while in use. Move it back, or restart the server`,
    );
  }

  lost(name: string): UsageError {
    return new UsageError(`${this.file(name)} was removed or changed while in use. Restart the server`);
  }

  describeRewrite(symptom: string, oldFiles: string): string {
    return `The data in ${this.directory} was damaged: ${symptom}. It has been written afresh, and the old files are in ${oldFiles}.`;
  }

  explain(error: unknown): UsageError {
    if (error instanceof UsageError) return error;
    const cause = rootCause(error);
    if (isLockError(cause)) return this.inUse();
    if (isCorruption(cause)) return this.damaged(messageOf(cause));
    if (cause instanceof NoRoomError) {
      return new UsageError(
        `The data in ${this.directory} needs a larger heap than this process has. It has been left as it is. ` +
          "Start again with NODE_OPTIONS=--max-old-space-size=MEGABYTES.",
      );
    }
    const advice =
      this.adviceOnOwner() ?? "Make the folder writable, choose another with --location, or use --in-memory.";
    return new UsageError(`Cannot keep data in ${this.directory}: ${messageOf(cause)}. ${advice}`, { cause });
  }

  /** A container's mounted folder often belongs to root. It may hold other things, so only ours changes hands. */
  private adviceOnOwner(): string | undefined {
    const [user, group] = [process.getuid?.(), process.getgid?.()];
    const names = attempt(() => this.namesLike(/./)) ?? [];
    const paths = fs.existsSync(this.directory)
      ? [this.directory, ...names.map((name) => this.file(name))]
      : [path.dirname(this.directory)];
    const owner = paths
      .map((one) => attempt(() => statOf(one))?.uid)
      .find((uid) => uid !== undefined && Number(uid) !== user);
    if (!user || owner === undefined) return undefined;
    const quoted = `'${this.directory.replaceAll("'", "'\\''")}'`;
    return (
      `This process is user ${user}, and the folder or a file in it belongs to user ${owner}. As root, run: ` +
      `mkdir -p ${quoted} && chown -R ${user}:${group} ${quoted} ` +
      "(for a container, on the folder that is mounted there). Or use --in-memory."
    );
  }

  inUse(): UsageError {
    return new UsageError(
      `Another Queuestone is using ${this.directory}. Stop it, or choose another folder with --location.`,
    );
  }
}
