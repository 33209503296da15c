import { existsSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CliError, systemCode } from '../../errors.ts';
import { makePrivateFolder } from '../../store/atomic.ts';
import { sleep } from '../../time.ts';
import { isAlive, type Presence } from './presence.ts';

// The lock is a single file in lock/, named "free" or after its holder. Taking it, also from a dead holder,
// is a rename, which only one contender can win. So it needs no lease, and frees at once after kill -9.

const patienceMs = 60_000;

function tryRename(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    if (['ENOENT', 'ENOTEMPTY', 'EEXIST'].includes(systemCode(error) ?? '')) return false;
    throw error;
  }
}

/** A folder can replace only a missing or empty one, so there is never a second token. */
function createHeld(folder: string, presence: Presence): boolean {
  presence.show();
  const draft = `${folder}.${presence.owner}`;
  makePrivateFolder(draft);
  try {
    writeFileSync(join(draft, presence.owner), '', { mode: 0o600 });
    return tryRename(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** Runs `work`, which must not wait for anything, while no other process can. */
export async function exclusively<T>(stateDir: string, presence: Presence, work: () => T): Promise<T> {
  const folder = join(stateDir, 'lock');
  const [free, held] = [join(folder, 'free'), join(folder, presence.owner)];
  const deadline = performance.now() + patienceMs;

  while (!tryRename(free, held)) {
    const holder = existsSync(folder) ? readdirSync(folder).find((name) => name[0] !== '.') : undefined;
    const isTaken =
      holder === undefined
        ? createHeld(folder, presence)
        : (holder === presence.owner || !isAlive(stateDir, holder)) && tryRename(join(folder, holder), held);
    if (isTaken) break;
    if (performance.now() > deadline) {
      const message = `Process ${holder?.split('.')[0]} has held the trigger ledger for a minute.`;
      throw new CliError('refused', message, 'Resume or end that process.', { code: 'locked' });
    }
    await sleep(1 + Math.random() * 4);
  }
  try {
    return work();
  } finally {
    tryRename(held, free);
  }
}
