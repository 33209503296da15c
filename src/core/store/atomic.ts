import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileError } from '../errors.ts';

export function makePrivateFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw fileError(error, `create the folder ${folder}`);
  }
}

/** Whatever happens, the path holds the old content or the new. Without `mode`, an existing file keeps its own. */
export async function writeAtomically(path: string, content: string | Buffer, mode?: number): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  try {
    mkdirSync(dirname(path), { recursive: true });
    await writeFileAtomic(path, content, mode === undefined ? {} : { mode });
  } catch (error) {
    throw fileError(error, `write ${path}`);
  }
}

/** An atomic write of a 0600 file in a 0700 folder. */
export async function writePrivateFile(path: string, content: string | Buffer): Promise<void> {
  makePrivateFolder(dirname(path));
  await writeAtomically(path, content, 0o600);
}
