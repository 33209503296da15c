import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { CliError, cancelledError, messageOf, systemCode } from '../../errors.ts';
import type { Env } from '../../surroundings.ts';
import { formatDuration, poll } from '../../time.ts';
import type { Result } from '../ledger/run.ts';
import type { Job } from './job.ts';
import { openStdio } from './stdio.ts';

export interface Program {
  argv: [string, ...string[]];
  cwd: string;
  env: Env;
  stdin: string;
  timeoutMs: number;
  captureChars: number;
  expectExitCode: number;
}

const graceMs = 2000;
/** Kept beyond the tail, so that a secret which the cut would split is still recognised. */
const maskMargin = 4096;

const groups = new Set<number>();
let undertaker: ChildProcess | undefined;

/**
 * Were n8nctl killed, its runs would go on with no timeout and outside the concurrency limit. So one shell
 * holds the current list of groups, and kills them when its input ends.
 */
function updateUndertaker(): void {
  if (!undertaker) {
    const script = 'while read -r line; do groups=$line; done; for id in $groups; do kill -9 -$id; done';
    const forget = () => {
      undertaker = undefined;
    };
    undertaker = spawn('/bin/sh', ['-c', script], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
    undertaker.on('error', forget).on('exit', forget).unref();
    (undertaker.stdin as Socket | null)?.on('error', () => {}).unref();
  }
  undertaker.stdin?.write(`${[...groups].join(' ')}\n`);
}

function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}

async function endGroup(pid: number): Promise<void> {
  signalGroup(pid, 'SIGTERM');
  const patience = { timeoutMs: graceMs, signal: new AbortController().signal };
  await poll(async () => !signalGroup(pid, 0) || undefined, patience);
  signalGroup(pid, 'SIGKILL');
}

function startFailure(error: unknown, { argv: [program], cwd }: Program): CliError {
  if (!existsSync(cwd))
    return new CliError('failed', `The folder ${cwd} does not exist.`, 'Create it, or change cwd.');
  if (systemCode(error) !== 'ENOENT')
    return new CliError('failed', `Cannot start ${program}: ${messageOf(error)}.`, 'Check the program.');
  return new CliError(
    'failed',
    `Cannot find ${program}.`,
    "Check PATH, which is short in cron's environment.",
  );
}

/** What has been written lately. */
function captureTail(output: Socket, length: number): () => string {
  let tail = '';
  output.setEncoding('utf8').on('data', (text: string) => {
    tail += text;
    if (tail.length > 2 * length) tail = tail.slice(-length);
  });
  return () => tail;
}

async function start(program: Program): Promise<{ child: ChildProcess; pid: number; stream: Socket }> {
  const { argv, cwd, env } = program;
  if (!undertaker) updateUndertaker();
  const { stdin, stdout, output } = openStdio(program.stdin);
  try {
    const child = spawn(argv[0], argv.slice(1), { cwd, env, detached: true, stdio: [stdin, stdout, stdout] });
    if (child.pid === undefined) throw (await once(child, 'error'))[0];
    groups.add(child.pid);
    updateUndertaker();
    return { child, pid: child.pid, stream: output };
  } catch (error) {
    output.destroy();
    throw startFailure(error, program);
  } finally {
    closeSync(stdin);
    closeSync(stdout);
  }
}

/** Runs a program in a process group of its own, all of which a timeout or the job's signal ends. */
export async function runProgram(program: Program, { signal, masks }: Job): Promise<Result> {
  const { timeoutMs, captureChars, expectExitCode } = program;
  if (signal.aborted) throw cancelledError();
  const { child, pid, stream } = await start(program);

  const tail = captureTail(stream, captureChars + maskMargin);
  const closed = new Promise((resolve) => stream.on('error', () => {}).on('close', resolve));
  let ending: Promise<void> | undefined;
  let timedOut: true | undefined;
  const end = () => {
    ending ??= endGroup(pid);
  };
  const timer = setTimeout(() => {
    timedOut = true;
    end();
  }, timeoutMs);
  signal.addEventListener('abort', end, { once: true });

  const [code, killedBy] = (await once(child, 'exit')) as [number | null, string | null];
  clearTimeout(timer);
  signal.removeEventListener('abort', end);
  // Something that it left in the background may hold the pipe open. One more turn reads what is in it.
  const letGo = setTimeout(() => setImmediate(() => stream.destroy()), 500);
  await closed;
  clearTimeout(letGo);
  await ending;
  groups.delete(pid);
  updateUndertaker();

  const output = captureChars > 0 ? masks.text(tail()).slice(-captureChars) : '';
  const result = { exitCode: code ?? undefined, timedOut, output };
  if (timedOut) return { ...result, error: `It timed out after ${formatDuration(timeoutMs)}.` };
  if (code === null || ending) return { ...result, error: `It was ended by ${killedBy ?? 'SIGTERM'}.` };
  if (code === expectExitCode) return result;
  return { ...result, error: `It exited with ${code}${expectExitCode ? `, not ${expectExitCode}` : ''}.` };
}
