import { capabilitiesOf } from '../n8n/capabilities.ts';
import type { N8n } from '../n8n/client.ts';
import { takesBodyKey } from '../resources/resource.ts';
import { referencesOf } from '../workflows/references.ts';
import type { Graph, Workflow } from '../workflows/types.ts';
import { type Descriptions, openDescriptions } from './details.ts';
import { isUniqueId, referenceKey, workflowsNamedIn } from './identity.ts';
import { auditedCredentials, fetchWorkflows, listPools, listWorkflows, mostFetched } from './inventory.ts';
import { answersTo, choiceIn, matchWorkflows } from './match.ts';
import { createResolver } from './resolve.ts';
import type { Actual, Pair, Wanted, Wish } from './types.ts';

export interface Observation {
  actual: Actual;
  pairs: Pair[];
  descriptions: Descriptions;
  /** False where `actual` has only the workflows that the wish names. */
  isWhole: boolean;
}

/** Publishing as 2.x knows it came with the choice of a version. */
async function publishesCallees(n8n: N8n): Promise<boolean> {
  const server = await capabilitiesOf(n8n);
  if (!server.described || server.has('POST /workflows/{id}/publish')) return true;
  return (await takesBodyKey(n8n, 'POST /workflows/{id}/activate', 'versionId')) !== false;
}

/** Each draft, and each live version that differs from its draft. */
export const versionsOf = (workflows: readonly Wanted[]): Graph[] =>
  workflows.flatMap(({ document, live }) => (typeof live === 'object' ? [document, live] : document));

interface Options {
  /** All of the instance's workflows, where the caller needs them or has asked for them already. */
  listed?: Promise<Workflow[]> | undefined;
  withPins?: boolean;
}

/** The id on the target of each workflow that the wish holds or names, if none has to be searched for. */
function knownIds({ workflows, ledger, asked = [] }: Wish): string[] | undefined {
  if (workflows.length > mostFetched) return undefined;
  if (!asked.every(([from]) => workflows.some((wanted) => answersTo(wanted, from)))) return undefined;
  const own = new Set(workflows.flatMap(({ ids }) => ids));
  const named = versionsOf(workflows)
    .flatMap(workflowsNamedIn)
    .filter(({ id = '' }) => !own.has(id));
  const ids = [
    ...workflows.map((wanted) => choiceIn(asked, wanted) ?? ledger.workflows.get(wanted.key)?.id ?? ''),
    ...named.map((reference) => ledger.map.get(referenceKey(reference)) ?? reference.id ?? ''),
  ];
  return ids.every(isUniqueId) ? [...new Set(ids)] : undefined;
}

/** Just the workflows of the wish where that is enough. 1.x needs all, to tell which run for a published one. */
async function readWorkflows(n8n: N8n, wish: Wish, { listed, withPins }: Options) {
  const ids = listed ? undefined : knownIds(wish);
  if (ids) {
    const [fetched, isEnough] = await Promise.all([fetchWorkflows(n8n, ids), publishesCallees(n8n)]);
    if (isEnough && fetched.length === ids.length) return { listed: fetched, isWhole: false };
  }
  return {
    listed: await (listed ?? listWorkflows(n8n, wish.ledger.workflows.values(), withPins)),
    isWhole: true,
  };
}

/** Reads what a plan needs to know of the instance. */
export async function observe(n8n: N8n, wish: Wish, options: Options = {}): Promise<Observation> {
  const documents = versionsOf(wish.workflows);
  const [{ listed, isWhole }, pools, server] = await Promise.all([
    readWorkflows(n8n, wish, options),
    listPools(n8n, documents),
    capabilitiesOf(n8n),
  ]);
  const matched = matchWorkflows(wish, listed);
  const matchedIds = new Set(matched.map(({ current }) => current?.id));
  const linked = new Set(wish.prune ? [...wish.ledger.workflows.values()].map(({ id }) => id) : []);
  const descriptions = openDescriptions(n8n);
  const needed = listed.filter(({ id }) => matchedIds.has(id) || linked.has(id));
  const whole = await descriptions.complete(needed, matched);
  const pairs = matched.map((pair) => ({ ...pair, current: pair.current && whole.get(pair.current.id) }));
  const workflows = listed.map((workflow) => whole.get(workflow.id) ?? workflow);
  const actual: Actual = {
    ...pools,
    workflows,
    server,
    publishesCallees: await publishesCallees(n8n),
  };

  // The audit is slow on a busy server, so it is kept for a credential that nothing else accounts for.
  if (!actual.credential.complete) {
    const { resolve } = createResolver(wish, pairs, actual);
    const isUnknown = documents
      .flatMap(({ nodes }) => referencesOf({ nodes }))
      .filter(({ kind }) => kind === 'credential')
      .some(
        (reference) => Boolean(wish.asked?.length) || resolve(reference).problem?.status === 'unverified',
      );
    if (isUnknown)
      actual.credential = await auditedCredentials(n8n, isWhole ? workflows : await listWorkflows(n8n));
  }
  return { actual, pairs, descriptions, isWhole };
}
