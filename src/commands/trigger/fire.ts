import type { Context } from '../../core/context.ts';
import { parseJson } from '../../core/documents.ts';
import { CliError } from '../../core/errors.ts';
import { someOf } from '../../core/text.ts';
import { heldBecause } from '../../core/triggers/admission.ts';
import { findSource, loadConfig } from '../../core/triggers/config/load.ts';
import type { Place } from '../../core/triggers/config/place.ts';
import type { Config, Source } from '../../core/triggers/config/types.ts';
import { readLedger } from '../../core/triggers/ledger/reader.ts';
import { isFailure, isOpen } from '../../core/triggers/ledger/run.ts';
import { type Firing, fire, fireDue } from '../../core/triggers/once.ts';
import {
  describeResult,
  describeSink,
  findRun,
  runRow,
  sourcesWithWork,
} from '../../core/triggers/reports.ts';
import type { RunInput } from './run.ts';

async function fireAndJudge(config: Config, source: Source, firing: Firing, ctx: Context) {
  const held = () => readLedger(config, ({ state }) => heldBecause(state, source, Date.now()));
  const wouldSkip = ctx.dryRun && !firing.force && held();
  const summary = wouldSkip
    ? `record "${source.id}" as skipped (${wouldSkip.slice(0, -1)})`
    : `fire "${source.id}" (${describeSink(source.sink)})`;
  await ctx.permit({ effect: 'write', summary });

  const run = await fire(config, source, firing, ctx);
  if (run.status !== 'succeeded') ctx.exitAs(run.status === 'skipped' ? 'refused' : 'failed');
  return runRow(run);
}

export async function fireSource(id: string, input: RunInput, place: Place, ctx: Context) {
  const config = await loadConfig(place);
  const source = findSource(config, id);
  const payload = input.payload ?? JSON.stringify(source.payload ?? {});
  await parseJson(payload, '--payload');
  return fireAndJudge(config, source, { cause: 'manual', payload, force: input.force }, ctx);
}

export async function fireAgain(id: string, force: boolean | undefined, place: Place, ctx: Context) {
  const config = await loadConfig(place);
  const { run, payload } = readLedger(config, (ledger) => findRun(ledger, id));
  const refusal = (message: string, hint: string) => new CliError('refused', `Run ${id} ${message}.`, hint);
  if (isOpen(run)) throw refusal(`is still ${run.status}`, 'Wait for it to end.');
  if (payload === undefined)
    throw refusal('is only a note, with no event to repeat', `Use \`n8nctl trigger run ${run.source}\`.`);
  if (run.status === 'succeeded' && !force)
    throw refusal('succeeded', 'Add --force to repeat it all the same.');
  return fireAndJudge(
    config,
    findSource(config, run.source),
    { cause: 'retry', retryOf: id, payload, force },
    ctx,
  );
}

export async function fireWhatIsDue(place: Place, ctx: Context) {
  const config = await loadConfig(place);
  if (ctx.dryRun) {
    const sources = readLedger(config, (ledger) => sourcesWithWork(ledger, config));
    if (sources.length === 0) return [];
    await ctx.permit({ effect: 'write', summary: `fire ${someOf(sources)}`, details: { sources } });
  }
  await ctx.permit({ effect: 'write', summary: 'fire what is due' });

  const runs = await fireDue(config, ctx);
  // On stderr, since that is what a crontab line leaves for cron to mail.
  for (const run of runs.filter(isFailure)) ctx.ui.warn(describeResult(run));
  if (runs.some((run) => isFailure(run) || run.error)) ctx.exitAs('failed');
  return runs.map(runRow);
}
