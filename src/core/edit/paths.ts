import { CliError } from '../errors.ts';
import { type JsonObject, setOwn } from '../json.ts';
import { didYouMean } from '../suggest.ts';

/** `a.b[0].c` and `a.b.0.c` are one path. A dot that belongs to a key is written `\.`. */
export const keysOf = (path: string): string[] =>
  path
    .replace(/\[(\d+)\]/g, '.$1')
    .split(/(?<!\\)\./)
    .map((key) => key.replaceAll('\\.', '.'));

const isContainer = (value: unknown): value is JsonObject => typeof value === 'object' && value !== null;
const childOf = (parent: unknown, key: string) =>
  isContainer(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined;

export const readPath = (root: JsonObject, path: string): unknown => keysOf(path).reduce(childOf, root);

/** Makes the objects and lists on the way. It never replaces a value with one, nor leaves a gap in a list. */
export function writePath(root: JsonObject, path: string, value: unknown): void {
  const keys = keysOf(path);
  let parent = root;
  for (const [depth, key] of keys.entries()) {
    const above = keys.slice(0, depth).join('.');
    if (Array.isArray(parent) && !(/^\d+$/.test(key) && Number(key) <= parent.length)) {
      const hint = `Use an index from 0 to ${parent.length}; the last of these adds an item.`;
      throw new CliError('usage', `"${above}" is a list, and has no place "${key}".`, hint);
    }
    const next = keys[depth + 1];
    const child = next === undefined ? value : (childOf(parent, key) ?? (/^\d+$/.test(next) ? [] : {}));
    if (next !== undefined && !isContainer(child)) {
      const here = keys.slice(0, depth + 1).join('.');
      throw new CliError(
        'usage',
        `"${here}" holds a plain value, which has no "${next}".`,
        `Set "${here}" as a whole.`,
      );
    }
    setOwn(parent, key, child);
    parent = child as JsonObject;
  }
}

export function removePath(root: JsonObject, path: string): void {
  const keys = keysOf(path);
  const last = keys.pop() as string;
  const parent = keys.reduce(childOf, root);
  if (!isContainer(parent) || !Object.keys(parent).includes(last)) {
    const advice = didYouMean(last, isContainer(parent) ? Object.keys(parent) : []);
    throw new CliError('not_found', `"${path}" is not set.`, `${advice}See \`n8nctl workflows get\`.`);
  }
  if (Array.isArray(parent)) parent.splice(Number(last), 1);
  else delete parent[last];
}
