import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { canonicalJson } from '../../src/core/json.ts';
import { createUser } from '../support/cli.ts';
import { filesOf, savedBy, storedFiles, storedWorkflows } from '../support/stored-folders.ts';
import { createStub, page, reply } from '../support/stub.ts';

const always = { times: Infinity };

/** Sorts keys as `jq -S` does, and tags as a German dictionary does. */
function formatter(name, text) {
  if (name.endsWith('.js')) return [name, text];
  if (!name.endsWith('.yaml')) return [name, canonicalJson(JSON.parse(text))];
  const document = parse(text);
  document.tags.sort(new Intl.Collator('de').compare);
  return [name, stringify(document, { sortMapEntries: true, indent: 4, defaultStringType: 'QUOTE_SINGLE' })];
}

/** A server that holds these workflows, and takes no write. */
async function serverOf(workflows) {
  const stub = await createStub();
  const answer = (body) => (request, response) => reply(200, body())(request, response);
  const listed = () => page(workflows.map(({ description, ...rest }) => rest));
  stub.on('GET /api/v1/workflows', answer(listed), always);
  for (const workflow of workflows)
    stub.on(
      `GET /api/v1/workflows/${workflow.id}`,
      answer(() => workflow),
      always,
    );
  const saved = (name) =>
    JSON.parse(Object.entries(storedFiles('backup')).find(([path]) => path.endsWith(name))[1]);
  stub.on('GET /api/v1/credentials', page(saved('credentials.json')), always);
  stub.on('GET /api/v1/data-tables', page(saved('tables.json')), always);
  for (const path of ['docs/swagger-ui-init.js', 'openapi.yml'])
    stub.on(`GET /api/v1/${path}`, reply(404, {}), always);
  return stub;
}

test.each([
  ['as it was written', (...file) => file, 'C', 'UTC'],
  ['with CRLF and a BOM', savedBy.notepad, 'tr_TR.UTF-8', 'Asia/Kathmandu'],
  ['with NFD names', savedBy.macos, 'ar_EG.UTF-8', 'Pacific/Kiritimati'],
  ['after a formatter', formatter, 'de_DE.UTF-8', 'America/St_Johns'],
])('a folder that 0.1.0 pulled, %s, publishes nothing and takes an update', async (_, save, LC_ALL, TZ) => {
  const workflows = storedWorkflows();
  const stub = await serverOf(workflows);
  const user = createUser({ ...stub.env, LC_ALL, TZ });
  for (const [name, text] of Object.entries(storedFiles('flows')))
    user.write(...save(`my flows/${name}`, text.replace(/http:\/\/127\.0\.0\.1:\d{5}/, stub.url)));
  const run = (verb, ...flags) => user.json(['workflows', verb, '--dir', 'my flows', ...flags]);
  // One of them is switched off, and one has a draft ahead of its live version.
  expect(await run('apply', '--publish', '--prune', '--dry-run')).toMatchObject({
    changes: [],
    unchanged: 4,
  });

  const before = filesOf(join(user.cwd, 'my flows'));
  const edited = workflows.find(({ name }) => name === 'Résumé 注文');
  edited.nodes[1].parameters.jsCode = 'return [];';
  const changes = (await run('pull')).filter(({ status }) => status !== 'unchanged');
  expect(changes).toMatchObject([{ id: edited.id, status: 'updated' }]);
  const after = filesOf(join(user.cwd, 'my flows'));
  const side = Object.keys(before).find((name) => name.endsWith('add-up.js'));
  expect([Object.keys(after), after[side]]).toEqual([Object.keys(before), 'return [];\n']);
});
