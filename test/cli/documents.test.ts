import { expect, test } from 'vitest';
import { applySets } from '../../src/core/body.ts';
import { parseDocument } from '../../src/core/documents.ts';

const yaml = (text) => parseDocument(text, 'a.yaml');
const nineTimes = (level) => `a${level + 1}: &a${level + 1} [${Array(9).fill(`*a${level}`)}]`;

test.each([
  ['a: 1\rb: 2\r', { a: 1, b: 2 }],
  [
    'channel: 123456789012345678\nsafe: 1234567890123456',
    { channel: '123456789012345678', safe: 1234567890123456 },
  ],
  ['# nothing', null],
  [`${'- '.repeat(200)}a`, JSON.parse(`${'['.repeat(200)}"a"${']'.repeat(200)}`)],
  ['a: .inf\nb: no\nc: 2027-01-31', { a: '.inf', b: 'no', c: '2027-01-31' }],
  ['base: &base {a: 1}\nmore: {<<: *base, b: 2}', { base: { a: 1 }, more: { a: 1, b: 2 } }],
  [`- &one 1\n${'- *one\n'.repeat(1000)}`, Array(1001).fill(1)],
])('YAML is read as it was meant (%#)', async (text, value) => {
  expect(await yaml(text)).toEqual(value);
});

test.each([
  ['a: 1\nurl: {{ $json.url }}', 'line 2: a key is not text'],
  ['a: 1\npassword: !secret', 'line 2: a tag is not known'],
  ['a: 1\nb: 2\na: 3', 'line 3: a key comes twice'],
  ['a: 1\n---\nb: 2', 'line 2: a second document'],
  ['cron: */5', 'Unresolved alias'],
  [`- &one 1\n${'- *one\n'.repeat(1001)}`, '1000 YAML aliases'],
  [['a0: &a0 x', ...[0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map(nineTimes)].join('\n'), '1000 YAML aliases'],
  ['- '.repeat(10_000), 'levels deep'],
  [`a: [${','.repeat(5_000_000)}]`, '5 million tokens'],
])('YAML that would be misread, or is past a limit, is refused (%#)', async (text, words) => {
  await expect(yaml(text)).rejects.toThrow(words);
});

test('--set changes or extends a list, and refuses what would be lost in one', () => {
  expect(applySets({ a: [1] }, ['a.0=2', 'a.1.b=3'])).toEqual({ a: [2, { b: 3 }] });
  for (const pair of ['a.name=1', 'a.length=1', 'a.5=1'])
    expect(() => applySets({ a: [1] }, [pair])).toThrow('which is a list of 1');
  for (const pair of [`${'b.'.repeat(201)}c=1`, `b=${'['.repeat(201)}${']'.repeat(201)}`])
    expect(() => applySets({}, [pair])).toThrow('levels deep');
});
