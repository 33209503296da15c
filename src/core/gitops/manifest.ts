import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../context.ts';
import type { DataTable } from '../data-tables/tables.ts';
import { parseJson } from '../documents.ts';
import { CliError, isError } from '../errors.ts';
import { readUserFile } from '../store/user-files.ts';
import { refuseNewerFormat } from '../store/versioned.ts';
import isManifest from './manifest.schema.json?validator';

export const manifestName = 'manifest.json';
export const backupVersion = 1;

/** Each backup has a folder of its own, so that replacing the manifest is the one step that switches to it. */
export const dataFolderPattern = /^data-\d{8}T\d{9}Z$/;

/** Something that the server would not give. */
export interface Gap {
  part: 'tags' | 'variables' | 'credentials' | 'tables';
  reason: string;
}

/** Whether the version, the licence or the scopes of a good key keep a part of the instance closed. */
export const isWithheld = (error: unknown): error is CliError =>
  isError(error, 'denied') && error.code !== 'unauthorized' && error.code !== 'key_expired';

export interface Manifest {
  version: typeof backupVersion;
  kind: 'n8nctl-backup';
  instance: string;
  createdAt: string;
  folder: string;
  counts: Record<string, number>;
  gaps: Gap[];
  /** The SHA-256 of each file, by its path below `folder`. */
  files: Record<string, string>;
}

export interface SavedTable extends Pick<DataTable, 'id' | 'name' | 'columns'> {
  rows: number;
  /** Holds a row on each line. */
  file: string;
}

export interface SavedVariable {
  key: string;
  value: string;
  /** The name of its project, unless it is global. */
  project?: string | undefined;
}

/** Undefined where the folder has none. */
export async function readManifest(ctx: Context, folder: string): Promise<Manifest | undefined> {
  const path = join(folder, manifestName);
  if (!existsSync(ctx.userPath(path, 'read'))) return undefined;
  const manifest = await parseJson(await readUserFile(ctx, path), path);
  refuseNewerFormat(manifest, backupVersion, path);
  if (isManifest(manifest)) return manifest as Manifest;
  throw new CliError(
    'usage',
    `${path} is not the manifest of an n8nctl backup, or is damaged.`,
    'Name another folder.',
    {
      code: 'unreadable',
    },
  );
}
