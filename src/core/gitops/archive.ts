import { createHash } from 'node:crypto';
import { createReadStream, existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Context } from '../context.ts';
import type { Row } from '../data-tables/tables.ts';
import { parseDocument, parseJson } from '../documents.ts';
import { CliError } from '../errors.ts';
import { isObject } from '../json.ts';
import { digestOf } from '../plan/identity.ts';
import type { Entry, NamedDocument, Wanted } from '../plan/types.ts';
import { decodeText, inputName, readUserBytes, readUserFile } from '../store/user-files.ts';
import { someOf } from '../text.ts';
import type { Graph } from '../workflows/types.ts';
import { documentNames, isFolder, looksLikeWorkflow, toWorkflowFile } from './folder.ts';
import {
  dataFolderPattern,
  type Manifest,
  manifestName,
  readManifest,
  type SavedTable,
  type SavedVariable,
} from './manifest.ts';
import { lockName } from './root.ts';

/** `n8n export:workflow --all` puts a whole instance into one file. */
const largestExportBytes = 400 * 1024 * 1024;

export interface ArchivedTable extends SavedTable {
  read(): AsyncIterable<Row>;
}

/** What a restore starts from. An export of n8n's has workflows only, and no manifest. */
export interface Archive {
  manifest?: Manifest;
  workflows: Wanted[];
  tags: string[];
  variables: SavedVariable[];
  credentials: Entry[];
  tables: ArchivedTable[];
}

/** The state that a workflow's own keys record. */
function liveVersionOf(document: NamedDocument): Wanted['live'] {
  const { active, activeVersion, activeVersionId, versionId } = document;
  if (active === undefined) return 'draft';
  if (!active) return 'off';
  if (activeVersionId && activeVersionId === versionId) return 'draft';
  if (isObject(activeVersion) && Array.isArray(activeVersion.nodes)) {
    const { nodes, connections } = activeVersion as unknown as Graph;
    return { nodes, connections };
  }
  // An export names the live version, but holds only the draft.
  return activeVersionId ? undefined : 'draft';
}

async function toWanted(ctx: Context, value: unknown, path: string, place: string): Promise<Wanted> {
  const { document, digest } = await toWorkflowFile(ctx, value, path);
  const id = document.id === undefined ? undefined : String(document.id);
  const live = liveVersionOf(document);
  if (live === undefined)
    ctx.ui.warn(`${path} holds a draft of "${document.name}", and not its live version.`);
  return {
    key: id ?? digestOf(place),
    ids: id ? [id] : [],
    document,
    digest,
    live,
    archived: document.isArchived === true,
  };
}

const damaged = (message: string) =>
  new CliError('failed', `${message} Nothing was restored.`, 'Use another copy of the backup.', {
    code: 'damaged_backup',
  });

async function checksumOf(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest('hex');
}

/** Every file is checked before any is believed. */
async function readBackup(ctx: Context, folder: string, manifest: Manifest): Promise<Archive> {
  const pathOf = (name: string) => join(folder, manifest.folder, name);
  const texts = new Map<string, string>();
  const faults: string[] = [];
  for (const [name, checksum] of Object.entries(manifest.files)) {
    const absolute = ctx.userPath(pathOf(name), 'read');
    if (!existsSync(absolute)) {
      faults.push(`${name} is missing`);
      continue;
    }
    const bytes = name.endsWith('.jsonl') ? undefined : await readUserBytes(ctx, pathOf(name));
    const actual = bytes ? createHash('sha256').update(bytes).digest('hex') : await checksumOf(absolute);
    if (actual !== checksum) faults.push(`${name} does not match its checksum`);
    else texts.set(name, bytes ? decodeText(bytes, name) : '');
  }
  if (faults.length > 0) throw damaged(`The backup in ${folder} is damaged: ${someOf(faults)}.`);

  function textOf(name: string): string {
    const text = texts.get(name);
    if (text === undefined) throw damaged(`The manifest in ${folder} does not list ${name}.`);
    return text;
  }
  const read = async <T>(name: string) => (await parseJson(textOf(name), pathOf(name))) as T;
  const workflows: Wanted[] = [];
  for (const name of [...texts.keys()].filter((file) => file.startsWith('workflows/'))) {
    workflows.push(await toWanted(ctx, await read(name), pathOf(name), name));
  }
  const tables = (await read<SavedTable[]>('tables.json')).map((table): ArchivedTable => {
    textOf(table.file);
    return {
      ...table,
      async *read() {
        const input = createReadStream(ctx.userPath(pathOf(table.file), 'read'));
        try {
          for await (const line of createInterface({ input })) yield JSON.parse(line);
        } finally {
          input.destroy();
        }
      },
    };
  });
  return {
    manifest,
    workflows,
    tables,
    tags: await read('tags.json'),
    variables: await read('variables.json'),
    credentials: await read('credentials.json'),
  };
}

async function readExport(ctx: Context, paths: readonly string[], source: string): Promise<Archive> {
  const workflows = new Map<string, Wanted>();
  for (const path of paths) {
    const value = await parseDocument(await readUserFile(ctx, path, largestExportBytes), inputName(path));
    if (path !== source && !looksLikeWorkflow(value)) {
      ctx.ui.note(`Passing over ${path}, which is not a workflow.`);
      continue;
    }
    for (const [index, item] of [value].flat().entries()) {
      const wanted = await toWanted(ctx, item, path, `${basename(path)} ${index}`);
      if (workflows.has(wanted.key)) {
        throw new CliError(
          'usage',
          `${source} holds the workflow ${wanted.key} twice.`,
          'Keep one version of it.',
        );
      }
      workflows.set(wanted.key, wanted);
    }
  }
  if (workflows.size === 0) {
    const hint = 'Name a folder that `n8nctl backup` wrote, or the output of `n8n export:workflow`.';
    throw new CliError('usage', `${inputName(source)} holds no workflow.`, hint);
  }
  return { workflows: [...workflows.values()], tags: [], variables: [], credentials: [], tables: [] };
}

/** Reads a backup of ours, or a file or folder from `n8n export:workflow`. */
export async function readArchive(ctx: Context, source: string): Promise<Archive> {
  if (basename(source) === manifestName) return readArchive(ctx, dirname(source));
  if (source === '-' || !isFolder(ctx, source)) return readExport(ctx, [source], source);
  const manifest = await readManifest(ctx, source);
  if (manifest) return readBackup(ctx, source, manifest);
  if (readdirSync(ctx.userPath(source, 'read')).some((name) => dataFolderPattern.test(name))) {
    throw damaged(`${source} has no ${manifestName}, so the backup in it was never finished or has lost it.`);
  }
  // Its ids and publish states are not in the files, so its references would be lost.
  if (existsSync(ctx.userPath(join(source, lockName), 'read'))) {
    const message = `${source} is a folder of pulled workflows, and not a backup.`;
    throw new CliError('usage', message, 'Use `n8nctl workflows apply --dir` for it.');
  }
  return readExport(
    ctx,
    documentNames(ctx, source).map((name) => join(source, name)),
    source,
  );
}
