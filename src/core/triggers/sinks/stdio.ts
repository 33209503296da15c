import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { constants, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CliError, fileError } from '../../errors.ts';

// What Node calls a pipe is a socket, and Linux cannot open one by name: `jq . /dev/stdin` and
// `echo x >/dev/stderr` would fail. So a program reads a file and writes to a FIFO, both already unlinked.

type Pipe = [reader: number, writer: number];

const pipes: Pipe[] = [];
/** Making them takes a process, so a busy daemon makes ever more at once. */
let batch = 4;
const largestBatch = 64;

function makePipes(): Pipe[] {
  const folder = mkdtempSync(join(tmpdir(), 'n8nctl-'));
  try {
    const paths = Array.from({ length: batch }, (_, index) => join(folder, String(index)));
    execFileSync('mkfifo', paths, { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` }, stdio: 'pipe' });
    batch = Math.min(batch * 2, largestBatch);
    return paths.map((path) => [
      openSync(path, constants.O_RDONLY | constants.O_NONBLOCK),
      openSync(path, 'w'),
    ]);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function openInput(text: string): number {
  const file = join(tmpdir(), `n8nctl-${randomUUID()}`);
  try {
    writeFileSync(file, text, { flag: 'wx', mode: 0o600 });
    return openSync(file, 'r');
  } finally {
    rmSync(file, { force: true });
  }
}

/** The caller closes `stdin` and `stdout` once the program has them, and reads `output`. */
export function openStdio(input: string): { stdin: number; stdout: number; output: Socket } {
  try {
    if (pipes.length === 0) pipes.push(...makePipes());
    const stdin = openInput(input);
    const [reader, stdout] = pipes.pop() as Pipe;
    return { stdin, stdout, output: new Socket({ fd: reader, readable: true, writable: false }) };
  } catch (error) {
    const { message } = fileError(error, `write to ${tmpdir()}`);
    throw new CliError('failed', message, 'Set TMPDIR to a folder that can be written.');
  }
}
