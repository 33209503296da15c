import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { readFolder, toWanted } from '../../core/gitops/folder.ts';
import { toFileDocument } from '../../core/gitops/layout.ts';
import { openLock, referenceNames, refusePartOfFolder } from '../../core/gitops/lock.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { pickNamed } from '../../core/n8n/named.ts';
import { openDescriptions } from '../../core/plan/details.ts';
import { workflowsNamedIn } from '../../core/plan/identity.ts';
import { fetchWorkflows, listPools, listWorkflows, mostFetched } from '../../core/plan/inventory.ts';
import { describeReferences } from '../../core/plan/resolve.ts';
import type { Wanted } from '../../core/plan/types.ts';
import { liveOrDraft } from '../../core/plan/version.ts';
import { pickTags } from '../../core/tags.ts';
import { findWorkflow, workflowKind } from '../../core/workflows/lookup.ts';
import { pointsAtWorkflow, referencesOf } from '../../core/workflows/references.ts';
import type { Workflow } from '../../core/workflows/types.ts';

export interface Selection {
  workflow?: string[] | undefined;
  tag?: string[] | undefined;
}

/** Starts listing the instance, which takes longest, and reads the folder meanwhile. */
export async function openFolder(ctx: Context, n8n: N8n, folder: string, read = readFolder) {
  await refusePartOfFolder(ctx, folder);
  const lock = await openLock(ctx, folder);
  const ledger = lock.ledgerOf(n8n.instance.url);
  const listed = listWorkflows(n8n, ledger.workflows.values());
  // Its failure is met when it is awaited.
  listed.catch(() => {});
  const files = await read(ctx, folder, lock);
  const workflows = files.map((file) => toWanted(file, lock));
  return { lock, files, listed, wish: { workflows, ledger, names: referenceNames(lock) } };
}

export const selectsAll = ({ workflow, tag }: Selection): boolean => !workflow?.length && !tag?.length;

/** The named ones and those with all the tags; with neither, all that are not archived. */
export async function selectFrom(n8n: N8n, listed: readonly Workflow[], selection: Selection) {
  const inUse = listed.filter(({ isArchived }) => !isArchived);
  if (selectsAll(selection)) return inUse;
  const named = (selection.workflow ?? []).map((reference) => {
    const candidates = inUse.some(({ name }) => name === reference) ? inUse : listed;
    return pickNamed(candidates, reference, workflowKind, n8n.instance.alias);
  });
  const wanted = await pickTags(n8n, selection.tag);
  const isTagged = ({ tags = [] }: Workflow) => wanted.every((tag) => tags.some(({ id }) => id === tag.id));
  return [...new Set([...named, ...(wanted.length > 0 ? inUse.filter(isTagged) : [])])];
}

/** A few named workflows with all that they name in turn, or else every workflow. */
async function readAround(n8n: N8n, { workflow: named = [], tag }: Selection): Promise<Workflow[]> {
  if (tag?.length || named.length === 0 || named.length > mostFetched) return listWorkflows(n8n);
  const found = new Map<string, Workflow>();
  let round = await Promise.all(named.map((reference) => findWorkflow(n8n, reference)));
  while (round.length > 0) {
    for (const workflow of round) found.set(workflow.id, workflow);
    const references = round
      .flatMap((workflow) => [workflow, liveOrDraft(workflow)])
      .flatMap(workflowsNamedIn);
    const ids = references.flatMap(({ id }) => (id === undefined || found.has(id) ? [] : id));
    round = await fetchWorkflows(n8n, [...new Set(ids)]);
  }
  return [...found.values()];
}

/** Workflows of one instance as they should be on another, with everything that they call. */
export async function readPromotion(source: N8n, selection: Selection, useLive: boolean) {
  const listed = await readAround(source, selection);
  const version = (workflow: Workflow) => (useLive ? liveOrDraft(workflow) : workflow);
  const byId = new Map(listed.map((workflow) => [workflow.id, workflow]));
  const chosen = new Set(await selectFrom(source, listed, selection));
  const roots = new Set([...chosen].map(({ id }) => id));
  for (const workflow of chosen) {
    for (const { id = '' } of referencesOf(version(workflow)).filter(pointsAtWorkflow)) {
      const callee = byId.get(id);
      if (callee) chosen.add(callee);
    }
  }
  const whole = [...(await openDescriptions(source).complete([...chosen])).values()].map(version);
  const workflows = whole.map(
    (workflow): Wanted => ({
      key: workflow.id,
      ids: [workflow.id],
      document: { ...toFileDocument(workflow), id: workflow.id },
      // A callee that is off at the source goes live only if a caller needs it.
      live: roots.has(workflow.id) || workflow.active ? 'draft' : undefined,
      promoted: true,
    }),
  );
  const names = describeReferences(whole, { ...(await listPools(source, whole)), workflows: listed });
  return { workflows, names };
}

export function refuseSameInstance(source: N8n, target: N8n): void {
  if (source.instance.url !== target.instance.url) return;
  const message = `The source and the target are both ${target.instance.url}.`;
  throw new CliError('usage', message, 'Name the source with -i, and another instance with --to.');
}
