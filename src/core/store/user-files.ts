import { createReadStream, readFileSync, statSync } from 'node:fs';
import { addAbortSignal, type Readable } from 'node:stream';
import type { Context } from '../context.ts';
import { CliError, cancelledError, fileError } from '../errors.ts';
import { writeAtomically } from './atomic.ts';

/** Four times what n8n accepts in one request. */
export const largestInputBytes = 64 * 1024 * 1024;

export const inputName = (path: string): string => (path === '-' ? 'Standard input' : path);

function tooLarge(path: string, limit: number): CliError {
  const message = `${inputName(path)} is larger than the limit of ${limit / 1024 / 1024} MiB.`;
  return new CliError('usage', message, 'Split it, or check that it is the right file.', {
    code: 'too_large',
  });
}

/** A user's file, or standard input for `-`, as a stream that Ctrl-C ends. */
export function openUserFile(ctx: Context, path: string): Readable {
  if (path !== '-') return createReadStream(ctx.userPath(path, 'read'), { signal: ctx.signal });
  const stdin = ctx.stdin?.();
  if (!stdin)
    throw new CliError('usage', 'There is no standard input here.', 'Name a file, or pass the data itself.');
  if (stdin.isTTY) ctx.ui.note('Reading from the terminal. End with Ctrl-D.');
  return addAbortSignal(ctx.signal, stdin);
}

export async function readUserBytes(ctx: Context, path: string, limit = largestInputBytes): Promise<Buffer> {
  try {
    if (path !== '-') {
      const absolute = ctx.userPath(path, 'read');
      const stats = statSync(absolute);
      if (stats.size > limit) throw tooLarge(path, limit);
      if (stats.isFile()) return readFileSync(absolute);
    }
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of openUserFile(ctx, path)) {
      size += chunk.length;
      if (size > limit) throw tooLarge(path, limit);
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch (error) {
    throw ctx.signal.aborted ? cancelledError() : fileError(error, `read ${path}`);
  }
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** UTF-8 text without its BOM. */
export function decodeText(bytes: Uint8Array, name: string): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new CliError('usage', `${name} is not UTF-8 text.`, 'Save it again with the encoding UTF-8.', {
      code: 'unreadable',
    });
  }
}

export async function readUserFile(ctx: Context, path: string, limit?: number): Promise<string> {
  return decodeText(await readUserBytes(ctx, path, limit), inputName(path));
}

/** Writes a file where the user asked for one: atomically, within the path rules, and never in a dry run. */
export async function writeUserFile(ctx: Context, path: string, content: string | Buffer, mode?: number) {
  const absolute = ctx.userPath(path, 'write');
  await ctx.permit({ effect: 'read', summary: `write ${path}` });
  await writeAtomically(absolute, content, mode);
}
