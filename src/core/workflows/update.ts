import { CliError } from '../errors.ts';
import { apiPath } from '../http/query.ts';
import { type Capabilities, capabilitiesOf } from '../n8n/capabilities.ts';
import type { N8n } from '../n8n/client.ts';
import { label } from '../n8n/named.ts';
import { someOf } from '../text.ts';
import { refuseClash } from './clashes.ts';
import { checkWorkflowName } from './create.ts';
import { getWorkflow } from './lookup.ts';
import { unmask } from './masked.ts';
import { type PreparedUpdate, prepareUpdate, savesDrafts } from './prepare.ts';
import {
  afterRestoring,
  explainRefusal,
  goLive,
  isRefusal,
  publishWorkflow,
  refuseArchived,
  uninterrupted,
} from './publish.ts';
import { holdsGraph, reportDifferences, warnNotStored } from './read-back.ts';
import { awaitRegistration } from './registration.ts';
import { beginChange } from './snapshots.ts';
import type { Workflow, WorkflowDocument } from './types.ts';
import { isDraftAhead, liveGraph } from './versions.ts';

export interface UpdateOptions {
  /** Make the result live. */
  publish?: boolean | undefined;
  /** Go ahead although stored keys would be dropped. */
  allowLoss?: boolean | undefined;
  exact?: boolean;
}

/** Throws where the update may not go ahead under these options. */
export function refuseUnsafeUpdate(
  current: Workflow,
  update: PreparedUpdate,
  server: Capabilities,
  options: UpdateOptions,
) {
  refuseArchived(current);
  checkWorkflowName(update.body.name);
  if (update.lost.length > 0 && !options.allowLoss) {
    throw new CliError(
      'refused',
      `Updating ${label(current)} would drop what n8n's API cannot write back: ${someOf(update.lost)}.`,
      'Make the change in the editor, or accept the loss with --allow-loss.',
      { code: 'loss' },
    );
  }
  if (update.goesLive && !options.publish) {
    const reason = savesDrafts(server)
      ? `settings have no draft (${someOf(update.changed.filter((part) => part.startsWith('settings.')))})`
      : "this n8n's API cannot save a draft";
    throw new CliError(
      'refused',
      `The change would go live at once: ${label(current)} is published, and ${reason}.`,
      'Add --publish to release it, or try it on a copy made with `n8nctl workflows clone`.',
      { code: 'publish_required' },
    );
  }
}

function put(n8n: N8n, workflow: Workflow, body: WorkflowDocument, server: Capabilities): Promise<unknown> {
  return n8n.perform({
    effect: 'write',
    summary: `update the workflow ${label(workflow)}`,
    method: 'PUT',
    path: apiPath`/workflows/${workflow.id}`,
    query: savesDrafts(server) ? { publishIfActive: false } : {},
    body,
  });
}

/** Puts back what a failed publish has changed in production: the settings, and on older servers the nodes. */
async function restoreProduction(n8n: N8n, before: Workflow, server: Capabilities): Promise<void> {
  const now = await getWorkflow(n8n, before.id);
  const wanted = savesDrafts(server)
    ? { ...now, settings: before.settings }
    : { ...before, ...liveGraph(before) };
  const undo = prepareUpdate(now, wanted, server, true);
  if (undo.changed.length > 0) await put(n8n, now, undo.body, server);
  if (!now.active) await goLive(n8n, await getWorkflow(n8n, before.id));
}

/** On an older server, saving a published workflow is publishing it. */
async function replaceLive(
  n8n: N8n,
  current: Workflow,
  body: WorkflowDocument,
  server: Capabilities,
): Promise<Workflow> {
  try {
    await put(n8n, current, body, server);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const state = await afterRestoring(current, () => restoreProduction(uninterrupted(n8n), current, server));
    const cause = await explainRefusal(n8n, error, body, current.id);
    throw cause.retold(`Could not update ${label(current)}. ${cause.message} ${state}`);
  }
  const stored = await getWorkflow(n8n, current.id);
  const missing = await awaitRegistration(n8n, stored, true);
  if (missing === undefined) return stored;
  throw new CliError(
    'unknown',
    `${label(stored)} was updated, but n8n did not register ${missing}.`,
    'Look at the log of n8n.',
  );
}

async function saveThenPublish(
  n8n: N8n,
  current: Workflow,
  update: PreparedUpdate,
  server: Capabilities,
  publish: boolean,
) {
  await put(n8n, current, update.body, server);
  const saved = await getWorkflow(n8n, current.id);
  if (!publish) return saved;
  try {
    if (!holdsGraph(saved, update.body)) {
      const hint = 'Look at the draft with `n8nctl workflows get`, then update it again.';
      throw new CliError(
        'refused',
        `Someone else saved ${label(saved)} at the same moment, so nothing was published.`,
        hint,
        {
          code: 'conflict',
        },
      );
    }
    return await goLive(n8n, saved);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const undone = update.goesLive
      ? await restoreProduction(uninterrupted(n8n), current, server).then(
          () => ' The old settings are back.',
          () => ' Its new settings apply, and could not be taken back.',
        )
      : '';
    throw error.retold(`${error.message} The change is saved as a draft.${undone}`);
  }
}

/** Saves the document over a workflow, after a snapshot. Writes nothing where nothing differs. */
export async function updateWorkflow(
  n8n: N8n,
  current: Workflow,
  document: WorkflowDocument,
  options: UpdateOptions = {},
) {
  const server = await capabilitiesOf(n8n);
  const update = prepareUpdate(current, unmask(document, current), server, options.exact);
  const { body, changed } = update;
  const publish = options.publish ?? false;
  warnNotStored(n8n, body.name, update.notStored);
  if (changed.length === 0) {
    const needsPublishing = publish && (!current.active || isDraftAhead(current));
    return { workflow: needsPublishing ? await publishWorkflow(n8n, current) : current, changed };
  }

  refuseUnsafeUpdate(current, update, server, options);
  if (publish) await refuseClash(n8n, body, current);
  if (publish && isDraftAhead(current)) {
    n8n.caller.ui.note(
      `${label(current)} already had an unpublished draft. What is kept of it goes live too.`,
    );
  }
  const summary = `update${publish ? ' and publish' : ''} the workflow ${label(current)} (${someOf(changed)})`;
  await beginChange(n8n, current, { action: 'update', summary, details: { changed } });

  const workflow =
    current.active && !savesDrafts(server)
      ? await replaceLive(n8n, current, body, server)
      : await saveThenPublish(n8n, current, update, server, publish);
  reportDifferences(n8n, body, workflow);
  return { workflow, changed };
}
