import { CliError } from '../errors.ts';
import { apiPath } from '../http/query.ts';
import { requireRoute } from '../n8n/capabilities.ts';
import type { N8n } from '../n8n/client.ts';
import { getExecution } from './fetch.ts';
import { type Execution, isOver } from './types.ts';

export const refusal = (message: string, hint: string) =>
  new CliError('refused', message, hint, { code: 'conflict' });

export const requireStopping = (n8n: N8n) =>
  requireRoute(n8n, 'POST /executions/{id}/stop', 'stopping executions');

export async function stopExecution(n8n: N8n, execution: Execution): Promise<Execution> {
  const { id, status } = execution;
  await requireStopping(n8n);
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
