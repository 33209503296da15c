import type { N8n } from '../n8n/client.ts';
import { gather, inBatches, take } from '../streams.ts';
import { getExecution } from './fetch.ts';
import { ignoreHidden, listExecutions } from './list.ts';
import { listsEveryStatus } from './survey.ts';
import type { Execution } from './types.ts';

interface OpenFilter {
  workflowId?: string | undefined;
  /** Only those started, or queued, before this time. */
  before?: number | undefined;
  /** About how many queued ones to look for where each costs a request. */
  mostUnlisted?: number;
}

const listedEnd = 50;
const probedAtOnce = 2;

const single = (n8n: N8n, id: string | number) => getExecution(n8n, String(id)).catch(ignoreHidden);

function* countingFrom(first: number): Generator<number> {
  for (let id = first; ; id++) yield id;
}

/**
 * In queue mode, an execution that waits for a worker is in none of n8n's lists. A queue holds the newest
 * ids, so this tries those above the end of the list and the gaps just below it, for as long as it finds any.
 */
async function unlistedQueue(n8n: N8n, most: number): Promise<Execution[]> {
  const end = await gather(take(listExecutions(n8n, { pageSize: listedEnd }), listedEnd));
  const listed = new Set(end.map(({ id }) => Number(id)));
  const highest = Math.max(0, ...listed);
  const lowest = listed.size < listedEnd ? 0 : Math.min(...listed);
  function* gaps(): Generator<number> {
    for (let id = highest - 1; id > lowest; id--) if (!listed.has(id)) yield id;
  }
  async function probe(ids: Iterable<number>): Promise<Execution[]> {
    const queued: Execution[] = [];
    for await (const batch of inBatches(ids, probedAtOnce)) {
      const found = await Promise.all(batch.map((id) => single(n8n, id)));
      const hits = found.filter((execution): execution is Execution => execution?.status === 'new');
      if (hits.length === 0 || queued.push(...hits) >= most) break;
    }
    return queued;
  }
  return (await Promise.all([probe(countingFrom(highest + 1)), probe(gaps())])).flat();
}

async function listedQueue(n8n: N8n, workflowId: string | undefined): Promise<Execution[]> {
  if (await listsEveryStatus(n8n))
    return gather(n8n.list<Execution>('/executions', { status: 'new', workflowId }));
  // A queue is worked off oldest first, so it ends where a page has none.
  const queued: Execution[] = [];
  for await (const page of n8n.pages<Execution>('/executions', { workflowId })) {
    const found = page.filter(({ status }) => status === 'new');
    if (found.length === 0) break;
    queued.push(...found);
  }
  return queued;
}

async function listQueued(n8n: N8n, filter: OpenFilter): Promise<Execution[]> {
  const { workflowId, before, mostUnlisted = Number.POSITIVE_INFINITY } = filter;
  const found = await Promise.all([listedQueue(n8n, workflowId), unlistedQueue(n8n, mostUnlisted)]);
  const queued = [...new Map(found.flat().map((execution) => [execution.id, execution])).values()]
    .filter((execution) => workflowId === undefined || execution.workflowId === workflowId)
    .sort((a, b) => Number(b.id) - Number(a.id));
  if (before === undefined) return queued;

  // Only a single GET says when an execution was queued, but ids grow with time, so this bisects.
  let [low, high] = [0, queued.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const execution = queued[middle] as Execution;
    const createdAt = execution.createdAt ?? (await single(n8n, execution.id))?.createdAt;
    if (Date.parse(String(createdAt)) < before) high = middle;
    else low = middle + 1;
  }
  return queued.slice(low);
}

/** The executions with this status, newest first. */
export async function listOpen(
  n8n: N8n,
  status: 'new' | 'running' | 'waiting',
  filter: OpenFilter = {},
): Promise<Execution[]> {
  if (status === 'new') return listQueued(n8n, filter);
  const { workflowId, before } = filter;
  const executions = await gather(n8n.list<Execution>('/executions', { status, workflowId }));
  return executions.filter(({ startedAt }) => before === undefined || Date.parse(startedAt ?? '') < before);
}
