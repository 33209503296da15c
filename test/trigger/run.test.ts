import { existsSync, readFileSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createHub, hook, kill, procedure, receiver, token, until } from './hub.ts';

test('the payload reaches a procedure as data, with every digit', async () => {
  const hub = createHub({ sources: [procedure('a', 'cat >in; printf %s "$N8NCTL_TRIGGER_PAYLOAD" >env')] });
  const payload = `{"n":12345678901234567890,"text":"'; touch ran; $(touch ran) \`touch ran\`"}`;
  const run = await hub.json('run', 'a', '--payload', payload);
  expect(run).toMatchObject({ status: 'succeeded', exitCode: 0 });
  expect((await hub.json('show', run.id)).payload.n).toBe('12345678901234567890');
  expect(['in', 'env'].map((name) => readFileSync(hub.path(name), 'utf8'))).toEqual([payload, payload]);
  expect(existsSync(hub.path('ran'))).toBe(false);
});

test('a procedure can open its streams by name, and its output keeps its order', async () => {
  const command = 'echo 1; echo 2 >/dev/stderr; echo 3 >/dev/stdout; echo 4 >&2; /bin/cat /dev/stdin';
  const hub = createHub({ sources: [procedure('a', command, { env: { PATH: '/nowhere' } })] });
  expect((await hub.json('run', 'a', '--payload', '[5]')).output).toMatch(/1\n2\n3\n4\n\[5\]$/);
});

test('a failure is retried, then escalated once with its output, and can be fired again', async () => {
  const sink = await receiver();
  const command = `echo x >>tries; test -e fixed && exit; echo "early ${token} late" >&2; exit 3`;
  const settings = {
    captureChars: 14,
    retry: { attempts: 3, backoffMs: 1 },
    onFailure: { kind: 'http', url: sink.url },
  };
  const hub = createHub({ sources: [procedure('a', command, settings), hook('b', sink.url)] });

  const failed = await hub.run('run', 'a', '--payload', '{"n":1}', '-o', 'json');
  const output = '[masked] late\n';
  expect(failed.code).toBe(1);
  expect(failed.json).toMatchObject({ status: 'failed', attempt: 3, exitCode: 3, output });
  expect(hub.lines('tries')).toHaveLength(3);
  expect(sink.events).toMatchObject([
    {
      source: 'a',
      runId: failed.json.id,
      payload: { procedure: { output, exitCode: 3 }, payload: { n: 1 } },
    },
  ]);
  expect(readFileSync(hub.ledger, 'utf8')).not.toContain(token.slice(-6));
  expect(await hub.run('status')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('exited with 3'),
  });

  hub.user.write('fixed', '');
  const again = await hub.json('retry', failed.json.id);
  const [shown, status] = await Promise.all([hub.json('show', again.id), hub.json('status')]);
  expect(shown).toMatchObject({ status: 'succeeded', retryOf: failed.json.id, payload: { n: 1 } });
  expect(status.sources[0].counters).toMatchObject({ succeeded: 1, failed: 1 });
});

test('an HTTP sink sends its method and headers, and a redirect is a failure', async () => {
  const { url, requests } = await receiver(() => 302);
  const sink = {
    kind: 'http',
    url,
    method: 'put',
    headers: { 'X-A': 'b' },
    headersEnv: { Authorization: 'AUTH' },
  };
  const hub = createHub({ sources: [hook('a', url, { sink })] }, { AUTH: 'Bearer abc' });
  const { code, json } = await hub.run('run', 'a', '-o', 'json');
  expect({ code, ...json }).toMatchObject({ code: 1, status: 'failed', httpStatus: 302 });
  expect(requests).toMatchObject([{ method: 'PUT', headers: { 'x-a': 'b', authorization: 'Bearer abc' } }]);
});

