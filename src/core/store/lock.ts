import { dirname } from 'node:path';
import { CliError, fileError, systemCode } from '../errors.ts';
import { sleep } from '../time.ts';
import { makePrivateFolder } from './atomic.ts';

const ignoreSignal = () => {};

/** Takes the lock for `path`, and gives the function that frees it. A killed holder's lock lapses in 10 s. */
export async function acquireLock(
  path: string,
  { waitMs, signal }: { waitMs: number; signal?: AbortSignal | undefined },
) {
  const { default: lockfile } = await import('proper-lockfile');
  // As its only listener, the library would turn this signal, which Node ignores, into a silent death.
  if (!process.listeners('SIGXFSZ').includes(ignoreSignal)) process.on('SIGXFSZ', ignoreSignal);
  makePrivateFolder(dirname(path));
  const deadline = Date.now() + waitMs;
  // The library's own retries would also repeat errors that cannot pass, and cannot be cancelled.
  for (let pause = 5; Date.now() < deadline; pause = Math.min(pause * 1.3, 80)) {
    try {
      const release = await lockfile.lock(path, { realpath: false, onCompromised: () => {} });
      // A lock that has lapsed meanwhile is no longer ours to free.
      return () => release().catch(() => {});
    } catch (error) {
      if (systemCode(error) !== 'ELOCKED') throw fileError(error, `lock ${path}`);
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
    await release();
  }
}
