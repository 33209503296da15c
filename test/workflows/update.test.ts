import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { createUser } from '../support/cli.ts';
import { createStub, page, reply, stubKey } from '../support/stub.ts';
import { chain, link, set, webhook } from '../support/workflows.ts';

const closed = (keys, more) => ({
  type: 'object',
  additionalProperties: false,
  properties: { ...Object.fromEntries(keys.map((key) => [key, {}])), ...more },
});

/** A server of the future, which takes one node key and one top-level key that no release has today. */
function description() {
  const nodeKeys = ['id', 'name', 'type', 'typeVersion', 'position', 'parameters', 'webhookId', 'glow'];
  const schema = closed(['name', 'connections', 'settings', 'mood'], {
    nodes: { type: 'array', items: closed(nodeKeys) },
  });
  return {
    paths: {
      '/workflows/{workflowId}': { put: { requestBody: { content: { 'application/json': { schema } } } } },
    },
  };
}

async function setUp(workflow) {
  const stub = await createStub();
  const stored = { id: 'w1', active: false, ...workflow };
  stub.on('GET /api/v1/workflows/w1', stored, { times: Infinity });
  stub.on('GET /api/v1/docs/swagger-ui-init.js', reply(404, { message: 'not found' }), { times: Infinity });
  stub.on('GET /api/v1/openapi.yml', reply(200, stringify(description())), { times: Infinity });
  // A call that fails early may or may not get to ask for these, so neither is left to count as unused.
  for (const path of ['docs/swagger-ui-init.js', 'openapi.yml']) await fetch(`${stub.url}/api/v1/${path}`);
  const user = createUser(stub.env);
  const update = (document, ...flags) =>
    user.run(['workflows', 'update', 'w1', '-f', '-', '--no-validate', '-o', 'json', ...flags], {
      stdin: JSON.stringify(document),
    });
  const sentBody = () => JSON.parse(stub.requests.find(({ route }) => route.startsWith('PUT')).text);
  return { stub, stored, user, update, sentBody };
}

test('what a server takes is read from the server, so keys of a newer n8n get through', async () => {
  const { stub, stored, update, sentBody } = await setUp(chain('A', [set('Set', {})]));
  stub.on('PUT /api/v1/workflows/w1', stored);
  await update({ ...stored, mood: 'calm', nodes: [{ ...stored.nodes[0], glow: true }] });
  expect(sentBody()).toMatchObject({ mood: 'calm', nodes: [{ glow: true }] });
});

test('an update that would drop a stored key is refused', async () => {
  const { stored, update } = await setUp(chain('A', [{ ...set('Set', {}), extendsCredential: 'x' }]));
  const { code, error } = await update({ ...stored, name: 'B' });
  expect([code, error.code, error.message]).toEqual([
    4,
    'loss',
    expect.stringContaining('extendsCredential'),
  ]);
  expect((await update({ ...stored, nodes: [{ ...stored.nodes[0], name: 'Renamed' }] })).error.code).toBe(
    'loss',
  );
  expect((await update({ ...stored, name: 'B' }, '--allow-loss')).error.code).toBe('confirmation_required');
});

test('a save that n8n acknowledges and does not hold is no success', async () => {
  const { stub, stored, update } = await setUp(chain('A', [set('Set', {})]));
  stub.on('PUT /api/v1/workflows/w1', stored);
  const { code, error } = await update(chain('A', [set('Set', { lost: 'yes' })]));
  expect([code, error.code]).toEqual([4, 'conflict']);
});

test.each([
  ['tr_TR.UTF-8', 'Asia/Kathmandu'],
  ['ar_EG', 'Pacific/Kiritimati'],
])('operations saved on Windows give the same edit under %s in %s', async (LC_ALL, TZ) => {
  const { user } = await setUp(chain('A', [set('GRÖSSE I', {})]));
  const lines = [
    '\ufeff- op: set',
    `  node: ${'GRÖSSE I'.normalize('NFD')}`,
    '  path: text',
    '  value: |',
    '    1.5',
    '    日本',
    '',
  ];
  const file = user.write('my edits/größe.yaml', lines.join('\r\n'));
  const { nodes } = await user.json(['workflows', 'edit', 'w1', '-f', file, '--dry-run'], {
    env: { LC_ALL, TZ },
  });
  expect(nodes[0].parameters.text).toBe('1.5\n日本\n');
});

test('a file without connections keeps those between the nodes that stay', async () => {
  const { stub, stored, update, sentBody } = await setUp(
    chain(
      'A',
      ['X', 'Y', 'Z'].map((name) => set(name, {})),
    ),
  );
  stub.on('PUT /api/v1/workflows/w1', stored);
  await update({ nodes: stored.nodes.slice(0, 2) });
  expect(sentBody().connections).toEqual({ X: { main: [[link('Y')]] }, Y: { main: [[]] } });
});

test.each([
  [['edit', 'w1', '--disable', 'Set', '--property', 'Set.retry=true'], 'retry of the node "Set"'],
  [['update', 'w1', '--set', 'active=true'], '"active"'],
  [['update', 'w1', '--set', 'staticData.seen=1'], '"staticData"'],
  [['update', 'w1', '--set', 'tags=a,b'], 'JSON list'],
  [['update', 'w1', '--set', 'moood=calm'], 'cannot store moood'],
  [['update', 'w1', '--set', 'settings.timezone=Europe/Berln'], 'no time zone'],
  [['update', 'w1', '--set', 'name='], '1 to 128 characters'],
  [['edit', 'w1', '--rename-node', 'Set=constructor'], 'cannot run a node'],
])('%j cannot be done, and is no success', async (args, words) => {
  const { user } = await setUp(chain('A', [set('Set', {})]));
  const { code, error } = await user.run(['workflows', ...args, '--no-validate', '-o', 'json']);
  expect([code, error.message]).toEqual([2, expect.stringContaining(words)]);
});