test('every skip has its reason, and --force overrides it', async () => {
  const clock = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString().slice(11, 16);
  const quiet = { quietHours: { from: clock(-1), to: clock(1) }, timezone: 'UTC' };
  const sources = [['disabled', { enabled: false }], ['paused'], ['quiet', quiet]];
  const hub = createHub({ sources: sources.map(([id, more]) => procedure(id, 'echo x >>ran', more)) });
  await hub.json('pause', 'paused');
  const results = await Promise.all(sources.map(([id]) => hub.run('run', id, '-o', 'json')));
  expect(results.map(({ code, json }) => [code, json.status, json.reason])).toEqual(
    sources.map(([id]) => [4, 'skipped', expect.stringContaining(id)]),
  );
  expect(hub.lines('ran')).toEqual([]);
  expect((await hub.json('run', 'quiet', '--force')).status).toBe('succeeded');
});

test('a run that would overlap is skipped, and Ctrl-C interrupts the first', async () => {
  const hub = createHub({ sources: [procedure('a', 'echo x >>ran; sleep 600', { every: '1000d' })] });
  const first = hub.spawn('run', 'a');
  await until(() => hub.lines('ran').length);
  expect((await hub.run('run', 'a')).code).toBe(4);
  expect((await kill(first, 'SIGINT')).code).toBe(130);
  expect(await hub.history()).toMatchObject([
    { status: 'skipped', reason: expect.stringContaining('overlap') },
    { status: 'interrupted' },
  ]);
});

test('without an id it is silent until a watched file changes, or the trigger file does', async () => {
  const sink = await receiver();
  const watch = {
    id: 'w',
    kind: 'watch',
    path: 'inbox',
    debounceMs: 0,
    sink: { kind: 'http', url: sink.url },
  };
  const hub = createHub({ sources: [watch] });
  const silent = { code: 0, stdout: '', stderr: '' };
  hub.user.write('inbox/old.txt', 'old');
  expect(await hub.run('run')).toMatchObject(silent);
  expect(await hub.run('run')).toMatchObject(silent);

  hub.user.write('inbox/deep/new.txt', 'new');
  expect(await hub.json('run')).toMatchObject([{ source: 'w', status: 'succeeded' }]);
  expect(sink.events[0].payload.changes).toEqual([{ event: 'add', path: hub.path('inbox/deep/new.txt') }]);

  hub.configure({ sources: [procedure('minutely', 'exit 1', { cron: '* * * * *' })] });
  expect(await hub.run('run')).toMatchObject({ code: 1, stderr: expect.stringContaining('minutely') });
});

test('a schedule that nothing runs is overdue, and a dry run leaves no trace', async () => {
  const hub = createHub({ sources: [procedure('a', 'touch ran', { cron: '* * * * *' })] });
  utimesSync(hub.path('triggers.yaml'), new Date(), new Date(Date.now() - 600_000));
  const dryRuns = [['run'], ['run', 'a'], ['pause'], ['serve']].map((args) => hub.json(...args, '--dry-run'));
  const [status, ...planned] = await Promise.all([hub.run('status', '-o', 'json'), ...dryRuns]);
  expect(planned.map(({ dryRun }) => dryRun)).toEqual([true, true, true, true]);
  expect([status.code, status.json.sources[0].state]).toEqual([1, 'overdue']);
  expect([hub.path('ran'), hub.path('state'), hub.user.home].filter(existsSync)).toEqual([]);
});

test('an agent cannot run a trigger file of its own', async () => {
  const hub = createHub({ sources: [procedure('a', 'touch ran')] }, { N8NCTL_AGENT_POLICY: 'default' });
  expect((await hub.run('run', 'a')).code).toBe(4);
  expect(existsSync(hub.path('ran'))).toBe(false);
});

test("an instance's key that a procedure prints is neither shown nor recorded", async () => {
  const key = 'stored-key-0123456789abcdef';
  const hub = createHub({ sources: [procedure('a', 'cat "$N8NCTL_HOME/instances.json"')] });
  await hub.user.register('prod', { url: 'https://n8n.invalid', key });
  const { output } = await hub.json('run', 'a');
  expect(output).toContain('n8n.invalid');
  expect(output + readFileSync(hub.ledger, 'utf8')).not.toContain(key.slice(0, -4));
});
