import { realpathSync } from 'node:fs';
import { type FSWatcher, watch } from 'chokidar';
import type { WatchSource } from '../config/types.ts';
import type { Runner } from '../runner.ts';
import { admitChanges, ignoreTest, scan } from './listing.ts';

/** Events can be lost, as when the folder is replaced, so even with them there is a look now and then. */
const leastPauseMs = 2000;
/** Those looks take about this share of the time, however large the folder. */
const lookingShare = 0.01;

/** A link gets no events for what it points to. */
function targetOf(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}

/** Fires a watch source from a daemon. Gives the function that stops it. */
export async function startWatcher(source: WatchSource, runner: Runner, onError: (error: unknown) => void) {
  let events: FSWatcher | undefined;
  let debounce: NodeJS.Timeout | undefined;
  let nextLook: NodeJS.Timeout | undefined;
  let known: string | undefined;
  let isStopped = false;

  async function commit(expected: string | undefined): Promise<void> {
    debounce = undefined;
    const admit = () => admitChanges(runner.ledger, runner.config, source, expected);
    const { isSettled, text } = await runner.submit(admit);
    if (isSettled) known = text;
    else if (!debounce) awaitCalm(text, Math.max(source.debounceMs, 100));
  }

  function awaitCalm(expected?: string, ms = source.debounceMs): void {
    clearTimeout(debounce);
    if (!isStopped) debounce = setTimeout(() => commit(expected).catch(onError), ms);
  }

  function listen(): void {
    if (source.pollMs !== undefined) return;
    void events?.close();
    const path = targetOf(source.path);
    const ignored = ignoreTest({ ...source, path }, runner.config);
    events = watch(path, { ignoreInitial: true, ignored, followSymlinks: false, atomic: false })
      .on('all', () => awaitCalm())
      .on('ready', look)
      .on('error', onError);
  }

  /** Says whether it found a change that no event has announced. */
  function look(): boolean {
    if (debounce || isStopped) return false;
    try {
      const { text } = scan(source, runner.config);
      if (text === known) return false;
      awaitCalm(text);
      return true;
    } catch (error) {
      onError(error);
      return false;
    }
  }

  function keepLooking(): void {
    const started = performance.now();
    if (look()) listen();
    const pause = source.pollMs ?? Math.max(leastPauseMs, (performance.now() - started) / lookingShare);
    nextLook = setTimeout(keepLooking, pause);
  }

  // No listing equals this one, so a new watch is recorded, while changes since the last look must settle first.
  await commit('').catch(onError);
  listen();
  nextLook = setTimeout(keepLooking, source.pollMs ?? leastPauseMs);

  return async () => {
    isStopped = true;
    clearTimeout(debounce);
    clearTimeout(nextLook);
    await events?.close();
  };
}
