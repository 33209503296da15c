import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDocument } from '../../src/core/documents.ts';
import { CliError } from '../../src/core/errors.ts';
import { encode } from '../../src/core/http/query.ts';
import { canonicalJson } from '../../src/core/json.ts';
import { printable, printableJson } from '../../src/core/text.ts';
import { formatDuration, parseDuration, parseMoment } from '../../src/core/time.ts';

fc.configureGlobal({ seed: 20270102, numRuns: 200 });
const anyText = fc.string({
  unit: fc.oneof(
    fc.string({ unit: 'binary', maxLength: 1 }),
    fc.nat(0xa0).map((code) => String.fromCharCode(code)),
  ),
});

test('printable text holds no control character, and printable JSON keeps its value', () => {
  fc.assert(
    fc.property(anyText, (text) => {
      expect(printable(text).replace(/\r?\n|\t/g, '')).not.toMatch(/\p{Cc}/u);
      expect(JSON.parse(printableJson(JSON.stringify(text)))).toBe(text);
    }),
  );
});

test('a query value is sent as unreserved characters only, and reads back the same', () => {
  fc.assert(
    fc.property(anyText, (text) => {
      expect(encode(text)).toMatch(/^[\w.~%-]*$/);
      expect(decodeURIComponent(encode(text))).toBe(text);
    }),
  );
});

test('a formatted duration parses back to within its rounding', () => {
  fc.assert(
    fc.property(fc.nat(400 * 86_400_000), (ms) => {
      expect(Math.abs(parseDuration(formatDuration(ms)) - ms)).toBeLessThanOrEqual(ms * 0.05);
    }),
  );
});

test('canonical JSON keeps the value and ignores the order of keys', () => {
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue()), (value) => {
      expect(JSON.parse(canonicalJson(value))).toEqual(JSON.parse(JSON.stringify(value)));
      expect(canonicalJson(Object.fromEntries(Object.entries(value).reverse()))).toBe(canonicalJson(value));
    }),
  );
});

test('any text either parses or gets an error for the user', async () => {
  const soup = fc
    .array(fc.constantFrom(...'{}[]:,"\'&*!|>#- \n\t1a'), { maxLength: 30 })
    .map((marks) => marks.join(''));
  await fc.assert(
    fc.asyncProperty(soup, fc.constantFrom('a.json', 'a.yaml', 'a'), async (text, name) => {
      const failure = await parseDocument(text, name).then(
        () => undefined,
        (error) => error,
      );
      expect(failure === undefined || failure instanceof CliError).toBe(true);
    }),
  );
});

test.each([
  ['{\n "a": 1,\n}', 'a.json', 'line 3'],
  ['a: 1\n\tb: 2', 'a.yaml', 'line 2'],
  [`${'['.repeat(50_000)}${']'.repeat(50_000)}`, 'a.json', 'levels deep'],
  ['['.repeat(50_000), 'b.json', 'levels deep'],
  ['&loop [*loop]', 'a.yaml', 'levels deep'],
])('a broken document names its fault (%#)', async (text, name, words) => {
  await expect(parseDocument(text, name)).rejects.toThrow(words);
});

test.each(['yesterday', '01/02/2027', '2027-02-30', '24'])('%s is not guessed at as a time', (text) => {
  expect(() => parseMoment(text, '--since')).toThrow('--since cannot read');
});
