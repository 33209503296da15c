import { appendFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withLedger } from '../../src/core/triggers/ledger/ledger.ts';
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

test('a file that is written slowly fires once, when it has stayed as it is', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const source = { id: 'w', enabled: true, path: scratch(), ignore: [], debounceMs: 1000, pollMs: 50 };
  const config = { stateDir: scratch(), keepRuns: 5, queueLimit: 5, sources: new Map([['w', source]]) };
  await withLedger(config, async (ledger) => {
    const runner = { ledger, config, submit: (work) => ledger.transact(work) };
    const stop = await startWatcher(source, runner, expect.fail);
    async function queuedAfter(ms) {
      await vi.advanceTimersByTimeAsync(ms);
      return ledger.transact(() => ledger.state.queued('w'));
    }
    for (let part = 0; part < 12; part++) {
      appendFileSync(join(source.path, 'slow.txt'), 'more');
      expect(await queuedAfter(400)).toBe(0);
    }
    for (let turn = 0; turn < 5; turn++) await queuedAfter(1000);
    expect(await queuedAfter(1000)).toBe(1);
    await stop();
  });
});
