import { mkdirSync, rmdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CliError, fileError, systemCode } from '../errors.ts';
import { sleep } from '../time.ts';
import { makePrivateFolder } from './atomic.ts';
import { ownedName, removeAbandoned } from './owned.ts';

// A lock is a folder in which each contender puts a file, and its holder is the one that then finds no other.
// Not proper-lockfile: it makes the next call wait 10 s after a kill, and then lets two waiters in at once.

const lapseMs = 20_000;

function ignoringFailure(step: () => void): void {
  try {
    step();
  } catch {
    // The file lapses by itself, and a folder that is not empty is another contender's.
  }
}

/** By this machine's clock, which a file server's may be far from. */
const touch = (folder: string, name: string) =>
  ignoringFailure(() => utimesSync(join(folder, name), new Date(), new Date()));

function withdraw(folder: string, name: string): void {
  ignoringFailure(() => {
    rmSync(join(folder, name), { force: true });
    rmdirSync(folder);
  });
}

function tryToTake(folder: string, name: string): boolean {
  mkdirSync(folder, { recursive: true });
  if (removeAbandoned(folder, lapseMs).length > 0) return false;
  writeFileSync(join(folder, name), '', { mode: 0o600 });
  touch(folder, name);
  if (removeAbandoned(folder, lapseMs).join() === name) return true;
  withdraw(folder, name);
  return false;
}

function hold(folder: string, name: string): () => void {
  const heartbeat = setInterval(touch, lapseMs / 10, folder, name).unref();
  return () => {
    clearInterval(heartbeat);
    withdraw(folder, name);
  };
}

/** Takes the lock for `path`, and gives the function that frees it. */
export async function acquireLock(
  path: string,
  { waitMs, signal }: { waitMs: number; signal?: AbortSignal | undefined },
): Promise<() => void> {
  const [folder, name] = [`${path}.lock`, ownedName()];
  makePrivateFolder(dirname(path));
  const deadline = Date.now() + waitMs;
  for (let pause = 5; Date.now() < deadline; pause = Math.min(pause * 1.3, 80)) {
    try {
      if (tryToTake(folder, name)) return hold(folder, name);
    } catch (error) {
      withdraw(folder, name);
      // A holder that leaves takes the folder along.
      if (systemCode(error) !== 'ENOENT') throw fileError(error, `lock ${path}`);
    }
    await sleep(pause * (0.5 + Math.random()), signal);
  }
  throw new CliError('refused', `Another n8nctl is still using ${path}.`, 'Try again when it has finished.', {
    code: 'locked',
  });
}

/** Runs `work` while no other process holds the lock for `path`. */
export async function withLock<T>(
  path: string,
  work: () => Promise<T>,
  waitMs = 30_000,
  signal?: AbortSignal,
): Promise<T> {
  const release = await acquireLock(path, { waitMs, signal });
  try {
    return await work();
  } finally {
    release();
  }
}
