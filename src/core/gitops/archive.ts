import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Context } from '../context.ts';
import { parseDocument } from '../documents.ts';
import { CliError } from '../errors.ts';
import { isObject } from '../json.ts';
import { digestOf } from '../plan/identity.ts';
import type { NamedDocument, Wanted } from '../plan/types.ts';
import { versionIn } from '../plan/version.ts';
import { inputName, readUserFile } from '../store/user-files.ts';
import type { Graph } from '../workflows/types.ts';
import { documentNames, isFolder, looksLikeWorkflow, toWorkflowFile } from './folder.ts';
import { dataFolderPattern, type Manifest, manifestName, readManifest } from './manifest.ts';
import { damaged, readBackup, type SavedResources } from './read-backup.ts';
import { innerFolders, lockName } from './root.ts';

/** `n8n export:workflow --all` puts a whole instance into one file. */
const largestExportBytes = 400 * 1024 * 1024;

/** What a restore starts from. An export of n8n's has workflows only, and no manifest. */
export interface Archive extends SavedResources {
  manifest?: Manifest;
  workflows: Wanted[];
}

/** The state that a workflow's own keys record. */
function liveVersionOf(document: NamedDocument): Wanted['live'] {
  const { active, activeVersion, activeVersionId, versionId } = document;
  if (active === undefined) return 'draft';
  if (!active) return 'off';
  if (activeVersionId && activeVersionId === versionId) return 'draft';
  if (isObject(activeVersion) && Array.isArray(activeVersion.nodes)) {
    return versionIn(activeVersion as unknown as Graph);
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

async function readOwn(ctx: Context, folder: string, manifest: Manifest): Promise<Archive> {
  const saved = await readBackup(ctx, folder, manifest);
  const workflows: Wanted[] = [];
  for (const { value, path } of saved.workflows) workflows.push(await toWanted(ctx, value, path, path));
  return { manifest, workflows, ...saved.resources };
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
  if (manifest) return readOwn(ctx, source, manifest);
  if (readdirSync(ctx.userPath(source, 'read')).some((name) => dataFolderPattern.test(name))) {
    throw damaged(`${source} has no ${manifestName}, so the backup in it was never finished or has lost it.`);
  }
  const names = documentNames(ctx, source);
  // Its ids and publish states are not in the files, so its references would be lost.
  const [pulled] = existsSync(ctx.userPath(join(source, lockName), 'read'))
    ? ['']
    : innerFolders(ctx, source, names);
  if (pulled !== undefined) {
    const message = `${join(source, pulled)} is a folder of pulled workflows, and not a backup.`;
    throw new CliError('usage', message, 'Use `n8nctl workflows apply --dir` for it.');
  }
  return readExport(
    ctx,
    names.map((name) => join(source, name)),
    source,
  );
}
