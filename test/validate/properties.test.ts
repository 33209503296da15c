import { parse } from 'acorn';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openCatalog } from '../../src/core/nodes/catalog.ts';
import { describeType } from '../../src/core/nodes/describe.ts';
import { versionsOf } from '../../src/core/nodes/types.ts';
import { Batch } from '../../src/core/validate/batch.ts';
import { locate } from '../../src/core/validate/locate.ts';
import { findNodeReferences, renameNodeReferences } from '../../src/core/validate/node-references.ts';
import { rules } from '../../src/core/validate/rules.ts';
import { isSimpleCode, isSimpleTemplate } from '../../src/core/validate/simple-expressions.ts';
import { piecesOf, textAround } from '../../src/core/validate/template.ts';
import { chain, node, set, webhook } from '../support/workflows.ts';
import { after, agent, errors, model, sound, warnings } from './cases.ts';

const catalog = openCatalog();
const seeded = (numRuns) => ({ seed: 20270102, numRuns });
const check = (workflow) => new Batch(catalog).check({ name: 'case', workflow, publishing: true });

function expectWellFormed(workflow) {
  for (const { rule, message, suggestion } of check(workflow)) {
    if (!(rule in rules && message && suggestion)) throw new Error(`A malformed finding of ${rule}`);
  }
}

const fragment = fc.constantFrom('=', '{{', '}}', '{', '}', '\\', "$('", "')", '$node.', 'a', ' ', '\n', '`');
const anything = fc.oneof(
  fc.jsonValue({ maxDepth: 3 }),
  fc.array(fragment).map((parts) => parts.join('')),
  fc.constantFrom(
    { toString: 1, valueOf: 1 },
    [{ toString: 1 }],
    { __rl: true, mode: 'constructor', value: 'a' },
    1e9,
    -1,
  ),
);

function pathsOf(value, path = []) {
  if (typeof value !== 'object' || value === null) return [path];
  const entries = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return [path, ...entries.flatMap(([key, item]) => pathsOf(item, [...path, key]))];
}
const valueAt = (value, path) => path.reduce((part, key) => part[key], value);

test('no JSON value crashes the validator', () => {
  fc.assert(fc.property(fc.jsonValue(), expectWellFormed), seeded(300));
});

test('no JSON value at any place in a workflow crashes it', () => {
  const faulty = [...Object.values(errors), ...Object.values(warnings)].map(([, workflow]) => workflow);
  const base = fc.constantFrom(...faulty, ...Object.values(sound), agent(model()));
  const property = fc.property(base, fc.nat(), anything, (original, pick, value) => {
    const workflow = structuredClone(original);
    const paths = pathsOf(workflow).slice(1);
    const path = paths[pick % paths.length];
    valueAt(workflow, path.slice(0, -1))[path.at(-1)] = value;
    expectWellFormed(workflow);
  });
  fc.assert(property, seeded(4000));
});

test('no parameter values crash it, for any type and version', () => {
  const pool = fc.sample(anything, seeded(499));
  let drawn = 0;
  function fill(parameters) {
    const valueFor = ({ fields, groups, many, options }) => {
      const wild = pool[drawn++ % pool.length];
      if (drawn % 3 === 0) return wild;
      if (fields) return fill(fields);
      if (!groups) return options?.[drawn % options.length] ?? wild;
      return Object.fromEntries(
        Object.entries(groups).map(([name, list]) => [name, many ? [fill(list)] : fill(list)]),
      );
    };
    return Object.fromEntries(parameters.map((parameter) => [parameter.name, valueFor(parameter)]));
  }
  for (const { type } of catalog.summaries) {
    for (const { versions, parameters } of catalog.get(type).variants) {
      for (const version of versions) expectWellFormed(after(node('Step', type, version, fill(parameters))));
    }
  }
});

test('every type, with the types derived from it, can be shown at every version', () => {
  for (const { type, derived = [] } of catalog.summaries) {
    for (const known of ['', ...derived].map((suffix) => catalog.get(type + suffix))) {
      for (const version of versionsOf(known))
        expect(describeType(known, { version }).typeVersion).toBe(version);
    }
  }
});

test('the place of any path in any JSON text holds its value', async () => {
  const property = fc.asyncProperty(
    fc.jsonValue({ stringUnit: 'binary' }),
    fc.constantFrom('', '\t', '  '),
    async (drawn, indent) => {
      const text = JSON.stringify(drawn, null, indent);
      const value = JSON.parse(text);
      const paths = pathsOf(value).filter((_, index) => index % 2 === 0);
      for (const [index, { start, end, line }] of (await locate(text, 'a.json', paths)).entries()) {
        expect(JSON.parse(text.slice(start, end))).toEqual(valueAt(value, paths[index]));
        expect(line).toBe(text.slice(0, start).split('\n').length);
      }
    },
  );
  await fc.assert(property, seeded(300));
});

test('a place is found behind very long strings and lists', async () => {
  const text = JSON.stringify({ a: ['"]\\'.repeat(300_000), ...Array(300_000).fill('}')], b: 1 }, null, 1);
  expect(await locate(text, 'a.json', [['b']])).toEqual([
    { line: 300_005, start: text.length - 3, end: text.length - 2 },
  ]);
});

test('what passes as a simple expression is valid JavaScript', () => {
  const token = fc.oneof(
    {
      weight: 3,
      arbitrary: fc.constantFrom('$a', '.b', '?.c', "['d']", '("e", 1)', '()', ' || ', '+', '1', "'f'"),
    },
    fc.constantFrom(...'0 . , ( ) [ ] \' " \\ { } {{ }} = == - * ?? ! / // `'.split(' '), ' ', '\n'),
  );
  const codes = fc
    .sample(fc.array(token, { maxLength: 5 }), seeded(20_000))
    .map((parts) => `$a${parts.join('')}`);
  const simple = codes.filter(isSimpleCode);
  expect(new Set(simple).size).toBeGreaterThan(300);
  for (const code of simple) parse(code, { ecmaVersion: 'latest' });

  const templates = codes.map((code) => `=a {{ ${code} }} b`).filter(isSimpleTemplate);
  expect(new Set(templates).size).toBeGreaterThan(300);
  for (const template of templates) {
    const pieces = piecesOf(template);
    expect(pieces.every(({ code, isClosed }) => isClosed && isSimpleCode(code))).toBe(true);
    expect(textAround(template, pieces)).not.toMatch(/[{}]/);
  }
});

test('a reference can be renamed to any name, and is then found under it', () => {
  const forms = fc.constantFrom(
    "={{ $('A').item }}",
    '={{ $node["A"].json }}',
    '={{ $node.A.json }}',
    'return $(`A`).all()',
  );
  const name = fc
    .array(fc.oneof(fragment, fc.string()), { minLength: 1 })
    .map((parts) => parts.join('') || 'B');
  const property = fc.property(forms, name, (text, to) => {
    expect(findNodeReferences(renameNodeReferences(text, 'A', to)).map((found) => found.name)).toEqual([to]);
  });
  fc.assert(property, seeded(500));
});

test('a chain of 20,000 nodes in one loop overflows no stack', () => {
  const steps = Array.from({ length: 20_000 }, (_, index) => node(`Step ${index}`, 'noOp', 1));
  const workflow = chain('Long', [
    webhook('long'),
    node('Loop', 'splitInBatches', 2),
    ...steps,
    set('Last', {}),
  ]);
  expect(check(workflow).map(({ rule }) => rule)).toEqual(['loop-not-closed']);
  workflow.connections.Last = workflow.connections.Webhook;
  expect(check(workflow)).toEqual([]);
});
