import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as toml from '@decimalturn/toml-patch';
import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { listOf, planSettings, sectionOf } from '../../src/guard/settings/files.ts';
import { patchJsonc } from '../../src/guard/settings/jsonc.ts';
import { scratch } from '../support/cli.ts';

function edited(name, text, change) {
  const path = join(scratch(), name);
  if (text !== undefined) writeFileSync(path, text);
  return planSettings(path, change).after;
}

const addServer = (settings) => {
  sectionOf(settings, 'servers').n8nctl = { command: 'n8nctl', env: { A: 'b' } };
};

test('a comment stays beside its entry', () => {
  const text = '{\n\t// mine\n\t"deny": [\n\t\t"a", // first\n\t\t"old",\n\t\t"b" // last\n\t]\n}\n';
  const after = edited('s.json', text, (settings) => {
    settings.deny = ['a', 'b', 'new'];
  });
  expect(after).toBe('{\n\t// mine\n\t"deny": [\n\t\t"a", // first\n\t\t"b", // last\n\t\t"new"\n\t]\n}\n');
});

test('any JSONC text can be patched into any value, and keeps its comments', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(1, 'x', null),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom('a', 'b', 'c'), tie('value')),
    ),
  }));
  const object = fc.dictionary(fc.constantFrom('a', 'b', 'c', 'd'), value);
  const layout = fc.constantFrom(
    (json) => JSON.stringify(json),
    (json) => JSON.stringify(json, null, 2),
    (json) => JSON.stringify(json, null, 2).replaceAll('\n', ' // note\r\n'),
    (json) => JSON.stringify(json, null, 2).replace(/\n(\s*[\]}])/g, ',\n$1'),
  );
  const property = fc.property(object, object, layout, (from, to, print) => {
    const errors = [];
    const patched = patchJsonc(`/* top */ ${print(from)}`, to);
    const isStrict = !/,\n\s*[\]}]/.test(print(from));
    expect(JSON.stringify(parse(patched, errors, { allowTrailingComma: !isStrict }))).toBe(
      JSON.stringify(to),
    );
    expect(errors).toEqual([]);
    expect(patched).toMatch(/^\/\* top \*\//);
  });
  fc.assert(property, { seed: 4, numRuns: 400 });
});

test.each([undefined, '', '// nothing yet'])('JSON settings of %j are filled', (text) => {
  expect(parse(edited('s.json', text, addServer)).servers.n8nctl.command).toBe('n8nctl');
});

test('TOML keeps its text, and a second edit changes nothing', () => {
  const text =
    '# mine\nmodel = "x" # why\n\n[servers.other]\ncommand = "other"\n\n[projects."/a b"]\ntrust = 1\n';
  const after = edited('c.toml', text, addServer);
  for (const line of text.split('\n')) expect(after).toContain(line);
  expect(after).toContain('[servers.n8nctl]');
  expect(edited('c.toml', after, addServer)).toBe(after);
  expect(edited('c.toml', undefined, addServer)).toContain('[servers.n8nctl]');
});

test.each(['# [servers.old]\nservers = { a = { command = "a" } }\n', 'servers.a.command = "a"'])(
  'the TOML %j gets a server',
  (text) => {
    expect(toml.parse(edited('c.toml', text, addServer)).servers).toMatchObject({
      a: { command: 'a' },
      n8nctl: { command: 'n8nctl' },
    });
  },
);

test.each([
  ['s.json', '{\n"a": 1\n"b": 2}', /not valid JSON: CommaExpected on line 3/],
  ['s.json', '[]', /does not hold a JSON object/],
  ['s.json', '{"servers": 5}', /"servers" is not an object/],
  ['s.json', '{"servers": {"list": "x"}}', /"list" is not a list/],
  ['c.toml', 'a = 1\ntoken = "secret', /not valid TOML on line 2\.$/],
])('%s holding %j is refused', (name, text, message) => {
  expect(() => edited(name, text, (settings) => listOf(sectionOf(settings, 'servers'), 'list'))).toThrow(
    message,
  );
});

test('a settings file past the limit is refused unread', () => {
  const path = join(scratch(), 's.json');
  writeFileSync(path, '{}');
  truncateSync(path, 2 ** 26 + 1);
  expect(() => planSettings(path, addServer)).toThrow('limit of 64 MiB');
});
