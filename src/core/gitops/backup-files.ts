import { createHash } from 'node:crypto';
import { linkSync, lstatSync, readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileError } from '../errors.ts';
import { makePrivateFolder } from '../store/atomic.ts';

/** Gives a private file that holds these bytes a second name. That spares the disk a write and a removal. */
function linkIfSame(old: string, path: string, bytes: Buffer): boolean {
  try {
    const stats = lstatSync(old);
    if (!stats.isFile() || stats.mode & 0o077 || !bytes.equals(readFileSync(old))) return false;
    linkSync(old, path);
    return true;
  } catch {
    return false;
  }
}

/** Writes a new private file through to the disk. */
async function writeDurably(path: string, parts: AsyncIterable<Buffer> | Buffer[]): Promise<void> {
  try {
    const file = await open(path, 'wx', 0o600);
    try {
      for await (const part of parts) await file.appendFile(part);
      await file.sync();
    } finally {
      await file.close();
    }
  } catch (error) {
    throw fileError(error, `write ${path}`);
  }
}

/** Fills the folder of a new backup, and keeps the SHA-256 of each file. `last` is the folder that it replaces. */
export function backupFiles(folder: string, last: string | undefined) {
  const checksums = new Map<string, string>();
  function place(name: string): string {
    makePrivateFolder(dirname(join(folder, name)));
    return join(folder, name);
  }
  return {
    checksums,
    async write(name: string, text: string): Promise<void> {
      const [path, bytes] = [place(name), Buffer.from(text)];
      if (!last || !linkIfSame(join(last, name), path, bytes)) await writeDurably(path, [bytes]);
      checksums.set(name, createHash('sha256').update(bytes).digest('hex'));
    },
    async stream(name: string, texts: AsyncIterable<string>): Promise<void> {
      const hash = createHash('sha256');
      async function* hashed() {
        for await (const text of texts) {
          hash.update(text);
          yield Buffer.from(text);
        }
      }
      await writeDurably(place(name), hashed());
      checksums.set(name, hash.digest('hex'));
    },
  };
}
