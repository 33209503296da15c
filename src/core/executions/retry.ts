import { ifFound, isError } from '../errors.ts';
import { apiPath } from '../http/query.ts';
import { largestPage, type N8n } from '../n8n/client.ts';
import { take } from '../streams.ts';
import { refusal } from './control.ts';
import { groupAttempts, isFailed, isTrial } from './failures.ts';
import { getSettledExecution, notKept, type Waiting, waitForExecution } from './fetch.ts';
import { listExecutions } from './list.ts';
import { type Execution, isOver } from './types.ts';
import { noteUnsavedRetry, successfulRetryOf } from './unsaved-retries.ts';

/** The id of the execution that does, or has done, the work of this attempt. */
const takenOverBy = (n8n: N8n, attempt: Execution): string | undefined =>
  !isOver(attempt) || attempt.status === 'success' ? attempt.id : successfulRetryOf(n8n, attempt);

/** Of each piece of work that is still undone, its newest attempt. Oldest work first. */
export const stillFailed = (n8n: N8n, newestFirst: readonly Execution[]): Execution[] =>
  groupAttempts(newestFirst)
    .filter((attempts) => !attempts.some((attempt) => isTrial(attempt) || takenOverBy(n8n, attempt)))
    .flatMap((attempts) => attempts.slice(0, 1).filter(isFailed));

const fewExecutions = 20;

/** The executions from this id on. They are mostly few, and a cursor keeps its page size, so a small page is tried first. */
async function executionsFrom(n8n: N8n, firstId: number, workflowId: string | undefined) {
  async function read(pageSize: number, most?: number): Promise<Execution[]> {
    const found: Execution[] = [];
    for await (const execution of take(listExecutions(n8n, { workflowId, pageSize }), most)) {
      if (Number(execution.id) < firstId) break;
      found.push(execution);
    }
    return found;
  }
  const few = await read(fewExecutions, fewExecutions);
  return few.length < fewExecutions ? few : read(largestPage);
}

export type AttemptReader = () => Promise<Execution[]>;

/** Gives a function that returns the execution `firstId` and all later retries. Each call reads only what is new. */
export function attemptReader(n8n: N8n, firstId: number, workflowId: string | undefined): AttemptReader {
  let attempts: Execution[] = [];
  let nextId = firstId;
  return async () => {
    const fresh = await executionsFrom(n8n, nextId, workflowId);
    nextId = Math.max(nextId, Number(fresh[0]?.id ?? 0) + 1);
    attempts = [...fresh.filter(({ id, retryOf }) => retryOf || Number(id) === firstId), ...attempts];
    return attempts;
  };
}

/** n8n itself would start a second run. */
function refuseOwnState({ id, status }: Execution): void {
  if (!isOver({ status })) {
    const hint = `Wait for it with \`n8nctl executions wait ${id}\`.`;
    throw refusal(`Execution ${id} has not ended (${status}).`, hint);
  }
  if (status === 'success')
    throw refusal(`Execution ${id} succeeded.`, 'To run it anew, use `n8nctl workflows run`.');
}

function refuseSecondRun(n8n: N8n, original: Execution, known: readonly Execution[]): void {
  const all = [...known, original].sort((a, b) => Number(b.id) - Number(a.id));
  const attempts = groupAttempts(all).find((group) => group.includes(original)) ?? [];
  const successor = attempts.map((attempt) => takenOverBy(n8n, attempt)).find(Boolean);
  if (successor === undefined) return;
  throw refusal(
    `Execution ${original.id} has already been retried, as execution ${successor}.`,
    'To run the workflow anew, use `n8nctl workflows run`.',
  );
}

interface RetryOptions extends Waiting {
  /** Use the workflow as it is now, not as it was. */
  latest: boolean | undefined;
  /** For a caller that has already looked at the history. */
  readAttempts?: AttemptReader | undefined;
}

/** Runs a failed execution again from the node that failed, and gives the new execution. */
export async function retryExecution(
  n8n: N8n,
  original: Execution,
  options: RetryOptions,
): Promise<Execution> {
  const { id, retryOf, workflowId } = original;
  const { readAttempts = attemptReader(n8n, Number(retryOf ?? id), workflowId), timeoutMs } = options;
  refuseOwnState(original);
  const earlier = await readAttempts();
  refuseSecondRun(n8n, original, earlier);

  const deadline = Date.now() + timeoutMs;
  const retry = await n8n
    .perform<Execution>({
      effect: 'write',
      summary: `retry execution ${id}`,
      method: 'POST',
      path: apiPath`/executions/${id}/retry`,
      body: { loadWorkflow: options.latest ?? false },
      timeoutMs,
      // n8n answers only when the new run has ended.
      slow: true,
    })
    .catch(async (error) => {
      // A proxy may give up on the long request while the run goes on.
      const attempts = isError(error, 'unknown') ? await readAttempts() : [];
      const started = attempts.find((one) => String(one.retryOf) === id && !earlier.includes(one));
      return started ?? Promise.reject(error);
    });

  const stored = await ifFound(
    getSettledExecution(n8n, String(retry.id)).then((first) =>
      waitForExecution(n8n, first, { ...options, timeoutMs: Math.max(deadline - Date.now(), 0) }),
    ),
  );
  if (stored) return stored;
  if (!isOver(retry)) throw notKept(retry.id);
  if (retry.status === 'success') await noteUnsavedRetry(n8n, original, retry);
  return { ...retry, stoppedAt: retry.stoppedAt ?? null };
}
