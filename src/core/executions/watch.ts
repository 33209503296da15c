import { ifFound } from '../errors.ts';
import type { N8n } from '../n8n/client.ts';
import { getExecution } from './fetch.ts';
import { listExecutions } from './list.ts';
import { listOpen } from './open.ts';
import { type Execution, isOver } from './types.ts';

/** n8n can list an execution later than a newer one, so each look goes this far past the newest it knows. */
const overlap = 50;

/**
 * Gives a function that returns the executions which have begun or changed status since it was last called,
 * oldest first. The first call returns those that have not ended.
 */
export function executionWatcher(n8n: N8n, workflowId: string | undefined) {
  let known: Map<string, Execution> | undefined;
  let newest = Number.POSITIVE_INFINITY;
  /** Ended executions below this id are history, even where deleting newer ones brings them into view. */
  let horizon = 0;

  async function look(): Promise<{ found: Map<string, Execution>; lowest: number }> {
    const found = new Map<string, Execution>();
    let lowest = 0;
    let past = 0;
    for await (const execution of listExecutions(n8n, { workflowId, pageSize: 2 * overlap })) {
      found.set(execution.id, execution);
      if (Number(execution.id) > newest || ++past < overlap) continue;
      lowest = Number(execution.id);
      break;
    }
    // Those that began long ago are past the end of that list.
    const statuses = lowest > 0 ? (['running', 'waiting'] as const) : [];
    const lists = await Promise.all(statuses.map((status) => listOpen(n8n, status, { workflowId })));
    for (const execution of lists.flat()) {
      if (!found.has(execution.id)) found.set(execution.id, execution);
    }
    for (const execution of known?.values() ?? []) {
      if (isOver(execution) || found.has(execution.id)) continue;
      const current = await ifFound(getExecution(n8n, execution.id));
      // It has ended, and n8n did not save it.
      found.set(execution.id, current ?? { ...execution, status: 'unknown' });
    }
    return { found, lowest };
  }

  function isNews(execution: Execution): boolean {
    const before = known?.get(execution.id);
    if (before) return before.status !== execution.status;
    return !isOver(execution) || (known !== undefined && Number(execution.id) >= horizon);
  }

  return async (): Promise<Execution[]> => {
    const { found, lowest } = await look();
    const executions = [...found.values()].sort((a, b) => Number(a.id) - Number(b.id));
    const news = executions.filter(isNews);
    newest = Math.max(known ? newest : 0, Number(executions.at(-1)?.id ?? 0));
    horizon = Math.max(horizon, lowest);
    known = found;
    return news;
  };
}
