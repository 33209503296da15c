import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitted, more, resultBytes } from '../../src/commands/mcp/parts.ts';
import { replyText, wireBytes } from '../../src/commands/mcp/shorten.ts';
import { rememberSecret, shortenedMarker } from '../../src/core/secrets.ts';
import { partIn } from './client.ts';

const size = (value) => wireBytes(replyText(value));
const isMarker = (value) => typeof value === 'string' && value.startsWith(shortenedMarker);

/** The whole value, put together as an agent would: by following every marker. */
function restored(view) {
  const follow = (marker) => {
    const rest = more.run({ part: partIn(marker) });
    expect(size(rest)).toBeLessThanOrEqual(resultBytes);
    return restored(rest);
  };
  if (typeof view === 'string') {
    const at = view.indexOf(shortenedMarker);
    return at < 0 ? view : view.slice(0, at) + follow(view);
  }
  if (typeof view !== 'object' || view === null) return view;
  if (Array.isArray(view)) {
    return view.flatMap((item) =>
      isMarker(item) && item.includes('more item') ? follow(item) : [restored(item)],
    );
  }
  return Object.fromEntries(
    Object.entries(view).flatMap(([key, item]) =>
      key === '…' ? Object.entries(follow(item)) : [[key, restored(item)]],
    ),
  );
}

const awkward = fc.string({ unit: fc.constantFrom(...'ab"\\\n\u0001é😀'), maxLength: 6 });
const repeated = fc.tuple(awkward, fc.nat(1500)).map(([text, times]) => text.repeat(times));
const { value: anyJson } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(fc.integer(), fc.constant(null), awkward, repeated),
    fc.array(tie('value'), { maxLength: 5 }),
    fc.dictionary(awkward, tie('value'), { maxKeys: 5, noNullPrototype: true }),
    fc.tuple(awkward, fc.nat(800)).map(([text, length]) => Array.from({ length }, (_, id) => ({ id, text }))),
    fc.nat(400).map((length) => Object.fromEntries(Array.from({ length }, (_, id) => [`key ${id}`, id]))),
  ),
}));

test('a view keeps to its budget, and following its markers gives back the whole', () => {
  fc.assert(
    fc.property(anyJson, fc.integer({ min: 200, max: resultBytes }), (value, budget) => {
      const view = JSON.parse(replyText(fitted(value, budget)));
      expect(size(view)).toBeLessThanOrEqual(budget);
      expect(replyText(view).includes(shortenedMarker)).toBe(size(value) > budget);
      expect(JSON.stringify(restored(view))).toBe(JSON.stringify(value));
    }),
    { seed: 4, numRuns: 150 },
  );
});

test('small fields survive beside a huge one, wherever they stand', () => {
  const items = Array.from({ length: 50_000 }, (_, id) => ({ json: { id, text: 'x'.repeat(100) } }));
  const view = fitted(
    {
      id: '7',
      runs: [
        { name: 'A', items },
        { name: 'B', items },
      ],
      error: { node: 'B' },
    },
    resultBytes,
  );
  expect(view).toMatchObject({ id: '7', runs: [{ name: 'A' }, { name: 'B' }], error: { node: 'B' } });
  expect(view.runs[1].items.slice(0, 50)).toEqual(items.slice(0, 50));
  expect(size(view)).toBeGreaterThan(resultBytes * 0.9);

  const part = partIn(view.runs[1]);
  const shown = view.runs[1].items.length - 1;
  expect(more.run({ part, path: '100.json.id' })).toBe(shown + 100);
  expect(more.run({ part, offset: items.length - shown - 1 })).toEqual(items.slice(-1));
  expect(() => more.run({ part, path: 'nothing' })).toThrow('has nothing at "nothing"');
});

test('a value under a key too long to show can still be read', () => {
  const view = fitted({ ['k'.repeat(30_000)]: 1, last: 2 }, resultBytes);
  expect(size(view)).toBeLessThan(resultBytes);
  expect(more.run({ part: partIn(view), offset: 1 })).toEqual({ last: 2 });
});

test('no cut or offset shows a piece of a key', () => {
  const key = 'SECRET-0123456789-abcdefgh';
  rememberSecret(key);
  for (let padding = 350; padding < 390; padding++) {
    const view = fitted([`${'x'.repeat(padding)}${key}${'y'.repeat(500)}${key}`], 640);
    const rest = more.run({ part: partIn(view), offset: 3 });
    expect(replyText([view, rest])).not.toMatch(/SEC|0123|abcd/);
  }
});

test('only the most recently used results are kept', () => {
  const cut = () => partIn(fitted('x'.repeat(1000), 200));
  const [first, second] = [cut(), cut()];
  for (let index = 0; index < 7; index++) cut();
  expect(more.run({ part: second })).toMatch(/^x+$/);
  expect(() => more.run({ part: first })).toThrow('There is no part');
});
