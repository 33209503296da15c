import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cache, createUser, launcher, scratch, start } from '../support/cli.ts';
import { faults, faultyProxy } from '../support/faulty-proxy.ts';
import { middle, newest, nodeFor, oldest, useN8n } from '../support/n8n.ts';
import {
  awaitOrderRows,
  createOrderResources,
  deployOrderSystem,
  placeOrder,
  startPriceService,
} from '../support/order-system.ts';
import { savedBy, storedFiles } from '../support/stored-folders.ts';
import { chain, set, webhook } from '../support/workflows.ts';

// The tests follow one story, and so depend on their order.
const staging = useN8n(newest);
const prod = useN8n(newest);
const oldData = scratch();
const old = useN8n(oldest, { N8N_USER_FOLDER: oldData });
const spare = useN8n(middle);
const user = createUser();
let prices;
let target;

beforeAll(async () => {
  prices = await startPriceService();
  await deployOrderSystem(staging, { priceUrl: prices.url });
  for (const [alias, n8n] of Object.entries({ staging, prod, old, spare })) await user.register(alias, n8n);
});
afterAll(() => prices?.close());

const workflowsOf = async (n8n) => (await n8n.api('GET', '/workflows')).data;
const sync = (from, to, ...flags) => ['workflows', 'sync', 'order-intake', '-i', from, '--to', to, ...flags];
const writesIn = ({ stderr }) => stderr.match(/^(POST|PUT|PATCH|DELETE) .*/gm) ?? [];

/** Takes everything off an instance, so that it is empty again. */
async function empty(alias, n8n) {
  for (const { id } of await workflowsOf(n8n))
    await user.json(['workflows', 'delete', id, '-i', alias, '--force', '--yes']);
  for (const noun of ['credentials', 'data-tables', 'tags']) {
    for (const { id } of (await n8n.api('GET', `/${noun}`)).data) await n8n.api('DELETE', `/${noun}/${id}`);
  }
}

/** The files of a backup, with each id replaced by the name of what it stands for, and no times. */
function backupContent(folder) {
  const manifest = JSON.parse(readFileSync(join(user.cwd, folder, 'manifest.json'), 'utf8'));
  const texts = Object.keys(manifest.files).map((name) => [
    name,
    readFileSync(join(user.cwd, folder, manifest.folder, name), 'utf8'),
  ]);
  const things = texts.filter(([name]) => name.endsWith('.json')).flatMap(([, text]) => JSON.parse(text));
  const names = new Map(things.map(({ id, name }) => [id, name]));
  const plain = (text) =>
    text
      .replace(/\b[A-Za-z\d]{16}\b/g, (word) => names.get(word) ?? word)
      .replace(/,"(created|updated)At":"[^"]*"/g, '');
  return Object.fromEntries(texts.map(([name, text]) => [name, plain(text)]));
}

test('every missing or ambiguous reference is listed before the first write', async () => {
  const twins = [
    await createOrderResources(prod, { table: false }),
    await createOrderResources(prod, { table: false }),
  ];
  const refused = await user.run([...sync('staging', 'prod', '--publish'), '-o', 'json']);
  expect(refused.code).toBe(4);
  expect(
    refused.error.details.references
      .map(({ status, name, workflow }) => `${workflow}: ${name} ${status}`)
      .sort(),
  ).toEqual([
    'order-errors: orders missing',
    'order-intake: orders missing',
    'order-price: stub-token ambiguous',
  ]);
  expect(await workflowsOf(prod)).toEqual([]);

  const chosen = await user.json(
    sync('staging', 'prod', '--dry-run', '--map', `stub-token=${twins[1].credential.id}`),
  );
  expect(chosen.references.map(({ kind }) => kind)).toEqual(['table', 'table']);
  for (const { credential } of twins) await prod.api('DELETE', `/credentials/${credential.id}`);
});

