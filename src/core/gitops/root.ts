import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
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
