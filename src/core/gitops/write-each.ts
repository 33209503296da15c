import pLimit from 'p-limit';
import { type Ui, withProgress } from '../surroundings.ts';

/** Most of a write is waiting for the disk. */
const parallelWrites = 8;

/** Writes several files at a time. All have ended before a failure is thrown, so that its clean-up is safe. */
export async function writeEach<T>(
  { ui, signal }: { ui: Ui; signal: AbortSignal },
  items: readonly T[],
  write: (item: T) => Promise<void>,
): Promise<void> {
  const limit = pLimit(parallelWrites);
  let done = 0;
  const results = await withProgress(ui, 'Writing files', (progress) => {
    async function step(item: T): Promise<void> {
      signal.throwIfAborted();
      await write(item);
      progress.count(++done, items.length);
    }
    return Promise.allSettled(items.map((item) => limit(step, item)));
  });
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}
