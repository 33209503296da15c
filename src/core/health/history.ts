import pLimit from 'p-limit';
import { isTrial } from '../executions/failures.ts';
import { listExecutions } from '../executions/list.ts';
import { type Execution, isOver } from '../executions/types.ts';
import { largestPage } from '../n8n/client.ts';
import { type Checkup, parallelReads } from './finding.ts';
import type { Inventory } from './inventory.ts';
import { telltaleRuns } from './rhythm.ts';

/** What the stored executions say about the schedules. */
export interface History {
  /** By workflow, the start times of its newest triggered runs. One that is still queued counts as now. */
  starts: Map<string, number[]>;
  /** Whether a success was kept that only the instance's own setting can have kept. */
  savesSuccesses: boolean;
  /** Pruning has not reached this time. */
  keptSince: number;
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
  const history: History = { starts: new Map(), savesSuccesses: false, keptSince: now };
  const startOf = ({ startedAt }: Execution) => (startedAt ? Date.parse(startedAt) : now);
  const open = new Set(dueSince.keys());

  function record(execution: Execution): void {
    const { workflowId, status, mode } = execution;
    const setting = inventory.get(workflowId)?.settings?.saveDataSuccessExecution;
    history.savesSuccesses ||= status === 'success' && setting !== 'all' && !isTrial(execution);
    if (isOver(execution)) history.keptSince = Math.min(history.keptSince, startOf(execution));
    if (mode !== 'trigger' || !open.has(workflowId)) return;
    const starts = history.starts.get(workflowId) ?? [];
    history.starts.set(workflowId, starts);
    if (starts.push(startOf(execution)) === telltaleRuns) open.delete(workflowId);
  }

  async function readOwn(workflowId: string): Promise<void> {
    history.starts.delete(workflowId);
    let read = 0;
    for await (const execution of listExecutions(n8n, { workflowId })) {
      record(execution);
      // Its webhooks may have run many times since its schedule last did.
      const isPastDue = ++read >= largestPage && startOf(execution) < (dueSince.get(workflowId) as number);
      if (!open.has(workflowId) || isPastDue) return;
    }
  }

  let read = 0;
  for await (const execution of listExecutions(n8n)) {
    record(execution);
    if (++read % largestPage !== 0 || open.size > read / largestPage) continue;
    await pLimit(parallelReads).map([...open], readOwn);
    break;
  }
  return history;
}
