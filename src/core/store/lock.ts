import { dirname } from 'node:path';
import { CliError, fileError, systemCode } from '../errors.ts';
import { makePrivateFolder } from './atomic.ts';

/** Runs `work` while no other process holds the lock for `path`. A killed holder's lock lapses in 10 s. */
export async function withLock<T>(path: string, work: () => Promise<T>, waitMs = 30_000): Promise<T> {
  const { default: lockfile } = await import('proper-lockfile');
  makePrivateFolder(dirname(path));
  const retries = {
    retries: Math.ceil(waitMs / 100),
    factor: 1.3,
    minTimeout: 5,
    maxTimeout: 100,
    randomize: true,
  };
  // The library retries every error, so a folder that cannot be written is found by one plain try.
  const acquire = (options: object) =>
    lockfile.lock(path, { realpath: false, onCompromised: () => {}, ...options });
  const release = await acquire({})
    .catch((error) => (systemCode(error) === 'ELOCKED' ? acquire({ retries }) : Promise.reject(error)))
    .catch((error) => {
      if (systemCode(error) !== 'ELOCKED') throw fileError(error, `lock ${path}`);
      throw new CliError(
        'refused',
        `Another n8nctl is still using ${path}.`,
        'Try again when it has finished.',
        {
          code: 'locked',
        },
      );
    });
  try {
    return await work();
  } finally {
    // A lock that lapsed meanwhile is no longer ours to release.
    await release().catch(() => {});
  }
}
