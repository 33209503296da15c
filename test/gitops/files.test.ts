import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseDocument } from '../../src/core/documents.ts';
import { documentText, hasComments, toFileDocument } from '../../src/core/gitops/layout.ts';
import { folded, stemMaker } from '../../src/core/gitops/names.ts';
import { joinSideFiles, parameterText, splitSideFiles } from '../../src/core/gitops/side-files.ts';
import { createUser } from '../support/cli.ts';
import { filesOf } from '../support/stored-folders.ts';
import { chain, node } from '../support/workflows.ts';

const seeded = { seed: 7, numRuns: 150 };
const awkward = [
  '\n',
  '\r',
  '\t',
  ' ',
  '#',
  ': ',
  '- ',
  '<<',
  'no',
  '1e3',
  '12:30',
  '\ufeff',
  '\ud800',
  '\u0085',
  '\u2028',
  '---',
  'a',
  '"',
  '\\',
  '\0',
];
const text = fc.oneof(
  fc.array(fc.constantFrom(...awkward), { maxLength: 8 }).map((parts) => parts.join('')),
  fc.string({ unit: 'binary' }),
);
const withCode = (jsCode) => chain('flow', [node('Code', 'code', 2, { jsCode })]);

test('YAML gives back any keys and texts, also after git has changed its line ends', async () => {
  const value = fc.dictionary(text, fc.oneof(text, fc.array(text), fc.dictionary(text, text), fc.integer()), {
    noNullPrototype: true,
  });
  const property = fc.asyncProperty(value, async (parameters) => {
    const yaml = await documentText({ parameters }, 'yaml');
    for (const saved of [yaml, yaml.replaceAll('\n', '\r\n')]) {
      expect(JSON.stringify(await parseDocument(saved, 'a.yaml'))).toBe(JSON.stringify({ parameters }));
    }
    expect(await hasComments(yaml)).toBe(false);
  });
  await fc.assert(property, seeded);
});

test('side files give back any code, also after git has changed their line ends', () => {
  const property = fc.property(text, fc.constantFrom('\n', '\r\n'), (jsCode, lineEnd) => {
    const whole = withCode(jsCode);
    const { document, files } = splitSideFiles(whole, 'flow');
    const saved = [...files].map(([name, code]) => ({
      name,
      text: parameterText(new TextDecoder().decode(Buffer.from(`${code}\n`.replaceAll('\n', lineEnd)))),
    }));
    expect(joinSideFiles(document, saved)).toEqual(whole);
  });
  fc.assert(property, seeded);
});

test('any names give safe file names that differ on every file system', () => {
  const known = fc.constantFrom(
    '../../etc',
    'CON',
    'nul.txt',
    'a',
    'A',
    'a 2',
    'a-2',
    '',
    '.git',
    'é',
    'e\u0301',
    'ß',
    'SS',
    '注文'.repeat(64),
    '🙂',
  );
  const property = fc.property(fc.array(fc.oneof(known, text), { maxLength: 30 }), (names) => {
    const stems = names.map(stemMaker('workflow', ['package']));
    expect(new Set([...stems, 'package'].map(folded)).size).toBe(names.length + 1);
    for (const stem of stems) {
      expect(stem).toMatch(/^(?!(con|nul)$)[\p{L}\p{N}][\p{L}\p{N}\p{M}-]*$/u);
      expect(Buffer.byteLength(stem)).toBeLessThan(200);
    }
  });
  fc.assert(property, seeded);
});

test('a file keeps keys that are new to us, and nothing of owners, times or runs', () => {
  const nodes = [{ ...node('A', 'noOp', 1), disabled: true, future: 1 }];
  const content = { name: 'a', nodes, connections: {}, settings: { future: 2 }, future: { deep: 3 } };
  const serverSide = {
    id: 'x',
    updatedAt: 'now',
    shared: [{ role: 'owner' }],
    pinData: { A: [1] },
    staticData: { a: 1 },
    versionId: 'v',
  };
  expect(toFileDocument({ ...content, ...serverSide, tags: [{ id: '1', name: 'b' }] })).toEqual({
    ...content,
    tags: ['b'],
  });
});

