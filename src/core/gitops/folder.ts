import { readdirSync, statSync } from 'node:fs';
import { dirname, join, parse, posix, relative, sep } from 'node:path';
import type { Context } from '../context.ts';
import { parseDocument } from '../documents.ts';
import { CliError, fileError } from '../errors.ts';
import { groupBy } from '../groups.ts';
import { isObject } from '../json.ts';
import { digestOf } from '../plan/identity.ts';
import { openNotes } from '../plan/local-notes.ts';
import type { NamedDocument, Wanted } from '../plan/types.ts';
import { readUserFile } from '../store/user-files.ts';
import { toWorkflowDocument } from '../workflows/document.ts';
import { tagNamesOf } from '../workflows/payload.ts';
import { formatOf } from './layout.ts';
import type { Lock } from './lock.ts';
import { dataFolderPattern } from './manifest.ts';
import { refuseMergeMarkers } from './markers.ts';
import { folded } from './names.ts';
import { folderAround, innerFolders } from './root.ts';
import {
  joinSideFiles,
  markOwnSideFiles,
  readSideFiles,
  type SideFile,
  sideFolderEnding,
} from './side-files.ts';

export interface WorkflowFile {
  /** Its path below the folder, without the ending, so that a change of format keeps it. */
  key: string;
  path: string;
  document: NamedDocument;
  /** The same for every format and layout of one document. */
  digest: string;
  sideFiles: SideFile[];
}

export const documentEnding = /\.(json|ya?ml)$/i;

export const keyOf = (name: string): string => name.replace(documentEnding, '').normalize();
export const digestOfDocument = (document: unknown): string => digestOf(JSON.stringify(document));

/** The JSON and YAML files below a folder, relative to it and sorted. Those of a backup are not its own. */
export function documentNames(ctx: Context, folder: string): string[] {
  const root = ctx.userPath(folder, 'read');
  const below = (prefix: string): string[] =>
    readdirSync(join(root, prefix), { withFileTypes: true }).flatMap((entry) => {
      const { name } = entry;
      if (name.startsWith('.') || name === 'node_modules' || name.endsWith(sideFolderEnding)) return [];
      if (entry.isDirectory()) return dataFolderPattern.test(name) ? [] : below(posix.join(prefix, name));
      return documentEnding.test(name) ? posix.join(prefix, name) : [];
    });
  try {
    return below('').sort();
  } catch (error) {
    throw fileError(error, `read the folder ${folder}`);
  }
}

export function looksLikeWorkflow(value: unknown): boolean {
  if (Array.isArray(value)) return looksLikeWorkflow(value[0]);
  if (!isObject(value)) return false;
  return 'nodes' in value || 'connections' in value || looksLikeWorkflow(value.workflow ?? value.data);
}

export async function toWorkflowFile(
  ctx: Context,
  value: unknown,
  path: string,
  root = dirname(path),
  text?: string,
) {
  const given = toWorkflowDocument(value, path, text);
  if (tagNamesOf(given).length !== [given.tags ?? []].flat().length) {
    throw new CliError(
      'usage',
      `The "tags" of ${path} are not a list of names.`,
      'Write them like ["billing", "2024"].',
    );
  }
  const sideFiles = await readSideFiles(ctx, given, path, root);
  const whole = joinSideFiles(given, sideFiles);
  const document: NamedDocument = { ...whole, name: whole.name || parse(path).name };
  return { path, document, digest: digestOfDocument(document), sideFiles };
}

export async function readWorkflowFile(ctx: Context, path: string): Promise<WorkflowFile> {
  const folder = folderAround(ctx, path);
  const value = await parseDocument(refuseMergeMarkers(await readUserFile(ctx, path), path), path);
  return {
    key: keyOf(relative(folder, path).replaceAll(sep, '/')),
    ...(await toWorkflowFile(ctx, value, path, folder)),
  };
}

