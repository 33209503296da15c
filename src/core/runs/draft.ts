import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { CliError, systemCode } from '../errors.ts';
import { stopExecution } from '../executions/control.ts';
import { listExecutions } from '../executions/list.ts';
import type { RunReport } from '../executions/report.ts';
import { tryParseJson } from '../json.ts';
import type { N8n } from '../n8n/client.ts';
import { label } from '../n8n/named.ts';
import { keyScopes } from '../n8n/scopes.ts';
import { writePrivateFile } from '../store/atomic.ts';
import { readIfPresent } from '../store/versioned.ts';
import { gather } from '../streams.ts';
import { someOf } from '../text.ts';
import { createWorkflow, owningProject } from '../workflows/create.ts';
import { goLive, uninterrupted } from '../workflows/publish.ts';
import { destroy } from '../workflows/remove.ts';
import { instanceFolder } from '../workflows/snapshots.ts';
import type { Workflow } from '../workflows/types.ts';
import { webhookRoutes } from '../workflows/webhooks.ts';
import { buildCall, chooseRoute, type RunRequest } from './call.ts';
import { draftCopy, entryNodeName } from './copy.ts';
import { type RunOptions, runWorkflow } from './run.ts';

/** Written before a copy is made, so that a later run can remove the copy of a process that was killed. */
interface CopyNote {
  version: 1;
  name: string;
  host: string;
  pid: number;
}

function hasEnded({ host, pid }: CopyNote): boolean {
  try {
    if (host === hostname()) process.kill(pid, 0);
    return false;
  } catch (error) {
    return systemCode(error) === 'ESRCH';
  }
}

const neededScopes = [
  ...['create', 'read', 'list', 'activate', 'deactivate', 'delete'].map((verb) => `workflow:${verb}`),
  'execution:list',
  'execution:read',
];

/** A key that can publish the copy but not remove it would leave it live. */
async function refuseNarrowKey(n8n: N8n): Promise<void> {
  const scopes = await keyScopes(n8n);
  const lacking = neededScopes.filter((scope) => scopes && !scopes.includes(scope));
  if (lacking.length === 0) return;
  throw new CliError(
    'denied',
    `--draft runs a temporary copy and removes it, and for that the key of ${n8n.instance.alias} lacks ${someOf(lacking, 8)}.`,
    'Use a key that has these scopes.',
    { code: 'forbidden' },
  );
}

async function stopRuns(n8n: N8n, copy: Workflow): Promise<void> {
  for await (const execution of listExecutions(n8n, { workflowId: copy.id, statuses: ['running'] })) {
    await stopExecution(n8n, execution);
  }
}

/** By name, since the reply that held the copy's id may have been lost. */
async function removeCopy(n8n: N8n, name: string, noteFile: string): Promise<void> {
  try {
    const copies = await gather(n8n.list<Workflow>('/workflows', { name }));
    for (const copy of copies.filter((workflow) => workflow.name === name)) {
      // Older servers and narrow keys cannot stop one, which is no reason to keep the copy.
      await stopRuns(n8n, copy).catch(() => {});
      await destroy(n8n, copy, 'write');
    }
    rmSync(noteFile, { force: true });
  } catch (error) {
    if (!(error instanceof CliError)) throw error;
    n8n.caller.ui.warn(
      `The temporary workflow "${name}" could not be removed; the next --draft run tries again. ${error.message}`,
    );
  }
}

async function removeLeftovers(n8n: N8n, folder: string): Promise<void> {
  for (const file of existsSync(folder) ? readdirSync(folder) : []) {
    const note = tryParseJson(readIfPresent(join(folder, file)) ?? '') as CopyNote | undefined;
    if (note?.version === 1 && hasEnded(note)) await removeCopy(n8n, note.name, join(folder, file));
  }
}

/** Runs the draft, whatever its trigger, in a temporary copy that is removed afterwards. */
export async function runDraft(
  n8n: N8n,
  workflow: Workflow,
  given: RunRequest,
  options: RunOptions,
): Promise<RunReport> {
  const token = randomUUID();
  const name = `n8nctl temporary copy ${token}`;
  const document = draftCopy(workflow, given, name);
  const request = { ...given, node: undefined };
  buildCall(n8n.instance, chooseRoute(webhookRoutes(document, workflow.id), request), request);
  await refuseNarrowKey(n8n);
  await n8n.permit({ effect: 'write', summary: `run the draft of ${label(workflow)} in a temporary copy` });

  const folder = instanceFolder(n8n, 'temporary-copies');
  const noteFile = join(folder, `${token}.json`);
  const note: CopyNote = { version: 1, name, host: hostname(), pid: process.pid };
  await removeLeftovers(n8n, folder);
  await writePrivateFile(noteFile, JSON.stringify(note));

  try {
    const created = await createWorkflow(uninterrupted(n8n), document, {
      projectId: await owningProject(n8n, workflow),
    });
    const copy = await goLive(n8n, created).catch((error) => {
      if (!(error instanceof CliError)) throw error;
      throw error.retold(
        error.message
          .replace(`publish ${label(created)}`, `run the draft of ${label(workflow)}`)
          .replace(' It is not published.', ''),
      );
    });
    const report = await runWorkflow(n8n, copy, request, options);
    return {
      ...report,
      workflowId: workflow.id,
      workflowName: workflow.name,
      versionId: workflow.versionId ?? null,
      nodes: report.nodes.filter((node) => node.name !== entryNodeName),
      draft: true,
    };
  } catch (error) {
    const isCancelled = error instanceof CliError && error.kind === 'cancelled';
    throw isCancelled ? error.retold('Cancelled.', 'The temporary copy is removed.') : error;
  } finally {
    await removeCopy(uninterrupted(n8n), name, noteFile);
  }
}
