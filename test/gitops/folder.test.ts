import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createUser } from '../support/cli.ts';
import { filesOf } from '../support/stored-folders.ts';
import { createStub, page, reply } from '../support/stub.ts';
import { chain, node } from '../support/workflows.ts';

const always = { times: Infinity };
const flow = (name, jsCode = 'return [];') =>
  chain(name, [node('Start', 'manualTrigger', 1), node('Code', 'code', 2, { jsCode })]);
const stored = (id) => ({ ...flow(`flow ${id}`), id, updatedAt: '2027-01-01', active: false, tags: [] });

/** A user who has pulled these workflows. The server follows later changes to them, and takes no write. */
async function afterPull(workflows, ...flags) {
  const stub = await createStub();
  const list = () => page(workflows.map(({ description, ...listed }) => listed));
  const answer = (body) => (request, response) => reply(200, body())(request, response);
  stub.on('GET /api/v1/workflows', answer(list), always);
  for (const workflow of workflows) {
    const whole = () => ({ description: null, ...workflow });
    stub.on(`GET /api/v1/workflows/${workflow.id}`, answer(whole), always);
  }
  const user = createUser(stub.env);
  await user.json(['workflows', 'pull', '--dir', 'flows', ...flags]);
  return { ...user, stub, path: (name) => join(user.cwd, 'flows', name) };
}

/** Whatever makes a plan asks for the API's description. */
function expectPlanning({ stub }) {
  for (const path of ['docs/swagger-ui-init.js', 'openapi.yml'])
    stub.on(`GET /api/v1/${path}`, reply(404, {}), always);
}

test('a fresh checkout fetches the workflows that have been saved since, and no others', async () => {
  const workflows = Array.from({ length: 30 }, (_, index) => stored(`w${index}`));
  const { stub, path } = await afterPull(workflows);
  expectPlanning({ stub });
  const edited = workflows.slice(10, 25);
  for (const workflow of edited) Object.assign(workflow, { updatedAt: '2027-01-02', description: 'Theirs' });
  const ci = createUser(stub.env);
  cpSync(path(''), join(ci.cwd, 'flows'), { recursive: true });
  const before = stub.requests.length;

  const differing = await ci.json(['workflows', 'diff', '--dir', 'flows']);
  expect(differing).toMatchObject(edited.map(({ id }) => ({ id, differences: [{ before: 'Theirs' }] })));
  const fetched = stub.requests.slice(before).flatMap(({ route }) => /w\d+$/.exec(route) ?? []);
  expect(fetched.sort()).toEqual(edited.map(({ id }) => id));
});

test('a workflow that was archived behind its file is drift', async () => {
  const workflow = stored('a');
  const user = await afterPull([workflow]);
  expectPlanning(user);
  workflow.isArchived = true;
  const drift = await user.run(['workflows', 'diff', '--dir', 'flows', '--exit-code', '-o', 'json']);
  expect([drift.code, drift.json]).toMatchObject([1, [{ differences: [{ path: 'isArchived' }] }]]);
  expect((await user.run(['workflows', 'apply', '--dir', 'flows'])).stderr).toContain('is archived');
});

test('a single file has the lock and the side files of the folder that it is in', async () => {
  const user = await afterPull([stored('a')]);
  expectPlanning(user);
  rmSync(user.path('flow-a.json'));
  user.write('flows/n8nctl.lock', readFileSync(user.path('n8nctl.lock'), 'utf8').replace('flow-a', 'team/a'));
  user.write('flows/lib/code.js', 'return items;\n');
  user.write('flows/team/a.json', flow('renamed', { $file: '../lib/code.js' }));
  expect(await user.json(['workflows', 'diff', '--file', 'flows/team/a.json'])).toMatchObject([
    { id: 'a', differences: [{ path: 'name' }, { after: 'return items;' }] },
  ]);
  expect((await user.run(['workflows', 'validate', 'flows'])).code).toBe(0);
});

