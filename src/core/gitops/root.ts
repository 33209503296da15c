import { existsSync } from 'node:fs';
import { dirname, join, posix, relative } from 'node:path';
import type { Context } from '../context.ts';

export const lockName = 'n8nctl.lock';

/** The nearest folder above a file that has a lock, or else the file's own. */
export function folderAround(ctx: Context, path: string): string {
  if (path === '-') return '.';
  const own = dirname(ctx.userPath(path, 'read'));
  for (let folder = own; ; folder = dirname(folder)) {
    if (existsSync(join(folder, lockName))) return join(dirname(path), relative(own, folder));
    if (folder === dirname(folder)) return dirname(path);
  }
}

/** Of the folders between `folder` and these files below it, those that have a lock of their own. */
export function innerFolders(ctx: Context, folder: string, names: readonly string[]): string[] {
  const between = new Set(names.map((name) => posix.dirname(name)));
  for (const inner of between) between.add(posix.dirname(inner));
  between.delete('.');
  return [...between].filter((inner) => existsSync(ctx.userPath(join(folder, inner, lockName), 'read')));
}
