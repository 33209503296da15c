import { defineHandler } from '../../core/command.ts';
import { CliError } from '../../core/errors.ts';
import { isObject, valueAt } from '../../core/json.ts';
import { redact, shortenedMarker } from '../../core/secrets.ts';
import { shortenTo } from './shorten.ts';

/** With the notes and the JSON-RPC envelope, a reply stays under 24,000 bytes. */
export const resultBytes = 21_500;

const keptResults = 8;
const keptMinutes = 15;

/**
 * What each recent result left out. Reading on from memory gives one consistent copy, fetches nothing
 * again, and never repeats a write.
 */
const shelves = new Map<string, { parts: unknown[]; expiry: NodeJS.Timeout }>();

/** Also makes it the most recently used. */
function openShelf(id: string): unknown[] {
  const parts = shelves.get(id)?.parts ?? [];
  discard(id);
  shelves.set(id, { parts, expiry: setTimeout(discard, keptMinutes * 60_000, id).unref() });
  for (const old of [...shelves.keys()].slice(0, -keptResults)) discard(old);
  return parts;
}

function discard(id: string): void {
  clearTimeout(shelves.get(id)?.expiry);
  shelves.delete(id);
}

// Random, so that a marker from before a restart finds nothing rather than another result.
const newShelfId = () => Math.random().toString(36).slice(2, 8);

/** The value as a reply can hold it. Whatever is left out can be read with `mcp more`. */
export const fitted = (value: unknown, budget: number, id = newShelfId()): unknown =>
  shortenTo(value, budget, (rest, amount) => {
    const part = `${id}-${openShelf(id).push(rest)}`;
    return `${shortenedMarker}: ${amount}; call n8n_mcp_more with part ${part}]`;
  });

function skip(value: unknown, offset: number): unknown {
  if (typeof value === 'string') return redact(value).slice(offset);
  if (Array.isArray(value)) return value.slice(offset);
  return isObject(value) ? Object.fromEntries(Object.entries(value).slice(offset)) : value;
}

export const more = defineHandler({
  run({ part, path, offset }: { part: string; path: string | undefined; offset: number | undefined }) {
    const [id = '', number] = part.split('-');
    const whole = shelves.get(id)?.parts[Number(number) - 1];
    if (whole === undefined) {
      throw new CliError(
        'not_found',
        `There is no part "${part}". A server keeps those of its last ${keptResults} shortened results, for ${keptMinutes} minutes.`,
        'Read the thing again, and use the part that the new marker names.',
      );
    }
    const value = path ? valueAt(whole, path) : whole;
    if (value === undefined) {
      throw new CliError(
        'not_found',
        `The part has nothing at "${path}".`,
        'Leave path out to see its shape.',
      );
    }
    return fitted(offset ? skip(value, offset) : value, resultBytes, id);
  },
});