test.each([
  ['edit', 'w1', '--remove-node', 'Set'],
  ['update', 'w1', '--data', '{"nodes":[]}'],
])('%s names stored connections that are misshapen', async (...args) => {
  const { user } = await setUp({
    ...chain('A', [set('Set', {})]),
    connections: { Set: { main: [link('Set')] } },
  });
  const { error } = await user.run(['workflows', ...args, '-o', 'json']);
  expect(error.message).toContain('connections of "Set"');
});

test('a key that may only create has created', async () => {
  const stub = await createStub();
  const user = createUser(stub.env);
  stub
    .on('GET /api/v1/docs/swagger-ui-init.js', reply(404, {}))
    .on('GET /api/v1/openapi.yml', reply(404, {}))
    .on('POST /api/v1/workflows', { id: 'w2', ...chain('B', []) })
    .on('GET /api/v1/workflows/w2', reply(403, { message: 'Forbidden' }));
  expect((await user.json(['workflows', 'create', '--name', 'B'])).id).toBe('w2');
});

test('no temporary copy is made with a key that could not remove it', async () => {
  const stub = (await createStub()).on('GET /api/v1/workflows/w1', {
    id: 'w1',
    ...chain('A', [webhook('hook')]),
  });
  const user = createUser(stub.env);
  const scopes = ['create', 'read', 'list', 'activate'].map((verb) => `workflow:${verb}`);
  stub.on('GET /api/v1/discover', { data: { scopes } });
  const { code, error } = await user.run(['workflows', 'run', 'w1', '--draft', '-o', 'json']);
  expect([code, error.message]).toEqual([5, expect.stringContaining('workflow:deactivate, workflow:delete')]);
});

test('no change is sent where the snapshot cannot be written', async () => {
  const { stored, update, user } = await setUp(chain('A', []));
  await user.json(['workflows', 'get', 'w1']);
  user.write('../home/state/keep', '');
  writeFileSync(join(user.home, 'state/snapshots'), 'in the way');
  expect((await update({ ...stored, name: 'B' })).error.message).toContain('was left unchanged');
});

test('a key inside a workflow is masked in output, and survives the way back', async () => {
  const { stub, stored, user, update, sentBody } = await setUp(
    chain('A', [set('Set', { token: `Bearer ${stubKey}` })]),
  );
  const fetched = await user.json(['workflows', 'get', 'w1']);
  expect(JSON.stringify(fetched)).not.toContain(stubKey);

  const moved = JSON.parse(JSON.stringify(fetched).replace('Bearer ', 'https://example.com/?key='));
  expect((await update(moved)).error.code).toBe('loss');
  stub.on('PUT /api/v1/workflows/w1', stored);
  await update({ ...fetched, name: 'B' });
  expect(sentBody().nodes).toEqual(stored.nodes);
});

test('an ambiguous name lists the candidates', async () => {
  const stub = (await createStub()).on(
    'GET /api/v1/workflows',
    page([
      { id: 'a', name: 'Two of us' },
      { id: 'b', name: 'Two of us' },
      { id: 'c', name: 'Two of us too' },
    ]),
  );
  const { code, error } = await createUser(stub.env).run(['workflows', 'get', 'Two of us', '-o', 'json']);
  expect([code, error.details.candidates.map(({ id }) => id)]).toEqual([2, ['a', 'b']]);
});

test('a run of a version that is no longer the published one exits 7', async () => {
  const stub = await createStub();
  const workflow = {
    id: 'w1',
    active: true,
    versionId: 'new',
    activeVersionId: 'new',
    ...chain('A', [webhook('hook')]),
  };
  const execution = {
    id: '5',
    workflowId: 'w1',
    mode: 'webhook',
    status: 'success',
    workflowVersionId: 'old',
  };
  const withMarker = (request, response) => {
    const { headers } = stub.requests.find(({ route }) => route === 'POST /webhook/hook');
    const runData = { Webhook: [{ data: { main: [[{ json: { headers, webhookUrl: 'x' } }]] } }] };
    reply(200, { ...execution, data: { resultData: { runData } } })(request, response);
  };
  const isCalled = () => stub.requests.some(({ route }) => route === 'POST /webhook/hook');
  stub
    .on('GET /api/v1/workflows/w1', workflow, { times: 2 })
    .on('OPTIONS /webhook/hook', reply(204, '', { 'access-control-allow-methods': 'OPTIONS, POST' }))
    .on('GET /api/v1/executions', (...args) => reply(200, page(isCalled() ? [execution] : []))(...args), {
      times: Infinity,
    })
    .on('POST /webhook/hook', { message: 'Workflow was started' })
    .on('GET /api/v1/executions/5', withMarker);
  const user = createUser();
  await user.register('gated', stub, '--header', 'X-Gate: a-secret-of-the-gateway');

  const { code, json } = await user.run(['workflows', 'run', 'w1', '-o', 'json']);
  expect([code, json.status, json.versionId, json.outdated]).toEqual([7, 'success', 'old', true]);
  const { headers } = stub.requests.find(({ route }) => route === 'POST /webhook/hook');
  expect(Object.keys(headers).filter((name) => name.startsWith('x-'))).toEqual(['x-n8nctl-run']);
  const probe = stub.requests.find(({ route }) => route === 'OPTIONS /webhook/hook');
  expect(probe.headers).not.toHaveProperty('access-control-request-method');
});
