import { CliError, isError } from '../errors.ts';
import { apiPath } from '../http/query.ts';
import { requireRoute } from '../n8n/capabilities.ts';
import type { N8n } from '../n8n/client.ts';
import { getExecution, getSettledExecution, type Waiting, waitForExecution } from './fetch.ts';
import { listExecutions } from './list.ts';
import { type Execution, isOver } from './types.ts';

const refusal = (message: string, hint: string) =>
  new CliError('refused', message, hint, { code: 'conflict' });

export async function stopExecution(n8n: N8n, execution: Execution): Promise<Execution> {
  const { id, status } = execution;
  await requireRoute(n8n, 'POST /executions/{id}/stop', 'stopping executions');
  if (isOver(execution))
    throw refusal(`Execution ${id} has already ended (${status}).`, 'There is nothing to stop.');
  await n8n.perform({
    effect: 'write',
    summary: `stop execution ${id}`,
    method: 'POST',
    path: apiPath`/executions/${id}/stop`,
  });
  return getExecution(n8n, id);
}

export async function deleteExecution(n8n: N8n, { id, status }: Execution): Promise<void> {
  if (status === 'running')
    throw refusal(`Execution ${id} is running.`, `Stop it first, with \`n8nctl executions stop ${id}\`.`);
  await n8n.perform({
    effect: 'destructive',
    summary: `delete execution ${id}`,
    method: 'DELETE',
    path: apiPath`/executions/${id}`,
  });
}

/** Why this execution must not be retried, if there is a reason. n8n itself would start a second run. */
function retryObstacle({ id, status, retrySuccessId }: Execution): CliError | undefined {
  if (!isOver({ status })) {
    return refusal(
      `Execution ${id} has not ended (${status}).`,
      `Wait for it with \`n8nctl executions wait ${id}\`.`,
    );
  }
  if (status === 'success')
    return refusal(`Execution ${id} succeeded.`, 'To run it anew, use `n8nctl workflows run`.');
  if (!retrySuccessId) return undefined;
  const hint = `See \`n8nctl executions get ${retrySuccessId}\`.`;
  return refusal(`Execution ${id} has already been retried, as execution ${retrySuccessId}.`, hint);
}

/** The retries of this execution that n8n lists, newest first. */
async function retriesOf(n8n: N8n, original: Execution): Promise<Execution[]> {
  const retries: Execution[] = [];
  for await (const later of listExecutions(n8n, { workflowId: original.workflowId })) {
    if (Number(later.id) <= Number(original.id)) break;
    if (String(later.retryOf) === original.id) retries.push(later);
  }
  return retries;
}

export interface RetryOptions extends Waiting {
  /** Use the workflow as it is now, not as it was. */
  latest: boolean | undefined;
}

/** Runs a failed execution again from the node that failed, and gives the new execution. */
export async function retryExecution(
  n8n: N8n,
  original: Execution,
  options: RetryOptions,
): Promise<Execution> {
  const obstacle = retryObstacle(original);
  if (obstacle) throw obstacle;
  const earlier = await retriesOf(n8n, original);
  const underWay = earlier.find((retry) => !isOver(retry) || retry.status === 'success');
  if (underWay) throw retryObstacle({ ...original, retrySuccessId: underWay.id });

  const deadline = Date.now() + options.timeoutMs;
  let retry: Execution | undefined;
  try {
    // n8n answers only when the new run has ended.
    const { id } = await n8n.perform<Execution>({
      effect: 'write',
      summary: `retry execution ${original.id}`,
      method: 'POST',
      path: apiPath`/executions/${original.id}/retry`,
      body: { loadWorkflow: options.latest ?? false },
      timeoutMs: options.timeoutMs,
      slow: true,
    });
    retry = await getSettledExecution(n8n, String(id));
  } catch (error) {
    // A proxy may give up on the long request while the run goes on.
    const isNew = ({ id }: Execution) => !earlier.some((known) => known.id === id);
    retry = isError(error, 'unknown') ? (await retriesOf(n8n, original)).find(isNew) : undefined;
    if (!retry) throw error;
  }
  return waitForExecution(n8n, retry, { ...options, timeoutMs: Math.max(deadline - Date.now(), 0) });
}
