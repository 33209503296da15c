import { join } from 'node:path';
import type { Folders } from '../core/context.ts';
import { CliError } from '../core/errors.ts';
import { isObject, tryParseJson } from '../core/json.ts';
import { readIfPresent, refuseNewerFormat } from '../core/store/versioned.ts';

export const aliasFormat = 1;

export const aliasFile = (folders: Folders): string => join(folders.config, 'aliases.json');

const isWords = (value: unknown) => Array.isArray(value) && value.every((word) => typeof word === 'string');

/** The user's aliases, each with the words that it stands for. */
export function readAliases(folders: Folders): Map<string, string[]> {
  const path = aliasFile(folders);
  const text = readIfPresent(path);
  if (text === undefined) return new Map();
  const stored = tryParseJson(text);
  refuseNewerFormat(stored, aliasFormat, path);
  if (isObject(stored) && isObject(stored.aliases) && Object.values(stored.aliases).every(isWords)) {
    return new Map(Object.entries(stored.aliases as Record<string, string[]>));
  }
  throw new CliError('usage', `${path} is not a valid list of aliases.`, 'Repair the file, or delete it.', {
    code: 'unreadable',
  });
}