/** YAML parses some thirty times as slowly as JSON, so each file's value is remembered by its text. */
function yamlMemory(ctx: Context, folder: string) {
  const notes = openNotes<unknown>(
    join(ctx.folders.state, 'parsed'),
    digestOf(ctx.userPath(folder, 'read')),
    ctx.dryRun,
  );
  const unused = new Set(notes.entries.keys());
  let isDirty = false;
  return {
    async parse(text: string, path: string): Promise<unknown> {
      const digest = digestOf(text);
      unused.delete(digest);
      if (!notes.entries.has(digest)) {
        notes.entries.set(digest, await parseDocument(text, path));
        isDirty = true;
      }
      return notes.entries.get(digest);
    },
    async close(): Promise<void> {
      for (const digest of unused) notes.entries.delete(digest);
      if (isDirty) await notes.save();
    },
  };
}

export const sameStem = (a: string, b: string): CliError =>
  new CliError('usage', `${a} and ${b} would stand for one workflow.`, 'Remove or rename one of them.');

function warnOfCaseClashes(ctx: Context, files: readonly WorkflowFile[]): void {
  for (const twins of groupBy(files, ({ path }) => folded(path)).values()) {
    const paths = twins.map(({ path }) => path).join(' and ');
    if (twins.length > 1) ctx.ui.warn(`${paths} would be one file on macOS or Windows. Rename one of them.`);
  }
}

/** Without the lock of the folder that it was pulled into, a file would overwrite any edit on the server. */
function ownNames(ctx: Context, folder: string, isManaged: (key: string) => boolean): string[] {
  let names = documentNames(ctx, folder);
  for (const inner of innerFolders(ctx, folder, names)) {
    const own = names.filter((name) => !name.startsWith(`${inner}/`) || isManaged(keyOf(name)));
    if (own.length < names.length)
      ctx.ui.note(`Passing over ${join(folder, inner)}, which has a lock of its own.`);
    names = own;
  }
  return names;
}

/** Every workflow in a folder. Other JSON and YAML is passed over, unless the lock has it as a workflow. */
export async function readFolder(ctx: Context, folder: string, lock: Lock): Promise<WorkflowFile[]> {
  const files = new Map<string, WorkflowFile>();
  const isManaged = (key: string) => [...lock.instances.values()].some(({ workflows }) => workflows.has(key));
  let memory: ReturnType<typeof yamlMemory> | undefined;

  for (const [index, name] of ownNames(ctx, folder, isManaged).entries()) {
    // Lets replies in, so that the server works on its next page meanwhile.
    if (index % 8 === 0) await new Promise(setImmediate);
    const [key, path] = [keyOf(name), join(folder, name)];
    const text = refuseMergeMarkers(await readUserFile(ctx, path), path);
    const isYaml = formatOf(name) === 'yaml';
    if (isYaml) memory ??= yamlMemory(ctx, folder);
    const value = await (isYaml && memory ? memory.parse(text, path) : parseDocument(text, path));
    if (!looksLikeWorkflow(value) && (files.has(key) || !isManaged(key))) {
      ctx.ui.note(`Passing over ${path}, which is not a workflow.`);
      continue;
    }
    const twin = files.get(key);
    if (twin) throw sameStem(twin.path, path);
    files.set(key, { key, ...(await toWorkflowFile(ctx, value, path, folder, text)) });
  }
  await memory?.close();
  const found = [...files.values()];
  markOwnSideFiles(found.flatMap(({ sideFiles }) => sideFiles));
  warnOfCaseClashes(ctx, found);
  return found;
}

export const isFolder = (ctx: Context, path: string): boolean =>
  statSync(ctx.userPath(path, 'read'), { throwIfNoEntry: false })?.isDirectory() ?? false;

/** A file as the planner takes it. Its references may use the id that it has on any instance. */
export function toWanted({ key, path, document, digest }: WorkflowFile, lock?: Lock): Wanted {
  const links = [...(lock?.instances.values() ?? [])].flatMap(({ workflows }) => workflows.get(key) ?? []);
  const ownId = document.id === undefined ? [] : [String(document.id)];
  return {
    key,
    file: path,
    document,
    digest,
    ids: [...links.map(({ id }) => id), ...ownId],
    formerNames: links.map(({ name }) => name),
  };
}