test("one sync makes the system work with prod's token and table, and a second writes nothing", async () => {
  target = await createOrderResources(prod, { token: 'token-prod' });
  await user.json(['workflows', 'tags', 'order-intake', '--set', 'orders', '-i', 'staging']);
  const intake = await user.json(['workflows', 'get', 'order-intake', '-i', 'staging']);
  user.write('draft.json', JSON.stringify(intake).replace('v1 ', 'v2 '));
  await user.json(['workflows', 'update', 'order-intake', '--file', 'draft.json', '-i', 'staging']);

  const first = await user.run(sync('staging', 'prod', '--publish', '-v'));
  expect(first.code, first.stderr).toBe(0);
  expect(writesIn(first)).not.toEqual([]);
  await placeOrder(prod, { order: 'a1', sku: 'OK' });
  expect(await awaitOrderRows(prod, target.table, 1)).toMatchObject([
    { order: 'a1', status: 'ok', note: 'v1 prod' },
  ]);
  await placeOrder(prod, { order: 'a2', sku: 'BAD' });
  expect((await awaitOrderRows(prod, target.table, 2))[1].status).toBe('error');
  expect((await workflowsOf(prod)).find(({ name }) => name === 'order-intake')).toMatchObject({
    tags: [{ name: 'orders' }],
    settings: { executionTimeout: 60 },
  });

  const second = await user.run(sync('staging', 'prod', '--publish', '-v'));
  expect([second.code, writesIn(second)]).toEqual([0, []]);
  expect(second.stderr).not.toContain(`${prod.url}/api/v1/workflows `);
  const elsewhere = createUser();
  await elsewhere.register('staging', staging);
  await elsewhere.register('prod', prod);
  expect(await elsewhere.json(sync('staging', 'prod', '--publish'))).toMatchObject({
    changes: [],
    unchanged: 3,
  });
  expect(await user.json(['workflows', 'diff', '-i', 'staging', '--to', 'prod', '--live'])).toEqual([]);
});

test('without --publish a draft is promoted as a draft, and a rename on the target does not break the map', async () => {
  await prod.api('PATCH', `/credentials/${target.credential.id}`, { name: 'renamed-token' });
  const drafts = await user.run([...sync('staging', 'prod', '--draft'), '-o', 'json']);
  expect(drafts.json).toMatchObject({ references: [], changes: [{ name: 'order-intake' }] });
  await placeOrder(prod, { order: 'a3', sku: 'OK' });
  expect((await awaitOrderRows(prod, target.table, 3))[2].note).toBe('v1 prod');
  expect(await user.json(['workflows', 'diff', 'order-intake', '-i', 'prod'])).toMatchObject([
    { differences: [{ node: 'Record order', after: expect.stringContaining('v2') }] },
  ]);
});

test('a folder pulled from one instance applies to another, and still matches the first', async () => {
  await user.json(['workflows', 'pull', '--dir', 'flows', '-i', 'staging']);
  const { table } = await createOrderResources(spare, { token: 'token-prod' });
  await user.json(['workflows', 'apply', '--dir', 'flows', '-i', 'spare', '--publish']);
  await placeOrder(spare, { order: 'b1', sku: 'OK' });
  expect(await awaitOrderRows(spare, table, 1)).toMatchObject([{ note: 'v2 prod' }]);

  for (const alias of ['spare', 'staging']) {
    const pulled = await user.json(['workflows', 'pull', '--dir', 'flows', '-i', alias]);
    expect(pulled.map(({ status }) => status)).toEqual(['unchanged', 'unchanged', 'unchanged']);
    expect(
      (await user.json(['workflows', 'apply', '--dir', 'flows', '-i', alias, '--publish'])).changes,
    ).toEqual([]);
  }
});

