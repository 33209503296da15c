import { CliError, isError } from '../errors.ts';
import { apiPath } from '../http/query.ts';
import { capabilitiesOf } from '../n8n/capabilities.ts';
import type { N8n } from '../n8n/client.ts';
import { label } from '../n8n/named.ts';
import { unsupportedError } from '../n8n/replies.ts';
import { findClash, refuseClash } from './clashes.ts';
import { getWorkflow } from './lookup.ts';
import { afterSave } from './read-back.ts';
import { awaitRegistration, awaitWithdrawal, publishesInBackground } from './registration.ts';
import { scheduleFault } from './schedules.ts';
import { beginChange } from './snapshots.ts';
import type { Graph, Workflow } from './types.ts';
import { liveVersionId } from './versions.ts';
import { webhookRoutes } from './webhooks.ts';

const olderVerbs = { publish: 'activate', unpublish: 'deactivate' };

async function send(n8n: N8n, workflow: Workflow, verb: 'publish' | 'unpublish', versionId?: string) {
  const server = await capabilitiesOf(n8n);
  const spelling = server.has(`POST /workflows/{id}/${verb}`) ? verb : olderVerbs[verb];
  const reply = await n8n.perform<Workflow>({
    effect: 'write',
    summary: `${verb} the workflow ${label(workflow)}`,
    method: 'POST',
    path: apiPath`/workflows/${workflow.id}/${spelling}`,
    body: versionId === undefined ? undefined : { versionId },
  });
  return afterSave(n8n, workflow, reply);
}

/** A step that puts things back must finish even after Ctrl-C. */
export const uninterrupted = (n8n: N8n): N8n => n8n.withSignal(new AbortController().signal);

/** Whether n8n is known to have refused. After a lost reply, undoing could itself do harm. */
export const isRefusal = (error: unknown): error is CliError =>
  error instanceof CliError &&
  (error.status !== undefined || error.kind === 'failed' || error.kind === 'refused');

/** The refusal, or the clash of webhook paths that lies behind it. */
export async function explainRefusal(n8n: N8n, error: CliError, graph: Graph, id: string): Promise<CliError> {
  const mayClash = error.code === 'not_registered' || /conflict|already taken/i.test(error.message);
  return (mayClash && (await findClash(n8n, webhookRoutes(graph, id), id).catch(() => undefined))) || error;
}

/** Runs `restore`, and says in a sentence what is live afterwards. */
export async function afterRestoring(before: Workflow, restore: () => Promise<unknown>): Promise<string> {
  try {
    await restore();
    return before.active ? 'The old version is still live.' : 'It is not published.';
  } catch (error) {
    if (!(error instanceof CliError)) throw error;
    return `Putting it back as it was failed too, so it may be switched off: ${error.message}`;
  }
}

async function restoreLiveVersion(n8n: N8n, before: Workflow): Promise<void> {
  const now = await getWorkflow(n8n, before.id);
  if (liveVersionId(now) === liveVersionId(before)) return;
  if (before.active)
    await awaitRegistration(n8n, await send(n8n, before, 'publish', liveVersionId(before)), true);
  else await send(n8n, before, 'unpublish');
}

/** Publishes without a snapshot, as a step of a change that has taken one. */
export async function goLive(n8n: N8n, workflow: Workflow, versionId?: string): Promise<Workflow> {
  const fault = versionId === undefined ? scheduleFault(workflow) : undefined;
  if (fault) {
    throw new CliError(
      'failed',
      `Could not publish ${label(workflow)}. ${fault}`,
      'Correct it, then publish again.',
      { code: 'not_registered' },
    );
  }
  try {
    // Naming the version keeps a draft that someone saves meanwhile from going live in its place.
    const wanted = versionId ?? ((await publishesInBackground(n8n)) ? workflow.versionId : undefined);
    const published = await send(n8n, workflow, 'publish', wanted);
    if (versionId !== undefined && published.active && liveVersionId(published) !== versionId) {
      throw unsupportedError(n8n.instance, 'publishing a chosen version', 200);
    }
    const missing = published.active ? await awaitRegistration(n8n, published, workflow.active) : 'it';
    if (missing === undefined) return published;
    const hint = 'Check its parameters and credentials. The log of n8n names the cause.';
    throw new CliError('failed', `n8n accepted it, but did not register ${missing}.`, hint, {
      code: 'not_registered',
    });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const state = await afterRestoring(workflow, () => restoreLiveVersion(uninterrupted(n8n), workflow));
    const cause = await explainRefusal(n8n, error, workflow, workflow.id);
    throw cause.retold(`Could not publish ${label(workflow)}. ${cause.message} ${state}`);
  }
}

export function refuseArchived(workflow: Workflow): void {
  if (!workflow.isArchived) return;
  const hint = `Bring it back first, with \`n8nctl workflows unarchive ${workflow.id}\`.`;
  throw new CliError('refused', `The workflow ${label(workflow)} is archived.`, hint, { code: 'archived' });
}

/** Makes the draft, or the given version, live. Returns once it is served; on failure nothing has changed. */
export async function publishWorkflow(n8n: N8n, workflow: Workflow, versionId?: string): Promise<Workflow> {
  refuseArchived(workflow);
  if (versionId === undefined) await refuseClash(n8n, workflow, workflow);
  await beginChange(n8n, workflow, { action: 'publish' });
  return goLive(n8n, workflow, versionId);
}

export async function confirmWithdrawn(n8n: N8n, wasLive: Workflow): Promise<void> {
  if (await awaitWithdrawal(n8n, wasLive)) return;
  const message = `n8n has marked ${label(wasLive)} as unpublished, but its webhook path still answers.`;
  throw new CliError(
    'unknown',
    message,
    'Check whether another workflow serves that path, and the log of n8n.',
  );
}

/** Unpublishes without a snapshot, as a step of a change that has taken one. */
export async function goOffline(n8n: N8n, workflow: Workflow): Promise<Workflow> {
  if (!workflow.active) return workflow;
  const stored = await send(n8n, workflow, 'unpublish');
  await confirmWithdrawn(n8n, workflow);
  return stored;
}

export async function unpublishWorkflow(n8n: N8n, workflow: Workflow): Promise<Workflow> {
  if (workflow.active) await beginChange(n8n, workflow, { action: 'unpublish' });
  return goOffline(n8n, workflow);
}

export const isStillUnpublishing = (error: unknown): boolean =>
  isError(error, 'refused') && /being unpublished/i.test(error.message);
