import {
  closeSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  mkdirSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { fileError } from '../errors.ts';
import { ownedName, removeAbandoned } from './owned.ts';

export type Content = string | Buffer;

export function makePrivateFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw fileError(error, `create the folder ${folder}`);
  }
}

const sweptFolders = new Set<string>();

/** A write that was killed leaves its draft, which may hold a key or end up in a commit. */
function removeOldDrafts(folder: string): void {
  if (sweptFolders.has(folder)) return;
  sweptFolders.add(folder);
  try {
    removeAbandoned(folder, 60 * 60_000);
  } catch {
    // They are another user's, or the folder cannot be listed.
  }
}

interface Draft {
  path: string;
  target: string;
}

// Not write-file-atomic: it ignores a short write, and so puts a cut file in place when the disk is full.
function writeDraft(drafts: Draft[], path: string, content: Content, mode: number | undefined): void {
  const old = statSync(path, { throwIfNoEntry: false });
  // A device or a pipe, such as /dev/stdout, is written to and never replaced.
  if (old && !old.isFile()) {
    writeFileSync(path, content);
    return;
  }
  if (!old) mkdirSync(dirname(path), { recursive: true });
  const target = old ? realpathSync(path) : path;
  removeOldDrafts(dirname(target));
  const draft = { path: join(dirname(target), ownedName()), target };
  const wantedMode = mode ?? old?.mode;
  const fd = openSync(draft.path, 'wx', wantedMode);
  drafts.push(draft);
  try {
    writeFileSync(fd, content);
    if (old && process.getuid?.() === 0) fchownSync(fd, old.uid, old.gid);
    if (wantedMode !== undefined) fchmodSync(fd, wantedMode);
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

/**
 * Whatever happens, each path holds its old content or the new, and none is replaced before all are on the disk.
 * Without `mode`, an existing file keeps its own.
 */
export function writeTogether(
  files: Iterable<readonly [path: string, content: Content]>,
  mode?: number,
): void {
  const drafts: Draft[] = [];
  let current = '';
  try {
    for (const [path, content] of files) {
      current = path;
      writeDraft(drafts, path, content, mode);
    }
    for (const { path, target } of drafts) {
      current = target;
      renameSync(path, target);
    }
  } catch (error) {
    for (const { path } of drafts) rmSync(path, { force: true });
    throw fileError(error, `write ${current}`);
  }
}

export async function writeAtomically(path: string, content: Content, mode?: number): Promise<void> {
  writeTogether([[path, content]], mode);
}

/** An atomic write of a 0600 file in a 0700 folder. */
export async function writePrivateFile(path: string, content: Content): Promise<void> {
  makePrivateFolder(dirname(path));
  await writeAtomically(path, content, 0o600);
}
