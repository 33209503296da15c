import { existsSync, readFileSync, statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import * as toml from '@decimalturn/toml-patch';
import { diffArrays } from 'diff';
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import type { Context } from '../../core/context.ts';
import { CliError, fileError, messageOf } from '../../core/errors.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { writeAtomically } from '../../core/store/atomic.ts';
import { decodeText, largestInputBytes } from '../../core/store/user-files.ts';
import { patchJsonc } from './jsonc.ts';

/** A file as it is and as it should be. The two are equal where there is nothing to do. */
export interface PlannedFile {
  path: string;
  /** Undefined where there is no such file. */
  before: string | undefined;
  after: string;
  mode?: number;
}

const isToml = (path: string) => path.endsWith('.toml');

const unreadable = (message: string) =>
  new CliError('usage', message, 'Repair the file, then run the command again. It was left as it is.', {
    code: 'unreadable',
  });

export function currentText(path: string): string | undefined {
  try {
    if (!existsSync(path)) return undefined;
    if (statSync(path).size > largestInputBytes)
      throw unreadable(`${path} is larger than the limit of 64 MiB.`);
    return decodeText(readFileSync(path), path);
  } catch (error) {
    throw fileError(error, `read ${path}`);
  }
}

const lineOf = ({ offset }: ParseError, text: string) => text.slice(0, offset).split('\n').length;

const asJson = (value: unknown) =>
  JSON.stringify(value, (_, item) => (typeof item === 'bigint' ? `${item}` : item));

function parseSettings(path: string, text: string): JsonObject {
  if (isToml(path)) {
    try {
      return toml.parse(text);
    } catch (error) {
      // The rest of the message quotes the file, which may hold a secret.
      const line = /\((\d+), \d+\)/.exec(messageOf(error))?.[1];
      throw unreadable(`${path} is not valid TOML${line ? ` on line ${line}` : ''}.`);
    }
  }
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  if (errors[0]) {
    const line = lineOf(errors[0], text);
    throw unreadable(`${path} is not valid JSON: ${printParseErrorCode(errors[0].error)} on line ${line}.`);
  }
  if (!isObject(value)) throw unreadable(`${path} does not hold a JSON object.`);
  return value;
}

/** A host's JSON, JSONC or TOML settings; empty where there is no such file. */
export const readSettings = (path: string): JsonObject => parseSettings(path, currentText(path) ?? '');

/** A setting whose type is not the one that its host documents. */
class WrongShape extends Error {}

/** The object under these keys, made where it is missing. */
export function sectionOf(settings: JsonObject, ...keys: string[]): JsonObject {
  return keys.reduce((parent, key) => {
    parent[key] ??= {};
    if (isObject(parent[key])) return parent[key];
    throw new WrongShape(`"${key}" is not an object`);
  }, settings);
}

/** The list under this key, made where it is missing. */
export function listOf(section: JsonObject, key: string): unknown[] {
  section[key] ??= [];
  if (Array.isArray(section[key])) return section[key];
  throw new WrongShape(`"${key}" is not a list`);
}

const tablesIn = (table: unknown) =>
  Object.entries(isObject(table) ? table : {}).filter(([, value]) => isObject(value));

/** Without a header of its own, a table that joins `[a.b]` would become one long line at the top of the file. */
function withHeaders(text: string, settings: JsonObject): string {
  const eol = text.includes('\r\n') ? '\r\n' : '\n';
  const existing = toml.parse(text);
  const headers = tablesIn(settings)
    .filter(([outer]) => text.split('\n').some((line) => line.startsWith(`[${outer}.`)))
    .flatMap(([outer, table]) =>
      tablesIn(table).flatMap(([inner]) =>
        existing[outer]?.[inner] ? [] : `${eol}[${outer}.${inner}]${eol}`,
      ),
    );
  return text + headers.join('');
}

function patchToml(path: string, text: string, settings: JsonObject): string {
  const patched = toml.patch(withHeaders(text, settings), settings, {
    inlineTableStart: 2,
    trailingNewline: 1,
  });
  // Cloning evens out the prototypes.
  if (isDeepStrictEqual(structuredClone(toml.parse(patched)), structuredClone(settings))) return patched;
  throw new CliError('refused', `${path} cannot be edited without loss.`, 'Add the entries by hand.');
}

function refuseJsonc(path: string, text: string, host: string): void {
  const errors: ParseError[] = [];
  parse(text, errors, { disallowComments: true, allowEmptyContent: true });
  if (!errors[0]) return;
  throw unreadable(
    `${host} ignores ${path}, since it has a comment or a trailing comma near line ${lineOf(errors[0], text)}.`,
  );
}

/**
 * Plans a settings file. `change` edits the parsed settings in place; all else stays, comments and order too.
 * `strictHost` names a host that reads nothing but plain JSON from it.
 */
export function planSettings(
  path: string,
  change: (settings: JsonObject) => void,
  strictHost?: string,
): PlannedFile {
  const before = currentText(path);
  const text = before ?? '';
  const settings = parseSettings(path, text);
  if (strictHost) refuseJsonc(path, text, strictHost);
  const original = asJson(settings);
  try {
    change(settings);
  } catch (error) {
    throw error instanceof WrongShape ? unreadable(`In ${path}, ${error.message}.`) : error;
  }
  if (before !== undefined && asJson(settings) === original) return { path, before, after: before };
  return { path, before, after: isToml(path) ? patchToml(path, text, settings) : patchJsonc(text, settings) };
}

/** Plans a file that is n8nctl's alone. */
export const planFile = (path: string, after: string): PlannedFile => ({
  path,
  before: currentText(path),
  after,
});

function entryLines(value: unknown, keys: string[] = []): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => entryLines(item, keys));
  if (!isObject(value)) return [`${keys.join('.')}: ${asJson(value)}`];
  return Object.entries(value).flatMap(([key, item]) =>
    entryLines(item, [...keys, /^[\w$-]+$/.test(key) ? key : asJson(key)]),
  );
}

/** What a plan adds and removes. Settings go by entry, since a changed line may also hold a secret of the user's. */
export function changesOf({ path, before = '', after }: PlannedFile): string {
  const isSettings = /\.(jsonc?|toml)$/.test(path);
  const linesOf = (text: string) => (isSettings ? entryLines(parseSettings(path, text)) : text.split('\n'));
  return diffArrays(linesOf(before), linesOf(after))
    .flatMap(({ added, removed, value }) =>
      added || removed ? value.map((line) => `${added ? '+' : '-'} ${line}\n`) : [],
    )
    .join('');
}

/** Writes a planned file unless it is current. Gives the path of the backup, where a file was changed. */
export async function writePlanned(ctx: Context, file: PlannedFile): Promise<string | undefined> {
  const { path, before, after, mode } = file;
  if (before === after) return undefined;
  await ctx.permit({ effect: 'read', summary: `${before === undefined ? 'create' : 'change'} ${path}` });
  let backup: string | undefined;
  if (before !== undefined) {
    backup = `${path}.${new Date().toISOString().replace(/[-:.]/g, '')}.bak`;
    await writeAtomically(backup, readFileSync(path), 0o600);
  }
  await writeAtomically(path, after, mode);
  return backup;
}
