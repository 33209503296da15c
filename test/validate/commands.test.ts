import { existsSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { findFolders } from '../../src/core/folders.ts';
import { openCatalog } from '../../src/core/nodes/catalog.ts';
import { createUser } from '../support/cli.ts';
import { createStub, page } from '../support/stub.ts';
import { chain, node, set, webhook } from '../support/workflows.ts';
import { after, changed, value } from './cases.ts';

const broken = () => value('={{ $json.a + }}');
const lineWith = (text, part) => text.split('\n').findIndex((line) => line.includes(part)) + 1;
const rulesByFile = ({ json }) =>
  Object.fromEntries(json.map(({ file, findings }) => [file, findings.map(({ rule }) => rule)]));

describe.concurrent('workflows validate', () => {
  const validate = (user, ...args) => user.run(['workflows', 'validate', '-o', 'json', ...args]);

  test('gives the rule, node, line and fix, however the file is saved', async () => {
    const user = createUser();
    const json = JSON.stringify(broken(), null, 2);
    const texts = {
      'plain.json': json,
      'windows.json': `\ufeff${json.replaceAll('\n', '\r\n')}`,
      'flow.yaml': stringify(broken()),
      'gallery.json': JSON.stringify({ workflow: { name: 'a', workflow: broken() } }, null, 2),
      'export.json': JSON.stringify([chain('First', [webhook('first')]), broken()], null, 2),
    };
    for (const [name, text] of Object.entries(texts)) user.write(name, text);
    const result = await validate(user, ...Object.keys(texts), '--disable', 'webhook-conflict');
    expect(result.code).toBe(1);
    const finding = {
      rule: 'expression-syntax',
      severity: 'error',
      node: 'Step',
      suggestion: expect.any(String),
    };
    expect(result.json).toMatchObject(
      Object.entries(texts).map(([file, text]) => ({
        file,
        findings: [{ ...finding, line: lineWith(text, '$json.a +') }],
      })),
    );
  });

  test('goes on after a file that it cannot read, and lists every file', async () => {
    const user = createUser();
    user.write('flows/a.json', '{"nodes": [\n,]}');
    user.write('flows/b.json', value('b'));
    user.write('flows/deep.json', `${'['.repeat(5000)}${']'.repeat(5000)}`);
    truncateSync(join(user.cwd, user.write('flows/huge.json', '')), 65 * 1024 * 1024);
    user.write('flows/more/c.json', value('c'));
    user.write('flows/node_modules/d.json', broken());
    user.write('flows/package.json', { name: 'other' });
    const result = await validate(user, 'flows', 'gone.json');
    expect(result.json.map(({ file, findings: [first] }) => [file, first?.severity, first?.message])).toEqual(
      [
        ['flows/a.json', 'error', expect.stringContaining('line 2')],
        ['flows/b.json', undefined, undefined],
        ['flows/deep.json', 'error', expect.stringContaining('more than 200 levels')],
        ['flows/huge.json', 'error', expect.stringContaining('64 MiB')],
        [
          'flows/more/c.json',
          'info',
          expect.stringContaining('flows/b.json also listens on POST /webhook/case'),
        ],
        ['flows/package.json', 'info', expect.stringContaining('not a workflow')],
        ['gone.json', 'error', expect.stringContaining('no such file')],
      ],
    );
    expect((await validate(user, 'gone.json')).code).toBe(2);
  });

  test('checks a file once, however it is named', async () => {
    const user = createUser();
    user.write('flows/a.json', value('b'));
    const result = await validate(user, 'flows', './flows/a.json', join(user.cwd, 'flows/a.json'));
    expect(rulesByFile(result)).toEqual({ 'flows/a.json': [] });
  });

  test('keeps stderr clean where a large input makes it set a V8 flag', async () => {
    const user = createUser();
    const result = await validate(user, user.write('a.json', value('b'.repeat(300_000))));
    expect(result).toMatchObject({ code: 0, stderr: '', json: [{ findings: [] }] });
  });

  test('fails on warnings only with --strict, and rules can be switched off', async () => {
    const user = createUser();
    const file = user.write('a.json', value('{{ $json.a }}'));
    const runs = [
      [],
      ['--strict'],
      ['--strict', '--disable', 'missing-equals'],
      ['--disable', 'missing-equal'],
    ];
    const results = await Promise.all(runs.map((flags) => validate(user, file, ...flags)));
    expect(results.map(({ code }) => code)).toEqual([0, 1, 0, 2]);
    expect(results[3].error.hint).toContain('Did you mean "missing-equals"?');
  });

  test('takes stdin and inline JSON', async () => {
    const user = createUser();
    const text = JSON.stringify(broken());
    const piped = await user.run(['wf', 'lint', '-', '-o', 'json'], { stdin: text });
    expect(rulesByFile(piped)).toEqual({ '-': ['expression-syntax'] });
    expect(rulesByFile(await validate(user, '--data', text))).toEqual({ '--data': ['expression-syntax'] });
  });

  test('writes for people, SARIF and GitHub, and a name stays text in each', async () => {
    const user = createUser();
    const file = user.write('a, b.json', after(set('100%\n::error::x\u001b[2J', { a: '={{ + }}' })));
    const [people, sarif, github] = await Promise.all(
      ['table', 'sarif', 'github'].map((format) => user.run(['workflows', 'validate', file, '-o', format])),
    );
    expect(people.stdout).toMatch(
      /^a, b\.json:\d+: error in "100% ::error::x\\u001b\[2J": .*\n.*\n\n1 error and 0 warnings in 1 file\.\n$/,
    );
    expect(github.stdout).toMatch(
      /^::error file=a%2C b\.json,line=\d+,title=expression-syntax::100%25%0A::error::x\\u001b[^\n]*\n$/,
    );
    expect(sarif.json.runs[0].results).toMatchObject([
      {
        ruleId: 'expression-syntax',
        level: 'error',
        locations: [{ physicalLocation: { artifactLocation: { uri: 'a%2C%20b.json' } } }],
      },
    ]);
  });

  test('never repeats a secret, and never runs code', async () => {
    const user = createUser();
    const secret = `ghp_${'a1B2'.repeat(9)}`;
    // This leaves the wrapper that code is parsed in, so running the parsed script would write the file.
    const jsCode = `} }); process.getBuiltinModule('fs').writeFileSync('ran', ''); ({ rest() {`;
    const workflow = after(
      set('Step', { a: `${secret} {{ $json.a }}` }),
      node('Code', 'code', 2, { jsCode }),
    );
    const result = await validate(user, user.write('a.json', workflow));
    expect(rulesByFile(result)['a.json'].slice(0, 2)).toEqual(['secret-in-parameter', 'missing-equals']);
    expect(result.stdout).not.toContain(secret);
    expect(existsSync(join(user.cwd, 'ran'))).toBe(false);
  });
});

test('validate --remote and outdated pass over archived workflows', async () => {
  const stub = await createStub();
  const old = changed(broken(), (w) => w.nodes.push(node('Start', 'start', 1)));
  const stored = [
    { ...old, id: 'w1' },
    { ...old, id: 'w2', isArchived: true },
  ];
  stub.on('GET /api/v1/workflows', page(stored), { times: 2 });
  const user = createUser(stub.env);
  const result = await user.run(['workflows', 'validate', '--remote', '-o', 'json']);
  expect(result.json).toMatchObject([
    { file: 'Case', id: 'w1', findings: [{ rule: 'unavailable-node' }, { rule: 'expression-syntax' }] },
  ]);
  expect(await user.json(['workflows', 'outdated', '--breaking'])).toMatchObject([
    { workflowId: 'w1', node: 'Start', status: 'removed' },
  ]);
});

test('outdated tells old versions from nodes that n8n 2 drops', async () => {
  const user = createUser();
  const nodes = [
    node('A', 'cron', 1),
    node('B', 'set', 1),
    node('C', 'executeCommand', 1),
    node('D', 'code', 2, { language: 'python' }),
    node('E', 'noOp', 1),
  ];
  const rows = await user.json(['workflows', 'outdated', user.write('a.json', chain('Old', nodes))]);
  expect(rows.map(({ node, status }) => `${node} ${status}`)).toEqual([
    'A deprecated',
    'B old-version',
    'C off-by-default',
    'D removed',
  ]);
});

describe.concurrent('workflows fix', () => {
  const good = after(
    node('Fetch', 'httpRequest', 4.2, { method: 'POST', url: '={{ $json.link }}' }),
    set('Step', { a: "={{ $('Fetch').item.json.a }}", b: '={{ + }}' }),
  );
  const spoil = (text) =>
    text
      .replace('n8n-nodes-base.httpRequest', 'nodes-base.httprequest')
      .replace('"={{ $json.link', '"{{ $json.link')
      .replace("$('Fetch')", "$('fetch')")
      .replace(/("?node"?: "?)Step/, '$1STEP');

  test.each([
    ['a.json', `\ufeff${JSON.stringify(good, null, '\t').replaceAll('\n', '\r\n').replace('4.2', '4.20')}`],
    ['a.yaml', `# Kept\n${stringify(good, { defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' })}`],
  ])('repairs %s only with --write, and changes nothing else', async (file, text) => {
    const user = createUser();
    user.write(file, spoil(text));
    const saved = () => readFileSync(join(user.cwd, file), 'utf8');
    const preview = await user.run(['workflows', 'fix', file]);
    expect(preview.stdout).toMatch(/^\+.*"=\{\{ \$json.link/m);
    expect(preview.stdout).toContain(
      'Would repair 4 faults in 1 file. Nothing is saved without --write, or with --dry-run. 1 finding to fix by hand',
    );
    await user.json(['workflows', 'fix', file, '--write', '--dry-run']);
    expect(saved()).toBe(spoil(text));

    await user.json(['workflows', 'fix', file, '--write']);
    expect(saved()).toBe(text);
  });

  test('checks code in a side file, and leaves it there', async () => {
    const user = createUser();
    user.write('flows/a.files/step.js', "return $('webhook').all();\n");
    user.write('flows/a.json', after(node('Step', 'code', 2, { jsCode: { $file: 'a.files/step.js' } })));
    expect(await user.json(['workflows', 'fix', 'flows', '--write'])).toMatchObject([
      { written: false, fixed: [], remaining: [{ rule: 'unknown-node-reference' }] },
    ]);
  });

  test('as a filter, gives a second id and the brackets of a list', async () => {
    const workflow = after(node('Step', 'sort', 1, { sortFieldsUi: { sortField: { fieldName: 'a' } } }));
    workflow.nodes[1].id = workflow.nodes[0].id;
    const { json } = await createUser().run(['workflows', 'fix', '-', '--write'], {
      stdin: JSON.stringify(workflow),
    });
    expect(json.nodes[1].parameters.sortFieldsUi.sortField).toEqual([{ fieldName: 'a' }]);
    expect(json.nodes.map(({ id }) => id === workflow.nodes[0].id)).toEqual([true, false]);
  });

  test('as a filter, passes right-to-left marks through as they are', async () => {
    const stdin = `name: \u202bשלום\u202c\nnodes: []\nconnections: {}\n`;
    expect((await createUser().run(['workflows', 'fix', '-', '--write'], { stdin })).stdout).toBe(stdin);
  });
});

describe.concurrent('nodes', () => {
  test.each([
    ['send email', 'n8n-nodes-base.emailSend'],
    ['cron', 'n8n-nodes-base.scheduleTrigger'],
    ['slakc', 'n8n-nodes-base.slack'],
  ])('search %s', async (query, type) => {
    expect(await createUser().json(['nodes', 'search', query, '--limit', '1'])).toMatchObject([{ type }]);
  });

  test('show narrows to a version, a resource and an operation', async () => {
    const user = createUser();
    const shown = await user.json([
      'nodes',
      'show',
      'slack',
      '--type-version',
      '2.2',
      '--operation',
      'invite',
    ]);
    expect(shown).toMatchObject({ typeVersion: 2.2, resource: 'channel', operation: 'invite' });
    expect(shown.parameters.map((line) => line.split(':')[0])).toEqual([
      'authentication',
      'channelId*',
      'userIds*',
    ]);
    const wrong = await user.run(['nodes', 'show', 'slack', '--resource', 'mesage']);
    expect([wrong.code, wrong.stderr]).toEqual([3, expect.stringContaining('Did you mean "message"?')]);
  });

  test('update teaches the validator a community package, until it is reset', async () => {
    const user = createUser({ SOME_KEY: 'secret' });
    const description = {
      name: 'acme',
      displayName: 'Acme',
      version: 1,
      inputs: ['main'],
      outputs: ['main'],
      properties: [{ name: 'site', type: 'string', default: '', required: true }],
    };
    const folder = 'n8n/nodes/node_modules/n8n-nodes-acme';
    user.write(`${folder}/package.json`, {
      name: 'n8n-nodes-acme',
      version: '1.0.0',
      n8n: { nodes: ['Acme.node.js'] },
    });
    user.write(
      `${folder}/Acme.node.js`,
      `if (process.env.SOME_KEY) throw new Error('inherited'); console.log('loading');
       exports.Acme = class { description = ${JSON.stringify(description)} };`,
    );
    const file = user.write('a.json', after(node('Step', 'n8n-nodes-acme.acme', 1)));
    const rules = async () =>
      rulesByFile(await user.run(['workflows', 'validate', file, '-o', 'json']))[file];

    await user.json(['nodes', 'update', '--from', 'n8n', '--dry-run']);
    expect(await rules()).toEqual(['unknown-type']);
    expect(await user.json(['nodes', 'update', '--from', 'n8n'])).toEqual([
      { name: 'n8n-nodes-acme', version: '1.0.0', types: 1 },
    ]);
    expect(await rules()).toEqual(['required-parameter']);

    // A process that lives on, as the MCP server does, follows the change too.
    const source = () => openCatalog(findFolders(user.env)).sourceOf('n8n-nodes-acme.any');
    expect(source()).toBe('n8n-nodes-acme 1.0.0');
    await user.json(['nodes', 'update', '--reset']);
    expect([await rules(), source()]).toEqual([['unknown-type'], undefined]);
  });
});

test("the guide's example is clean, and a wrong template name gets a guess", async () => {
  const user = createUser();
  const [, example] = /```json\n([^`]+)```/.exec((await user.run(['guide'])).stdout);
  expect(await user.json(['workflows', 'validate', '--data', example])).toEqual([
    { file: '--data', findings: [] },
  ]);
  expect((await user.run(['templates', 'get', 'lead-captur'])).stderr).toContain(
    'Did you mean "lead-capture"?',
  );
});
