import { readdirSync, readFileSync, readlinkSync, rmSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { systemCode } from '../errors.ts';

// A lock or a draft is named after the process that made it, so that the next one can clear up after a kill -9.

const ownedPattern = /^\.n8nctl-(\d+)-(\w+)-\w+\.tmp$/;

let space: string | undefined;

/** Names the machine or container within which this process's id means something. */
export function processSpace(): string {
  const onLinux = () =>
    readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').slice(0, 8) + readlinkSync('/proc/self/ns/pid');
  try {
    space ??= onLinux().replace(/\W/g, '');
  } catch {
    space = hostname().replace(/\W/g, '');
  }
  return space;
}

export const ownedName = (): string =>
  `.n8nctl-${process.pid}-${processSpace()}-${Math.random().toString(36).slice(2)}.tmp`;

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === 'ESRCH';
  }
}

/**
 * Removes the files in `folder` whose process has ended, and gives the names of the other owned ones. A process
 * elsewhere cannot be looked up, and an id can be reused, so a file that is untouched for `lapseMs` goes too.
 */
export function removeAbandoned(folder: string, lapseMs: number): string[] {
  const kept: string[] = [];
  for (const name of readdirSync(folder)) {
    const [, pid, itsSpace] = ownedPattern.exec(name) ?? [];
    if (!pid) continue;
    const path = join(folder, name);
    const ageMs = Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
    if (ageMs > lapseMs || (itsSpace === processSpace() && hasEnded(Number(pid))))
      rmSync(path, { force: true });
    else kept.push(name);
  }
  return kept;
}
