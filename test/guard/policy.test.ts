import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pathRules } from '../../src/guard/paths.ts';
import { connect } from '../mcp/client.ts';
import { createUser } from '../support/cli.ts';
import { createStub, page } from '../support/stub.ts';
import { chain, webhook } from '../support/workflows.ts';

// Each stub fails its test on a request that it was not told of, so a refusal here has sent no change.

const id = 'AbCdEfGh12345678';
const flow = chain('Intake', [webhook('intake')]);
const published = { ...flow, id, active: true, versionId: 'v1', activeVersionId: 'v1', activeVersion: flow };

const runWebhook = ['workflows', 'run', id];
const rawDelete = ['api', 'DELETE', '/tags/1', '--yes'];
const rawPost = ['api', 'post', '/tags', '--data', '{"name":"a"}', '--yes'];
const create = ['tags', 'create', 'a'];

async function expectRefused(user, calls, env) {
  const results = await Promise.all(calls.map((args) => user.run([...args, '-o', 'json'], { env })));
  expect(results.map(({ code, error }) => [code, error.code])).toEqual(calls.map(() => [4, 'policy']));
}

async function registered(...flags) {
  const [user, stub] = [createUser(), await createStub()];
  await user.register('prod', stub, ...flags);
  return { user, stub };
}

test('the default agent policy lets a write through, and nothing destructive or for people', async () => {
  const { user, stub } = await registered();
  const env = { N8NCTL_AGENT_POLICY: 'default' };
  const forPeople = ['instances', 'update', 'prod', '--policy', 'none', '--dry-run'];
  await expectRefused(user, [['tags', 'delete', '1', '--yes'], rawDelete, rawPost, forPeople], env);
  expect(await user.json([...rawDelete, '--dry-run'], { env })).toMatchObject({ dryRun: true });

  stub.on('POST /api/v1/tags', { id: '1', name: 'a' });
  expect(await user.json(create, { env })).toMatchObject({ id: '1' });
});

test.each([
  { N8NCTL_AGENT_POLICY: 'all-writes' },
  { N8NCTL_AGENT_POLICY: 'misspelt' },
  { N8NCTL_AGENT_POLICY: 'default', N8NCTL_UNATTENDED: '1' },
])('%j refuses writes and webhook calls too', async (env) => {
  await expectRefused(createUser((await createStub()).env), [create, runWebhook], env);
});

test("a host's own variables set no policy", async () => {
  const stub = (await createStub()).on('DELETE /api/v1/tags/1', {});
  await createUser({ ...stub.env, CLAUDECODE: '1', OPENCODE: '1', AGENT: '1' }).json(rawDelete);
});

test('a read-only instance takes reads, and no write, raw call or webhook call', async () => {
  const { user, stub } = await registered('--policy', 'read-only');
  stub.on(`GET /api/v1/workflows/${id}`, published).on('GET /api/v1/tags', page([]));
  await expectRefused(user, [create, rawPost, runWebhook]);
  expect(await user.json(['tags', 'list'])).toEqual([]);
});

test('a read-only instance binds MCP and trigger sinks', async () => {
  const { user, stub } = await registered('--policy', 'read-only');
  stub.on(`GET /api/v1/workflows/${id}`, published, { times: Infinity });
  const { error } = await connect(user);
  expect(await error('n8n_tags_create', { name: 'a' })).toMatchObject({ code: 'policy' });
  expect(await error('n8n_workflows_run', { workflow: id })).toMatchObject({ code: 'policy' });

  const sinks = [
    { kind: 'workflow', instance: 'prod', workflow: id },
    { kind: 'http', url: `${stub.url}/webhook/orders` },
  ];
  for (const sink of sinks) {
    const config = user.write('triggers.yaml', {
      sources: [{ id: 'a', kind: 'schedule', every: '6h', sink }],
    });
    const fired = await user.run(['trigger', 'run', 'a', '--config', config, '-o', 'json']);
    expect(fired.json.error).toContain('policy read-only');
  }
});

test('a no-destructive instance takes writes, and a delete does not even unpublish', async () => {
  const { user, stub } = await registered('--policy', 'no-destructive');
  stub.on(`GET /api/v1/workflows/${id}`, published).on('GET /api/v1/workflows', page([published]));
  stub.on('POST /api/v1/tags', { id: '1', name: 'a' });
  await expectRefused(user, [['workflows', 'delete', id, '--yes'], rawDelete, rawPost]);
  await user.json(create);
});

test("an agent writes only inside the working folder, and not into a host's settings", async () => {
  const user = createUser();
  symlinkSync('..', join(user.cwd, 'up'));
  const folders = { config: join(user.cwd, 'own'), state: user.home, cache: user.home };
  const userPath = pathRules({ cwd: user.cwd, agentPolicy: 'default' }, folders);
  for (const path of ['../a', 'up/a', '.claude/settings.json', 'a/opencode.json', 'own/triggers.yaml']) {
    expect(() => userPath(path, 'write'), path).toThrow(/outside the working folder|holds the settings/);
  }
  expect(userPath('flows/a.json', 'write')).toBe(join(user.cwd, 'flows/a.json'));

  await expectRefused(user, [['agent', 'skill']], { N8NCTL_AGENT_POLICY: 'default' });
  expect(existsSync(join(user.cwd, '.claude'))).toBe(false);
});

test('an MCP server that is started above settings does not read them', () => {
  const { cwd } = createUser();
  const own = join(cwd, 'own');
  const from = (folder) =>
    pathRules({ cwd: folder, confined: true }, { config: own, state: own, cache: own });
  for (const path of [
    'own/triggers.yaml',
    '.claude.json',
    '.codex/auth.json',
    '.local/share/opencode/auth.json',
  ]) {
    expect(() => from(cwd)(path, 'read'), path).toThrow('holds the settings');
  }
  expect(from(cwd)('opencode/a.json', 'read')).toBe(join(cwd, 'opencode/a.json'));
  expect(from(own)('a.json', 'read')).toBe(join(own, 'a.json'));
});