test('backup, restore to an empty instance and backup again gives the same content', async () => {
  await prod.api('POST', '/tags', { name: 'unused' });
  const { id } = await user.json([
    'workflows',
    'create',
    '--name',
    'shelved',
    '--set',
    'description=Kept',
    '-i',
    'prod',
  ]);
  await user.json(['workflows', 'archive', id, '-i', 'prod']);
  const { gaps } = await user.json(['backup', '--out', 'first', '-i', 'prod']);
  expect(gaps).toMatchObject([{ part: 'variables' }]);
  await empty('staging', staging);
  const restore = (...flags) => ['restore', '--in', 'first', '-i', 'staging', ...flags];

  expect((await user.run(restore('--publish', '--create-credentials'))).code).toBe(4);
  expect(await workflowsOf(staging)).toEqual([]);
  const drafts = await user.json(restore('--create-credentials'));
  expect(drafts.credentialsToEnter).toEqual([{ name: 'renamed-token', type: 'httpHeaderAuth' }]);
  expect((await workflowsOf(staging)).filter(({ active }) => active)).toEqual([]);

  const [credential] = (await staging.api('GET', '/credentials')).data;
  await staging.api('PATCH', `/credentials/${credential.id}`, {
    data: { name: 'X-Stub-Token', value: 'token-staging' },
  });
  await user.json(restore('--publish'));
  expect((await user.json(restore('--publish'))).changes).toEqual([]);
  await user.json(['backup', '--out', 'second', '-i', 'staging']);
  expect(backupContent('second')).toEqual(backupContent('first'));
  expect(backupContent('first')['workflows/order-intake.json']).toMatch(
    /v2 [\s\S]*"activeVersion"[\s\S]*v1 /,
  );

  const [table] = (await staging.api('GET', '/data-tables')).data;
  await placeOrder(staging, { order: 'c1', sku: 'OK' });
  expect((await awaitOrderRows(staging, table, 4))[3].note).toBe('v1 staging');
});

test('a backup that 0.1.0 wrote restores whole, also from a CRLF checkout with NFD names', async () => {
  for (const [name, text] of Object.entries(storedFiles('backup'))) {
    user.write(`released/${name}`, text);
    user.write(...savedBy.macos(...savedBy.autocrlf(`checked out/${name}`, text)));
  }
  await empty('staging', staging);
  await user.json(['restore', '--in', 'checked out', '-i', 'staging', '--create-credentials']);
  await user.json(['restore', '--in', 'released', '-i', 'staging', '--publish']);
  await user.json(['backup', '--out', 'again', '-i', 'staging']);
  expect(backupContent('again')).toEqual(backupContent('released'));
});

test('rows with line separators in them, or longer than a read, come back under Node 24', async () => {
  const [table] = (await staging.api('GET', '/data-tables')).data;
  const data = [{ note: 'a\u2028b\u2029c\r\n' }, { note: '注'.repeat(70_000) }];
  await staging.api('POST', `/data-tables/${table.id}/rows`, { data });
  await user.json(['backup', '--out', 'again', '-i', 'staging']);
  await staging.api('DELETE', `/data-tables/${table.id}`);
  const restored = await start(nodeFor(newest), [launcher, 'restore', '--in', 'again', '-i', 'staging'], {
    cwd: user.cwd,
    env: user.env,
  }).done;
  expect(restored.code, restored.stderr).toBe(0);
  const [again] = (await staging.api('GET', '/data-tables')).data;
  expect((await awaitOrderRows(staging, again, 4)).slice(2)).toMatchObject(data);
});

test('a live version travels with its own node groups, not those of the draft', async () => {
  const nodes = [webhook('grouped'), set('A', {}), set('B', {}), set('C', {}), set('D', {})];
  const grouping = (name, length) => ({
    ...chain('grouped', nodes.slice(0, length)),
    nodeGroups: [{ id: name, name, nodeIds: nodes.slice(length - 2, length).map(({ id }) => id) }],
  });
  const { id } = await staging.api('POST', '/workflows', grouping('live', 3));
  await user.json(['workflows', 'publish', id, '-i', 'staging']);
  await staging.api('PUT', `/workflows/${id}?publishIfActive=false`, grouping('draft', 5));
  const groupsOn = async (n8n) => {
    const { nodeGroups, activeVersion } = (await workflowsOf(n8n)).find(({ name }) => name === 'grouped');
    return [nodeGroups[0].name, activeVersion.nodeGroups[0].name];
  };
  await user.json(['workflows', 'sync', id, '-i', 'staging', '--to', 'prod', '--publish']);
  expect(await groupsOn(prod)).toEqual(['live', 'live']);

  await user.json(['backup', '--out', 'again', '-i', 'staging']);
  for (const back of [
    ['workflows', 'undo', id],
    ['restore', '--in', 'again'],
  ]) {
    await user.json(['workflows', 'publish', id, '-i', 'staging']);
    await user.json([...back, '-i', 'staging', '--publish']);
    expect(await groupsOn(staging)).toEqual(['draft', 'live']);
  }
});

