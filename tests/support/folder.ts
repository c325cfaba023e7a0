import fs from "node:fs";
import path from "node:path";
import { Level } from "level";
import { afterThisTest, temporaryFolder } from "./emulator";

export const directoryOf = (location: string) => path.join(location, "queuestone-data");

export function fileIn(location: string, pattern: RegExp) {
  const name = fs.readdirSync(directoryOf(location)).find((candidate) => pattern.test(candidate));
  return path.join(directoryOf(location), name);
}

/** Every name in the data folder, with the bytes of each file. */
export function contentOf(location: string) {
  return fs.readdirSync(directoryOf(location), { withFileTypes: true }).map((entry) => {
    return [
      entry.name,
      entry.isFile() && fs.readFileSync(path.join(directoryOf(location), entry.name), "hex"),
    ];
  });
}

export function copyOf(location: string) {
  const copy = temporaryFolder();
  fs.cpSync(location, copy, { recursive: true });
  return copy;
}

/** In place, so that a server which has the file open sees it. */
export function overwrite(file: string, position: number, change: (bytes: Buffer) => Buffer, length = 1) {
  const descriptor = fs.openSync(file, "r+");
  const bytes = change(fs.readFileSync(file).subarray(position, position + length));
  fs.writeSync(descriptor, bytes, 0, bytes.length, position);
  fs.closeSync(descriptor);
}

export const flipBit = (file: string, position: number, bit = 0) =>
  overwrite(file, position, ([byte]) => Buffer.of(byte ^ (1 << bit)));

/** The environment of a process that first runs `script`. */
export function preloading(script: string) {
  const file = path.join(temporaryFolder(), "preload.js");
  fs.writeFileSync(file, script);
  return { NODE_OPTIONS: `--require ${JSON.stringify(file)}` };
}

export const healthOf = async ({ url }) => (await fetch(new URL("/health", url))).json();

/** Puts `intercept` around each write to LevelDB. */
export function interceptWrites(intercept: (write: () => Promise<void>, options) => Promise<void>) {
  const original = Level.prototype.batch;
  const spy = jest.spyOn(Level.prototype, "batch").mockImplementation(function () {
    const batch = original.call(this);
    const write = batch.write.bind(batch);
    return Object.assign(batch, { write: (options) => intercept(() => write(options), options) });
  });
  afterThisTest(() => spy.mockRestore());
  return () => spy.mockRestore();
}

/** Until the function that it returns is called: with an error, to fail them. */
export function holdWrites() {
  let release: (error?: Error) => void;
  const held = new Promise<void>(
    (resolve, reject) => (release = (error) => (error ? reject(error) : resolve())),
  );
  held.catch(() => {});
  const restore = interceptWrites((write) => held.then(write));
  afterThisTest(() => release());
  return (error?: Error) => {
    restore();
    release(error);
  };
}
