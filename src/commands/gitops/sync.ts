import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { openLocalBooks, openWritten } from '../../core/plan/ledger.ts';
import { observe } from '../../core/plan/observe.ts';
import { computePlan } from '../../core/plan/plan.ts';
import type { Wish } from '../../core/plan/types.ts';
import { projectIdOf } from '../../core/projects.ts';
import { changedIds, type Report, reportColumns, reportView } from './report.ts';
import { type PlanInput, parseMap, runPlan } from './run-plan.ts';
import { readPromotion, refuseSameInstance, type Selection, selectsAll } from './source.ts';

interface Input extends PlanInput, Selection {
  to: string;
  draft: boolean | undefined;
  validate: boolean;
  force: boolean | undefined;
}

export async function run(input: Input, ctx: Context): Promise<Report> {
  if (selectsAll(input)) {
    throw new CliError('usage', 'No workflow is named.', 'Name one or more, or use --tag.');
  }
  const asked = parseMap(input.map);
  const [source, target] = [await ctx.n8n(), await ctx.n8n(input.to)];
  refuseSameInstance(source, target);
  const promotion = await readPromotion(source, input, !input.draft);
  if (promotion.workflows.length === 0) {
    throw new CliError(
      'not_found',
      `No workflow is tagged ${input.tag?.map((tag) => `"${tag}"`).join(' and ')}.`,
      'See `n8nctl workflows list`.',
    );
  }
  const books = openLocalBooks(target, source.instance.url);
  const written = openWritten(target, source.instance.url);
  const { publish, force, allowLoss } = input;
  const wish: Wish = {
    ...promotion,
    ledger: books.ledger,
    written: written.entries,
    asked,
    publish,
    force,
    allowLoss,
  };

  const observation = await observe(target, wish);
  const plan = computePlan(wish, observation.pairs, observation.actual);
  const projectId = await projectIdOf(target, input.project);
  return runPlan(ctx, target, plan, { ...input, projectId, observation, books, written });
}

export const view = reportView;
export const idOf = changedIds;
export const columns = reportColumns;
