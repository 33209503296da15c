import type { Context } from '../context.ts';
import { CliError, toCliError } from '../errors.ts';
import { stampOf } from '../store/stamp.ts';
import { count } from '../text.ts';
import { formatDuration, longestTimerMs, sleep } from '../time.ts';
import { loadConfig } from './config/load.ts';
import type { Config } from './config/types.ts';
import { warningsOf } from './config/warnings.ts';
import type { Ledger } from './ledger/ledger.ts';
import { isFailure, type Run } from './ledger/run.ts';
import { describeResult } from './reports.ts';
import { Runner } from './runner.ts';
import { admitDue } from './sources/due.ts';
import { type Address, startListener } from './sources/listener.ts';
import { watchesOf } from './sources/listing.ts';

const tickMs = 100;
/** Schedules are looked at this often even when none is due, in case the clock was set. */
const longestWaitMs = 60_000;
const repeatWarningMs = 60_000;

/** Runs every source of one file until the call is cancelled. */
export class Daemon {
  readonly #ctx: Context;
  readonly #runner: Runner;
  readonly #watchers = new Map<string, () => Promise<void>>();
  readonly #warnedAt = new Map<string, number>();
  #stamps: { loaded: string; seen: string };
  #dueAt = 0;

  constructor(ledger: Ledger, config: Config, ctx: Context) {
    this.#ctx = ctx;
    this.#stamps = { loaded: config.stamp, seen: config.stamp };
    const observer = { onResult: this.#report.bind(this), onError: this.#warn.bind(this) };
    this.#runner = new Runner(ledger, config, ctx, 'everything', observer);
  }

  async serve(address: Address, drainMs: number): Promise<void> {
    const runner = this.#runner;
    const { ui, env, signal } = this.#ctx;
    // A ledger that cannot be written is better found now than at the first delivery.
    await runner.ledger.transact(() => {});
    let listener: Awaited<ReturnType<typeof startListener>> | undefined;
    const health = () => this.#health();
    try {
      listener = await startListener(address, { runner, env, health });
      await this.#applyConfig();
      runner.ledger.presence.show(listener.url);
      ui.note(`Listening on ${listener.url}, with ${count(runner.config.sources.size, 'source')}.`);
      while (!signal.aborted) {
        await this.#tick();
        await sleep(Math.max(Math.min(tickMs, this.#dueAt - Date.now()), 1), signal).catch(() => {});
      }
      if (runner.isBusy) ui.note(`Stopping. Runs in progress have ${formatDuration(drainMs)} to end.`);
    } finally {
      const stopped = [...this.#watchers.values()].map((stop) => stop());
      await Promise.all([runner.drain(Math.min(drainMs, longestTimerMs)), listener?.close(), ...stopped]);
    }
  }

  async #tick(): Promise<void> {
    const runner = this.#runner;
    await this.#reloadIfChanged();
    const untilDue = this.#dueAt - Date.now();
    if (untilDue <= 0 || untilDue > longestWaitMs) {
      const nextAt = await runner
        .submit(() => admitDue(runner.ledger, runner.config, Date.now()))
        .then(
          (due) => due.nextAt,
          () => Date.now() + 1000,
        );
      this.#dueAt = Math.min(nextAt, Date.now() + longestWaitMs);
    } else if (runner.hasNews()) await runner.step();
  }

  async #reloadIfChanged(): Promise<void> {
    const { file } = this.#runner.config;
    const { loaded, seen } = this.#stamps;
    const stamp = stampOf(file);
    this.#stamps.seen = stamp;
    // The same stamp twice over, so that a file that is still being written is not taken for the whole.
    if (stamp === loaded || stamp !== seen) return;
    this.#stamps.loaded = stamp;
    try {
      const config = await loadConfig(this.#runner.config);
      if (config.stateDir !== this.#runner.config.stateDir)
        throw new CliError('usage', 'stateDir has changed.', 'Restart `trigger serve` to use it.');
      this.#runner.reconfigure(config);
      await this.#applyConfig();
      this.#ctx.ui.note(`Reloaded ${file}, with ${count(config.sources.size, 'source')}.`);
    } catch (thrown) {
      const { message, hint } = toCliError(thrown);
      this.#ctx.ui.warn(`Not reloaded; the earlier configuration stays in use. ${message} ${hint}`);
    }
  }

  async #applyConfig(): Promise<void> {
    const { config } = this.#runner;
    const ids = [...config.sources.keys()];
    for (const { at, message, suggestion } of warningsOf(config, this.#ctx.env))
      this.#ctx.ui.warn(`"${ids[Number(at[1])]}" ${message}. ${suggestion}`);
    this.#dueAt = 0;

    const wanted = new Map(watchesOf(config).map((source) => [JSON.stringify(source), source]));
    for (const [key, stop] of this.#watchers) {
      if (wanted.delete(key)) continue;
      this.#watchers.delete(key);
      await stop();
    }
    for (const [key, source] of wanted) {
      const { startWatcher } = await import('./sources/watcher.ts');
      this.#watchers.set(key, await startWatcher(source, this.#runner, this.#warn.bind(this)));
    }
  }

  #health() {
    const { config, ledger } = this.#runner;
    const failing = [...config.sources.keys()].filter((id) => ledger.state.of(id).facts.failuresInARow > 0);
    const { paused } = ledger.state;
    const state = ledger.isWritable ? 'ready' : 'unwritable';
    return { ok: ledger.isWritable, state, paused, sources: config.sources.size, failed: failing.length };
  }

  #report(run: Run): void {
    const { ui } = this.#ctx;
    if (isFailure(run) || run.error) ui.warn(describeResult(run));
    else ui.debug(describeResult(run));
  }

  #warn(thrown: unknown): void {
    const { message, hint } = toCliError(thrown);
    if (Date.now() - (this.#warnedAt.get(message) ?? 0) < repeatWarningMs) return;
    this.#warnedAt.set(message, Date.now());
    this.#ctx.ui.warn(`${message} ${hint}`);
  }
}
