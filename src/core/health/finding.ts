import type { N8n } from '../n8n/client.ts';
import type { findingKinds } from './kinds.ts';

export interface Finding {
  instance: string;
  kind: (typeof findingKinds)[number];
  /** The name. Null where the finding is about the instance. */
  workflow: string | null;
  workflowId: string | null;
  node: string | null;
  cause: string;
  count: number;
  /** The newest of the executions that are counted. */
  executionId?: string;
  lastAt?: string | null;
  /** n8n's heading for a failure, where `cause` is the detail below it. */
  message?: string | undefined;
  /** The workflows that failed because this one did. */
  callers?: string[] | undefined;
  hint: string;
}

export type Found = Pick<Finding, 'kind' | 'cause' | 'hint'> & Partial<Finding>;

export function finding(
  instance: string,
  workflow: { id: string; name: string } | null,
  found: Found,
): Finding {
  const { kind, node = null, cause, count = 1, ...rest } = found;
  const subject = { workflow: workflow?.name ?? null, workflowId: workflow?.id ?? null };
  return { instance, kind, ...subject, node, cause, count, ...rest };
}

/** `question` continues "Cannot tell whether". */
export const cannotTell = (question: string, hint: string): Found => ({
  kind: 'unknown',
  cause: `Cannot tell whether ${question}.`,
  hint,
});

/** What every check is given. */
export interface Checkup {
  n8n: N8n;
  alias: string;
  /** By the server's clock, which stamped the executions. */
  now: number;
  /** How far back failures count. */
  since: number;
  stuckAfterMs: number;
}

/** For checks that must ask once for each workflow or webhook. */
export const parallelReads = 6;

/** A command line that reaches this instance whichever is the default. */
export const commandOn = ({ n8n, alias }: Checkup, words: string): string =>
  `n8nctl ${words}${n8n.instance.registered ? ` -i ${alias}` : ''}`;

/** How long a workflow that has just been published may take to register. */
export const settlingMs = 5000;

export const republish = "Unpublish it, publish it again, and look at n8n's log.";
