import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import type { Context } from '../context.ts';
import { parseJson } from '../documents.ts';
import { CliError } from '../errors.ts';
import { emptyLedger } from '../plan/ledger.ts';
import type { Ledger, Link } from '../plan/types.ts';
import { withLock } from '../store/lock.ts';
import { readUserFile, writeUserFile } from '../store/user-files.ts';
import { refuseNewerFormat } from '../store/versioned.ts';
import { shellWord } from '../text.ts';
import type { Layout } from './layout.ts';
import isStoredLock from './lock.schema.json?validator';
import { refuseMergeMarkers } from './markers.ts';
import { folderAround, lockName } from './root.ts';

const formatVersion = 1;

interface StoredLock extends Partial<Layout> {
  version: typeof formatVersion;
  instances: Record<
    string,
    {
      workflows?: Record<string, Link>;
      references?: Record<string, string | null>;
      map?: Record<string, string>;
    }
  >;
}

/** The committed file that ties a folder's files to the workflows of each instance. */
export interface Lock {
  /** For new files. */
  layout: Partial<Layout>;
  /** By URL, since an alias means nothing on another machine. */
  instances: Map<string, Ledger>;
  ledgerOf(url: string): Ledger;
  /** Writes it only if it has changed. */
  save(): Promise<void>;
}

const toMap = <T>(record: Record<string, T> = {}) => new Map(Object.entries(record));
const sorted = <T>(map: ReadonlyMap<string, T>) => [...map].sort(([a], [b]) => (a < b ? -1 : 1));

function block(lines: readonly (readonly [key: string, text: string])[], indent: string): string {
  const members = lines.map(([key, text]) => `${indent}  ${JSON.stringify(key)}: ${text}`);
  return lines.length > 0 ? `{\n${members.join(',\n')}\n${indent}}` : '{}';
}

/** Sorted, with a line for each entry, so that a change is small in a diff. */
function lockText(layout: Partial<Layout>, instances: Lock['instances']): string {
  const entries = (map: ReadonlyMap<string, unknown>) =>
    block(
      sorted(map).map(([key, value]) => [key, JSON.stringify(value)] as const),
      '      ',
    );
  const ledgerText = (ledger: Ledger) =>
    block(
      (['workflows', 'references', 'map'] as const).map((part) => [part, entries(ledger[part])] as const),
      '    ',
    );
  const inUse = sorted(instances).filter(([, { workflows }]) => workflows.size > 0);
  return `${block(
    [
      ['version', String(formatVersion)],
      ['format', JSON.stringify(layout.format ?? 'json')],
      ['sideFiles', String(layout.sideFiles ?? false)],
      [
        'instances',
        block(
          inUse.map(([url, ledger]) => [url, ledgerText(ledger)] as const),
          '  ',
        ),
      ],
    ],
    '',
  )}\n`;
}

async function readStored(ctx: Context, path: string): Promise<StoredLock | undefined> {
  if (!existsSync(ctx.userPath(path, 'read'))) return undefined;
  const hint =
    'Restore it from git. After a merge, take either side whole, then run `n8nctl workflows pull`.';
  const text = refuseMergeMarkers(await readUserFile(ctx, path), path, hint);
  const stored = await parseJson(text, path).catch((error) => {
    throw error instanceof CliError ? error.retold(error.message, hint) : error;
  });
  refuseNewerFormat(stored, formatVersion, path);
  if (isStoredLock(stored)) return stored as StoredLock;
  const [fault] = isStoredLock.errors ?? [];
  const message = `${path} is damaged: ${fault?.instancePath.replaceAll('~1', '/') || 'it'} ${fault?.message}.`;
  throw new CliError('usage', message, hint, { code: 'unreadable' });
}

const ledgersOf = (stored: StoredLock | undefined): Lock['instances'] =>
  new Map(
    Object.entries(stored?.instances ?? {}).map(([url, { workflows, references, map }]) => [
      url,
      { workflows: toMap(workflows), references: toMap(references), map: toMap(map) },
    ]),
  );

export async function openLock(ctx: Context, folder: string): Promise<Lock> {
  const path = join(folder, lockName);
  const stored = await readStored(ctx, path);
  const layout = { format: stored?.format, sideFiles: stored?.sideFiles };
  const instances = ledgersOf(stored);
  const opened: Lock['instances'] = new Map();
  let saved = lockText(layout, instances);

  /** Another process may be applying the folder to another instance, so its part is read again. */
  async function write(): Promise<void> {
    const latest = ledgersOf(await readStored(ctx, path));
    await writeUserFile(ctx, path, lockText(layout, new Map([...latest, ...opened])));
  }
  return {
    layout,
    instances,
    ledgerOf(url) {
      const ledger = instances.get(url) ?? emptyLedger();
      instances.set(url, ledger);
      opened.set(url, ledger);
      return ledger;
    },
    async save() {
      const text = lockText(layout, instances);
      if (text === saved) return;
      const absolute = ctx.userPath(path, 'write');
      // Taking the lock would make a missing folder private.
      await (existsSync(dirname(absolute)) ? withLock(absolute, write) : write());
      saved = text;
    },
  };
}

/** Taken by itself, a part of a pulled folder would have no conflicts, and all of it would be published. */
export async function refusePartOfFolder(ctx: Context, folder: string): Promise<void> {
  const around = folderAround(ctx, join(folder, lockName));
  const prefix = `${relative(resolve(ctx.cwd, around), resolve(ctx.cwd, folder)).replaceAll(sep, '/').normalize()}/`;
  if (prefix === '/') return;
  const ledgers = [...(await openLock(ctx, around)).instances.values()];
  if (!ledgers.some(({ workflows }) => [...workflows.keys()].some((key) => key.startsWith(prefix)))) return;
  const message = `${folder} is a part of the folder that ${join(around, lockName)} belongs to.`;
  throw new CliError('usage', message, `Name the whole folder: --dir ${shellWord(around)}.`);
}

/** What the ids in the folder's files stand for. An instance that has the thing outweighs one that lacks it. */
export function referenceNames({ instances }: Lock): Ledger['references'] {
  const names: Ledger['references'] = new Map();
  for (const { references } of instances.values()) {
    for (const [key, name] of references) names.set(key, names.get(key) ?? name);
  }
  return names;
}
