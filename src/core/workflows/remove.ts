import type { Effect } from '../command.ts';
import { CliError } from '../errors.ts';
import { apiPath } from '../http/query.ts';
import { requireRoute } from '../n8n/capabilities.ts';
import type { N8n } from '../n8n/client.ts';
import { label } from '../n8n/named.ts';
import { poll } from '../time.ts';
import { allWorkflows } from './lookup.ts';
import { confirmWithdrawn, goOffline, isStillUnpublishing } from './publish.ts';
import { afterSave } from './read-back.ts';
import { pointsAtWorkflow, referencesOf } from './references.ts';
import { beginChange } from './snapshots.ts';
import type { Workflow } from './types.ts';
import { liveGraph } from './versions.ts';

/** The workflows in use whose draft or live version calls one of these, or has it as its error workflow. */
export async function callersOf(n8n: N8n, ids: readonly string[]): Promise<Workflow[]> {
  const callers: Workflow[] = [];
  for await (const other of allWorkflows(n8n)) {
    if (other.isArchived || ids.includes(other.id)) continue;
    const nodes = [...other.nodes, ...(liveGraph(other)?.nodes ?? [])].filter(({ disabled }) => !disabled);
    const calls = referencesOf({ nodes, settings: other.settings }).some(
      (reference) => pointsAtWorkflow(reference) && ids.includes(reference.id ?? ''),
    );
    if (calls) callers.push(other);
  }
  return callers;
}

/** Unpublishes and deletes, without a snapshot. A call's own temporary copy is only a `write`. */
export async function destroy(n8n: N8n, workflow: Workflow, effect: Effect): Promise<void> {
  await goOffline(n8n, workflow);
  const summary = `delete the workflow ${label(workflow)}`;
  const attempt = () =>
    n8n.perform({ effect, summary, method: 'DELETE', path: apiPath`/workflows/${workflow.id}` }).then(
      () => true,
      (error) => (isStillUnpublishing(error) ? undefined : Promise.reject(error)),
    );
  if (await poll(attempt, { timeoutMs: 30_000, signal: n8n.caller.signal })) return;
  throw new CliError(
    'refused',
    `n8n is still unpublishing ${label(workflow)}, so it was not deleted.`,
    'Try again shortly.',
  );
}

/** Deletes a workflow and its executions. Gives the path of the snapshot. */
export async function deleteWorkflow(n8n: N8n, workflow: Workflow): Promise<string> {
  const snapshot = await beginChange(n8n, workflow, { action: 'delete', effect: 'destructive' });
  await destroy(n8n, workflow, 'destructive');
  return snapshot;
}

export async function setArchived(n8n: N8n, workflow: Workflow, archived: boolean): Promise<Workflow> {
  const action = archived ? 'archive' : 'unarchive';
  await requireRoute(n8n, `POST /workflows/{id}/${action}`, 'archiving workflows');
  if ((workflow.isArchived ?? false) === archived) return workflow;

  await beginChange(n8n, workflow, { action });
  const summary = `${action} the workflow ${label(workflow)}`;
  const reply = await n8n.perform<Workflow>({
    effect: 'write',
    summary,
    method: 'POST',
    path: apiPath`/workflows/${workflow.id}/${action}`,
  });
  if (workflow.active) await confirmWithdrawn(n8n, workflow);
  return afterSave(n8n, workflow, reply);
}
