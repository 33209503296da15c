import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { createUser } from '../support/cli.ts';
import { consoleOf, patience, startConsole } from './support.ts';

const user = createUser();
const config = user.write('triggers.yaml', {
  sources: [
    { id: 'echo', kind: 'procedure', command: 'cat' },
    { id: 'endless', kind: 'procedure', command: 'sleep 600' },
    { id: 'broken', kind: 'procedure', command: 'exit 3', cron: '0 0 1 1 *' },
    { id: 'slow', kind: 'procedure', command: 'until [ -e go ]; do sleep 0.05; done' },
    {
      id: 'hook',
      kind: 'webhook',
      token: 'hook-token-0123456789',
      sink: { kind: 'workflow', workflow: 'Deploy' },
    },
  ],
});
const cli = (...args) => user.json(['trigger', ...args, '--config', config]);
const web = {};
beforeAll(async () => {
  Object.assign(web, await startConsole(user, '--config', config));
});
afterAll(() => web.stop());

const state = async (query = '') => (await web.send('GET', `/state${query}`)).json;

test('POST /run/<id> fires a source with the body as its payload, and /state agrees with the command line', async () => {
  const { status, json } = await web.send('POST', '/run/echo', { body: { order: 7 } });
  expect([status, json]).toMatchObject([
    200,
    { status: 'succeeded', output: expect.stringContaining('{"order":7}') },
  ]);
  const { runs, sources } = await state();
  expect(runs).toEqual(await cli('history'));
  expect(sources).toEqual(await cli('list'));
  expect(JSON.stringify(sources)).not.toContain('hook-token');
});

test('/health follows a failure, and /state filters', async () => {
  expect((await web.send('GET', '/health')).json.ok).toBe(true);
  expect((await web.send('POST', '/run/broken')).json).toMatchObject({ status: 'failed', exitCode: 3 });
  expect((await web.send('GET', '/health')).json.ok).toBe(false);
  expect((await state('?status=failed')).runs).toMatchObject([{ source: 'broken' }]);
});

test('a paused source is skipped unless forced', async () => {
  await web.send('POST', '/api/trigger/pause', { body: { id: 'echo' } });
  expect((await web.send('POST', '/run/echo')).json.status).toBe('skipped');
  expect((await web.send('POST', '/run/echo?force=true')).json.status).toBe('succeeded');
});

test('a detached run goes on after its answer', async () => {
  expect((await web.send('POST', '/run/slow?detach')).status).toBe(202);
  user.write('go', '');
  await expect.poll(async () => (await state('?source=slow')).runs[0]?.status, patience).toBe('succeeded');
});

test.each([
  ['POST', '/run/nobody', undefined, 404],
  ['POST', '/run/echo', '{not json', 400],
  ['GET', '/run/echo', undefined, 404],
  ['GET', '/state?config=other.yaml', undefined, 400],
  ['POST', '/api/trigger/run', { id: 'echo', config: 'other.yaml' }, 400],
])('%s %s with %j fires nothing', async (method, path, body, status) => {
  const before = (await state()).runs.length;
  expect((await web.send(method, path, { body })).status).toBe(status);
  expect((await state()).runs).toHaveLength(before);
});

test('the usual trigger file may be missing, but not one that was named', async () => {
  const bare = await startConsole(user);
  onTestFinished(bare.stop);
  expect((await bare.send('GET', '/state')).json).toMatchObject({ file: null, sources: [], runs: [] });
  const { code, stderr } = await user.run(['console', '--no-open', '--config', 'absent.yaml']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('There is no trigger file')]);
});

test('stopping the console ends a run that it started, and the ledger says so', async () => {
  const second = await startConsole(user, '--config', config);
  await second.send('POST', '/run/endless?detach');
  await expect.poll(async () => (await state('?source=endless')).runs[0]?.status, patience).toBe('running');
  expect((await second.stop()).code).toBe(0);
  expect(await cli('history', 'endless')).toMatchObject([{ status: 'interrupted' }]);
});

test('trigger serve --console serves it on a port of its own', async () => {
  const daemon = await consoleOf(
    user.spawn(['trigger', 'serve', '--console', '--listen', '127.0.0.1:0', '--config', config]),
  );
  onTestFinished(daemon.stop);
  const daemons = async () => (await daemon.send('GET', '/health')).json.daemons;
  await expect.poll(daemons, patience).toHaveLength(1);
  const { port } = new URL((await daemons())[0].url);
  expect((await daemon.send('GET', '/state', { port })).status).toBe(404);
  expect((await daemon.stop()).code).toBe(0);
});

test('a body that is not JSON is called the body', async () => {
  const { json } = await web.send('POST', '/run/echo', { body: 'hello' });
  expect(json.error.message).toMatch(/^The body is not valid JSON/);
});
