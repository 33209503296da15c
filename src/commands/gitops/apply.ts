import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import type { WorkflowFile } from '../../core/gitops/folder.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { holdsVersion } from '../../core/plan/content.ts';
import { isAsPulled, openWritten } from '../../core/plan/ledger.ts';
import { type Observation, observe } from '../../core/plan/observe.ts';
import { computePlan } from '../../core/plan/plan.ts';
import { createResolver } from '../../core/plan/resolve.ts';
import type { Plan, Wish } from '../../core/plan/types.ts';
import { projectIdOf } from '../../core/projects.ts';
import { allTags, pickTag } from '../../core/tags.ts';
import { count, someOf } from '../../core/text.ts';
import { isStale } from '../../core/workflows/staleness.ts';
import { isDraftAhead } from '../../core/workflows/versions.ts';
import { changedIds, type Report, reportColumns, reportView } from './report.ts';
import { type PlanInput, parseMap, runPlan } from './run-plan.ts';
import { openFolder } from './source.ts';

interface Input extends PlanInput {
  dir: string;
  validate: boolean;
  force: boolean | undefined;
  prune: boolean | undefined;
  pruneTag: string | undefined;
  pruneAll: boolean | undefined;
}

async function pruneScope(n8n: N8n, { prune, pruneTag, pruneAll }: Input): Promise<Wish['prune']> {
  if (pruneAll) return ({ isArchived }) => !isArchived;
  if (pruneTag === undefined) return prune ? () => false : undefined;
  const { id } = pickTag(await allTags(n8n), pruneTag, n8n);
  return ({ tags = [], isArchived }) => !isArchived && tags.some((tag) => tag.id === id);
}

/** Marks the conflicts in which the server holds a committed version of the file, and says whether there are any. */
async function consultGit(
  ctx: Context,
  { steps }: Plan,
  files: WorkflowFile[],
  wish: Wish,
  seen: Observation,
) {
  const disputed = new Map(
    steps.filter(({ isDisputed }) => isDisputed).map((step) => [step.wanted.key, step]),
  );
  if (disputed.size === 0) return false;
  const { committedVersions } = await import('../../core/gitops/history.ts');
  const resolver = createResolver(wish, seen.pairs, seen.actual);
  for (const file of files) {
    const { wanted, current } = disputed.get(file.key) ?? {};
    if (!wanted || !current) continue;
    for await (const version of committedVersions(ctx, file)) {
      if (!holdsVersion(current, version, seen.actual, resolver)) continue;
      wanted.isSuccessor = true;
      break;
    }
  }
  return steps.some(({ wanted }) => wanted.isSuccessor);
}

function noteLeftovers(ctx: Context, { steps }: Plan, wish: Wish): void {
  const kept = new Set(steps.map(({ current }) => current?.id));
  const keys = new Set(steps.map(({ wanted }) => wanted.key));
  const orphans = [...wish.ledger.workflows].filter(([key, { id }]) => !keys.has(key) && !kept.has(id));
  if (orphans.length > 0 && !wish.prune) {
    ctx.ui.note(
      `No file is left for ${someOf(orphans.map(([, { name }]) => `"${name}"`))}. --prune deletes such workflows.`,
    );
  }
  const held = steps.filter(
    ({ wanted, current, publish }) =>
      wish.publish && !wanted.live && !publish && current && (!current.active || isDraftAhead(current)),
  );
  if (held.length > 0) {
    const names = someOf(held.map(({ document }) => `"${document.name}"`));
    ctx.ui.note(
      `Not publishing ${count(held.length, 'draft')} that came from this instance unchanged: ${names}. See \`workflows publish\`.`,
    );
  }
}

export async function run(input: Input, ctx: Context): Promise<Report> {
  const asked = parseMap(input.map);
  const n8n = await ctx.n8n();
  const { lock, files, listed, wish: source } = await openFolder(ctx, n8n, input.dir);
  const { workflows, ledger } = source;
  if (workflows.length === 0 && ledger.workflows.size === 0) {
    throw new CliError(
      'usage',
      `${input.dir} holds no workflow.`,
      'Check the path, or fill it with `n8nctl workflows pull`.',
    );
  }
  const written = openWritten(n8n, ctx.userPath(input.dir, 'read'));
  const { publish, force, allowLoss } = input;
  const wish: Wish = {
    ...source,
    asked,
    publish,
    force,
    allowLoss,
    written: written.entries,
    prune: await pruneScope(n8n, input),
  };

  const observation = await observe(n8n, wish, { listed });
  const { pairs, actual } = observation;
  // --publish releases what the folder changes, not every draft that happened to be there when it was pulled.
  for (const pair of pairs) pair.wanted.live = isAsPulled(pair) ? undefined : 'draft';
  for (const { wanted, current, link } of pairs) {
    if (current && !link && wanted.file && wanted.document.contentHash)
      wanted.isStale = isStale(n8n, current, wanted.document, ctx.userPath(wanted.file, 'read'));
  }
  const first = computePlan(wish, pairs, actual);
  const isCleared = await consultGit(ctx, first, files, wish, observation);
  const plan = isCleared ? computePlan(wish, pairs, actual) : first;
  noteLeftovers(ctx, plan, wish);
  const projectId = await projectIdOf(n8n, input.project);
  return runPlan(ctx, n8n, plan, {
    ...input,
    projectId,
    observation,
    written,
    books: { ledger, save: lock.save },
  });
}

export const view = reportView;
export const idOf = changedIds;
export const columns = reportColumns;
