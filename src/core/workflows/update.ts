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
import { afterSave, confirmGraph, ignoredSettings, noteRebindings, warnNotStored } from './read-back.ts';
import { awaitRegistration } from './registration.ts';
import { beginChange } from './snapshots.ts';
import type { Workflow, WorkflowDocument } from './types.ts';
import { isDraftAhead, liveGraph } from './versions.ts';

interface UpdateOptions {
  /** Make the result live. */
  publish?: boolean | undefined;
  /** Go ahead although stored keys would be dropped. */
  allowLoss?: boolean | undefined;
  exact?: boolean;
  /** The caller has named each change, so one that cannot be stored is a failure, and not a warning. */
  strict?: boolean;
  /** Called once n8n is at work on the save. */
  onSent?: (() => void) | undefined;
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

function put(
  n8n: N8n,
  workflow: Workflow,
  body: WorkflowDocument,
  server: Capabilities,
  onSent?: () => void,
) {
  return n8n.perform<Workflow>({
    effect: 'write',
    summary: `update the workflow ${label(workflow)}`,
    method: 'PUT',
    path: apiPath`/workflows/${workflow.id}`,
    query: savesDrafts(server) ? { publishIfActive: false } : {},
    body,
    onSent,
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
  confirmGraph(stored, body);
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
  { publish, onSent }: UpdateOptions,
) {
  const saved = await afterSave(n8n, current, await put(n8n, current, update.body, server, onSent));
  confirmGraph(saved, update.body);
  if (!publish) return saved;
  try {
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

/** What an update would send, once it has passed every check that can be made ahead of it. */
export async function checkUpdate(
  n8n: N8n,
  current: Workflow,
  document: WorkflowDocument,
  options: UpdateOptions,
): Promise<PreparedUpdate> {
  const server = await capabilitiesOf(n8n);
  const update = prepareUpdate(current, unmask(document, current), server, options.exact);
  // Pinned data also changes unasked, by following a node that is renamed or removed.
  const refused = options.strict ? update.notStored.filter((key) => key !== 'pinData') : [];
  if (refused.length > 0) {
    throw new CliError(
      'usage',
      `${n8n.instance.alias} cannot store ${someOf(refused)}, so nothing was changed.`,
      "Check the spelling. A node's parameters are set with `workflows edit --set`.",
    );
  }
  warnNotStored(n8n, update.body.name, update.notStored);
  if (update.changed.length === 0) return update;
  refuseUnsafeUpdate(current, update, server, options);
  if (options.publish) await refuseClash(n8n, update.body, current);
  return update;
}

/** Saves the document over a workflow, after a snapshot. Writes nothing where nothing differs. */
export async function updateWorkflow(
  n8n: N8n,
  current: Workflow,
  document: WorkflowDocument,
  options: UpdateOptions = {},
) {
  const update = await checkUpdate(n8n, current, document, options);
  const { body, changed } = update;
  const { publish } = options;
  if (changed.length === 0) {
    const needsPublishing = publish && (!current.active || isDraftAhead(current));
    return { workflow: needsPublishing ? await publishWorkflow(n8n, current) : current, changed };
  }

  if (publish && isDraftAhead(current)) {
    n8n.caller.ui.note(
      `${label(current)} already had an unpublished draft. What is kept of it goes live too.`,
    );
  }
  const summary = `update${publish ? ' and publish' : ''} the workflow ${label(current)} (${someOf(changed)})`;
  await beginChange(n8n, current, { action: 'update', summary, details: { changed } });

  const server = await capabilitiesOf(n8n);
  const workflow =
    current.active && !savesDrafts(server)
      ? await replaceLive(n8n, current, body, server)
      : await saveThenPublish(n8n, current, update, server, options);
  noteRebindings(n8n, body, workflow);

  const ignored = ignoredSettings(body, workflow);
  if (options.strict && ignored.length > 0) {
    throw new CliError(
      'denied',
      `n8n saved ${label(workflow)}, but ignored ${someOf(ignored)}.`,
      "Check that n8n's licence and your role cover that setting.",
    );
  }
  warnNotStored(n8n, workflow.name, ignored);
  return { workflow, changed: changed.filter((part) => !ignored.includes(part)) };
}
