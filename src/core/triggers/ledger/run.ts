export type FinalStatus = 'succeeded' | 'failed' | 'interrupted' | 'skipped' | 'deduped';
export type Status = 'queued' | 'running' | FinalStatus;

/** What a sink reports. It succeeded if there is no `error`. */
export interface Result {
  error?: string | undefined;
  exitCode?: number | undefined;
  timedOut?: true | undefined;
  httpStatus?: number | undefined;
  instance?: string | undefined;
  executionId?: string | undefined;
  output?: string | undefined;
  /** The work may have been done all the same, so it is not retried unasked. */
  uncertain?: true | undefined;
}

/** Times are in milliseconds. */
export interface Run extends Result {
  /** A serial number, and a random tail so that no other ledger has the same id. */
  id: string;
  source: string;
  status: Status;
  cause: 'schedule' | 'webhook' | 'watch' | 'manual' | 'retry';
  queuedAt: number;
  slot?: number | undefined;
  retryOf?: string | undefined;
  /** Who runs it, or who has queued it to run it itself. */
  owner?: string | undefined;
  notBefore?: number | undefined;
  attempt?: number | undefined;
  startedAt?: number | undefined;
  durationMs?: number | undefined;
  /** Why it was skipped, deduped or interrupted. */
  reason?: string | undefined;
  followUp?: (Result & { kind: 'onFailure' | 'onSuccess'; status: 'succeeded' | 'failed' }) | undefined;
}

export const serialOf = (id: string): number => Number.parseInt(id, 10);

export const isOpen = ({ status }: { status: Status }): boolean =>
  status === 'queued' || status === 'running';

export const isFailure = ({ status }: { status: Status }): boolean =>
  status === 'failed' || status === 'interrupted';

/** Webhook and watch events wait in their source's backlog, and start in the order they came. */
export const isDelivery = ({ cause }: Run): boolean => cause === 'webhook' || cause === 'watch';

export const abandoned = (run: Run): Run => ({
  ...run,
  status: 'interrupted',
  reason: 'The process that ran it ended without recording a result.',
});
