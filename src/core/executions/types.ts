import type { JsonObject } from '../json.ts';
import type { Graph } from '../workflows/types.ts';

export const executionStatuses = [
  'success',
  'error',
  'crashed',
  'canceled',
  'running',
  'waiting',
  'new',
  'unknown',
] as const;
export type ExecutionStatus = (typeof executionStatuses)[number];

export interface Item {
  json: JsonObject;
}

/** By connection type, then output index. */
export type Outputs = Record<string, (Item[] | null)[]>;

export interface NodeError extends JsonObject {
  message?: string;
  description?: string | null;
  node?: { name: string };
}

/** One run of one node. */
export interface Task {
  startTime?: number;
  executionIndex?: number;
  executionTime?: number;
  executionStatus?: string;
  data?: Outputs;
  error?: NodeError;
  metadata?: { subExecution?: { executionId: string; workflowId: string } };
}

export interface Execution extends JsonObject {
  id: string;
  workflowId: string;
  status: ExecutionStatus;
  mode: string;
  startedAt: string | null;
  stoppedAt: string | null;
  waitTill?: string | null;
  retryOf?: string | null;
  retrySuccessId?: string | null;
  workflowVersionId?: string | null;
  dataTooLargeToDisplay?: boolean;
  workflowData?: Graph & { id?: string; name?: string; versionId?: string };
  data?: {
    resultData?: { runData?: Record<string, Task[]>; error?: NodeError; lastNodeExecuted?: string };
    executionData?: { nodeExecutionStack?: { data?: Outputs }[] };
    redactionInfo?: { isRedacted?: boolean };
  };
}

export const isOver = ({ status }: { status: string }): boolean =>
  !['running', 'waiting', 'new'].includes(status);

export const durationOf = ({ startedAt, stoppedAt, status }: Execution): number | null =>
  startedAt && stoppedAt && isOver({ status }) ? Date.parse(stoppedAt) - Date.parse(startedAt) : null;
