import { CliError } from '../errors.ts';
import { apiPath, type Query } from '../http/query.ts';
import { largestPage, type N8n } from '../n8n/client.ts';
import { gather } from '../streams.ts';
import { allWorkflows } from '../workflows/lookup.ts';
import type { Workflow } from '../workflows/types.ts';
import type { Execution, ExecutionStatus } from './types.ts';

export interface ExecutionFilter {
  workflowId?: string | undefined;
  statuses?: readonly ExecutionStatus[] | undefined;
  /** The status that n8n is asked for, where the caller knows that it covers `statuses`. */
  serverStatus?: ExecutionStatus;
  since?: Date | undefined;
  includeData?: boolean;
  pageSize?: number;
}

/** Older servers refuse to filter by any other. */
const filterableStatuses: readonly string[] = ['canceled', 'error', 'running', 'success', 'waiting'];

const newestFirst = (a: Execution, b: Execution) => Number(b.id) - Number(a.id);

/** Executions, newest first. n8n's own list leaves out the running ones, which are merged in here. */
export async function* listExecutions(n8n: N8n, filter: ExecutionFilter = {}): AsyncGenerator<Execution> {
  const { workflowId, statuses, since, includeData, pageSize = largestPage } = filter;
  const query: Query = { workflowId, includeData };
  const isRecent = ({ startedAt }: Execution) =>
    !since || !startedAt || Date.parse(startedAt) >= since.getTime();
  const isWanted = (execution: Execution) =>
    isRecent(execution) && (statuses?.includes(execution.status) ?? true);

  const [only] = statuses?.length === 1 ? statuses : [];
  const status = filter.serverStatus ?? (only && filterableStatuses.includes(only) ? only : undefined);
  // Running ones are read first, so that one which ends meanwhile shows up twice and not never.
  const needsRunning = status === undefined && (statuses?.includes('running') ?? true);
  let running = needsRunning
    ? await gather(n8n.list<Execution>('/executions', { ...query, status: 'running' }))
    : [];

  for await (const page of n8n.pages<Execution>('/executions', { ...query, status }, { pageSize })) {
    const lowest = Number(page.at(-1)?.id ?? 0);
    const listed = new Set(page.map(({ id }) => id));
    const merged = running.filter(({ id }) => Number(id) >= lowest && !listed.has(id));
    running = running.filter(({ id }) => Number(id) < lowest);
    yield* [...page, ...merged].sort(newestFirst).filter(isWanted);
    // Ids grow with time, so after a page that ends before the window, the rest is older still.
    if (page.length > 0 && !page.slice(-10).some(isRecent)) break;
  }
  yield* running.filter(isWanted);
}

/** Past this many, listing all workflows is faster than asking for each. */
const mostSingleLookups = 15;

/** Gives a function that adds `workflowName` to executions, and asks for each name once. */
export function workflowNamer(n8n: N8n, known: readonly Workflow[] = []) {
  const names = new Map<string, string | null>(known.map(({ id, name }) => [id, name]));

  async function learn(ids: string[]): Promise<void> {
    if (ids.length > mostSingleLookups) {
      for await (const { id, name } of allWorkflows(n8n)) names.set(id, name);
      return;
    }
    const ask = async (id: string) => {
      const { name } = await n8n.get<Workflow>(apiPath`/workflows/${id}`, { excludePinnedData: true });
      names.set(id, name);
    };
    await Promise.all(ids.map((id) => ask(id).catch(ignoreHidden)));
  }

  return async <T extends { workflowId: string }>(executions: readonly T[]) => {
    const unknown = [...new Set(executions.map(({ workflowId }) => workflowId))].filter(
      (id) => id && !names.has(id),
    );
    for (const id of unknown) names.set(id, null);
    await learn(unknown).catch(ignoreHidden);
    return executions.map((execution) => ({
      ...execution,
      workflowName: names.get(execution.workflowId) ?? null,
    }));
  };
}

/** A key may read executions and yet not their workflows. */
export function ignoreHidden(error: unknown): undefined {
  if (error instanceof CliError && (error.kind === 'denied' || error.kind === 'not_found')) return undefined;
  throw error;
}
