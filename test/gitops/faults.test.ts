import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { beginChange, instanceFolder, snapshotsOf } from '../../src/core/workflows/snapshots.ts';
import { createUser, scratch } from '../support/cli.ts';
import { filesOf } from '../support/stored-folders.ts';
import { createStub, page, reply } from '../support/stub.ts';
import { chain, node } from '../support/workflows.ts';

const always = { times: Infinity };
const stored = (id, workflow) => ({ ...workflow, id, active: false, description: null, tags: [] });

test('pull reports a secret in a parameter, and leaves it as it is', async () => {
  const token = `ghp_${'a1B2'.repeat(9)}`;
  const stub = await createStub();
  stub.on(
    'GET /api/v1/workflows',
    page([stored('1', chain('../leak', [node('Code', 'code', 2, { jsCode: token })]))]),
    always,
  );
  const user = createUser(stub.env);
  await user.json(['workflows', 'pull', '--dir', 'flows', '--dry-run']);
  expect(existsSync(join(user.cwd, 'flows'))).toBe(false);

  const { code, stderr } = await user.run(['workflows', 'pull', '--dir', 'flows']);
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/leak\.json holds what looks like a GitHub token, in jsCode/),
  ]);
  expect(stderr).not.toContain(token);
  expect(readFileSync(join(user.cwd, 'flows/leak.json'), 'utf8')).toContain(token);
});

test.each([
  ['<<<<<<< HEAD\n', /unresolved merge conflict.*\n.*Restore it from git/],
  ['{"version":2}', /newer n8nctl/],
  ['{"version":1,"instances":{"u":{"workflows":{"a":{}}}}}', /is damaged/],
])('a lock that reads %j stops apply', async (lock, message) => {
  const user = createUser((await createStub()).env);
  user.write('flows/n8nctl.lock', lock);
  const { code, stderr } = await user.run(['workflows', 'apply', '--dir', 'flows']);
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});

test('variables are backed up and restored, and a backup that would lose them is refused', async () => {
  const stub = await createStub();
  const variable = (key, value) => ({ id: key, key, value });
  for (const noun of ['workflows', 'tags', 'data-tables', 'credentials'])
    stub.on(`GET /api/v1/${noun}`, page([]), always);
  const user = createUser(stub.env);

  stub.on('GET /api/v1/variables', page([variable('A', '1'), variable('B', '2')]));
  expect((await user.json(['backup', '--out', 'saved'])).counts.variables).toBe(2);
  stub.on('GET /api/v1/variables', reply(403, { message: 'Forbidden' }));
  expect((await user.run(['backup', '--out', 'saved', '-o', 'json'])).error.code).toBe('loss');

  for (const path of ['docs/swagger-ui-init.js', 'openapi.yml'])
    stub.on(`GET /api/v1/${path}`, reply(404, {}));
  stub.on('GET /api/v1/variables', page([variable('A', 'changed')]));
  stub.on('POST /api/v1/variables', reply(201));
  stub.on('GET /api/v1/variables', page([variable('A', 'changed'), variable('B', '2')]));
  expect((await user.json(['restore', '--in', 'saved'])).notRestored).toMatchObject([{ name: 'A' }]);
  expect(JSON.parse(stub.requests.find(({ route }) => route.startsWith('POST')).text)).toEqual({
    key: 'B',
    value: '2',
  });
});

test('a new backup mends a file that was damaged or opened up in the last one', async () => {
  const stub = await createStub();
  stub.on('GET /api/v1/workflows', page(['a', 'b', 'c'].map((id) => stored(id, chain(id, [])))), always);
  for (const noun of ['variables', 'tags', 'data-tables', 'credentials'])
    stub.on(`GET /api/v1/${noun}`, page([]), always);
  const user = createUser(stub.env);
  async function backUp() {
    await user.json(['backup', '--out', 'saved']);
    return join(user.cwd, 'saved', readdirSync(join(user.cwd, 'saved'))[0], 'workflows');
  }
  const first = await backUp();
  const whole = filesOf(first);
  writeFileSync(join(first, 'a.json'), whole['a.json'].replace('false', 'FALSE'));
  chmodSync(join(first, 'b.json'), 0o644);
  const second = await backUp();
  expect([filesOf(second), statSync(join(second, 'b.json')).mode & 0o777]).toEqual([whole, 0o600]);
});

const clientIn = (stateFolder) => ({
  instance: { url: 'http://n8n.test' },
  caller: { stateFolder },
  permit: async () => {},
});

function fillSnapshots(n8n, id, from, to) {
  const folder = join(instanceFolder(n8n, 'snapshots'), id);
  mkdirSync(folder, { recursive: true });
  const text = JSON.stringify({ version: 1, workflow: { nodes: [] } });
  for (let number = from; number < to; number++)
    writeFileSync(join(folder, `2000${String(number).padStart(6, '0')}.json`), text);
  return folder;
}

test('snapshots are bounded for each workflow and in all, and one call takes one of a workflow', async () => {
  const n8n = clientIn(scratch());
  const oldest = fillSnapshots(n8n, 'oldest', 0, 10);
  const many = fillSnapshots(n8n, 'many', 10, 4990);
  fillSnapshots(n8n, 'a', 5000, 5025);
  for (const action of ['update', 'publish'])
    await beginChange(n8n, { id: 'a', name: 'a', nodes: [] }, { action });

  expect(snapshotsOf(n8n, 'a').map(({ action }) => action)).toEqual(['update', ...Array(19)]);
  expect([existsSync(oldest), readdirSync(many).length]).toEqual([false, 4975]);
});
