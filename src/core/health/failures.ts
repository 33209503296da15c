import { ifFound } from '../errors.ts';
import { causeOf, groupAttempts, isTrial, listFailed, withData } from '../executions/failures.ts';
import { getExecution } from '../executions/fetch.ts';
import { listExecutions } from '../executions/list.ts';
import { headerMasker } from '../executions/masking.ts';
import { type Failure, failureOf } from '../executions/report.ts';
import { durationOf, type Execution } from '../executions/types.ts';
import { successfulRetryOf } from '../executions/unsaved-retries.ts';
import { valueAt } from '../json.ts';
import type { N8n } from '../n8n/client.ts';
import { gather } from '../streams.ts';
import { shorten } from '../text.ts';
import { type Checkup, commandOn, type Finding, finding } from './finding.ts';
import { type Inventory, named } from './inventory.ts';

/** n8n lists by start, and a run that waited fails long after that. */
const longestRunMs = 7 * 86_400_000;

/** One failed execution, without its data. */
interface Incident extends Pick<Execution, 'id' | 'workflowId' | 'retryOf'> {
  at: string | null;
  failure: Failure;
  /** The same, without the secret headers that it quotes. */
  shown: Failure;
  /** The execution that called this one. */
  parentId: string | undefined;
  /** The sub-execution whose error this one passed on. */
  childId: string | undefined;
  /** A trial, or retried with success. */
  isHarmless: boolean;
}

function incidentOf(n8n: N8n, execution: Execution, failure: Failure): Incident {
  const { id, workflowId, retryOf = null, data } = execution;
  const idAt = (path: string) => valueAt(data, path)?.toString();
  return {
    id,
    workflowId,
    retryOf,
    at: execution.stoppedAt ?? execution.startedAt,
    failure,
    shown: headerMasker(execution)(failure),
    parentId: idAt('parentExecution.executionId'),
    childId: idAt('resultData.error.executionId'),
    isHarmless:
      isTrial(execution) ||
      successfulRetryOf(n8n, execution) !== undefined ||
      idAt('parentExecution.executionContext.source') === 'manual',
  };
}

/** A run that was stopped is no failure, but one that ran out of time has the same status. */
function timeoutOf(execution: Execution, inventory: Inventory): Failure | undefined {
  const failure = failureOf(execution);
  if (!failure || /timed? ?out/i.test(failure.message)) return failure;
  // n8n may store no cause, or call it a manual stop. Only a run that has waited lives long past its limit.
  const limitMs = Number(inventory.get(execution.workflowId)?.settings?.executionTimeout) * 1000;
  const overrunMs = (durationOf(execution) ?? 0) - limitMs;
  return limitMs > 0 && overrunMs > -500 && overrunMs < 60_000
    ? { node: failure.node, message: 'The execution ran out of time.', description: null }
    : undefined;
}

async function readIncidents({ n8n, since }: Checkup, pending: Promise<Inventory>): Promise<Incident[]> {
  const filter = { since: new Date(since - longestRunMs) };
  const lists = [listFailed(n8n, filter), gather(listExecutions(n8n, { ...filter, statuses: ['canceled'] }))];
  const isInWindow = (time: string | null) => Date.parse(time ?? '') >= since;

  const incidents: Incident[] = [];
  async function add(execution: Execution | undefined): Promise<void> {
    if (!execution) return;
    const failure =
      execution.status === 'canceled' ? timeoutOf(execution, await pending) : failureOf(execution);
    if (failure) incidents.push(incidentOf(n8n, execution, failure));
  }
  async function addFrom(list: Execution[]): Promise<void> {
    // One that failed in the queue has no start.
    const started = list.filter(({ startedAt, stoppedAt }) => isInWindow(startedAt ?? stoppedAt));
    for await (const execution of withData(n8n, started)) await add(execution);
    for (const { id, startedAt, stoppedAt } of list) {
      const isLate = !isInWindow(startedAt ?? stoppedAt) && isInWindow(stoppedAt);
      if (isLate) await add(await ifFound(getExecution(n8n, id, true)));
    }
  }
  await Promise.all(lists.map((list) => list.then(addFrom)));
  return incidents.sort((a, b) => Number(b.id) - Number(a.id));
}

/** Causes that differ only in ids, times and counts are one cause. HTTP statuses stay apart. */
const patternOf = (text: string) =>
  text
    .replace(/\b[\da-f]{8}-[\da-f-]{27}\b/gi, '#')
    .replace(/\w+/g, (word) => (/\d/.test(word) && !/^[45]\d\d$/.test(word) ? '#' : word));

interface FailureGroup {
  newest: Incident;
  count: number;
  /** The ids of the workflows that failed in turn. */
  callers: Set<string>;
}

/** Groups incidents, given newest first, where they began: a caller that only passed an error on is not counted. */
export function groupIncidents(incidents: readonly Incident[]): FailureGroup[] {
  const byId = new Map(incidents.map((incident) => [incident.id, incident]));
  const callerOf = new Map<Incident, Incident>();
  for (const incident of incidents) {
    const child = byId.get(incident.childId ?? '');
    const parent = byId.get(incident.parentId ?? '');
    // A caller is always the older one, which also rules out a loop.
    if (child && Number(child.id) > Number(incident.id)) callerOf.set(child, incident);
    if (parent?.failure.message === incident.failure.message && Number(parent.id) < Number(incident.id)) {
      callerOf.set(incident, parent);
    }
  }
  const echoes = new Set(callerOf.values());
  const harmless = new Set(
    groupAttempts(incidents)
      .filter((attempts) => attempts.some(({ isHarmless }) => isHarmless))
      .flat(),
  );

  const groups = new Map<string, FailureGroup>();
  for (const incident of incidents) {
    if (echoes.has(incident)) continue;
    const callers: Incident[] = [];
    for (let caller = callerOf.get(incident); caller; caller = callerOf.get(caller)) callers.push(caller);
    if ([incident, ...callers].some((link) => harmless.has(link))) continue;

    const { workflowId, failure } = incident;
    const key = JSON.stringify([workflowId, failure.node, patternOf(shorten(causeOf(failure), 500))]);
    const group = groups.get(key) ?? { newest: incident, count: 0, callers: new Set() };
    groups.set(key, group);
    group.count++;
    for (const caller of callers) group.callers.add(caller.workflowId);
  }
  return [...groups.values()];
}

export async function checkFailures(checkup: Checkup, pending: Promise<Inventory>): Promise<Finding[]> {
  const groups = groupIncidents(await readIncidents(checkup, pending));
  const inventory = await pending;
  return groups.map(({ newest: { id, workflowId, at, shown: failure }, count, callers }) => {
    const cause = causeOf(failure);
    return finding(checkup.alias, named(inventory, workflowId), {
      kind: 'failure',
      node: failure.node,
      cause: shorten(cause, 500),
      count,
      executionId: id,
      lastAt: at,
      message: cause.includes(failure.message) ? undefined : shorten(failure.message, 500),
      callers: callers.size > 0 ? [...callers].map((caller) => named(inventory, caller).name) : undefined,
      hint: `See \`${commandOn(checkup, `executions get ${id}`)}\`.`,
    });
  });
}
