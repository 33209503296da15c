import { ifFound } from '../errors.ts';
import type { N8n } from '../n8n/client.ts';
import { gather } from '../streams.ts';
import { listsEveryStatus } from './failures.ts';
import { getExecution } from './fetch.ts';
import type { Execution } from './types.ts';

async function withStatus(n8n: N8n, status: string, workflowId: string | undefined): Promise<Execution[]> {
  if (status !== 'new' || (await listsEveryStatus(n8n))) {
    return gather(n8n.list<Execution>('/executions', { status, workflowId }));
  }
  // A queue is worked off oldest first, so it ends where a page has none.
  const queued: Execution[] = [];
  for await (const page of n8n.pages<Execution>('/executions', { workflowId })) {
    const found = page.filter((execution) => execution.status === status);
    if (found.length === 0) break;
    queued.push(...found);
  }
  return queued;
}

/** Only a single GET says when an execution was queued, but ids grow with time, so this bisects. */
async function queuedBefore(n8n: N8n, newestFirst: Execution[], time: number): Promise<Execution[]> {
  let [low, high] = [0, newestFirst.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const found = await ifFound(getExecution(n8n, (newestFirst[middle] as Execution).id));
    if (Date.parse(String(found?.createdAt)) < time) high = middle;
    else low = middle + 1;
  }
  return newestFirst.slice(low);
}

/** The executions with this status, newest first. `before` keeps those started, or queued, before that time. */
export async function listOpen(
  n8n: N8n,
  status: 'new' | 'running' | 'waiting',
  { workflowId, before }: { workflowId?: string | undefined; before?: number | undefined } = {},
): Promise<Execution[]> {
  const executions = await withStatus(n8n, status, workflowId);
  if (before === undefined) return executions;
  if (status === 'new') return queuedBefore(n8n, executions, before);
  return executions.filter(({ startedAt }) => Date.parse(startedAt ?? '') < before);
}
