import { label } from '../n8n/named.ts';
import { prepareUpdate, savesDrafts } from '../workflows/prepare.ts';
import { pointsAtWorkflow, referencesOf } from '../workflows/references.ts';
import type { Graph, Workflow, WorkflowDocument } from '../workflows/types.ts';
import { isDraftAhead, liveGraph } from '../workflows/versions.ts';
import { remapped, withStoredCredentialNames } from './content.ts';
import { type Resolver, targetOf } from './resolve.ts';
import type { Actual, Step } from './types.ts';
import { type Version, versionIn } from './version.ts';

const startsRuns = /(trigger|webhook|\.cron|\.interval|\.emailReadImap)$/i;
const startedByPeople = /\.(manualTrigger|manualChatTrigger|evaluationTrigger|respondToWebhook)$/;
const startedByWorkflows = /\.(executeWorkflowTrigger|errorTrigger)$/;

/** n8n refuses to publish a workflow that nothing can start. */
export const canBePublished = ({ nodes }: Graph, { publishesCallees }: Actual): boolean =>
  nodes.some(
    ({ type, disabled }) =>
      !disabled &&
      startsRuns.test(type) &&
      !startedByPeople.test(type) &&
      (publishesCallees || !startedByWorkflows.test(type)),
  );

export const calleeIds = (workflow: Pick<WorkflowDocument, 'nodes' | 'settings'>): string[] =>
  referencesOf(workflow).flatMap((reference) =>
    pointsAtWorkflow(reference) && !reference.node?.disabled ? (reference.id ?? []) : [],
  );

/** The version of a step's workflow that goes live. */
export const released = ({ document, publish }: Step): WorkflowDocument =>
  typeof publish === 'object' ? { ...document, ...publish } : document;

export const writesContent = ({ current, changed }: Step): boolean =>
  !current || changed.some((part) => part !== 'tags');

function isLive(current: Workflow, document: WorkflowDocument, { server }: Actual): boolean {
  const live = liveGraph(current);
  if (!live) return false;
  const { changed } = prepareUpdate(
    { ...current, ...live },
    withStoredCredentialNames(document, live),
    server,
    true,
  );
  return !changed.some((part) => /^(nodes|connections|settings)/.test(part));
}

/** Whether production runs something else after the step. Publishing what is live already changes nothing. */
export const changesProduction = (step: Step, actual: Actual): boolean =>
  Boolean(
    step.unpublish || (step.publish && !(step.current && isLive(step.current, released(step), actual))),
  );

/** For a workflow whose draft and live version differ at the source. */
function releaseVersion(step: Step, graph: Version, actual: Actual, resolver: Resolver): Step {
  const { current, document, changed } = step;
  const publish = versionIn(remapped({ ...graph }, resolver));
  const version = { ...document, ...publish };
  const isThere = current !== undefined && isLive(current, version, actual);
  if (savesDrafts(actual.server)) return isThere ? step : { ...step, publish };
  if (isThere && !writesContent(step)) return step;
  // This server would publish the draft on saving it, so the live version has to do for both.
  const needed = current ? prepareUpdate(current, version, actual.server, true).changed : [];
  return {
    ...step,
    document: version,
    changed: [...needed, ...changed.filter((part) => part === 'tags')],
    publish: isThere && needed.length === 0 ? undefined : 'draft',
    losesDraft: true,
  };
}

function release(step: Step, actual: Actual, resolver: Resolver): Step {
  const { wanted, current, document } = step;
  const { live } = wanted;
  if (live === 'off') return { ...step, unpublish: current?.active ?? false };
  if (typeof live === 'object')
    return canBePublished(live, actual) ? releaseVersion(step, live, actual, resolver) : step;
  const isDue = current?.active
    ? writesContent(step) || (live === 'draft' && isDraftAhead(current))
    : live === 'draft' && canBePublished(document, actual);
  return isDue ? { ...step, publish: 'draft' } : step;
}

/** Says what each step publishes or unpublishes. A callee goes live with its caller, unless it is to be off. */
export function planRelease(steps: readonly Step[], actual: Actual, resolver: Resolver) {
  const planned = new Map(steps.map((step) => [targetOf(step).id, release(step, actual, resolver)]));
  const stored = new Map(actual.workflows.map((workflow) => [workflow.id, workflow]));
  const warnings = new Set<string>();
  const due = [...planned.values()].filter(({ publish }) => publish && actual.publishesCallees);

  for (const caller of due) {
    for (const id of calleeIds(released(caller))) {
      const callee = planned.get(id);
      const known = stored.get(id);
      if (callee?.publish || (known?.active && !callee?.unpublish)) continue;
      if (callee && callee.wanted.live === undefined && canBePublished(callee.document, actual)) {
        const pulledIn: Step = { ...callee, publish: 'draft' };
        planned.set(id, pulledIn);
        due.push(pulledIn);
      } else if (known) {
        warnings.add(
          `"${caller.document.name}" needs ${label(known)}, which does not run until it is published.`,
        );
      }
    }
  }
  return { steps: [...planned.values()], warnings: [...warnings] };
}

type Caller = Pick<WorkflowDocument, 'nodes' | 'settings'> & { id: string };

/** By id, the root on whose behalf each of these workflows runs. The roots are among them. */
export function reachedFrom<T extends Caller>(
  workflows: readonly T[],
  isRoot: (workflow: T) => boolean,
): Map<string, T> {
  const byId = new Map(workflows.map((workflow) => [workflow.id, workflow]));
  const reached = new Map(workflows.filter(isRoot).map((workflow) => [workflow.id, workflow]));
  for (const [id, root] of reached) {
    const workflow = byId.get(id);
    for (const callee of workflow ? calleeIds(workflow) : [])
      if (!reached.has(callee)) reached.set(callee, root);
  }
  return reached;
}

/** On 1.x, by id, the published workflow for which an unpublished one runs as it is saved. */
export const runningUnpublished = ({ workflows, publishesCallees }: Actual): Map<string, Workflow> =>
  reachedFrom(publishesCallees ? [] : workflows, ({ active }) => active);
