import { realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Context } from '../../context.ts';

/** Where a trigger file is, and where its state goes unless it names a `stateDir`. */
export interface Place {
  file: string;
  ownFolder: string;
}

function withRealFolder(file: string): string {
  try {
    return join(realpathSync.native(dirname(file)), basename(file));
  } catch {
    return file;
  }
}

/** Each file has its own state, so that two projects may both call a source "tests". */
export function placeOf(named: string | undefined, ctx: Context): Place {
  const usual = withRealFolder(join(ctx.folders.config, 'triggers.yaml'));
  const file = named === undefined ? usual : withRealFolder(ctx.userPath(named, 'read'));
  const name =
    file === usual
      ? 'default'
      : process.getBuiltinModule('node:crypto').createHash('sha256').update(file).digest('hex').slice(0, 16);
  return { file, ownFolder: join(ctx.folders.state, 'triggers', name) };
}
