import type { Context } from '../context.ts';
import { type CliError, cancelledError, toCliError } from '../errors.ts';
import { sleep } from '../time.ts';
import { admit, fullBecause, heldBecause, type Occasion, overlapsBecause } from './admission.ts';
import type { Appetite } from './claim.ts';
import type { Config, Source, WatchSource } from './config/types.ts';
import { noteIdle } from './idle.ts';
import { withLedger } from './ledger/ledger.ts';
import { daemonsOf, isAlive } from './ledger/presence.ts';
import { isOpen, type Run } from './ledger/run.ts';
import { describeResult } from './reports.ts';
import { Runner } from './runner.ts';
import { admitDue } from './sources/due.ts';
import { admitChanges, scan, watchesOf } from './sources/listing.ts';

const tickMs = 40;
/** How long a start from cron waits for a slot or a backoff. By then the next start takes over. */
const lingerMs = 55_000;

interface Shift {
  runner: Runner;
  /** The latest of each run that this process has dealt with. */
  results: Map<string, Run>;
  /** Runs until nothing is in hand and `isWaiting` says no. */
  work(isWaiting: () => boolean): Promise<void>;
}

function withShift<T>(config: Config, ctx: Context, appetite: Appetite, use: (shift: Shift) => Promise<T>) {
  return withLedger(config, async (ledger) => {
    const results = new Map<string, Run>();
    let failure: CliError | undefined;
    const runner = new Runner(ledger, config, ctx, appetite, {
      onResult(run) {
        results.set(run.id, run);
        if (isOpen(run)) ctx.ui.note(describeResult(run));
      },
      onError(error) {
        failure = error;
      },
    });

    async function work(isWaiting: () => boolean): Promise<void> {
      await runner.step();
      while (runner.isBusy || isWaiting()) {
        if (failure || ctx.signal.aborted) break;
        await runner.pause(tickMs);
        if (runner.hasNews()) await runner.step();
      }
      if (ctx.signal.aborted) throw cancelledError();
      if (failure) throw failure;
    }

    try {
      return await use({ runner, results, work });
    } finally {
      await runner.drain(0);
    }
  });
}

export interface Firing extends Pick<Occasion, 'cause' | 'retryOf'> {
  payload: string;
  /** Also when the source is disabled, paused or in its quiet hours. */
  force: boolean | undefined;
}

/** Fires one source in this process, and gives the run once it has ended. */
export function fire(config: Config, source: Source, firing: Firing, ctx: Context): Promise<Run> {
  return withShift(config, ctx, 'own', async ({ runner, results, work }) => {
    const { ledger } = runner;
    const payload = runner.masks.payload(firing.payload);
    const queued = await runner.submit(() => {
      const { state, presence } = ledger;
      if (source.overlap === 'skip') withdrawOrphans(runner, source);
      const held = firing.force ? undefined : heldBecause(state, source, Date.now());
      const reason = held ?? overlapsBecause(ledger, source) ?? fullBecause(state, config);
      return admit(ledger, source, { ...firing, payload, owner: presence.owner }, reason);
    });
    const latest = () => results.get(queued.id) ?? queued;
    const progress = ctx.ui.progress(source.id);
    try {
      await work(() => {
        progress.update(`Waiting for a turn to run ${source.id}`);
        return isOpen(latest()) && ledger.state.open.has(queued.id);
      });
      return latest();
    } finally {
      progress.stop();
      // Left in the queue, it would be run later by someone else.
      if (ctx.signal.aborted)
        await runner.drain(0).then(() => ledger.transact(() => withdraw(runner, queued.id)));
    }
  });
}

function withdraw({ ledger }: Runner, id: string, reason = 'It was cancelled while it waited.'): void {
  const run = ledger.state.open.get(id)?.run;
  const status = run?.attempt ? 'interrupted' : 'skipped';
  if (run) ledger.record({ run: { ...run, status, reason } });
}

/** Without a daemon or cron, a run whose caller was killed while it waited would overlap with every later one. */
function withdrawOrphans(runner: Runner, { id }: Source): void {
  const { state, folder } = runner.ledger;
  for (const { run } of [...state.open.values()]) {
    if (run.source === id && run.status === 'queued' && run.owner && !isAlive(folder, run.owner))
      withdraw(runner, run.id, 'The process that queued it has ended, and a later run took its place.');
  }
}

/** Fires a watch whose files have changed and then stay as they are. Gives their stamps once that is recorded. */
async function lookOnce(source: WatchSource, runner: Runner, admitted: Run[], ctx: Context) {
  const { ledger, config } = runner;
  const { text, stamps } = scan(source, config);
  let look = await runner.submit(() => admitChanges(ledger, config, source, ''));
  if (!look.isSettled) {
    await sleep(source.debounceMs, ctx.signal);
    const expected = look.text;
    look = await runner.submit(() => admitChanges(ledger, config, source, expected));
  }
  if (look.run) admitted.push(look.run);
  return look.isSettled && look.text === text ? stamps : undefined;
}

/** Fires what has become due, runs what is waiting, and gives the runs that this process dealt with. */
export function fireDue(config: Config, ctx: Context): Promise<Run[]> {
  // A daemon sees to deliveries, and has the environment that they need.
  const hasDaemon = daemonsOf(config.stateDir).length > 0;
  return withShift(config, ctx, hasDaemon ? 'shared' : 'everything', async ({ runner, results, work }) => {
    const { ledger } = runner;
    const { runs: admitted, nextAt } = await runner.submit(() => admitDue(ledger, config, Date.now()));
    const looks = (hasDaemon ? [] : watchesOf(config)).map((source) =>
      lookOnce(source, runner, admitted, ctx).catch((thrown) => {
        const { message, hint } = toCliError(thrown);
        if (!ctx.signal.aborted) ctx.ui.warn(`${source.id}: ${message} ${hint}`);
        ctx.exitAs('failed');
        return undefined;
      }),
    );
    const watched = await Promise.all(looks);

    const deadline = Date.now() + lingerMs;
    const isLeft = ({ id, source }: Run) => {
      const run = ledger.find(id)?.run;
      return run?.status === 'queued' && (run.notBefore ?? 0) < deadline && !ledger.state.isPaused(source);
    };
    await work(() => Date.now() < deadline && [...admitted, ...results.values()].filter(isOpen).some(isLeft));

    const { open, sources } = ledger.state;
    const isEmpty = open.size === 0 && [...sources.values()].every(({ backlog }) => backlog.length === 0);
    const seesAll = watched.length === watchesOf(config).length && watched.every(Boolean);
    if (isEmpty && seesAll) {
      const stamps = { [config.file]: config.stamp, [ledger.file]: ledger.stamp };
      noteIdle(config, ctx.env, nextAt, Object.assign(stamps, ...watched));
    }
    return [...admitted.filter((run) => !isOpen(run)), ...results.values()];
  });
}
