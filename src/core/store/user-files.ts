import { createReadStream, readFileSync, statSync } from 'node:fs';
import type { Readable } from 'node:stream';
import type { Context } from '../context.ts';
import { CliError, cancelledError, fileError } from '../errors.ts';
import { type Content, writeTogether } from './atomic.ts';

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
function openUserFile(ctx: Context, path: string): Readable {
  if (path !== '-') return createReadStream(ctx.userPath(path, 'read'), { signal: ctx.signal });
  const stdin = ctx.stdin?.();
  if (!stdin)
    throw new CliError('usage', 'There is no standard input here.', 'Name a file, or pass the data itself.');
  if (stdin.isTTY) ctx.ui.note('Reading from the terminal. End with Ctrl-D.');
  return process.getBuiltinModule('node:stream').addAbortSignal(ctx.signal, stdin);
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

/** Writes files where the user asked for them: atomically, within the path rules, and never in a dry run. */
export async function writeUserFiles(ctx: Context, files: ReadonlyMap<string, Content>, mode?: number) {
  const placed = [...files].map(([path, content]) => [ctx.userPath(path, 'write'), content] as const);
  await ctx.permit({ effect: 'read', summary: `write ${[...files.keys()].join(', ')}` });
  writeTogether(placed, mode);
}

export const writeUserFile = (ctx: Context, path: string, content: Content, mode?: number) =>
  writeUserFiles(ctx, new Map([[path, content]]), mode);
