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

export function makePrivateFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw fileError(error, `create the folder ${folder}`);
  }
}

// Not write-file-atomic: it ignores a short write, and so puts a cut file in place when the disk is full.
function replaceFile(path: string, content: string | Buffer, mode: number | undefined): void {
  const old = statSync(path, { throwIfNoEntry: false });
  // A device or a pipe, such as /dev/stdout, is written to and never replaced.
  if (old && !old.isFile()) {
    writeFileSync(path, content);
    return;
  }
  const target = old ? realpathSync(path) : path;
  const draft = join(dirname(target), `.n8nctl-${process.pid}-${Math.random().toString(36).slice(2)}.tmp`);
  const wantedMode = mode ?? old?.mode;
  const fd = openSync(draft, 'wx', wantedMode);
  try {
    try {
      writeFileSync(fd, content);
      if (old && process.getuid?.() === 0) fchownSync(fd, old.uid, old.gid);
      if (wantedMode !== undefined) fchmodSync(fd, wantedMode);
      fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
    renameSync(draft, target);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** Whatever happens, the path holds the old content or the new. Without `mode`, an existing file keeps its own. */
export async function writeAtomically(path: string, content: string | Buffer, mode?: number): Promise<void> {
  try {
    mkdirSync(dirname(path), { recursive: true });
    replaceFile(path, content, mode);
  } catch (error) {
    throw fileError(error, `write ${path}`);
  }
}

/** An atomic write of a 0600 file in a 0700 folder. */
export async function writePrivateFile(path: string, content: string | Buffer): Promise<void> {
  makePrivateFolder(dirname(path));
  await writeAtomically(path, content, 0o600);
}
