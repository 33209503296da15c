import type { Context } from '../../core/context.ts';
import { CliError, isError } from '../../core/errors.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { label, pickNamed } from '../../core/n8n/named.ts';
import { emptyLedger } from '../../core/plan/ledger.ts';
import { observe, versionsOf } from '../../core/plan/observe.ts';
import { computePlan, hasWork } from '../../core/plan/plan.ts';
import { changesProduction } from '../../core/plan/release.ts';
import { describeReferences } from '../../core/plan/resolve.ts';
import type { Wanted, Wish } from '../../core/plan/types.ts';
import { liveOrDraft, versionIn } from '../../core/plan/version.ts';
import { count, someOf } from '../../core/text.ts';
import { formatAge } from '../../core/time.ts';
import type { Column, Screen } from '../../core/view.ts';
import { owningProject } from '../../core/workflows/create.ts';
import { diffWorkflows } from '../../core/workflows/diff.ts';
import { findWorkflow, getWorkflow, workflowKind } from '../../core/workflows/lookup.ts';
import { callersOf } from '../../core/workflows/remove.ts';
import {
  latestSnapshots,
  markUndone,
  passSnapshotsOn,
  type StoredSnapshot,
  snapshotsOf,
  successorOf,
} from '../../core/workflows/snapshots.ts';
import type { Workflow } from '../../core/workflows/types.ts';
import { isDraftAhead, stateOf } from '../../core/workflows/versions.ts';
import { layOut } from '../kit/render/table.ts';
import { type Report, reportView } from './report.ts';
import { runPlan } from './run-plan.ts';

interface Input {
  workflow: string;
  publish: boolean | undefined;
  repoint: boolean | undefined;
  list: boolean | undefined;
  snapshot: string | undefined;
  allowLoss: boolean | undefined;
}

const summaryOf = ({ id, takenAt, action, undone, workflow, path }: StoredSnapshot) => ({
  id,
  takenAt,
  action,
  undone: undone ?? false,
  name: workflow.name,
  state: stateOf(workflow),
  path,
});

type Summary = ReturnType<typeof summaryOf>;
type Undone = Report & { id: string | undefined; snapshot: Summary; callers: { id: string; name: string }[] };

/** The workflow as the server has it, if it does, and its snapshots. */
async function locate(
  n8n: N8n,
  reference: string,
): Promise<{ current?: Workflow; snapshots: StoredSnapshot[] }> {
  const found = await findWorkflow(n8n, reference).catch((error) =>
    isError(error, 'not_found') ? error : Promise.reject(error),
  );
  if (!(found instanceof CliError)) {
    return { current: found, snapshots: snapshotsOf(n8n, found.id) };
  }
  const mayBeId = /^[\w-]{1,64}$/.test(reference);
  const newId = mayBeId ? successorOf(n8n, reference) : undefined;
  if (newId !== undefined) return locate(n8n, newId);
  const byId = mayBeId ? snapshotsOf(n8n, reference) : [];
  if (byId.length > 0) return { snapshots: byId };

  const deleted = [...latestSnapshots(n8n)].filter(
    ({ action, workflow }) => action === 'delete' && workflow.name === reference,
  );
  if (deleted.length === 0) throw found;
  const { id } = pickNamed(
    deleted.map(({ workflow }) => workflow),
    reference,
    { ...workflowKind, singular: 'deleted workflow' },
    n8n.instance.alias,
  );
  return { snapshots: snapshotsOf(n8n, id) };
}

function choose(snapshots: readonly StoredSnapshot[], input: Input, exists: boolean): StoredSnapshot {
  const chosen =
    input.snapshot !== undefined
      ? snapshots.find(({ id }) => id === input.snapshot)
      : input.repoint && exists
        ? snapshots.find(({ action }) => action === 'delete')
        : snapshots.find(({ action, undone }) => !exists || (action !== 'undo' && !undone));
  if (chosen) return chosen;
  const what = input.snapshot
    ? `no snapshot ${input.snapshot}`
    : input.repoint
      ? 'no deletion to undo'
      : 'no change left to undo';
  const hint =
    snapshots.length > 0
      ? 'See the snapshots with --list.'
      : 'Snapshots are taken before each change that n8nctl makes from this machine.';
  throw new CliError('not_found', `There is ${what} for "${input.workflow}".`, hint);
}

const asItWas = (workflow: Workflow): Wanted => ({
  key: workflow.id,
  ids: [workflow.id],
  document: { ...workflow, tags: workflow.tags ?? [] },
  live: !workflow.active ? 'off' : isDraftAhead(workflow) ? versionIn(liveOrDraft(workflow)) : 'draft',
  archived: workflow.isArchived ?? false,
});

