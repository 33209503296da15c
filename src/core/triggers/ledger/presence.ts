import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { systemCode } from '../../errors.ts';
import { makePrivateFolder } from '../../store/atomic.ts';
import { processSpace } from '../../store/owned.ts';

// An owner is one writer of a ledger, named `pid.start.namespace.serial`. It keeps a file of that name in
// processes/. One in our own process namespace is looked up; one in another container must keep its file fresh.

const heartbeatMs = 5000;
const silenceMs = 30_000;
const isLinux = process.platform === 'linux';

const folderOf = (stateDir: string) => join(stateDir, 'processes');

function attempt<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

/** Throws where there is no such process. */
function linuxStartOf(pid: string): string | undefined {
  const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields[0] === 'Z' ? undefined : fields[19];
}

function isRunning(pid: string, start: string): boolean {
  try {
    if (isLinux) return linuxStartOf(pid) === start;
    return Number(start) > Date.now() - uptime() * 1000 && process.kill(Number(pid), 0);
  } catch (error) {
    // Not being able to look, as when file handles run out, proves nothing.
    return systemCode(error) !== 'ENOENT' && systemCode(error) !== 'ESRCH';
  }
}

export function isAlive(stateDir: string, owner: string): boolean {
  const file = statSync(join(folderOf(stateDir), owner), { throwIfNoEntry: false });
  if (!file) return false;
  const [pid = '', start = '', itsNamespace] = owner.split('.');
  return itsNamespace === processSpace() ? isRunning(pid, start) : Date.now() - file.mtimeMs < silenceMs;
}

const ownersIn = (stateDir: string) => attempt(() => readdirSync(folderOf(stateDir))) ?? [];

export function daemonsOf(stateDir: string): { pid: number; url: string }[] {
  return ownersIn(stateDir).flatMap((owner) => {
    const url = attempt(() => readFileSync(join(folderOf(stateDir), owner), 'utf8'));
    return url && isAlive(stateDir, owner) ? { pid: Number.parseInt(owner, 10), url } : [];
  });
}

let serial = 0;

export class Presence {
  readonly owner: string;
  readonly #stateDir: string;
  readonly #heartbeat: NodeJS.Timeout;
  #url = '';

  constructor(stateDir: string) {
    const start = isLinux ? linuxStartOf('self') : Date.now();
    this.owner = [process.pid, start, processSpace(), ++serial].join('.');
    this.#stateDir = stateDir;
    this.show();
    for (const other of ownersIn(stateDir)) if (!isAlive(stateDir, other)) this.#remove(other);
    this.#heartbeat = setInterval(() => attempt(() => this.show()), heartbeatMs).unref();
  }

  /** A daemon gives its address. */
  show(url = this.#url): void {
    this.#url = url;
    makePrivateFolder(folderOf(this.#stateDir));
    writeFileSync(join(folderOf(this.#stateDir), this.owner), url, { mode: 0o600 });
  }

  leave(): void {
    clearInterval(this.#heartbeat);
    this.#remove(this.owner);
  }

  #remove(owner: string): void {
    rmSync(join(folderOf(this.#stateDir), owner), { force: true });
  }
}