test('a backup inside a folder is not applied, and a pulled folder is not restored', async () => {
  const user = await afterPull([stored('a')]);
  expectPlanning(user);
  user.write('flows/saved/data-20270102T115856093Z/workflows/flow-a.json', stored('a'));
  expect(await user.json(['workflows', 'apply', '--dir', 'flows'])).toMatchObject({ changes: [] });
  const refused = await user.run(['restore', '--in', 'flows']);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('workflows apply')]);
});

test('a pulled folder is applied only with its lock: not from above, nor in part', async () => {
  const user = await afterPull([stored('a')]);
  user.write('flows/n8nctl.lock', readFileSync(user.path('n8nctl.lock'), 'utf8').replace('flow-a', 'team/a'));
  user.write('flows/team/a.json', flow('flow a'));
  const refusal = (text) => ({ code: 2, stderr: expect.stringContaining(text) });
  const apply = (dir) => user.run(['workflows', 'apply', '--dir', dir]);
  expect(await apply('flows/team')).toMatchObject(refusal('Name the whole folder: --dir flows.'));
  expect(await apply('.')).toMatchObject(refusal('Passing over flows, which has a lock of its own'));
  expect(await user.run(['restore', '--in', '.'])).toMatchObject(
    refusal('flows is a folder of pulled workflows'),
  );
});

test('a deleted file comes back with its side file, unless that has been edited', async () => {
  const user = await afterPull([stored('a')], '--side-files');
  async function pullAgain() {
    rmSync(user.path('flow-a.json'));
    await user.json(['workflows', 'pull', '--dir', 'flows']);
    return readdirSync(user.path('flow-a.files'));
  }
  expect(await pullAgain()).toEqual(['code.js']);
  user.write('flows/flow-a.files/code.js', 'mine');
  expect(await pullAgain()).toEqual(['code-2.js', 'code.js']);
  expect(readFileSync(user.path('flow-a.files/code.js'), 'utf8')).toBe('mine');
});

test('a copied file keeps its code when its original is updated or pruned', async () => {
  const workflow = stored('a');
  const user = await afterPull([workflow], '--side-files');
  cpSync(user.path('flow-a.json'), user.path('copy.json'));
  const pull = (...flags) => user.json(['workflows', 'pull', '--dir', 'flows', ...flags]);
  const sideFiles = () => filesOf(user.path('flow-a.files'));
  workflow.nodes[1].parameters.jsCode = 'theirs';
  await pull();
  expect(sideFiles()).toEqual({ 'code.js': 'return [];\n', 'code-2.js': 'theirs\n' });
  workflow.isArchived = true;
  await pull('--prune', '--yes');
  expect(sideFiles()).toEqual({ 'code.js': 'return [];\n' });
});

test('several tags pick the workflows that have them all', async () => {
  const [a, b] = ['a', 'b'].map((name) => ({ id: name, name }));
  const user = await afterPull([[a], [b], [a, b]].map((tags, index) => ({ ...stored(`w${index}`), tags })));
  user.stub.on('GET /api/v1/tags', page([a, b]));
  expect(await user.json(['workflows', 'pull', '--dir', 'both', '--tag', 'a', '--tag', 'b'])).toMatchObject([
    { id: 'w2' },
  ]);
});

test('pull --prune spares an edited file, and --force with --yes does not', async () => {
  const workflows = [stored('a'), stored('b')];
  const user = await afterPull(workflows);
  user.write('flows/flow-b.json', flow('flow b', 'mine'));
  for (const workflow of workflows) workflow.isArchived = true;
  const prune = ['workflows', 'pull', '--dir', 'flows', '--prune', '--yes'];
  await user.json(prune);
  expect(readdirSync(user.path(''))).toEqual(['flow-b.json', 'n8nctl.lock']);
  await user.json([...prune, '--force']);
  expect(readdirSync(user.path(''))).toEqual(['n8nctl.lock']);
});
