import { realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startWatcher } from '../../src/core/triggers/sources/watcher.ts';
import { scratch } from '../support/cli.ts';
import { until } from './hub.ts';

test.each(['.', 'note.txt'])('a watch on a link to "%s" gets events for its target', async (target) => {
  // The look every two seconds would find the change too, so it is put off.
  const { setTimeout: realTimeout } = globalThis;
  const timers = vi.spyOn(globalThis, 'setTimeout');
  timers.mockImplementation((work, ms, ...rest) => realTimeout(work, ms === 2000 ? 600_000 : ms, ...rest));
  onTestFinished(() => timers.mockRestore());

  const [folder, path] = [realpathSync(scratch()), join(scratch(), 'link')];
  writeFileSync(join(folder, 'note.txt'), '');
  symlinkSync(join(folder, target), path);
  const submit = vi.fn(async () => ({ isSettled: true, text: '' }));
  const onError = vi.fn();
  onTestFinished(await startWatcher({ path, ignore: [], debounceMs: 0 }, { config: {}, submit }, onError));

  // Starting takes two commits.
  await until(() => {
    writeFileSync(join(folder, 'note.txt'), String(performance.now()));
    return submit.mock.calls.length > 3;
  });
  expect(onError).not.toHaveBeenCalled();
});
