import { join } from 'node:path';
import { encode } from '../http/query.ts';
import type { N8n } from '../n8n/client.ts';
import { takeTurn } from '../n8n/turns.ts';
import { findWorkflow, getWorkflow } from './lookup.ts';
import { instanceFolder } from './snapshots.ts';
import type { Workflow } from './types.ts';

/**
 * Reads a workflow and changes it, while other calls that share this state folder wait. n8n has no
 * conditional write, so of two changes that start from one state, the later would erase the earlier.
 */
export async function changeExclusively<T>(
  n8n: N8n,
  reference: string,
  change: (current: Workflow) => Promise<T>,
): Promise<T> {
  const { dryRun, signal } = n8n.caller;
  if (dryRun) return change(await findWorkflow(n8n, reference));

  let release: (() => void) | undefined;
  async function lockAndGet(id: string): Promise<Workflow> {
    release?.();
    release = await takeTurn(join(instanceFolder(n8n, 'changing'), encode(id)), signal);
    return getWorkflow(n8n, id);
  }
  try {
    return await change(await findWorkflow(n8n, reference, lockAndGet));
  } finally {
    release?.();
  }
}