/** The callers of a deleted workflow that are to point at its new id. */
async function agreedCallers(
  ctx: Context,
  n8n: N8n,
  callers: readonly Workflow[],
  input: Input,
): Promise<Workflow[]> {
  const question = `Point ${someOf(callers.map(label))} at the workflow's new id?`;
  const mayAsk = callers.length > 0 && ctx.ui.interactive && !ctx.dryRun && !ctx.options.yes;
  const isAgreed = input.repoint ?? (mayAsk && (await ctx.ui.confirm(question)));
  return isAgreed ? Promise.all(callers.map(({ id }) => getWorkflow(n8n, id))) : [];
}

export async function run(input: Input, ctx: Context): Promise<Undone | Summary[]> {
  const n8n = await ctx.n8n();
  const { current, snapshots } = await locate(n8n, input.workflow);
  if (input.list) return snapshots.map(summaryOf);
  const snapshot = choose(snapshots, input, current !== undefined);
  const was = snapshot.workflow;
  if (snapshot.action === 'transfer') {
    ctx.ui.warn(
      `Undo does not move a workflow back between projects. It was in ${was.shared?.[0]?.projectId}; see \`workflows transfer\`.`,
    );
  }

  const callers = current?.id === was.id ? [] : await callersOf(n8n, [was.id]);
  const repointed = await agreedCallers(ctx, n8n, callers, input);
  // Pointing callers at a workflow that came back earlier must not take back what was done to it since.
  const hasMovedOn =
    input.repoint && current && current.id !== was.id && diffWorkflows(current, was).length > 0;
  const workflows = [hasMovedOn ? { ...current, id: was.id } : was, ...repointed].map(asItWas);
  const ledger = emptyLedger();
  const { publish, allowLoss } = input;
  const asked = [[was.id, current?.id ?? 'new'] as const, ...repointed.map(({ id }) => [id, id] as const)];
  const wish: Wish = { workflows, ledger, names: ledger.references, asked, publish, allowLoss };
  const observation = await observe(n8n, wish, { withPins: true });
  const { pairs, actual } = observation;
  // Every id here is this instance's own, and one that dangles is no reason to stay with a bad version.
  for (const [key, name] of describeReferences(versionsOf(workflows), actual))
    ledger.references.set(key, name);

  const plan = computePlan(wish, pairs, actual);
  const inFull = computePlan({ ...wish, publish: true }, pairs, actual);
  const isPartial = !publish && inFull.steps.some((step) => changesProduction(step, actual));
  const advice = `Production goes back only with \`n8nctl workflows undo ${was.id} --publish${repointed.length > 0 ? ' --repoint' : ''}\`.`;
  if (isPartial && !plan.steps.some(hasWork)) {
    throw new CliError(
      'refused',
      `Undoing the ${snapshot.action} of ${label(was)} changes what production runs.`,
      'Add --publish.',
      {
        code: 'publish_required',
      },
    );
  }
  const projectId = current ? undefined : await owningProject(n8n, was);
  const books = { ledger, save: async () => {} };
  const report = await runPlan(ctx, n8n, plan, {
    allowLoss,
    projectId,
    observation,
    books,
    action: 'undo',
  }).finally(async () => {
    const newId = ledger.workflows.get(was.id)?.id;
    if (!current && newId) await passSnapshotsOn(snapshot, n8n, newId);
  });
  const id = current?.id ?? ledger.workflows.get(was.id)?.id;
  const isDone = !ctx.dryRun && report.changes.every(({ status }) => status === 'done');
  if (isDone && id && !isPartial && input.snapshot === undefined) await markUndone(n8n, id, snapshot);
  if (isDone && isPartial) ctx.ui.warn(advice);

  const left = repointed.length > 0 ? [] : callers;
  if (left.length > 0) {
    const hint = `\`n8nctl workflows undo ${was.id} --repoint\` points them at the new one.`;
    ctx.ui.warn(
      `The old id is still in ${count(left.length, 'workflow')}: ${someOf(left.map(label))}. ${hint}`,
    );
  }
  return {
    id,
    ...report,
    snapshot: summaryOf(snapshot),
    callers: left.map((caller) => ({ id: caller.id, name: caller.name })),
  };
}

const snapshotColumns: Column<Summary>[] = [
  { key: 'id' },
  { key: 'takenAt', header: 'TAKEN', text: ({ takenAt }) => formatAge(takenAt) },
  { key: 'action', header: 'BEFORE', text: ({ action, undone }) => (undone ? `${action} (undone)` : action) },
  { key: 'name' },
  { key: 'state' },
];

export function view(result: Undone | Summary[], screen: Screen): string {
  if (Array.isArray(result))
    return result.length > 0 ? layOut(result, snapshotColumns, screen).text : 'There are no snapshots.';
  const { action, takenAt } = result.snapshot;
  return `Back to before the ${action} of ${formatAge(takenAt)}:\n${reportView(result, screen)}`;
}
