import { readFileSync } from 'node:fs';
import { parse as parseCsv } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { createUser, launcher, start } from '../support/cli.ts';
import { createStub, page, reply } from '../support/stub.ts';

const workflow = (id, name) => ({
  id,
  name,
  active: false,
  nodes: [],
  connections: {},
  tags: [],
  updatedAt: '2027-01-01T00:00:00.000Z',
});
const workflows = [
  workflow('a1', '=SUM(A1), "quoted"'),
  workflow('b2', 'no'),
  workflow('c3', '\x1b]0;title\x07\x9b2J\rover\nnext'),
];

async function listing(items = workflows) {
  const stub = (await createStub()).on('GET /api/v1/workflows', page(items), { times: Infinity });
  const user = createUser(stub.env);
  return { user, list: async (...flags) => (await user.run(['workflows', 'list', ...flags])).stdout };
}

test('every data format gives the same values back', async () => {
  const { list } = await listing();
  const [json, jsonl, yaml, ids] = await Promise.all(
    ['json', 'jsonl', 'yaml', 'id'].map((format) => list('-o', format)),
  );
  expect(JSON.parse(json)).toEqual(workflows);
  expect(
    jsonl
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual(workflows);
  expect(parseYaml(yaml, { version: '1.1' })).toEqual(workflows);
  expect(ids).toBe('a1\nb2\nc3\n');
  for (const text of [json, jsonl, yaml, await list()])
    expect(text.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
});

test('a list of several batches is one valid document', async () => {
  const many = Array.from({ length: 620 }, (_, n) => workflow(`w${n}`, `name ${n}`));
  const { list } = await listing(many);
  expect(JSON.parse(await list('-o', 'json'))).toEqual(many);
  expect(parseCsv(await list('-o', 'csv'), { columns: true }).map(({ id }) => id)).toEqual(
    many.map(({ id }) => id),
  );
});

test('CSV cells stay text, and --columns picks fields in any format', async () => {
  const { list, user } = await listing();
  expect(parseCsv(await list('-o', 'csv', '--columns', 'id,name')).slice(0, 2)).toEqual([
    ['id', 'name'],
    ['a1', `'=SUM(A1), "quoted"`],
  ]);
  expect(JSON.parse(await list('-o', 'json', '--columns', 'id,state'))[0]).toEqual({
    id: 'a1',
    state: 'unpublished',
  });
  expect(await user.run(['workflows', 'list', '--columns', 'nmae'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "name"?'),
  });
});

test('--jq is real jq, and a broken filter stops a write before it is sent', async () => {
  const { list, user } = await listing();
  expect(await list('--jq', '.[:2][] | [.id, (.updatedAt[:19] + "Z" | fromdate)] | @tsv')).toBe(
    'a1\t1798761600\nb2\t1798761600\n',
  );
  expect(
    (await user.run(['workflows', 'create', '--name', 'x', '--jq', '.[', '-o', 'json'])).error.code,
  ).toBe('jq');
});

const onLinux = test.runIf(process.platform === 'linux');

onLinux('a filter that never ends can be interrupted', async () => {
  const { user } = await listing();
  const { child, done } = user.spawn(['workflows', 'list', '--jq', 'def spin: spin; spin']);
  const cpuTicks = () => Number(readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(' ')[13]);
  await expect.poll(cpuTicks, { timeout: 30_000 }).toBeGreaterThan(60);
  child.kill('SIGINT');
  expect((await done).signal).toBe('SIGINT');
});

onLinux.each([
  ['--jq .id.part', 'Cannot index'],
  ['--columns nme', 'Did you mean "name"?'],
  ['>/dev/full', 'the disk is full'],
])('a write whose output fails by %s says that it has run', async (words, cause) => {
  const stub = (await createStub()).on('POST /api/v1/tags', reply(201, { id: 't1', name: 'new' }));
  const line = `"$0" "$1" tags create new ${words}`;
  const { env } = createUser(stub.env);
  const { code, stderr } = await start('bash', ['-c', line, process.execPath, launcher], { env }).done;
  expect([code, stderr]).toEqual([2, expect.stringContaining('The command has run')]);
  expect(stderr).toContain(cause);
});

test('a reader that leaves early is no failure', async () => {
  const { user } = await listing(Array.from({ length: 3000 }, (_, n) => workflow(`w${n}`, 'x'.repeat(100))));
  const line = `set -o pipefail; "$0" "$1" workflows list -o jsonl | head -c 8`;
  const result = await start('bash', ['-c', line, process.execPath, launcher], { env: user.env }).done;
  expect(result).toMatchObject({ code: 0, stdout: '{"id":"w', stderr: '' });
});

test.each([
  [['workflwos', 'list'], 'Did you mean "workflows"?'],
  [['wf', 'lsit'], 'Did you mean "list"?'],
  [['wf', 'list', '--actve'], 'Did you mean "--active"?'],
  [['pull'], 'as in "source-control pull" or "workflows pull"'],
  [['wf', 'list', '--json'], '-o json'],
  [['wf', 'list', '—active'], 'long dash'],
  [['wf', 'list', '--timeout', '0s'], 'at least 1ms'],
  [['wf', 'get'], 'WORKFLOW is missing'],
  [['wf', 'get', ''], 'WORKFLOW is empty'],
  [['wf', 'get', 'two', 'words'], 'in quotes'],
  [['wf', 'list', '--limit', 'ten'], 'whole number'],
  [['wf', 'list', '--timeout', '30'], 'with a unit'],
  [['wf', 'list', '--name'], '--name needs a value'],
  [['wf', 'clone', 'a1', '--name', '--dry-run'], '--name needs a value'],
  [['wf', 'clone', 'a1', '--name', '--instance=test'], '--name needs a value'],
])('%j is bad usage, told as JSON on request', async (args, words) => {
  const { code, stdout, error } = await createUser().run(['-o', 'json', ...args]);
  expect([code, stdout, `${error.message} ${error.hint}`]).toEqual([2, '', expect.stringContaining(words)]);
});

test('a value that looks like a flag can be joined to its flag', async () => {
  const { list } = await listing([workflow('a1', 'try --dry-run'), workflow('b2', 'other')]);
  expect(await list('--name=--dry-run', '-o', 'id')).toBe('a1\n');
});

test('help is there at each level, with examples', async () => {
  const user = createUser();
  for (const args of [[], ['wf'], ['workflows', 'run', '--help'], ['help', 'instances', 'add']]) {
    expect(await user.run(args)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/EXAMPLES\n {2}n8nctl /),
    });
  }
});
