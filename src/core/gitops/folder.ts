import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join, parse, posix, relative, sep } from 'node:path';
import type { Context } from '../context.ts';
import { parseDocument } from '../documents.ts';
import { CliError, fileError } from '../errors.ts';
import { isObject } from '../json.ts';
import { digestOf } from '../plan/identity.ts';
import { openNotes } from '../plan/local-notes.ts';
import type { NamedDocument, Wanted } from '../plan/types.ts';
import { readUserFile, writeUserFile } from '../store/user-files.ts';
import { toWorkflowDocument } from '../workflows/document.ts';
import { tagNamesOf } from '../workflows/payload.ts';
import { documentText, formatOf, hasComments, type Layout } from './layout.ts';
import type { Lock } from './lock.ts';
import { dataFolderPattern } from './manifest.ts';
import { folderAround } from './root.ts';
import { sideFilesOf, sideFolderEnding, splitSideFiles, withSideFiles } from './side-files.ts';

export interface WorkflowFile {
  /** Its path below the folder, without the ending, so that a change of format keeps it. */
  key: string;
  path: string;
  document: NamedDocument;
  /** The same for every format and layout of one document. */
  digest: string;
  sideFiles: string[];
}

const documentEnding = /\.(json|ya?ml)$/i;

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

export async function toWorkflowFile(ctx: Context, value: unknown, path: string, root = dirname(path)) {
  const given = toWorkflowDocument(value, path);
  if (tagNamesOf(given).length !== [given.tags ?? []].flat().length) {
    throw new CliError(
      'usage',
      `The "tags" of ${path} are not a list of names.`,
      'Write them like ["billing", "2024"].',
    );
  }
  const whole = await withSideFiles(ctx, given, path, root);
  const document: NamedDocument = { ...whole, name: whole.name || parse(path).name };
  return { path, document, digest: digestOfDocument(document), sideFiles: sideFilesOf(given) };
}

export async function readWorkflowFile(ctx: Context, path: string): Promise<WorkflowFile> {
  const folder = folderAround(ctx, path);
  const value = await parseDocument(await readUserFile(ctx, path), path);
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

const sameStem = (a: string, b: string) =>
  new CliError('usage', `${a} and ${b} would stand for one workflow.`, 'Remove or rename one of them.');

/** Every workflow in a folder. Other JSON and YAML is passed over, unless the lock has it as a workflow. */
export async function readFolder(ctx: Context, folder: string, lock: Lock): Promise<WorkflowFile[]> {
  const files = new Map<string, WorkflowFile>();
  const isManaged = (key: string) => [...lock.instances.values()].some(({ workflows }) => workflows.has(key));
  let memory: ReturnType<typeof yamlMemory> | undefined;

  for (const [index, name] of documentNames(ctx, folder).entries()) {
    // Lets replies in, so that the server works on its next page meanwhile.
    if (index % 8 === 0) await new Promise(setImmediate);
    const [key, path] = [keyOf(name), join(folder, name)];
    const text = await readUserFile(ctx, path);
    const isYaml = formatOf(name) === 'yaml';
    if (isYaml) memory ??= yamlMemory(ctx, folder);
    const value = await (isYaml && memory ? memory.parse(text, path) : parseDocument(text, path));
    if (!looksLikeWorkflow(value) && (files.has(key) || !isManaged(key))) {
      ctx.ui.note(`Passing over ${path}, which is not a workflow.`);
      continue;
    }
    const twin = files.get(key);
    if (twin) throw sameStem(twin.path, path);
    files.set(key, { key, ...(await toWorkflowFile(ctx, value, path, folder)) });
  }
  await memory?.close();
  return [...files.values()];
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

export const hasLayout = ({ path, sideFiles, document }: WorkflowFile, layout: Partial<Layout>): boolean =>
  formatOf(path) === (layout.format ?? formatOf(path)) &&
  (layout.sideFiles === undefined ||
    (layout.sideFiles
      ? sideFiles.length >= splitSideFiles(document, '').files.size
      : sideFiles.length === 0));

export const holdsComments = async (ctx: Context, { path }: WorkflowFile): Promise<boolean> =>
  formatOf(path) === 'yaml' && hasComments(await readUserFile(ctx, path));

/** Removes side files that n8nctl itself placed. One that a person keeps elsewhere may serve several workflows. */
function removeSideFiles(ctx: Context, path: string, names: readonly string[]): void {
  const own = parse(path).name + sideFolderEnding;
  const folder = ctx.userPath(join(dirname(path), own), 'write');
  for (const name of names.filter((side) => posix.dirname(side) === own)) {
    rmSync(join(folder, posix.basename(name)), { force: true });
  }
  if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
}

export function removeWorkflowFile(ctx: Context, { path, sideFiles }: WorkflowFile): void {
  rmSync(ctx.userPath(path, 'write'));
  removeSideFiles(ctx, path, sideFiles);
}

/** The path of a workflow's file in this format. */
export const pathIn = (format: Layout['format'], folder: string, key: string, old?: WorkflowFile): string =>
  old && formatOf(old.path) === format
    ? old.path
    : `${old ? old.path.replace(documentEnding, '') : join(folder, key)}.${format}`;

/** The files in a workflow's side folder that are not its own, and that writing it would change. */
function foreignStems(ctx: Context, path: string, whole: NamedDocument, old?: WorkflowFile): string[] {
  const stem = parse(path).name;
  const folder = ctx.userPath(join(dirname(path), stem + sideFolderEnding), 'read');
  if (!existsSync(folder)) return [];
  const { files } = splitSideFiles(whole, stem);
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const side = posix.join(stem + sideFolderEnding, entry.name);
    const isSame = () => entry.isFile() && readFileSync(join(folder, entry.name), 'utf8') === files.get(side);
    return old?.sideFiles.includes(side) || (files.has(side) && isSame()) ? [] : parse(entry.name).name;
  });
}

/** Writes a workflow and its side files, and then removes what is left of the `old` ones. */
export async function writeWorkflowFile(
  ctx: Context,
  path: string,
  whole: NamedDocument,
  sideFiles: boolean,
  old?: WorkflowFile,
) {
  const { document, files } = sideFiles
    ? splitSideFiles(whole, parse(path).name, foreignStems(ctx, path, whole, old))
    : { document: whole, files: new Map<string, string>() };
  if (old && old.path !== path && existsSync(ctx.userPath(path, 'write'))) throw sameStem(old.path, path);

  for (const [name, text] of files) await writeUserFile(ctx, join(dirname(path), name), text);
  await writeUserFile(ctx, path, await documentText(document, formatOf(path)));
  if (!old) return;
  if (old.path !== path) rmSync(ctx.userPath(old.path, 'write'));
  removeSideFiles(
    ctx,
    path,
    old.sideFiles.filter((name) => !files.has(name)),
  );
}
