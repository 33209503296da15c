import { rmSync } from 'node:fs';
import { isError } from '../errors.ts';
import type { N8n } from '../n8n/client.ts';
import { getWorkflow, matchingWorkflows } from '../workflows/lookup.ts';
import { type Action, beginChange } from '../workflows/snapshots.ts';

export interface Danger {
  projectIds: readonly string[];
  action: Action;
  summary: string;
}

async function* unarchivedIn(n8n: N8n, projectIds: readonly string[]) {
  for (const projectId of projectIds) {
    for await (const workflow of matchingWorkflows(n8n, { projectId }))
      if (!workflow.isArchived) yield workflow;
  }
}

/**
 * Runs a change that archives or deletes workflows of these projects, where n8n does not tell beforehand which.
 * All are saved first. The copies of those that it spared are dropped, or `undo` would stop at them.
 */
export async function withWorkflowsSaved<T>(n8n: N8n, danger: Danger, change: () => Promise<T>): Promise<T> {
  const { projectIds, ...intent } = danger;
  const copies = new Map<string, { path: string; updatedAt: unknown }>();
  for await (const { id } of unarchivedIn(n8n, projectIds)) {
    const workflow = await getWorkflow(n8n, id);
    const path = await beginChange(n8n, workflow, { ...intent, effect: 'destructive' });
    copies.set(id, { path, updatedAt: workflow.updatedAt });
  }

  async function dropSpared() {
    for await (const { id, updatedAt } of unarchivedIn(n8n, projectIds)) {
      const copy = copies.get(id);
      if (copy && copy.updatedAt === updatedAt) rmSync(copy.path, { force: true });
    }
  }

  const result = await change().catch((error) => {
    if (isError(error, 'refused')) for (const { path } of copies.values()) rmSync(path, { force: true });
    throw error;
  });
  // A copy too many is no reason to report the change as failed.
  await dropSpared().catch(() => {});
  return result;
}
