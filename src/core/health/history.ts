import pLimit from 'p-limit';
import { isTrial } from '../executions/failures.ts';
import { listExecutions } from '../executions/list.ts';
import { type Execution, isOver } from '../executions/types.ts';
import { largestPage } from '../n8n/client.ts';
import { type Checkup, parallelReads } from './finding.ts';
import type { Inventory } from './inventory.ts';
import { telltaleRuns } from './rhythm.ts';

/** What the executions read so far show about which ones n8n keeps. */
interface Retention {
  /** A success was kept that only the instance's own setting can have kept. */
  savesSuccesses: boolean;
  /** Pruning has not reached this time. */
  keptSince: number;
}

export interface History {
  /** By workflow, the start times of its newest triggered runs. One that is still queued counts as now. */
  starts: Map<string, number[]>;
  /** Reads on until the executions reach back to this time, or end. */
  retentionAt(time: number): Promise<Retention>;
}

/**
 * `dueSince` gives, for each scheduled workflow, the time since which it should have run. The instance's
 * list serves them all at once, until asking for each of the remaining ones is the shorter way.
 */
export async function readHistory(
  { n8n, now }: Checkup,
  inventory: Inventory,
  dueSince: ReadonlyMap<string, number>,
): Promise<History> {
  const starts = new Map<string, number[]>();
  const retention: Retention = { savesSuccesses: false, keptSince: now };
  const open = new Set(dueSince.keys());
  const startOf = ({ startedAt }: Execution) => (startedAt ? Date.parse(startedAt) : now);

  function learnRetention(execution: Execution): void {
    const setting = inventory.get(execution.workflowId)?.settings?.saveDataSuccessExecution;
    retention.savesSuccesses ||= execution.status === 'success' && setting !== 'all' && !isTrial(execution);
    if (isOver(execution)) retention.keptSince = Math.min(retention.keptSince, startOf(execution));
  }

  function record(execution: Execution): void {
    learnRetention(execution);
    const { workflowId, mode } = execution;
    if (mode !== 'trigger' || !open.has(workflowId)) return;
    const own = starts.get(workflowId) ?? [];
    starts.set(workflowId, own);
    if (own.push(startOf(execution)) === telltaleRuns) open.delete(workflowId);
  }

  async function readOwn(workflowId: string): Promise<void> {
    starts.delete(workflowId);
    let read = 0;
    for await (const execution of listExecutions(n8n, { workflowId })) {
      record(execution);
      // Its webhooks may have run many times since its schedule last did.
      const isPastDue = ++read >= largestPage && startOf(execution) < (dueSince.get(workflowId) as number);
      if (!open.has(workflowId) || isPastDue) return;
    }
  }

  const all = listExecutions(n8n);
  for (let read = 1; ; read++) {
    const { done, value } = await all.next();
    if (done) break;
    record(value);
    if (read % largestPage !== 0 || open.size > read / largestPage) continue;
    await pLimit(parallelReads).map([...open], readOwn);
    break;
  }

  async function retentionAt(time: number): Promise<Retention> {
    while (retention.keptSince > time) {
      const { done, value } = await all.next();
      if (done) break;
      learnRetention(value);
    }
    return retention;
  }
  return { starts, retentionAt };
}
