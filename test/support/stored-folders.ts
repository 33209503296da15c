import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './cli.ts';

// test/fixtures/stored-v1 holds a pulled folder and a backup as 0.1.0 wrote them, and in server.jsonl the
// workflows as n8n 2.41.1 gave them. Every later release must open them, so they are never written again.
const fixture = join(root, 'test/fixtures/stored-v1');

/** The text of each file below a folder, by its relative path. */
export function filesOf(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) =>
    statSync(join(folder, name)).isFile(),
  );
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
}

export const storedFiles = (part) => filesOf(join(fixture, part));

export const storedWorkflows = () =>
  readFileSync(join(fixture, 'server.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** Each takes a file's name and text, and gives them as that tool leaves them. */
export const savedBy = {
  autocrlf: (name, text) => [name, text.replaceAll('\n', '\r\n')],
  notepad: (name, text) => [name, `\ufeff${text.replaceAll('\n', '\r\n').trimEnd()}`],
  macos: (name, text) => [name.normalize('NFD'), text],
};
