import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { findSource, loadConfig } from '../../core/triggers/config/load.ts';
import { placeOf } from '../../core/triggers/config/place.ts';
import { type Ledger, withLedger } from '../../core/triggers/ledger/ledger.ts';

interface PauseInput {
  id: string | undefined;
  config: string | undefined;
}

/** `others` stay paused where one source is resumed out of a pause of all. */
function recordPause(ledger: Ledger, id: string | undefined, paused: boolean, others: string[]): void {
  const set = (source: string, value: boolean) => ledger.record({ source, facts: { paused: value } });
  if (id === undefined) {
    ledger.record({ paused });
    if (!paused) for (const source of ledger.state.sources.keys()) set(source, false);
    return;
  }
  if (!paused && ledger.state.paused) {
    for (const source of others) set(source, true);
    ledger.record({ paused: false });
  }
  set(id, paused);
}

const handlerFor = (paused: boolean) =>
  defineHandler({
    async run({ id, config: named }: PauseInput, ctx: Context) {
      const config = await loadConfig(placeOf(named, ctx));
      if (id !== undefined) findSource(config, id);
      // A file of the caller's choosing must not become a way to write anywhere.
      if (named !== undefined && config.stateDir !== config.ownFolder) ctx.userPath(config.stateDir, 'write');
      const summary = `${paused ? 'pause' : 'resume'} ${id === undefined ? 'every source' : `"${id}"`}`;
      await ctx.permit({ effect: 'write', summary });

      const others = [...config.sources.keys()].filter((other) => other !== id);
      await withLedger(config, (ledger) => ledger.transact(() => recordPause(ledger, id, paused, others)));
      return { id: id ?? null, paused };
    },
    view: ({ id }) => `${paused ? 'Paused' : 'Resumed'} ${id === null ? 'every source' : `"${id}"`}.`,
  });

export const pause = handlerFor(true);
export const resume = handlerFor(false);
