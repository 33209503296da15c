import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/core/triggers/config/load.ts';
import { readLedger } from '../../src/core/triggers/ledger/reader.ts';
import { findRun } from '../../src/core/triggers/reports.ts';
import { keyOf } from '../../src/core/triggers/sources/delivery.ts';
import { cursorOf } from '../../src/core/triggers/sources/due.ts';
import { changesBetween, scan, storedListing } from '../../src/core/triggers/sources/listing.ts';
import { root } from '../support/cli.ts';
import { createHub } from './hub.ts';

// Release 0.1.0 wrote this ledger, rewrote it once, and was killed during a run. It is never written again.
const fixture = join(root, 'test/fixtures/ledger-1');

test('a ledger of format 1 keeps its runs, counters and pauses, and goes on counting', async () => {
  const hub = createHub('');
  cpSync(fixture, hub.user.cwd, { recursive: true });
  const [runs, bad, sources] = await Promise.all([
    hub.history(),
    hub.history('--status', 'failed,interrupted'),
    hub.json('list'),
  ]);
  expect(bad.map(({ id }) => id)).toEqual(['1525-87d26f4', '2-beb4a04']);
  expect(runs).toMatchObject([
    { id: '1526-2ab3619', source: 'ci', status: 'queued', cause: 'webhook' },
    { id: '1525-87d26f4', status: 'interrupted' },
    { status: 'deduped' },
    { source: 'inbox', status: 'succeeded', durationMs: 9 },
    { status: 'queued', attempt: 1, retryAt: '2027-01-02T14:19:39.618Z' },
    ...Array(4).fill({ status: 'skipped', reason: 'The source is paused.' }),
    { status: 'failed', exitCode: 3, output: 'Größe\n', followUp: { kind: 'onFailure', output: 'told\n' } },
    { id: '1-cd256e1', status: 'succeeded', startedAt: '2027-01-02T14:09:16.378Z' },
  ]);
  expect(sources).toMatchObject([
    { queued: 1, counters: { succeeded: 1, interrupted: 1, deduped: 1 } },
    { paused: true, failuresInARow: 1, lastRun: { id: '2-beb4a04' } },
    { paused: false, queued: 1, counters: { skipped: 1519 } },
    { counters: { succeeded: 1 } },
  ]);
  expect(await hub.json('retry', '1525-87d26f4')).toMatchObject({
    id: expect.stringMatching(/^1527-/),
    output: expect.stringContaining('{"id":"second"}'),
  });
});

test('it keeps its payloads, its remembered ids, its place in a schedule and what a watch saw', async () => {
  const config = await loadConfig({ file: join(fixture, 'triggers.yaml') });
  const { ci, tests, inbox } = Object.fromEntries(config.sources);
  readLedger(config, (ledger) => {
    expect(['1526-2ab3619', '1522-326c676'].map((id) => findRun(ledger, id).payload)).toEqual([
      '{"n":12345678901234567890}',
      '{"try":1}',
    ]);
    const isKnown = (id) => ledger.state.keys.has(keyOf(ci, {}, { id }, '')[0]);
    expect(['first', 'second', 'third'].map(isKnown)).toEqual([true, true, false]);
    expect(cursorOf(ledger.state, tests, Date.parse('2030-01-01'))).toBe(1798898939999);
    expect(changesBetween(inbox, storedListing(ledger, inbox), scan(inbox, config).text)).toContainEqual({
      event: 'remove',
      path: '/srv/inbox/a.txt',
    });
  });
});
