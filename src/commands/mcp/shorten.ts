import { redact } from '../../core/secrets.ts';
import { count } from '../../core/text.ts';

/** Keeps what was left out, and gives the marker that stands for it: at most `markerBytes` on the wire. */
type Cut = (rest: unknown, amount: string) => string;

const markerBytes = 120;

/** A marker with its key and its brackets: the least that anything can be shortened to. */
const leastBytes = markerBytes + 20;

/** Rather than going below these shares, later entries are left out: a few whole rows beat many stubs. */
const leastShare = { item: 1500, key: 400 };

const restKey = '…';

export const replyText = (value: unknown): string => redact(JSON.stringify(value) ?? 'null');

/** A reply's text is itself a JSON string, so its quotes and backslashes count double. */
export const wireBytes = (text: string): number => Buffer.byteLength(JSON.stringify(text)) - 2;

/** What remains of `budget` after the fewest bytes that the value can take. Stops once nothing remains. */
function spend(value: unknown, budget: number): number {
  if (typeof value === 'string') return budget - value.length;
  if (typeof value !== 'object' || value === null) return budget;
  let left = budget;
  for (const child of Array.isArray(value) ? value : Object.values(value)) {
    if (child !== undefined) left = spend(child, left - 1);
    if (left < 0) break;
  }
  return left;
}

/** The value's size on the wire, or Infinity where it is plainly over the limit. */
const sizeOf = (value: unknown, limit: number): number =>
  spend(value, limit) < 0 ? Number.POSITIVE_INFINITY : wireBytes(replyText(value));

function shortenText(text: string, budget: number, cut: Cut): string {
  // Masked first, since a secret that is cut in two would no longer be recognised.
  const masked = redact(text);
  let end = Math.min(masked.length, budget - markerBytes);
  for (let size = sizeOf(masked.slice(0, end), budget); end > 0 && size > budget - markerBytes; ) {
    end = Math.floor((end * (budget - markerBytes)) / size);
    size = sizeOf(masked.slice(0, end), budget);
  }
  const head = masked.slice(0, end).replace(/[\ud800-\udbff]$/, '');
  return head + cut(masked.slice(head.length), count(masked.length - head.length, 'more character'));
}

/** The largest cap on each size with which their sum stays within the budget. */
function fairCap(sizes: readonly number[], budget: number): number {
  let left = budget;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return share;
    left -= size;
  }
  return budget;
}

/** As many leading values as fit, the large ones shortened alike. `overhead` is what each adds to its size. */
function leading(
  values: readonly unknown[],
  overhead: (index: number) => number,
  least: number,
  budget: number,
  cut: Cut,
): unknown[] {
  let room = budget - leastBytes;
  let claimed = 0;
  const sizes: number[] = [];
  for (const [index, value] of values.entries()) {
    const size = sizeOf(value, budget);
    const claim = Math.min(size, index === 0 ? leastBytes : least);
    if (claimed + claim > room - overhead(index)) break;
    room -= overhead(index);
    claimed += Math.min(size, least);
    sizes.push(size);
  }
  const cap = fairCap(sizes, room);
  return sizes.map((size, index) => (size <= cap ? values[index] : shortenLarge(values[index], cap, cut)));
}

function shortenLarge(value: unknown, budget: number, cut: Cut): unknown {
  if (typeof value === 'string') return shortenText(value, budget, cut);
  if (Array.isArray(value)) {
    const kept = leading(value, () => 1, leastShare.item, budget, cut);
    const rest = value.slice(kept.length);
    return rest.length === 0 ? kept : [...kept, cut(rest, count(rest.length, 'more item'))];
  }
  const entries = Object.entries(value as object).filter(([, child]) => child !== undefined);
  const keyBytes = (index: number) => sizeOf(entries[index]?.[0], budget) + 2;
  const values = entries.map(([, child]) => child);
  const kept = leading(values, keyBytes, leastShare.key, budget, cut);
  const shown = Object.fromEntries(kept.map((child, index) => [entries[index]?.[0], child]));
  const rest = entries.slice(kept.length);
  if (rest.length === 0) return shown;
  return { ...shown, [restKey]: cut(Object.fromEntries(rest), count(rest.length, 'more key')) };
}

/** The value itself, or a view of the same shape that takes at most `budget` bytes on the wire. */
export const shortenTo = (value: unknown, budget: number, cut: Cut): unknown =>
  sizeOf(value, budget) <= budget ? value : shortenLarge(value, budget, cut);
