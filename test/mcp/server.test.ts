import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { createUser } from '../support/cli.ts';
import { createStub, page, reply } from '../support/stub.ts';
import { chain, set } from '../support/workflows.ts';
import { connect, partIn, piped, repliesIn } from './client.ts';

const flow = (id, text = 'x') => ({ id, active: false, ...chain(`Flow ${id}`, [set('Set', { text })]) });

function userWith(instances) {
  const user = createUser();
  user.write('../home/instances.json', {
    version: 1,
    default: Object.keys(instances)[0],
    instances: Object.entries(instances).map(([alias, { url, key, policy }]) => ({
      alias,
      url,
      key: { value: key },
      policy,
    })),
  });
  return user;
}

test.each([
  ['2025-11-25', {}],
  ['2026-07-28', { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
])('serves instructions, tools and resources on protocol %s', async (revision, options) => {
  const { client, ok, tools } = await connect(createUser(), [], options);
  expect(client.getNegotiatedProtocolVersion()).toBe(revision);
  expect(client.getInstructions()).toMatch(/alias.*Confirm with the user before you publish/s);
  // Claude Code passes on no more than this.
  expect(client.getInstructions().length).toBeLessThan(2048);

  const offered = await tools();
  expect(Buffer.byteLength(JSON.stringify(await client.listTools()))).toBeLessThan(16_000);
  for (const [name] of client.getInstructions().matchAll(/\bn8n_\w+/g)) expect(offered).toHaveProperty(name);
  expect(await ok('n8n_instances_list')).toEqual([]);

  const { resources } = await client.listResources();
  const texts = await Promise.all(
    resources.map(async ({ uri }) => (await client.readResource({ uri })).contents[0].text),
  );
  expect(texts[0]).toContain('# Writing n8n workflow JSON');
  expect(JSON.parse(texts[1]).nodes.length).toBeGreaterThan(0);
  await expect(client.readResource({ uri: 'n8nctl://templates/../x' })).rejects.toThrow('not found');
});

test('calls the instance that is named, or else the one that the server was started with', async () => {
  const [prod, dev] = [await createStub(), await createStub()];
  prod.on('GET /api/v1/workflows', page([flow('p')]));
  dev.on('GET /api/v1/workflows', page([flow('d')]), { times: 3 });
  const { ok, error } = await connect(userWith({ prod, dev }), ['-i', 'dev']);

  const [row] = await ok('n8n_workflows_list');
  expect(row).toMatchObject({ id: 'd', name: 'Flow d', active: false });
  expect(row).not.toHaveProperty('nodes');
  expect(await ok('n8n_workflows_list', { instance: 'prod', columns: ['id'] })).toEqual([{ id: 'p' }]);
  expect((await ok('n8n_workflows_list', { columns: ['*'] }))[0].nodes).toHaveLength(1);
  expect((await error('n8n_workflows_list', { columns: ['idd'] })).hint).toContain('Did you mean "id"?');
  expect((await error('n8n_workflows_list', { instance: '' })).message).toContain('is empty');
});

test('refuses what it does not offer, and bad arguments, before any request', async () => {
  const user = createUser((await createStub()).env);
  const { client, error } = await connect(user, ['--toolsets', 'admin']);
  await expect(
    client.callTool({ name: 'n8n_workflows_delete', arguments: { workflow: 'a' } }),
  ).rejects.toMatchObject({ code: -32602 });

  const refusals = [
    ['n8n_workflows_update', { workflow: 'a', allowLoss: true }, 'Unknown argument "allowLoss".'],
    ['n8n_workflows_run', { workflow: 'a', headerEnv: ['X=N8N_API_KEY'] }, 'Unknown argument "headerEnv".'],
    ['n8n_workflows_run', { workflow: 'a', yes: true }, 'Unknown argument "yes".'],
    ['n8n_workflows_run', { workflow: 'a', dryRun: 'yes' }, 'dryRun must be true or false.'],
    ['n8n_workflows_run', { workflow: 'a', waitTimeout: 5 }, 'waitTimeout must be a number with a unit'],
    ['n8n_workflows_get', {}, 'workflow is missing.'],
    ['n8n_api', { method: 'delete', path: '/workflows/a' }, 'must be one of GET, HEAD.'],
    ['n8n_workflows_create', { file: '../outside.json' }, 'outside the working folder'],
    ['n8n_workflows_create', { file: 'link.json' }, 'outside the working folder'],
    ['n8n_workflows_create', { file: '-' }, 'no standard input'],
    ['n8n_workflows_get', { ['k'.repeat(100_000)]: 1 }, 'Unknown argument'],
  ];
  symlinkSync(join(user.cwd, user.write('../outside.json', flow('a'))), join(user.cwd, 'link.json'));
  for (const [name, args, message] of refusals) expect((await error(name, args)).message).toContain(message);
});

test('policies bind, and a dry run sends nothing', async () => {
  const stub = (await createStub()).on('DELETE /api/v1/tags/t', { id: 't' });
  const user = userWith({ open: stub, safe: { ...stub, policy: 'no-destructive' } });
  const remove = { method: 'DELETE', path: '/tags/t' };
  const flags = ['--toolsets', 'admin', '--allow-destructive'];

  const { ok, error } = await connect(user, flags);
  expect(await error('n8n_api', { ...remove, instance: 'safe' })).toMatchObject({ code: 'policy' });
  expect(await ok('n8n_api', { ...remove, dryRun: true })).toMatchObject({ dryRun: true });
  const rehearsing = await connect(user, [...flags, '--dry-run']);
  expect(await rehearsing.ok('n8n_api', { ...remove, dryRun: false })).toMatchObject({ dryRun: true });
  expect(await ok('n8n_api', remove)).toEqual({ id: 't' });

  const guarded = await connect(user, [], { env: { N8NCTL_AGENT_POLICY: 'all-writes' } });
  expect(await guarded.error('n8n_workflows_publish', { workflow: 'a' })).toMatchObject({ code: 'policy' });
  const started = await user.run(['mcp', 'start', ...flags], { env: { N8NCTL_AGENT_POLICY: 'default' } });
  expect(started).toMatchObject({ code: 4, stdout: '' });
});

test('a read-only server offers nothing that rewrites a file', async () => {
  const { client, error } = await connect(createUser(), ['--toolsets', 'all', '--read-only']);
  await expect(client.callTool({ name: 'n8n_workflows_convert' })).rejects.toThrow('without --read-only');
  expect((await error('n8n_workflows_fix', { paths: ['a.json'], write: true })).message).toContain(
    'Unknown argument',
  );
});

test('masks a key that n8n sends back, and reads on through a long list without asking again', async () => {
  const stub = await createStub();
  const many = Array.from({ length: 250 }, (_, index) => ({ ...flow(`w${index}`), name: 'n'.repeat(120) }));
  stub.on('GET /api/v1/workflows', page(many));
  stub.on('GET /api/v1/workflows/a', flow('a', `Bearer ${stub.key}`));
  stub.on('GET /api/v1/workflows/b', reply(400, { message: `bad key ${stub.key}` }));
  const { call, ok } = await connect(createUser(stub.env));
  for (const workflow of ['a', 'b']) {
    const { text } = await call('n8n_workflows_get', { workflow });
    expect(text).toContain('[n8nctl-masked:');
    expect(text).not.toContain(stub.key);
  }

  const rows = await ok('n8n_workflows_list');
  expect(rows.at(-1)).toMatch(/more items; call n8n_mcp_more with part/);
  while (partIn(rows.at(-1))) rows.push(...(await ok('n8n_mcp_more', { part: partIn(rows.pop()) })));
  expect(rows.map(({ id }) => id)).toEqual(many.map(({ id }) => id));
});

test('reports progress on a slow call, answers others meanwhile, and drops the request when it is cancelled', async () => {
  let isDropped = false;
  const stub = await createStub();
  stub.on('GET /api/v1/workflows/slow', (_, response) =>
    response.on('close', () => {
      isDropped = true;
    }),
  );
  const { call, ok } = await connect(createUser(stub.env), ['--timeout', '10m']);
  const controller = new AbortController();
  const onprogress = vi.fn();
  const slow = call('n8n_workflows_get', { workflow: 'slow' }, { signal: controller.signal, onprogress });
  const patience = { timeout: 30_000 };
  await vi.waitFor(
    () => expect(stub.requests.length && onprogress.mock.calls.length).toBeGreaterThan(0),
    patience,
  );
  expect(await ok('n8n_instances_list')).toEqual([]);

  controller.abort();
  await expect(slow).rejects.toThrow();
  await vi.waitFor(() => expect(isDropped).toBe(true), patience);
});

test.each(['end of input', 'SIGTERM'])(
  'writes only JSON-RPC, outlives a bad line, and exits at %s',
  async (ending) => {
    const { child, output, done } = createUser().spawn(['mcp', 'start', '-v'], { stdin: 'open' });
    child.stdin.write('not json\n{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
    await vi.waitFor(() => expect(output.stdout).toContain('\n'), { timeout: 30_000 });
    if (ending === 'SIGTERM') child.kill();
    else child.stdin.end();
    const { code, json } = await done;
    expect({ code, json }).toEqual({ code: 0, json: { jsonrpc: '2.0', id: 1, result: {} } });
  },
);

test('answers all that was piped in, however late the replies are read', async () => {
  const stub = (await createStub()).on('GET /api/v1/tags', page([{ id: 't', name: 'sales' }]));
  const lists = Array.from({ length: 30 }, () => ['tools/list']);
  const stdin = piped(...lists, ['tools/call', { name: 'n8n_tags_list' }]);
  const flags = ['--toolsets', 'all', '--timeout', '10m'];
  const { child, done } = createUser(stub.env).spawn(['mcp', 'start', ...flags], { stdin });
  child.stdout.pause();
  await vi.waitFor(() => expect(stub.requests).toHaveLength(1), { timeout: 30_000 });
  // A server that did not wait for its reader would be gone by then.
  await setTimeout(200);
  child.stdout.resume();

  const { code, stdout, stderr } = await done;
  const replies = repliesIn(stdout);
  expect([code, stderr, replies.length]).toEqual([0, '', 32]);
  expect(JSON.parse(replies.at(-1).result.content[0].text)).toMatchObject([{ name: 'sales' }]);
});

test('names the cause of each bad request', async () => {
  const user = createUser();
  const deep = JSON.parse(`${'['.repeat(300)}${']'.repeat(300)}`);
  const requests = piped(
    ...['tools', 'resources', 'resources/templates'].map((list) => [`${list}/list`, { cursor: 'x' }]),
    ['tools/call', { name: 'n8n_workflows_validate', arguments: { data: deep } }],
  );
  const [answered, flooded] = await Promise.all([
    user.run(['mcp', 'start'], { stdin: `{"id":1}\r\n${requests}` }),
    user.run(['mcp', 'start'], { stdin: Buffer.alloc(2 ** 26 + 1) }),
  ]);
  const [, ...replies] = repliesIn(answered.stdout);
  expect(replies.map(({ error }) => error?.code)).toEqual([-32602, -32602, -32602, undefined]);
  expect(replies[3].result.content[0].text).toContain('An argument nests more than 200 levels');
  expect(answered.stderr).toContain('not a JSON-RPC 2.0 message');
  expect(flooded).toMatchObject({ code: 2, stderr: expect.stringContaining('limit of 64 MiB') });
});
