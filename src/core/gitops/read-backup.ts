import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../context.ts';
import type { Row } from '../data-tables/tables.ts';
import { parseJson } from '../documents.ts';
import { CliError } from '../errors.ts';
import type { Entry } from '../plan/types.ts';
import { decodeText, readUserBytes } from '../store/user-files.ts';
import { someOf } from '../text.ts';
import type { Manifest, SavedTable, SavedVariable } from './manifest.ts';
import { spellingIn } from './names.ts';

export interface ArchivedTable extends SavedTable {
  read(): AsyncIterable<Row>;
}

/** What a backup holds beside its workflows. */
export interface SavedResources {
  tags: string[];
  variables: SavedVariable[];
  credentials: Entry[];
  tables: ArchivedTable[];
}

export const damaged = (message: string): CliError =>
  new CliError('failed', `${message} Nothing was restored.`, 'Use another copy of the backup.', {
    code: 'damaged_backup',
  });

const carriageReturn = 13;

/** A backup is written without a raw carriage return, so any that it has are git's line ends. */
async function checksumOf(chunks: AsyncIterable<Buffer> | Buffer[]): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of chunks) {
    hash.update(chunk.includes(carriageReturn) ? chunk.filter((byte) => byte !== carriageReturn) : chunk);
  }
  return hash.digest('hex');
}

// Not readline: Node 24's also ends a line at U+2028, which JSON leaves raw inside a text.
async function* rowsIn(path: string): AsyncGenerator<Row> {
  let start = '';
  for await (const chunk of createReadStream(path, 'utf8') as AsyncIterable<string>) {
    const lines = chunk.split('\n');
    lines[0] = start + lines[0];
    start = lines.pop() ?? '';
    for (const line of lines) yield JSON.parse(line);
  }
}

/** By its name in the manifest, each file's path, and its content unless it holds rows. */
async function checkedFiles(ctx: Context, folder: string, manifest: Manifest) {
  const pathOf = (name: string) => join(folder, manifest.folder, name);
  const absoluteOf = (name: string) => ctx.userPath(pathOf(name), 'read');
  const files = new Map<string, { path: string; bytes: Buffer | undefined }>();
  const faults: string[] = [];
  for (const [name, checksum] of Object.entries(manifest.files)) {
    const spelling = spellingIn(absoluteOf, name);
    if (!spelling) {
      faults.push(`${name} is missing`);
      continue;
    }
    const bytes = name.endsWith('.jsonl') ? undefined : await readUserBytes(ctx, pathOf(spelling));
    const actual = await checksumOf(bytes ? [bytes] : createReadStream(absoluteOf(spelling)));
    if (actual !== checksum) faults.push(`${name} does not match its checksum`);
    files.set(name, { path: pathOf(spelling), bytes });
  }
  if (faults.length > 0) throw damaged(`The backup in ${folder} is damaged: ${someOf(faults)}.`);
  return files;
}

/** Every file is checked before any is believed. */
export async function readBackup(ctx: Context, folder: string, manifest: Manifest) {
  const files = await checkedFiles(ctx, folder, manifest);
  function listed(name: string) {
    const file = files.get(name);
    if (file) return file;
    throw damaged(`The manifest in ${folder} does not list ${name}.`);
  }
  async function read<T>(name: string): Promise<T> {
    const { path, bytes = Buffer.alloc(0) } = listed(name);
    return (await parseJson(decodeText(bytes, path), path)) as T;
  }

  const workflows: { path: string; value: unknown }[] = [];
  for (const [name, { path }] of files) {
    if (name.startsWith('workflows/')) workflows.push({ path, value: await read(name) });
  }
  const resources: SavedResources = {
    tags: await read('tags.json'),
    variables: await read('variables.json'),
    credentials: await read('credentials.json'),
    tables: (await read<SavedTable[]>('tables.json')).map((table) => {
      const path = ctx.userPath(listed(table.file).path, 'read');
      return { ...table, read: () => rowsIn(path) };
    }),
  };
  return { workflows, resources };
}