describe('workflows convert', () => {
  test('takes a folder to YAML with side files and back, byte for byte', async () => {
    const user = createUser();
    const sql = node('Query', 'postgres', 2.5, { query: '=select *\nfrom {{ $json.table }}' });
    const json = await documentText(
      chain('flow', [node('Code', 'code', 2, { jsCode: 'return [];\n' }), sql]),
      'json',
    );
    user.write('flows/team/flow.json', json);
    user.write('flows/package.json', { private: true });
    await user.json(['workflows', 'convert', 'flows', '--to', 'yaml', '--side-files']);
    expect(readdirSync(join(user.cwd, 'flows/team'), { recursive: true }).sort()).toEqual([
      'flow.files',
      'flow.files/code.js',
      'flow.files/query.sql',
      'flow.yaml',
    ]);
    expect((await user.run(['workflows', 'convert', 'flows/team/flow.yaml'])).stdout).toBe(json);
    expect(await user.json(['workflows', 'convert', 'flows/team/flow.yaml'])).toEqual(JSON.parse(json));

    await user.json(['workflows', 'convert', 'flows', '--to', 'json', '--inline']);
    expect(readdirSync(join(user.cwd, 'flows/team'))).toEqual(['flow.json']);
    expect(readFileSync(join(user.cwd, 'flows/team/flow.json'), 'utf8')).toBe(json);
  });

  test('keeps the side files that a person has placed, and warns of names that differ only in case', async () => {
    const user = createUser();
    const pointers = { jsCode: { $file: 'lib/Shared.js' }, prompt: { $file: 'a.files/prompt.md' } };
    for (const name of ['a', 'A'])
      user.write(`flows/${name}.yaml`, chain(name, [node('Code', 'code', 2, pointers)]));
    for (const { $file } of Object.values(pointers)) user.write(`flows/${$file}`, 'text\r\n');
    const { stderr } = await user.run(['workflows', 'convert', 'flows', '--to', 'json']);
    expect(stderr).toContain('flows/A.yaml and flows/a.yaml would be one file on macOS');
    const { 'a.json': converted, 'A.json': _, ...rest } = filesOf(join(user.cwd, 'flows'));
    expect(JSON.parse(converted).nodes[0].parameters).toEqual(pointers);
    expect(rest).toEqual({ 'lib/Shared.js': 'text\r\n', 'a.files/prompt.md': 'text\r\n' });
  });

  test.each(['a.json', 'a.files/query.sql'])('refuses merge markers in %s', async (name) => {
    const user = createUser();
    user.write('flows/a.json', withCode({ $file: 'a.files/query.sql' }));
    user.write(`flows/${name}`, '{\r\n<<<<<<< HEAD\r\n1\r\n=======\r\n2\r\n>>>>>>> theirs\r\n');
    const { code, stderr } = await user.run(['workflows', 'convert', 'flows', '--inline']);
    expect([code, stderr]).toEqual([
      2,
      expect.stringContaining(`${name} has an unresolved merge conflict at line 2`),
    ]);
  });

  test('does not drop comments unasked', async () => {
    const user = createUser();
    user.write('flows/a.yaml', 'name: a # why\nnodes: []\n');
    expect((await user.run(['workflows', 'convert', 'flows', '--to', 'json'])).code).toBe(4);
    expect(existsSync(join(user.cwd, 'flows/a.yaml'))).toBe(true);
  });

  test.each(['../private.txt', 'link.js', '.env'])('refuses the side file %s', async ($file) => {
    const user = createUser();
    user.write('private.txt', 'hush');
    user.write('flows/.env', 'hush');
    user.write('flows/a.json', withCode({ $file }));
    symlinkSync('../private.txt', join(user.cwd, 'flows/link.js'));
    const refused = await user.run(['workflows', 'convert', 'flows/a.json']);
    expect([refused.code, refused.stdout]).toEqual([2, '']);
    expect(refused.stderr).toContain('hidden or outside');
  });
});
