import { ifFound } from '../errors.ts';
import { getExecution, hasNodeResults } from '../executions/fetch.ts';
import { listExecutions } from '../executions/list.ts';
import type { Execution, Outputs } from '../executions/types.ts';
import { valueAt } from '../json.ts';
import type { N8n } from '../n8n/client.ts';
import { gather } from '../streams.ts';

/**
 * No reply of a webhook names its execution, and the newest one is often another caller's. So each call
 * carries a random value in this header, which n8n stores with the Webhook node's output.
 */
export const markerHeader = 'x-n8nctl-run';

/** Ids only grow, so a call made from now on gets a higher one than this. */
export async function newestExecutionId(n8n: N8n): Promise<number> {
  const [newest] = await gather(n8n.list<Execution>('/executions', {}, { limit: 1 }));
  return Number(newest?.id ?? 0);
}

/** The request headers of the call that started it; undefined where they cannot be read, or not yet. */
function callHeadersOf({ data }: Execution): unknown {
  const queued = data?.executionData?.nodeExecutionStack?.[0]?.data;
  const firstRuns = Object.values(data?.resultData?.runData ?? {}).map((tasks) => tasks?.[0]?.data);
  // A Webhook node with several methods has an output for each.
  const firstItems = [...firstRuns, queued].flatMap(
    (outputs?: Outputs) => outputs?.main?.map((items) => items?.[0]) ?? [],
  );
  return firstItems.find((item) => item?.json?.webhookUrl && item.json.headers)?.json.headers;
}

/** Up to this many candidates are fetched one by one, which moves no older execution's data. */
const mostSingleFetches = 3;
const longestGap = 40;
const mostProbes = 300;

export interface Search {
  /** Finds a run that has ended in one request, unless a later one has started. */
  glance(): Promise<Execution | undefined>;
  /** Looks once through what has started since the floor. */
  look(): Promise<Execution | undefined>;
  /** Tries the ids above the floor one by one: n8n 1.x leaves waiting executions out of every list. */
  probeUnlisted(): Promise<Execution | undefined>;
  /** Whether an execution was passed over because its data is redacted. */
  sawRedacted(): boolean;
}

export function searchFor(n8n: N8n, workflowId: string, marker: string, floor: number, mode: string): Search {
  const ruledOut = new Set<string>();
  let redacted = false;

  function isOurs(execution: Execution | undefined): execution is Execution {
    if (!execution) return false;
    const headers = callHeadersOf(execution);
    // A retry carries the original's Webhook output along.
    if (execution.mode === mode && valueAt(headers, markerHeader) === marker) return true;
    redacted ||= execution.data?.redactionInfo?.isRedacted === true;
    if (headers || hasNodeResults(execution)) ruledOut.add(execution.id);
    return false;
  }

  async function* sinceFloor(includeData: boolean, pageSize: number) {
    for await (const execution of listExecutions(n8n, { workflowId, includeData, pageSize })) {
      if (Number(execution.id) <= floor) return;
      if (execution.mode === mode && !ruledOut.has(execution.id)) yield execution;
    }
  }

  const withData = (id: string) => ifFound(getExecution(n8n, id, true));

  async function glance(): Promise<Execution | undefined> {
    const newest = n8n.list<Execution>('/executions', { workflowId, includeData: true }, { limit: 1 });
    return (await gather(newest)).find(isOurs);
  }

  async function look(): Promise<Execution | undefined> {
    const candidates = await gather(sinceFloor(false, 50));
    if (candidates.length <= mostSingleFetches) {
      return (await Promise.all(candidates.map(({ id }) => withData(id)))).find(isOurs);
    }
    for await (const listed of sinceFloor(true, Math.min(candidates.length, 25))) {
      const execution = listed.dataTooLargeToDisplay ? await withData(listed.id) : listed;
      if (isOurs(execution)) return execution;
    }
    return undefined;
  }

  async function probeUnlisted(): Promise<Execution | undefined> {
    let gap = 0;
    for (let next = floor + 1; gap < longestGap && next <= floor + mostProbes; next++) {
      const id = String(next);
      if (ruledOut.has(id)) {
        gap = 0;
        continue;
      }
      const brief = await ifFound(getExecution(n8n, id));
      gap = brief ? 0 : gap + 1;
      if (brief && brief.workflowId !== workflowId) ruledOut.add(id);
      const execution = brief?.workflowId === workflowId ? await withData(id) : undefined;
      if (isOurs(execution)) return execution;
    }
    return undefined;
  }

  return { glance, look, probeUnlisted, sawRedacted: () => redacted };
}
