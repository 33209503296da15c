import { closeSync, fdatasync, fsyncSync, ftruncateSync, openSync, renameSync, rmSync } from 'node:fs';
import { promisify } from 'node:util';
import { fileError } from '../../errors.ts';
import { stampOf } from '../../store/stamp.ts';
import type { Config } from '../config/types.ts';
import { LineWriter, type Span } from './lines.ts';
import { exclusively } from './lock.ts';
import { Presence } from './presence.ts';
import { LedgerReader } from './reader.ts';
import { type Entry, State } from './state.ts';

interface Transaction {
  work(): unknown;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

/** The file is rewritten once it holds twice what it needs, and this much more. */
const slackBytes = 256 * 1024;
const syncData = promisify(fdatasync);

function syncFolder(folder: string): void {
  const fd = openSync(folder, 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

/** A ledger that this process writes to, beside any number of others. */
export class Ledger extends LedgerReader {
  readonly presence: Presence;
  /** The file's stamp as of the last transaction. */
  stamp = '';
  /** False from a failed write until one succeeds. */
  isWritable = true;
  readonly #waiting: Transaction[] = [];
  readonly #waitingLast: Transaction[] = [];
  #committing: Promise<void> | undefined;
  #writer: LineWriter | undefined;
  #weighedAt = 0;

  constructor(config: Pick<Config, 'stateDir' | 'keepRuns'>) {
    super(config);
    this.presence = new Presence(this.folder);
  }

  /**
   * Runs `work` on the latest state with the lock held, and resolves once what it recorded is on disk.
   * Transactions that arrive during one fsync share the next, with those marked `last` at the end.
   */
  transact<T>(work: () => T, order?: 'last'): Promise<T> {
    return new Promise((resolve, reject) => {
      (order ? this.#waitingLast : this.#waiting).push({ work, resolve, reject });
      this.#committing ??= this.#commitAll();
    });
  }

  /** Only inside a transaction. */
  record(entry: Entry): void {
    this.state.apply(entry, (this.#writer as LineWriter).add(entry));
  }

  hasChanged(): boolean {
    return stampOf(this.file) !== this.stamp;
  }

  async close(): Promise<void> {
    await this.#committing;
    this.presence.leave();
    this.forget();
  }

  protected override textAt(span: Span): string {
    return this.#writer?.unwritten(span) ?? super.textAt(span);
  }

  async #commitAll(): Promise<void> {
    do {
      // Lets the requests that have already arrived join in.
      await new Promise(setImmediate);
      let batch: Transaction[] | undefined;
      try {
        const { results, wrote } = await exclusively(this.folder, this.presence, () => {
          batch = this.#takeWaiting();
          return this.#commit(batch);
        });
        if (wrote) await syncData(this.fd as number);
        this.isWritable ||= wrote;
        for (const [index, { resolve }] of (batch ?? []).entries()) resolve(results[index]);
      } catch (error) {
        // The state may hold entries that the file does not.
        this.forget();
        this.stamp = '';
        this.isWritable = false;
        for (const { reject } of batch ?? this.#takeWaiting()) reject(fileError(error, `write ${this.file}`));
      }
    } while (this.#waiting.length + this.#waitingLast.length > 0);
    this.#committing = undefined;
  }

  #takeWaiting(): Transaction[] {
    return this.#waiting.splice(0).concat(this.#waitingLast.splice(0));
  }

  #commit(batch: Transaction[]) {
    const size = this.catchUp('r+');
    if (this.end === 0) this.#rewrite();
    else if (size > this.end) ftruncateSync(this.fd as number, this.end);

    const writer = new LineWriter(this.end);
    this.#writer = writer;
    const results = batch.map(({ work, reject }) => {
      try {
        return work();
      } catch (error) {
        return reject(error);
      }
    });
    this.#writer = undefined;

    const wrote = writer.unwrittenBytes > 0;
    try {
      writer.writeTo(this.fd as number);
    } catch (error) {
      // What is refused must not run later.
      ftruncateSync(this.fd as number, this.end);
      throw error;
    }
    this.end = writer.end;
    this.#compactIfWasteful();
    this.stamp = stampOf(this.file);
    return { results, wrote };
  }

  #compactIfWasteful(): void {
    // Weighing visits every run and key, so it waits for growth in proportion.
    if (Math.abs(this.end - this.#weighedAt) < Math.max(slackBytes, this.end / 8)) return;
    try {
      if (this.end > 2 * this.state.weigh() + slackBytes) this.#rewrite();
    } catch {
      // Without room for a copy, the longer file serves as well.
    }
    this.#weighedAt = this.end;
  }

  #rewrite(): void {
    const draft = `${this.file}.new`;
    const fd = openSync(draft, 'w+', 0o600);
    const state = new State(this.keepRuns, this.state.keys);
    const writer = new LineWriter(0);
    try {
      for (const entry of this.state.entries((span) => this.entryAt(span))) {
        state.apply(entry, writer.add(entry));
        if (writer.unwrittenBytes > slackBytes) writer.writeTo(fd);
      }
      writer.writeTo(fd);
      fsyncSync(fd);
      renameSync(draft, this.file);
    } catch (error) {
      closeSync(fd);
      rmSync(draft, { force: true });
      throw error;
    }
    this.forget();
    Object.assign(this, { fd, state, end: writer.end });
    syncFolder(this.folder);
  }
}

export async function withLedger<T>(config: Config, work: (ledger: Ledger) => Promise<T>): Promise<T> {
  const ledger = new Ledger(config);
  try {
    return await work(ledger);
  } finally {
    await ledger.close();
  }
}
