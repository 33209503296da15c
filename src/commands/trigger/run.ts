import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { placeOf } from '../../core/triggers/config/place.ts';
import { isIdle } from '../../core/triggers/idle.ts';
import type { RunRow } from '../../core/triggers/reports.ts';
import type { Screen } from '../../core/view.ts';
import { table } from '../kit/render/table.ts';
import { runColumns, runView } from './views.ts';

// cron starts this every minute, so whatever an idle start does not need is in fire.ts.

export interface RunInput {
  id: string | undefined;
  payload: string | undefined;
  force: boolean | undefined;
  config: string | undefined;
}

function view(result: RunRow | RunRow[], screen: Screen): string {
  if (!Array.isArray(result)) return runView(result, screen);
  return result.length > 0 ? table(result, runColumns, screen) : '';
}

export const run = defineHandler({
  async run(input: RunInput, ctx): Promise<RunRow | RunRow[]> {
    const place = placeOf(input.config, ctx);
    if (input.id !== undefined) return (await import('./fire.ts')).fireSource(input.id, input, place, ctx);
    if (input.payload !== undefined || input.force)
      throw new CliError(
        'usage',
        '--payload and --force need a source.',
        'Name it: `n8nctl trigger run ID`.',
      );
    return isIdle(place, ctx.env) ? [] : (await import('./fire.ts')).fireWhatIsDue(place, ctx);
  },
  view,
  columns: runColumns,
});

export const retry = defineHandler({
  run: async (input: Pick<RunInput, 'force' | 'config'> & { run: string }, ctx: Context) =>
    (await import('./fire.ts')).fireAgain(input.run, input.force, placeOf(input.config, ctx), ctx),
  view: runView,
});
