import { renameSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { launcher, start } from '../support/cli.ts';
import { createHub, hook, isAlive, kill, listening, procedure, receiver, until } from '../trigger/hub.ts';

const repeated = (items) => items.filter((item, index) => items.indexOf(item) !== index);

test('ten `trigger run` at once beside a daemon fire each slot once, within the limit', async () => {
  let [active, most] = [0, 0];
  const sink = await receiver(async () => {
    most = Math.max(most, ++active);
    await sleep(150);
    active--;
  });
  const timing = { every: '2s', catchUp: 'all', catchUpLimit: 500, overlap: 'allow' };
  const http = { kind: 'http', url: sink.url };
  const sources = ['a', 'b', 'c', 'd'].map((id) => ({ id, kind: 'schedule', ...timing, sink: http }));
  const hub = createHub({
    concurrency: 2,
    sources: [...sources, hook('manual', sink.url, { overlap: 'allow' })],
  });
  const tenRuns = async (...args) => {
    await sleep(2000 - (Date.now() % 2000));
    const results = await Promise.all(Array.from({ length: 10 }, () => hub.run('run', ...args)));
    expect(results.map(({ code, stderr }) => [code, stderr])).toEqual(Array(10).fill([0, '']));
  };

  await hub.json('run');
  await tenRuns();
  const daemon = await hub.serve();
  for (const args of [[], [], ['manual']]) await tenRuns(...args);
  await daemon.stop();
  await hub.json('run');

  expect(most).toBe(2);
  expect(sink.events.filter(({ source }) => source === 'manual')).toHaveLength(10);
  for (const { id } of sources) {
    const events = sink.events.filter(({ source }) => source === id);
    const slots = events.map(({ payload }) => Date.parse(payload.scheduledAt)).sort();
    expect(slots.length).toBeGreaterThan(2);
    expect(slots).toEqual(slots.map((_, index) => slots[0] + index * 2000));
  }
});

test('fifty kills under load lose no acknowledged delivery and run none twice', async () => {
  const sink = await receiver();
  // With few runs kept, the file is also rewritten under fire.
  const hub = createHub({ keepRuns: 5, sources: [hook('kept', sink.url, { overlap: 'allow' })] });
  const acknowledged = new Set();
  const interrupted = new Set();
  const padding = 'x'.repeat(4000);
  let sent = 0;

  for (const delay of fc.sample(fc.integer({ min: 0, max: 250 }), { seed: 9, numRuns: 50, unbiased: true })) {
    const daemon = await hub.serve();
    const send = async () => {
      for (let turn = 0; turn < 100; turn++) {
        const { code, runId } = await daemon.post('kept', { n: sent++, padding });
        if (code === 202) acknowledged.add(runId);
      }
    };
    const before = acknowledged.size;
    const senders = Promise.allSettled([send(), send(), send(), send()]);
    await until(() => acknowledged.size > before + 4);
    await sleep(delay);
    await kill(daemon, 'SIGKILL');
    await senders;
    for (const { id } of await hub.history('--status', 'interrupted')) interrupted.add(id);
  }
  await hub.run('run');

  const ran = new Set(sink.events.map(({ runId }) => runId));
  expect(acknowledged.size).toBeGreaterThan(200);
  expect(repeated(sink.events.map(({ payload }) => payload.n))).toEqual([]);
  expect([...acknowledged].filter((id) => !ran.has(id) && !interrupted.has(id))).toEqual([]);
  expect(interrupted.size).toBeLessThanOrEqual(50 * 2);
  const [{ counters, queued, running }] = await hub.json('list');
  expect({ queued, running, ...counters }).toMatchObject({
    queued: 0,
    running: 0,
    interrupted: interrupted.size,
  });
  expect(counters.succeeded + counters.interrupted).toBe(new Set([...ran, ...interrupted]).size);
});

const stubborn = `bash -c 'trap "" TERM; echo $$ >pid; while :; do sleep 0.1; done' & wait`;

test('a timeout ends a grandchild that ignores SIGTERM', async () => {
  const hub = createHub({ sources: [procedure('a', stubborn, { timeoutMs: 5000 })] });
  const { code, json } = await hub.run('run', 'a', '-o', 'json');
  expect({ code, ...json }).toMatchObject({ code: 1, status: 'failed', timedOut: true });
  expect(hub.lines('pid')).toHaveLength(1);
  await until(() => !isAlive(hub.lines('pid')[0]));
});

test('a run cut off by kill -9 is ended and interrupted, frees its slot and is not repeated', async () => {
  const sources = [procedure('a', `echo x >>ran; ${stubborn}`), procedure('b', 'true')];
  const hub = createHub({ concurrency: 1, sources });
  const first = hub.spawn('run', 'a');
  const pid = await until(() => hub.lines('pid')[0]);
  const second = hub.spawn('run', 'b');
  await until(async () => (await hub.history('--status', 'queued')).length);
  await kill(first, 'SIGKILL');

  expect((await second.done).code).toBe(0);
  await until(() => !isAlive(pid));
  await hub.run('run');
  expect((await hub.history()).map(({ status }) => status)).toEqual(['succeeded', 'interrupted']);
  expect(hub.lines('ran')).toHaveLength(1);
});

test('a run that was killed does not count as an overlap', async () => {
  const hub = createHub({
    sources: [procedure('a', 'test -e ran || { echo x >ran; sleep 200; }', { overlap: 'skip' })],
  });
  const first = hub.spawn('run', 'a');
  await until(() => hub.lines('ran').length);
  await kill(first, 'SIGKILL');
  expect((await hub.json('run', 'a')).status).toBe('succeeded');
});

test('a run whose caller was killed while it waited gives way to the next', async () => {
  const sources = [procedure('slow', 'echo x >ran; sleep 200'), procedure('a', 'true', { overlap: 'skip' })];
  const hub = createHub({ concurrency: 1, sources });
  const slow = hub.spawn('run', 'slow');
  await until(() => hub.lines('ran').length);
  const waiting = hub.spawn('run', 'a');
  await until(async () => (await hub.history('--status', 'queued')).length);
  await kill(waiting, 'SIGKILL');
  await kill(slow, 'SIGINT');
  await hub.json('run', 'a');
  expect((await hub.history('a')).map(({ status }) => status)).toEqual(['succeeded', 'skipped']);
});

test('a burst of deliveries all reach their procedure, in order', async () => {
  const sink = { kind: 'procedure', command: 'echo $N8NCTL_TRIGGER_RUN_ID >>ran' };
  const hub = createHub({ sources: [hook('ci', '', { sink })] });
  const daemon = await hub.serve();
  const answers = await Promise.all(Array.from({ length: 30 }, () => daemon.post('ci')));
  await until(() => hub.lines('ran').length === 30);
  const ids = answers.map(({ runId }) => runId);
  expect(hub.lines('ran')).toEqual(ids.sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10)));
});

