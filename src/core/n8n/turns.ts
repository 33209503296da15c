import { join } from 'node:path';
import { CliError } from '../errors.ts';
import { acquireLock } from '../store/lock.ts';

const lastWrites = new Map<string, Promise<unknown>>();

/** A file name for what is kept about one server. */
export const serverFileName = (url: string): string => Buffer.from(url).toString('base64url').slice(-200);

/** Takes a lock, or goes without where the home cannot be written, as in some containers. */
export const takeTurn = (path: string, signal: AbortSignal): Promise<(() => void) | undefined> =>
  acquireLock(path, { waitMs: 300_000, signal }).catch((error) => {
    if (error instanceof CliError && error.code === 'file') return undefined;
    throw error;
  });

/**
 * n8n 1.x on SQLite acknowledges parallel writes and then loses some. So each server gets one write at a
 * time, from this process and from every other that shares its state folder.
 */
export function inTurn<T>(
  url: string,
  caller: { stateFolder: string; signal: AbortSignal },
  write: () => Promise<T>,
) {
  async function locked(): Promise<T> {
    const release = await takeTurn(join(caller.stateFolder, 'turns', serverFileName(url)), caller.signal);
    try {
      return await write();
    } finally {
      release?.();
    }
  }
  const result = (lastWrites.get(url) ?? Promise.resolve()).then(locked);
  lastWrites.set(
    url,
    result.catch(() => {}),
  );
  return result;
}
