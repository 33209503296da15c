import { appendFileSync, readFileSync, renameSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { admitDelivery } from '../../src/core/triggers/admission.ts';
import { claimRuns } from '../../src/core/triggers/claim.ts';
import { Keys } from '../../src/core/triggers/ledger/keys.ts';
import { withLedger } from '../../src/core/triggers/ledger/ledger.ts';
import { isAlive } from '../../src/core/triggers/ledger/presence.ts';
import { readLedger } from '../../src/core/triggers/ledger/reader.ts';
import { history, runDetail } from '../../src/core/triggers/reports.ts';
import { scratch } from '../support/cli.ts';

const source = { id: 'a', enabled: true, overlap: 'allow' };
const newConfig = () => ({
  stateDir: scratch(),
  keepRuns: 5,
  concurrency: 1000,
  queueLimit: 100_000,
  sources: new Map([['a', source]]),
});
const fileOf = (config) => join(config.stateDir, 'ledger.jsonl');
const runsIn = (config) => readLedger(config, (ledger) => history(ledger, { limit: Infinity }));

const deliver = (ledger, config, payload, key) =>
  ledger.transact(() => admitDelivery(ledger, config, source, { cause: 'webhook', payload, key }));

const finish = (ledger, config, concurrency) =>
  ledger.transact(() =>
    claimRuns(ledger, { ...config, concurrency }, 'everything').map(({ run, payload }) => {
      ledger.record({ run: { ...run, status: 'succeeded' } });
      return payload;
    }),
  );

test('two writers hand over every payload once and in order, through rewrites of the file', async () => {
  const step = fc.record({
    writer: fc.nat(1),
    add: fc.array(fc.string({ unit: 'binary' }), { maxLength: 6 }),
    take: fc.nat(6),
  });
  let rewrites = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 20 }), async (steps) => {
    const config = newConfig();
    const [sent, taken] = [[], []];
    await withLedger(config, (one) =>
      withLedger(config, async (two) => {
        for (const { writer, add, take } of steps) {
          const ledger = [one, two][writer];
          const payloads = add.map((text) => JSON.stringify(text + 'é'.repeat(20_000)));
          sent.push(...payloads);
          const delivering = payloads.map((payload) => deliver(ledger, config, payload));
          taken.push(...(await finish(ledger, config, take)));
          await Promise.all(delivering);
        }
        taken.push(...(await finish(one, config, 1000)));
      }),
    );
    expect(taken.length).toBe(sent.length);
    expect(taken.every((payload, index) => payload === sent[index])).toBe(true);
    expect(readLedger(config, ({ state }) => state.of('a').facts.counters.succeeded)).toBe(sent.length);
    if (statSync(fileOf(config)).size < sent.length * 40_000) rewrites++;
  });
  await fc.assert(property, { seed: 11, numRuns: 6 });
  expect(rewrites).toBeGreaterThan(0);
});

test('stays small and private, and keeps its counters and keys', async () => {
  const config = newConfig();
  const key = ['0123456789abcdef0123', Date.now() + 3_600_000];
  await withLedger(config, async (ledger) => {
    await deliver(ledger, config, '{}', key);
    for (let round = 0; round < 10; round++) {
      await Promise.all(Array.from({ length: 500 }, (_, n) => deliver(ledger, config, `{"n":${n}}`)));
      await finish(ledger, config, 1000);
    }
  });
  const { size, mode } = statSync(fileOf(config));
  expect(size).toBeLessThan(600_000);
  expect(mode & 0o777).toBe(0o600);
  const runs = runsIn(config);
  expect(runs).toHaveLength(5);
  readLedger(config, (ledger) => {
    expect(ledger.state.of('a').facts.counters.succeeded).toBe(5001);
    expect(runDetail(ledger, runs[0].id).payload).toEqual({ n: 499 });
  });
  expect((await withLedger(config, (ledger) => deliver(ledger, config, '{}', key))).status).toBe('deduped');
});

test('a key is known exactly until it lapses', () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const hashOf = (n) => `ab${n % 2}${String(n * 7919).padEnd(17, 'f')}`;
  const step = fc.record({ n: fc.nat(40), life: fc.nat(60), wait: fc.nat(3), sweep: fc.boolean() });
  const property = fc.property(fc.array(step, { minLength: 60, maxLength: 120 }), (steps) => {
    const [keys, model] = [new Keys(), new Map()];
    const live = () => [...model].filter(([, until]) => until > Date.now());
    for (const { n, life, wait, sweep } of steps) {
      expect(keys.has(hashOf(n))).toBe(model.get(hashOf(n)) > Date.now());
      keys.add([hashOf(n), Date.now() + life + 1]);
      model.set(hashOf(n), Date.now() + life + 1);
      vi.advanceTimersByTime(wait);
      if (sweep) expect(keys.forgetLapsed()).toBe(live().length);
    }
    keys.forgetLapsed();
    expect([...keys.groups()].flat().sort()).toEqual(live().sort());
  });
  fc.assert(property, { seed: 2, numRuns: 30 });
});

test('a last line torn at any byte, or a damaged one in the middle, loses nothing else', async () => {
  const config = newConfig();
  const add = () => withLedger(config, (ledger) => deliver(ledger, config, '"ü"'));
  const first = await add();
  appendFileSync(fileOf(config), '\0\0{"run":\n');
  const whole = readFileSync(fileOf(config));
  await add();
  const longer = readFileSync(fileOf(config));

  for (let length = whole.length; length < longer.length; length++) {
    writeFileSync(fileOf(config), longer.subarray(0, length));
    expect(runsIn(config)).toEqual([first]);
  }
  const next = await add();
  expect(runsIn(config)).toEqual([next, first]);
});

test('a newer format is neither read nor changed', async () => {
  const config = newConfig();
  writeFileSync(fileOf(config), '{"version":2}\n');
  expect(() => runsIn(config)).toThrow('newer n8nctl');
  await expect(withLedger(config, (ledger) => deliver(ledger, config, '{}'))).rejects.toThrow('newer n8nctl');
  expect(readFileSync(fileOf(config), 'utf8')).toBe('{"version":2}\n');
});

test('a lock is taken from a process whose id has passed to another', async () => {
  const config = newConfig();
  await withLedger(config, async (ledger) => {
    await deliver(ledger, config, '{}');
    const earlier = ledger.presence.owner.replace(/\.\d+\./, '.1.');
    writeFileSync(join(config.stateDir, 'processes', earlier), '');
    renameSync(join(config.stateDir, 'lock/free'), join(config.stateDir, 'lock', earlier));
    expect((await deliver(ledger, config, '{}')).status).toBe('queued');
  });
});

test('a process in another container is alive while its heartbeat is fresh', async () => {
  const config = newConfig();
  await withLedger(config, async () => {});
  const file = join(config.stateDir, 'processes/1.1.elsewhere.1');
  writeFileSync(file, '');
  expect(isAlive(config.stateDir, '1.1.elsewhere.1')).toBe(true);
  utimesSync(file, new Date(), new Date(Date.now() - 31_000));
  expect(isAlive(config.stateDir, '1.1.elsewhere.1')).toBe(false);
});
