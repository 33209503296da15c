import { ifFound } from '../errors.ts';
import type { N8n } from '../n8n/client.ts';
import { gather } from '../streams.ts';
import { getExecution } from './fetch.ts';
import { type ExecutionFilter, listExecutions } from './list.ts';
import { headerMasker } from './masking.ts';
import { type Failure, failureOf } from './report.ts';
import { listsEveryStatus, surveyOf } from './survey.ts';
import type { Execution, ExecutionStatus } from './types.ts';

/** An execution's data can be megabytes, so a page of them is kept smaller than n8n allows. */
const dataPageSize = 100;

export const isFailed = ({ status }: Execution): boolean => status === 'error' || status === 'crashed';

/** Started from the editor or by an evaluation, where failing is part of the work. */
export const isTrial = ({ mode }: Execution): boolean => mode === 'manual' || mode === 'evaluation';

/** The failed executions, newest first and without their data. */
export async function listFailed(n8n: N8n, filter: Pick<ExecutionFilter, 'workflowId' | 'since'>) {
  const statuses = ['error', 'crashed'] as const;
  const list = (serverStatus: ExecutionStatus) =>
    gather(listExecutions(n8n, { ...filter, statuses, serverStatus }));
  const lists = [
    list('error'),
    surveyOf(n8n).then(({ listsCrashes }) => (listsCrashes ? list('crashed') : [])),
  ];
  return (await Promise.all(lists)).flat().sort((a, b) => Number(b.id) - Number(a.id));
}

/**
 * The same executions with their data, read in pages. They must come newest first, and be most of the
 * newest of their status. One that has been deleted since is left out.
 */
export async function* withData(n8n: N8n, executions: readonly Execution[], workflowId?: string) {
  const hasCrashFilter = await listsEveryStatus(n8n);
  const pageSize = Math.min(executions.length, dataPageSize);
  const readers = new Map<string, { list: AsyncGenerator<Execution>; at?: Execution | undefined }>();

  for (const { id, status: own } of executions) {
    const status = own === 'crashed' && !hasCrashFilter ? 'error' : own;
    const reader = readers.get(status) ?? {
      list: n8n.list<Execution>('/executions', { status, workflowId, includeData: true }, { pageSize }),
    };
    readers.set(status, reader);
    do {
      if (reader.at && Number(reader.at.id) <= Number(id)) break;
      reader.at = (await reader.list.next()).value;
    } while (reader.at);

    const isListed = reader.at?.id === id && !reader.at.dataTooLargeToDisplay;
    const full = isListed ? reader.at : await ifFound(getExecution(n8n, id, true));
    if (full) yield full;
  }
}

/** The failed executions whose node, message or cause holds this text, in any letter case. */
export async function* failedWith(
  n8n: N8n,
  failed: readonly Execution[],
  text: string,
  workflowId: string | undefined,
): AsyncGenerator<Execution & { error: Failure }> {
  const fold = (words: string) => words.normalize().toLowerCase();
  for await (const execution of withData(n8n, failed, workflowId)) {
    const error = failureOf(execution);
    if (!error || !Object.values(error).some((part) => part && fold(part).includes(fold(text)))) continue;
    const { data: _, workflowData: __, ...summary } = execution;
    yield { ...summary, error: headerMasker(execution)(error) };
  }
}

/** Each first execution together with its retries, and theirs. Every group is newest first. */
export function groupAttempts<T extends Pick<Execution, 'id' | 'retryOf'>>(newestFirst: readonly T[]): T[][] {
  const firstOf = new Map<string, string>();
  const groups = new Map<string, T[]>();
  for (const execution of newestFirst.toReversed()) {
    const retried = String(execution.retryOf ?? execution.id);
    const first = firstOf.get(retried) ?? retried;
    firstOf.set(execution.id, first);
    groups.set(first, [execution, ...(groups.get(first) ?? [])]);
  }
  return [...groups.values()];
}

/** The cause in one line: what the service or the node said, where that is more than n8n's heading. */
export function causeOf({ message, description }: Failure): string {
  if (!description) return message;
  // A Code node's description is the bare class of the error.
  return /^\w*Error$/.test(description) ? `${description}: ${message}` : description;
}
