import type { Context } from './context.ts';
import { deepestNesting, parseDocument, parseJson, tooDeep } from './documents.ts';
import { CliError } from './errors.ts';
import { isObject, nestsDeeperThan, setAt, tryParseJson, valueAt } from './json.ts';
import { inputName, readUserFile } from './store/user-files.ts';

export interface BodyInput {
  file?: string | undefined;
  data?: string | undefined;
  set?: string[] | undefined;
}

/** Splits `key=value` at the first separator. */
export function splitPair(pair: string, flag: string, separator = '='): [key: string, value: string] {
  const at = pair.indexOf(separator);
  if (at < 1) {
    // The value is not repeated: it may be a secret.
    throw new CliError(
      'usage',
      `${flag} needs a name and a value.`,
      `Write it as ${flag} 'name${separator}value'.`,
    );
  }
  return [pair.slice(0, at).trim(), pair.slice(at + 1)];
}

/** JSON where the text is JSON, and otherwise the text. A number that would lose digits stays text. */
export function typedValue(text: string): unknown {
  const value = tryParseJson(text);
  if (value === undefined || (typeof value === 'number' && String(value) !== text)) return text;
  return value;
}

function refuseTwoSources(input: BodyInput): void {
  if (input.file !== undefined && input.data !== undefined) {
    throw new CliError('usage', '--file and --data both give a body.', 'Use one of them.');
  }
}

/**
 * The value that --file or --data gives, with each --set laid over it; undefined where none is given.
 * The values of `textKeys` stay text, so that `--set name=2027` is a name.
 */
export async function readBody(input: BodyInput, ctx: Context, textKeys: readonly string[] = []) {
  refuseTwoSources(input);
  let body: unknown;
  if (input.file !== undefined) {
    body = await parseDocument(await readUserFile(ctx, input.file), inputName(input.file));
  } else if (input.data !== undefined) {
    body = await parseJson(input.data, '--data');
  }
  return input.set?.length ? applySets(body ?? {}, input.set, textKeys) : body;
}

/** A name in a list would be dropped on the way out, and a position past its end would fill it with nulls. */
function refuseGapInList(body: unknown, path: readonly string[]): void {
  let parent = body;
  for (const [depth, step] of path.entries()) {
    if (Array.isArray(parent) && !(/^(0|[1-9]\d*)$/.test(step) && Number(step) <= parent.length)) {
      const message = `--set names "${step}" in ${path.slice(0, depth).join('.')}, which is a list of ${parent.length}.`;
      throw new CliError('usage', message, `Name a position from 0 to ${parent.length}.`);
    }
    parent = valueAt(parent, step);
  }
}

export function applySets(body: unknown, pairs: readonly string[], textKeys: readonly string[] = []) {
  if (!isObject(body)) {
    throw new CliError(
      'usage',
      '--set needs a body that is an object.',
      'Leave --set out, or send an object.',
    );
  }
  for (const pair of pairs) {
    const [key, text] = splitPair(pair, '--set');
    const [path, value] = [key.split('.'), textKeys.includes(key) ? text : typedValue(text)];
    if (path.length > deepestNesting || nestsDeeperThan(value, deepestNesting)) throw tooDeep('--set');
    refuseGapInList(body, path);
    setAt(body, path, value);
  }
  return body;
}

/** The body as JSON text. JSON is passed on as it was written, so long numbers keep every digit. */
export async function readBodyText(input: BodyInput, ctx: Context): Promise<string | undefined> {
  refuseTwoSources(input);
  if (input.set?.length) return JSON.stringify(await readBody(input, ctx));
  if (input.file === undefined) {
    if (input.data !== undefined) await parseJson(input.data, '--data');
    return input.data;
  }
  const text = await readUserFile(ctx, input.file);
  const value = await parseDocument(text, inputName(input.file));
  return tryParseJson(text) === undefined ? JSON.stringify(value) : text;
}

/** Repeated `name=value` flags as query parameters. A name may come more than once. */
export function queryOfPairs(pairs: readonly string[] = []): Record<string, string[]> {
  const query = new Map<string, string[]>();
  for (const [name, value] of pairs.map((pair) => splitPair(pair, '--query')))
    query.set(name, [...(query.get(name) ?? []), value]);
  return Object.fromEntries(query);
}
