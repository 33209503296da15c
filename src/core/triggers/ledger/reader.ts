import { closeSync, fstatSync, openSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileError } from '../../errors.ts';
import { isObject, tryParseJson } from '../../json.ts';
import { stampOf } from '../../store/stamp.ts';
import { refuseNewerFormat } from '../../store/versioned.ts';
import type { Config } from '../config/types.ts';
import { readSpan, type Span, scanLines } from './lines.ts';
import { isAlive } from './presence.ts';
import { abandoned, type Run, serialOf } from './run.ts';
import { type Entry, type Kept, ledgerVersion, State } from './state.ts';

/** The ledger as it stands on disk. Reading needs no lock, since lines are only added, or the file replaced. */
export class LedgerReader {
  readonly folder: string;
  readonly file: string;
  state: State;
  /** A new value holds from the next time the file is rewritten. */
  keepRuns: number;
  protected fd: number | undefined;
  /** The end of the last complete line that `state` includes. */
  protected end = 0;

  constructor({ stateDir, keepRuns }: Pick<Config, 'stateDir' | 'keepRuns'>) {
    this.folder = stateDir;
    this.file = join(stateDir, 'ledger.jsonl');
    this.keepRuns = keepRuns;
    this.state = new State(keepRuns);
  }

  /** Takes in what other processes have written. Gives the size of the file, torn last line included. */
  catchUp(flags = 'r'): number {
    const stats = statSync(this.file, { throwIfNoEntry: false });
    const isSame = this.fd !== undefined && stats?.ino === fstatSync(this.fd).ino && stats.size >= this.end;
    if (!isSame) this.forget();
    if (!stats) return 0;
    this.fd ??= openSync(this.file, flags);
    if (stats.size === this.end) return stats.size;

    this.end = scanLines(this.fd, this.end, (text, span) => {
      const entry = tryParseJson(text);
      if (span.at === 0) refuseNewerFormat(entry, ledgerVersion, this.file);
      if (isObject(entry)) this.state.apply(entry as Entry, span);
    });
    return stats.size;
  }

  forget(): void {
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
    this.end = 0;
    this.state = new State(this.keepRuns);
  }

  protected textAt(span: Span): string {
    return readSpan(this.fd as number, span);
  }

  entryAt(span: Span): Entry & { run: Run; payload?: string; listing?: string } {
    return JSON.parse(this.textAt(span));
  }

  payloadOf({ payload }: Pick<Kept, 'payload'>): string | undefined {
    return payload && this.entryAt(payload).payload;
  }

  /** The run as it really is: one whose process has died is not running, whatever was last recorded. */
  current(run: Run): Run {
    return run.status === 'running' && !isAlive(this.folder, run.owner as string) ? abandoned(run) : run;
  }

  find(id: string): Pick<Kept, 'run' | 'payload'> | undefined {
    const open = this.state.open.get(id);
    if (open) return { ...open, run: this.current(open.run) };
    const serial = serialOf(id);
    for (const { finished, backlog } of this.state.sources.values()) {
      if (finished.has(id)) return finished.get(id);
      for (const span of backlog.newest()) {
        const run = span.serial === serial ? this.entryAt(span).run : undefined;
        if (run?.id === id) return { run, payload: span };
      }
    }
    return undefined;
  }
}

/** The console asks every second, so the last reading stays open until the file changes. */
let latest: { ledger: LedgerReader; config: Config; stamp: string } | undefined;

export function readLedger<T>(config: Config, read: (ledger: LedgerReader) => T): T {
  const ledger = new LedgerReader(config);
  const stamp = stampOf(ledger.file);
  if (stamp && latest?.stamp === stamp && latest.config === config) return read(latest.ledger);
  latest?.ledger.forget();
  latest = { ledger, config, stamp: '' };
  try {
    ledger.catchUp();
  } catch (error) {
    throw fileError(error, `read ${ledger.file}`);
  }
  latest.stamp = stamp;
  return read(ledger);
}
