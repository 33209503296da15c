import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Socket } from 'node:net';
import { CliError, cancelledError, messageOf, systemCode } from '../../errors.ts';
import type { Env } from '../../surroundings.ts';
import { formatDuration, poll } from '../../time.ts';
import type { Result } from '../ledger/run.ts';
import type { Job } from './job.ts';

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

/** What the child has written to stdout and stderr lately. */
function captureTail(child: ChildProcess, length: number): () => string {
  let tail = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding('utf8').on('data', (text: string) => {
      tail += text;
      if (tail.length > 2 * length) tail = tail.slice(-length);
    });
  }
  return () => tail;
}

/** Runs a program in a process group of its own, all of which a timeout or the job's signal ends. */
export async function runProgram(program: Program, { signal, masks }: Job): Promise<Result> {
  const { argv, cwd, env, timeoutMs, captureChars, expectExitCode } = program;
  if (signal.aborted) throw cancelledError();
  if (!undertaker) updateUndertaker();
  const child = spawn(argv[0], argv.slice(1), { cwd, env, detached: true });
  const { pid } = child;
  if (pid === undefined) throw startFailure((await once(child, 'error'))[0], program);
  groups.add(pid);
  updateUndertaker();

  const tail = captureTail(child, captureChars + maskMargin);
  child.stdin.on('error', () => {}).end(program.stdin);
  let ending: Promise<void> | undefined;
  let timedOut: true | undefined;
  const end = () => {
    ending ??= endGroup(pid);
  };
  let timer = setTimeout(() => {
    timedOut = true;
    end();
  }, timeoutMs);
  signal.addEventListener('abort', end, { once: true });

  child.on('exit', () => {
    clearTimeout(timer);
    // Something that it left in the background may hold the pipes open. One more turn reads what is in them.
    const letGo = () => [child.stdout, child.stderr].map((stream) => stream.destroy());
    timer = setTimeout(() => setImmediate(letGo), 500);
  });
  const [code, killedBy] = (await once(child, 'close')) as [number | null, string | null];
  clearTimeout(timer);
  signal.removeEventListener('abort', end);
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
