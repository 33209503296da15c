import {
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
} from 'node:fs';
import { dirname, join, parse } from 'node:path';
import type { Context } from '../context.ts';
import { fileError } from '../errors.ts';
import type { NamedDocument } from '../plan/types.ts';
import { readUserFile, writeUserFiles } from '../store/user-files.ts';
import { documentEnding, sameStem, type WorkflowFile } from './folder.ts';
import { documentText, formatOf, hasComments, type Layout } from './layout.ts';
import { parameterText, type SideFile, splitSideFiles } from './side-files.ts';

export function hasLayout({ path, sideFiles, document }: WorkflowFile, layout: Partial<Layout>): boolean {
  if (layout.format !== undefined && layout.format !== formatOf(path)) return false;
  if (layout.sideFiles === undefined) return true;
  return layout.sideFiles ? splitSideFiles(document, '', sideFiles).files.size === 0 : sideFiles.length === 0;
}

export const holdsComments = async (ctx: Context, { path }: WorkflowFile): Promise<boolean> =>
  formatOf(path) === 'yaml' && hasComments(await readUserFile(ctx, path));

/** The path of a workflow's file in this format. */
export const pathIn = (format: Layout['format'], folder: string, key: string, old?: WorkflowFile): string =>
  old && formatOf(old.path) === format
    ? old.path
    : `${old ? old.path.replace(documentEnding, '') : join(folder, key)}.${format}`;

function removeSideFiles(ctx: Context, sideFiles: readonly SideFile[]): void {
  for (const { path } of sideFiles.filter(({ isOwn }) => isOwn)) {
    const absolute = ctx.userPath(path, 'write');
    rmSync(absolute, { force: true });
    if (readdirSync(dirname(absolute)).length === 0) rmdirSync(dirname(absolute));
  }
}

export function removeWorkflowFile(ctx: Context, { path, sideFiles }: WorkflowFile): void {
  rmSync(ctx.userPath(path, 'write'));
  removeSideFiles(ctx, sideFiles);
}

function move(ctx: Context, from: string, to: string): void {
  if (from === to) return;
  try {
    renameSync(ctx.userPath(from, 'write'), ctx.userPath(to, 'write'));
  } catch (error) {
    throw fileError(error, `rename ${from}`);
  }
}

/** Writes a workflow and its side files, and then removes what is left of the `old` ones. */
export async function writeWorkflowFile(
  ctx: Context,
  path: string,
  whole: NamedDocument,
  withSideFiles: boolean,
  old?: WorkflowFile,
) {
  if (old && old.path !== path && existsSync(ctx.userPath(path, 'write'))) throw sameStem(old.path, path);
  const held = old?.sideFiles ?? [];

  /** A file that a deleted workflow file has left behind is taken up again, unless it has been edited. */
  function isFree(name: string, text: string): boolean {
    const absolute = ctx.userPath(join(dirname(path), name), 'write');
    const stats = statSync(absolute, { throwIfNoEntry: false });
    if (!stats) return true;
    const real = realpathSync.native(absolute);
    if (!stats.isFile() || held.some((side) => side.real === real)) return false;
    return parameterText(new TextDecoder().decode(readFileSync(absolute))) === text;
  }
  const split = withSideFiles ? splitSideFiles(whole, parse(path).name, held, isFree) : undefined;

  const texts = new Map<string, string>();
  for (const [name, text] of split?.files ?? []) texts.set(join(dirname(path), name), `${text}\n`);
  for (const [side, text] of split?.kept ?? []) if (text !== side.text) texts.set(side.path, `${text}\n`);
  const text = await documentText(split?.document ?? whole, formatOf(path));

  // JSON is YAML too. Replaced under its YAML name, the workflow is at each moment in one file that can be read.
  const from = old?.path ?? path;
  const place = formatOf(from) === 'yaml' ? from : path;
  move(ctx, from, place);
  await writeUserFiles(ctx, texts.set(place, text));
  move(ctx, place, path);
  removeSideFiles(
    ctx,
    held.filter((side) => !split?.kept.has(side)),
  );
}
