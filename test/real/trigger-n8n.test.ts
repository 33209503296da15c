import { mkdirSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { start } from '../support/cli.ts';
import { newest, useN8n } from '../support/n8n.ts';
import { chain, schedule, set, stopWith, uniqueName, wait, webhook } from '../support/workflows.ts';
import { createHub, hook, kill, receiver } from '../trigger/hub.ts';

const n8n = useN8n(newest);

async function published(steps, parameters) {
  const name = uniqueName('sink');
  const { id } = await n8n.api('POST', '/workflows', chain(name, [webhook(name, parameters), ...steps]));
  await n8n.api('POST', `/workflows/${id}/activate`, {});
  return { kind: 'workflow', instance: 'prod', workflow: name };
}

async function hubOn(sources, env, ...flags) {
  const hub = createHub({ sources }, env);
  await hub.user.register('prod', n8n, ...flags);
  return hub;
}

async function receivedBy({ executionId }) {
  const { data } = await n8n.api('GET', `/executions/${executionId}?includeData=true`);
  return data.resultData.runData.Webhook[0].data.main[0][0].json;
}

test('real cron runs the exported line, which runs a workflow', async () => {
  const sink = await published([set('Set', { a: 'b' })]);
  const source = { id: 'report', kind: 'schedule', cron: '* * * * *', sink };
  const hub = await hubOn([source], { PATH: `${dirname(process.execPath)}:/usr/bin:/bin` });
  const { text } = await hub.json('export', '--to', 'crontab');
  mkdirSync(hub.path('crontabs'));
  writeFileSync(hub.path(`crontabs/${userInfo().username}`), `${text}\n`);
  // crond keeps files in /run, so it gets one of its own. Like any cron it needs root.
  const script = 'mount -t tmpfs none /run && exec /bin/busybox crond -f -L /dev/null -c "$0"';
  const cron = start('unshare', ['--mount', 'sh', '-c', script, hub.path('crontabs')], {
    env: { PATH: '/usr/bin:/bin' },
  });
  onTestFinished(() => kill(cron, 'SIGKILL'));

  const ended = async () => (await hub.history()).findLast(({ durationMs }) => durationMs !== null);
  const run = await vi.waitUntil(ended, { timeout: 200_000, interval: 2000 });
  expect(run).toMatchObject({ status: 'succeeded', cause: 'schedule', instance: 'prod' });
  expect((await receivedBy(run)).body).toEqual({ scheduledAt: run.scheduledAt });
});

test('a workflow that answers 200 and then fails is a failed run, and is escalated', async () => {
  const alerts = await receiver();
  const sink = await published([stopWith('Check', 'No stock')]);
  const hub = await hubOn([hook('a', '', { sink, onFailure: { kind: 'http', url: alerts.url } })]);
  const { code, json: run } = await hub.run('run', 'a', '-o', 'json');
  expect({ code, ...run }).toMatchObject({ code: 1, status: 'failed', error: 'Check: No stock' });
  expect((await n8n.api('GET', `/executions/${run.executionId}`)).status).toBe('error');
  expect(alerts.events).toMatchObject([{ payload: { executionId: run.executionId, error: run.error } }]);
});

test('a GET webhook gets the payload in its query', async () => {
  const hub = await hubOn([hook('a', '', { sink: await published([], { httpMethod: 'GET' }) })]);
  const run = await hub.json('run', 'a', '--payload', '{"a":"b & c"}');
  expect((await receivedBy(run)).query).toEqual({ payload: '{"a":"b & c"}' });
});

test('a workflow without a webhook runs only as a draft', async () => {
  const nodes = [schedule({ field: 'days' }), set('Set', { a: 'b' })];
  const { id } = await n8n.api('POST', '/workflows', chain(uniqueName('draft'), nodes));
  const sink = { kind: 'workflow', workflow: id };
  const hub = await hubOn([
    hook('plain', '', { sink }),
    hook('draft', '', { sink: { ...sink, draft: true } }),
  ]);
  expect((await hub.run('run', 'plain', '-o', 'json')).json.error).toContain('"draft: true"');
  expect((await hub.json('run', 'draft')).status).toBe('succeeded');
});

test('a run whose end is not known is never retried', async () => {
  const sink = { ...(await published([wait('Wait', 60)])), timeoutMs: 5000 };
  const hub = await hubOn([hook('a', '', { sink, retry: { attempts: 3, backoffMs: 1 } })]);
  const { json: run } = await hub.run('run', 'a', '-o', 'json');
  expect(run).toMatchObject({ status: 'failed', uncertain: true, attempt: 1 });
});

test('a daemon that is stopping sees its workflow to the end', async () => {
  const hub = await hubOn([hook('a', '', { sink: await published([wait('Wait', 2)]) })]);
  const daemon = await hub.serve();
  await daemon.post('a', { n: 1 });
  expect((await daemon.stop()).code).toBe(0);
  const [run] = await hub.history();
  expect([run.status, (await receivedBy(run)).body]).toEqual(['succeeded', { n: 1 }]);
});

test("an instance's policy binds the sink", async () => {
  const hub = await hubOn([hook('a', '', { sink: await published([]) })], {}, '--policy', 'read-only');
  expect((await hub.run('run', 'a', '-o', 'json')).json.error).toContain('policy read-only');
});