test('a procedure that leaves something in the background still ends', async () => {
  const hub = createHub({ sources: [procedure('a', 'sleep 200 & echo $! >pid; echo started')] });
  const { output } = await hub.json('run', 'a');
  const [pid] = hub.lines('pid');
  expect([output.endsWith('started\n'), isAlive(pid)]).toEqual([true, true]);
  process.kill(Number(pid));
});

test('a disk that takes no more gives 503, and exactly the acknowledged deliveries run', async () => {
  const sink = await receiver();
  const hub = createHub({ sources: [hook('ci', sink.url)] });
  const serve = [
    process.execPath,
    launcher,
    'trigger',
    'serve',
    '--listen',
    '0',
    '--config',
    'triggers.yaml',
  ];
  const limited = start('bash', ['-c', 'ulimit -f 40; exec "$@"', 'bash', ...serve], hub.user);
  onTestFinished(() => kill(limited, 'SIGKILL'));
  const daemon = await listening(limited);
  const post = () => daemon.post('ci', { padding: 'x'.repeat(15_000) });

  const answers = [
    await post(),
    ...(await Promise.all([post(), post(), post()])),
    await post(),
    await post(),
  ];
  expect(new Set(answers.map(({ code }) => code))).toEqual(new Set([202, 503]));
  await daemon.stop();
  await hub.json('run');
  expect(sink.events.map(({ runId }) => runId).sort()).toEqual(
    answers.flatMap(({ runId }) => runId ?? []).sort(),
  );
});

describe.each([
  ['events', {}],
  ['polling', { pollMs: 50 }],
])('a watch by %s', (_, mode) => {
  async function watching(path) {
    const sink = await receiver();
    const http = { kind: 'http', url: sink.url };
    const hub = createHub({
      sources: [{ id: 'w', kind: 'watch', path, debounceMs: 100, ...mode, sink: http }],
    });
    hub.user.write('inbox/note.txt', 'first');
    const daemon = await hub.serve();
    const changes = () => sink.events.map(({ payload }) => payload.changes.map(({ event }) => event).join());
    // Stopped meanwhile, the daemon sees the steps as one change however long they take.
    async function change(steps) {
      const before = changes().length;
      daemon.child.kill('SIGSTOP');
      steps();
      daemon.child.kill('SIGCONT');
      await until(() => changes().length > before);
    }
    return { hub, daemon, changes, change };
  }

  test.each(['inbox/note.txt', 'inbox'])('on %s gives five runs for five atomic saves', async (path) => {
    const { hub, daemon, changes, change } = await watching(path);
    for (const n of [1, 2, 3, 4, 5]) {
      await change(() =>
        renameSync(hub.path(hub.user.write('inbox/note.tmp', `save ${n}`)), hub.path('inbox/note.txt')),
      );
    }
    await sleep(500);
    await daemon.stop();
    expect(changes()).toEqual(Array(5).fill('change'));
  });

  test('outlives its folder', async () => {
    const { hub, changes, change } = await watching('inbox');
    await change(() => hub.user.write('inbox/more.txt', ''));
    await change(() => {
      rmSync(hub.path('inbox/note.txt'));
      hub.user.write('inbox/note.txt', 'made again');
    });
    await change(() => rmSync(hub.path('inbox'), { recursive: true }));
    await change(() => hub.user.write('inbox/later.txt', ''));
    expect(changes()).toEqual(['add', 'change', 'remove,remove', 'add']);
  });
});
