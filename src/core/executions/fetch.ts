import { CliError, isError } from '../errors.ts';
import { apiPath } from '../http/query.ts';
import type { N8n } from '../n8n/client.ts';
import { poll, sleep } from '../time.ts';
import { type Execution, isOver } from './types.ts';

export async function getExecution(n8n: N8n, id: string, includeData = false): Promise<Execution> {
  if (!/^0*[1-9]\d*$/.test(id)) {
    throw new CliError(
      'usage',
      `"${id}" is not an execution id, which is a number from 1.`,
      'See `n8nctl executions list`.',
    );
  }
  const path = apiPath`/executions/${id}`;
  try {
    const execution = await n8n.get<Execution>(path, { includeData });
    if (!includeData || !execution.dataTooLargeToDisplay) return execution;
    return await n8n.get<Execution>(path, { includeData, ignoreDataSizeLimit: true });
  } catch (error) {
    if (!isError(error, 'not_found')) throw error;
    const hint = 'It may have been pruned or never saved. See `n8nctl executions list`.';
    throw error.retold(`There is no execution ${id} on ${n8n.instance.alias}.`, hint);
  }
}

export const notKept = (id: string) =>
  new CliError(
    'unknown',
    `Execution ${id} has ended, but n8n did not keep it.`,
    'Have the workflow, and the instance, save both successful and failed executions.',
    { code: 'outcome_unknown' },
  );

export const hasNodeResults = (execution: Execution): boolean =>
  Object.keys(execution.data?.resultData?.runData ?? {}).length > 0;

/** An execution with its data. On 1.x the final status can be stored a moment before the data is. */
export async function getSettledExecution(n8n: N8n, id: string, known?: Execution): Promise<Execution> {
  let execution = known?.data ? known : await getExecution(n8n, id, true);
  for (const pause of [50, 150, 400, 900]) {
    const isFresh = Date.now() - Date.parse(execution.stoppedAt ?? '') < 600_000;
    if (hasNodeResults(execution) || !isFresh || !['success', 'error'].includes(execution.status)) break;
    await sleep(pause, n8n.caller.signal);
    execution = await getExecution(n8n, id, true);
  }
  return execution;
}

export interface Waiting {
  timeoutMs: number;
  intervalMs?: number | undefined;
}

/** Resolves to undefined while the server is out of reach, so that a wait rides out a restart. */
export const unlessUnreachable = <T>(pending: Promise<T>): Promise<T | undefined> =>
  pending.catch((error) => (isError(error, 'unreachable') ? undefined : Promise.reject(error)));

/** The execution once it is over, or as it was last seen when the time ran out. */
export async function waitForExecution(n8n: N8n, first: Execution, waiting: Waiting): Promise<Execution> {
  let latest = first;
  const check = async () => {
    latest = (await unlessUnreachable(getExecution(n8n, first.id))) ?? latest;
    return isOver(latest) || undefined;
  };
  if (isOver(first) || (await poll(check, { ...waiting, signal: n8n.caller.signal }))) {
    return getSettledExecution(n8n, first.id, latest);
  }
  return (await unlessUnreachable(getExecution(n8n, first.id, true))) ?? latest;
}
