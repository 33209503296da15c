import { join } from 'node:path';
import { CliError } from '../errors.ts';
import { encode } from '../http/query.ts';
import type { N8n } from '../n8n/client.ts';
import { acquireLock } from '../store/lock.ts';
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
    const path = join(instanceFolder(n8n, 'changing'), encode(id));
    release = await acquireLock(path, { waitMs: 300_000, signal }).catch((error) => {
      // The snapshot tells of a home that cannot be written, and a call that changes nothing needs none.
      if (error instanceof CliError && error.code === 'file') return undefined;
      throw error;
    });
    return getWorkflow(n8n, id);
  }
  try {
    return await change(await findWorkflow(n8n, reference, lockAndGet));
  } finally {
    release?.();
  }
}
