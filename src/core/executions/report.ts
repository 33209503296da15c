import type { ErrorKind } from '../errors.ts';
import type { Workflow } from '../workflows/types.ts';
import { isDraftAhead } from '../workflows/versions.ts';
import { headerMasker } from './masking.ts';
import {
  durationOf,
  type Execution,
  type ExecutionStatus,
  isOver,
  type NodeError,
  type Task,
} from './types.ts';

export interface NodeResult {
  name: string;
  status: string;
  /** Over all its runs and outputs. */
  items: number;
  durationMs: number;
  runs: number;
  /** Also set where the workflow went on after this node failed. */
  error?: string | undefined;
}

export interface Failure {
  node: string | null;
  message: string;
  /** Often the real cause, such as what a service answered. */
  description: string | null;
}

/** What `workflows run`, `executions get` and `executions wait` print. */
export interface RunReport {
  executionId: string | null;
  workflowId: string;
  workflowName: string | null;
  status: ExecutionStatus;
  mode?: string;
  startedAt?: string | null;
  /** The version that ran. */
  versionId: string | null;
  draftAhead: boolean;
  durationMs: number | null;
  response?: { status: number; body: unknown } | undefined;
  nodes: NodeResult[];
  error?: Failure | undefined;
  /** Why the outcome is not known, or does not count. */
  reason?: string | undefined;
  /** The version that ran is no longer the published one. */
  outdated?: true;
  /** The draft ran, in a temporary copy whose execution is gone with it. */
  draft?: true;
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

const itemCount = ({ data = {} }: Task) =>
  sum(Object.values(data).flatMap((outputs) => outputs.map((items) => items?.length ?? 0)));

function nodeResult(name: string, tasks: Task[]): NodeResult {
  const failed = tasks.find((task) => task.error || task.executionStatus === 'error');
  return {
    name,
    status: failed ? 'error' : (tasks.at(-1)?.executionStatus ?? 'success'),
    items: sum(tasks.map(itemCount)),
    durationMs: sum(tasks.map(({ executionTime = 0 }) => executionTime)),
    runs: tasks.length,
    error: failed?.error?.message,
  };
}

function descriptionOf(error: NodeError): string | null {
  const { description, messages, message } = error;
  const found = description || (Array.isArray(messages) ? messages[0] : undefined);
  if (!found || found === message) return null;
  return typeof found === 'string' ? found : JSON.stringify(found);
}

export function failureOf(execution: Execution): Failure | undefined {
  if (!isOver(execution) || execution.status === 'success') return undefined;
  const { error, lastNodeExecuted, runData = {} } = execution.data?.resultData ?? {};
  // An error that rose from a sub-workflow still names the node in there.
  const named = error?.node?.name;
  const node =
    (named !== undefined && runData[named]?.some((task) => task.error) ? named : lastNodeExecuted) ??
    named ??
    null;
  if (!error)
    return {
      node,
      message: `The execution ended as ${execution.status}, and n8n stored no cause.`,
      description: null,
    };
  return {
    node,
    message: error.message ?? 'n8n stored an error with no message.',
    description: descriptionOf(error),
  };
}

/** `workflow` is the workflow as it is now, where it can be read. */
export function reportOf(execution: Execution, workflow: Workflow | undefined): RunReport {
  const ran = Object.entries(execution.data?.resultData?.runData ?? {}).filter(
    ([, tasks]) => tasks?.length > 0,
  );
  const orderOf = ([first]: Task[]) => first?.executionIndex ?? first?.startTime ?? 0;
  const nodes = ran
    .sort(([, a], [, b]) => orderOf(a) - orderOf(b))
    .map(([name, tasks]) => nodeResult(name, tasks));
  const error = failureOf(execution);
  // An error may quote a secret header of the webhook call.
  const mask = error || nodes.some((node) => node.error) ? headerMasker(execution) : undefined;
  return {
    executionId: String(execution.id),
    workflowId: execution.workflowId,
    workflowName: workflow?.name ?? execution.workflowData?.name ?? null,
    status: execution.status,
    mode: execution.mode,
    startedAt: execution.startedAt,
    versionId: execution.workflowVersionId ?? execution.workflowData?.versionId ?? null,
    draftAhead: workflow ? isDraftAhead(workflow) : false,
    durationMs: durationOf(execution),
    nodes: nodes.map((node) => ({ ...node, error: mask?.(node.error) })),
    error: mask?.(error),
  };
}

/** How a run counts: undefined for a success. */
export function verdictOf(report: RunReport): ErrorKind | undefined {
  if (report.outdated || report.status === 'unknown' || !isOver(report)) return 'unknown';
  return report.status === 'success' ? undefined : 'failed';
}
