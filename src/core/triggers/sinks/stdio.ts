import { execFileSync } from 'node:child_process';
import { constants, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CliError, fileError } from '../../errors.ts';

// What Node calls a pipe is a socket, and Linux cannot open one by name: `jq . /dev/stdin` and
// `echo x >/dev/stderr` would fail. So a program reads a file and writes to a FIFO, both already unlinked.

type Pipe = [reader: number, writer: number];

/** Making them takes a process, so they are made by the dozen. */
const batch = 12;
const pipes: Pipe[] = [];

function makePipes(folder: string): Pipe[] {
  const paths = Array.from({ length: batch }, (_, index) => join(folder, String(index)));
  execFileSync('mkfifo', paths, { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` }, stdio: 'pipe' });
  return paths.map((path) => [
    openSync(path, constants.O_RDONLY | constants.O_NONBLOCK),
    openSync(path, 'w'),
  ]);
}

/** The caller closes `stdin` and `stdout` once the program has them, and reads `output`. */
export function openStdio(input: string): { stdin: number; stdout: number; output: Socket } {
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(tmpdir(), 'n8nctl-'));
    if (pipes.length === 0) pipes.push(...makePipes(folder));
    const file = join(folder, 'input');
    writeFileSync(file, input, { mode: 0o600 });
    const stdin = openSync(file, 'r');
    const [reader, stdout] = pipes.pop() as Pipe;
    return { stdin, stdout, output: new Socket({ fd: reader, readable: true, writable: false }) };
  } catch (error) {
    const { message } = fileError(error, `write to ${tmpdir()}`);
    throw new CliError('failed', message, 'Set TMPDIR to a folder that can be written.');
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
