import { type ChildProcess, spawnSync } from "node:child_process";
import path from "node:path";

/**
 * Gives a function that kills `child` and all that it started. Except on Windows, it must lead a process group.
 * Only the first call acts, since the id may then go to another process.
 */
export function treeEnder(child: ChildProcess, platform = process.platform): () => void {
  let hasActed = false;
  return () => {
    if (hasActed || child.pid === undefined) return;
    hasActed = true;
    if (platform !== "win32") signalGroup(child.pid, "SIGKILL");
    // Windows keeps an id for its process only until Node has seen the exit.
    else if (child.exitCode === null && child.signalCode === null) killWindowsTree(child.pid);
  };
}

export function signalGroup(id: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-id, signal);
  } catch {
    // It has gone already.
  }
}

/** A command such as npm runs under cmd.exe, whose children outlive a plain kill. */
function killWindowsTree(id: number): void {
  const taskkill = path.join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
  spawnSync(taskkill, ["/pid", String(id), "/t", "/f"], { stdio: "ignore", windowsHide: true });
}