test('a failed backup leaves the last one whole, and damage is found before any write', async () => {
  const proxy = await faultyProxy(prod);
  const behindProxy = (...args) => user.run([...args, '-o', 'json'], { env: proxy.env });
  await behindProxy('backup', '--out', 'kept');
  const before = [readdirSync(join(user.cwd, 'kept')), backupContent('kept')];
  proxy.failWhen((route) => route.endsWith('/rows'), faults.gatewayPage);
  expect((await behindProxy('backup', '--out', 'kept')).code).toBe(6);
  expect([readdirSync(join(user.cwd, 'kept')), backupContent('kept')]).toEqual(before);

  proxy.heal();
  expect((await behindProxy('restore', '--in', 'kept', '--dry-run')).json.changes).toEqual([]);
  appendFileSync(join(user.cwd, 'kept', before[0][0], 'tables/orders.jsonl'), '{}\n');
  const damaged = await behindProxy('restore', '--in', 'kept', '--dry-run');
  expect([damaged.code, damaged.error.message]).toEqual([1, expect.stringContaining('tables/orders.jsonl')]);
});

test('from 1.x to 2.x, callees that were never published go live first', async () => {
  await deployOrderSystem(old, { priceUrl: prices.url, table: false });
  await empty('prod', prod);
  await createOrderResources(prod, { token: 'token-prod', table: false });
  await user.json(sync('old', 'prod', '--publish'));

  prices.calls.length = 0;
  await user.json(['workflows', 'run', 'order-intake', '-i', 'prod', '--data', '{"order":"d1","sku":"OK"}']);
  expect(prices.calls).toEqual([{ sku: 'OK', env: 'prod' }]);
  await placeOrder(prod, { order: 'd2', sku: 'BAD' });
  const { id } = (await workflowsOf(prod)).find(({ name }) => name === 'order-errors');
  const handled = async () =>
    (await prod.api('GET', `/executions?workflowId=${id}`)).data.map(({ status }) => status);
  await expect.poll(handled, { timeout: 60_000 }).toEqual(['success']);
  expect(writesIn(await user.run(sync('old', 'prod', '--publish', '-v')))).toEqual([]);
  expect((await user.json(sync('prod', 'old', '--publish'))).changes).toEqual([]);
});

test("restore reads the output of n8n's own export:workflow", async () => {
  const file = join(user.cwd, 'export.json');
  const program = join(cache, 'n8n', oldest, 'node_modules/n8n/bin/n8n');
  const env = {
    PATH: process.env.PATH,
    HOME: oldData,
    N8N_USER_FOLDER: oldData,
    N8N_DIAGNOSTICS_ENABLED: 'false',
  };
  const exported = await start(process.execPath, [program, 'export:workflow', '--all', `--output=${file}`], {
    env,
  }).done;
  expect(exported.code, exported.stderr).toBe(0);
  await empty('spare', spare);
  await createOrderResources(spare, { token: 'token-prod', table: false });
  await user.json(['restore', '--in', file, '-i', 'spare']);

  const restored = new Map((await workflowsOf(spare)).map((workflow) => [workflow.name, workflow]));
  expect(restored.get('order-intake')).toMatchObject({
    active: false,
    settings: { errorWorkflow: restored.get('order-errors').id },
    nodes: [{}, { parameters: { workflowId: { value: restored.get('order-price').id } } }, {}],
  });
});
