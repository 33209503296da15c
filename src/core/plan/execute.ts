import { CliError, ifFound, isError } from '../errors.ts';
import type { N8n } from '../n8n/client.ts';
import { label } from '../n8n/named.ts';
import { withProgress } from '../surroundings.ts';
import { ensureTags, setWorkflowTags } from '../tags.ts';
import { contentHash } from '../workflows/content.ts';
import { createWorkflow } from '../workflows/create.ts';
import { getWorkflow } from '../workflows/lookup.ts';
import { tagNamesOf } from '../workflows/payload.ts';
import { uninterrupted, unpublishWorkflow } from '../workflows/publish.ts';
import { allowedCallers, referencesOf, remapReferences } from '../workflows/references.ts';
import { deleteWorkflow, setArchived } from '../workflows/remove.ts';
import { type Action, beginChange, markCreated } from '../workflows/snapshots.ts';
import type { Workflow, WorkflowDocument } from '../workflows/types.ts';
import { updateWorkflow } from '../workflows/update.ts';
import { fingerprint, isPlaceholder } from './identity.ts';
import { hasWork } from './plan.ts';
import { calleeIds, released, writesContent } from './release.ts';
import { targetOf } from './resolve.ts';
import type { Chore, NamedDocument, Plan, Step } from './types.ts';

/** A chore, a step, or a workflow to delete. */
export type Task = Chore | Step | Workflow;

export interface Outcome {
  /** `started`: created, and not yet finished. `skipped`: something that it needs has failed. */
  status: 'done' | 'started' | 'failed' | 'skipped';
  id?: string | undefined;
  error?: CliError;
}

export interface ExecuteOptions {
  allowLoss?: boolean | undefined;
  projectId?: string | undefined;
  /** What the snapshots record. */
  action?: Action;
  /** After each write to a workflow, with what the server then holds. */
  onStored(step: Step, stored: Workflow, isFinished: boolean): Promise<void>;
}

export interface Execution {
  outcomes: Map<Task, Outcome>;
  /** The real id behind each placeholder. */
  ids: Map<string, string>;
  /** What ended the run early. */
  interruption?: CliError;
}

/** A refusal of one workflow says nothing about the next. A lost server, a bad key or Ctrl-C does. */
const concernsOneTask = ({ kind, code }: CliError) =>
  ['failed', 'refused', 'not_found', 'usage'].includes(kind) &&
  !['policy', 'file', 'locked', 'internal'].includes(code);

const pendingIds = (document: WorkflowDocument) =>
  [...referencesOf(document), ...allowedCallers(document)].map(({ id = '' }) => id).filter(isPlaceholder);

/** The workflow as it is now, which must be as the plan saw it. */
async function unchangedSincePlan(n8n: N8n, planned: Workflow): Promise<Workflow> {
  const fresh = await getWorkflow(n8n, planned.id);
  const seen = { description: fresh.description, ...planned };
  if (contentHash(fresh) === contentHash(seen)) return fresh;
  const message = `${label(fresh)} was changed on the server while this command ran.`;
  throw new CliError('refused', message, 'Run the command again.', { code: 'conflict' });
}

/** Takes one workflow from `start` to where its step leads. */
async function carryOut(n8n: N8n, step: Step, start: Workflow, real: Remap, options: ExecuteOptions) {
  const { publish, changed, wanted } = step;
  let workflow = start;
  async function save(document: WorkflowDocument, goesLive: boolean): Promise<void> {
    const settings = { exact: true, publish: goesLive, allowLoss: options.allowLoss };
    ({ workflow } = await updateWorkflow(n8n, workflow, real(document), settings));
  }
  const needsSave = step.current ? writesContent(step) : pendingIds(start).length > 0;

  if (workflow.isArchived) workflow = await setArchived(n8n, workflow, false);
  if (step.unpublish) workflow = await unpublishWorkflow(n8n, workflow);
  // Publishing alone must not send the document again, since n8n may have stored it in its own way.
  if (publish) await save(publish === 'draft' && !needsSave ? workflow : released(step), true);
  if (publish ? publish !== 'draft' : needsSave) await save(step.document, false);
  if (changed.includes('tags')) {
    const tags = await setWorkflowTags(n8n, workflow, await ensureTags(n8n, tagNamesOf(step.document)));
    workflow = { ...workflow, tags };
  }
  return wanted.archived ? setArchived(n8n, workflow, true) : workflow;
}

/** The project that an undo returns a workflow to may have been deleted along with it. */
function createInProject(n8n: N8n, document: NamedDocument, options: ExecuteOptions): Promise<Workflow> {
  return createWorkflow(n8n, document, options).catch((error) => {
    const isGone = isError(error, 'not_found') && /project not found/i.test(error.message);
    if (!isGone || options.action !== 'undo') throw error;
    n8n.caller.ui.warn(`The project of "${document.name}" is gone, so it goes into your personal one.`);
    return createWorkflow(n8n, document);
  });
}

type Remap = <T extends WorkflowDocument>(document: T) => T;

/**
 * Runs a plan, one write at a time: chores, then new workflows (unpublished, so that every id is known), then
 * the rest with callees first, then deletions. A task that n8n refuses holds up only those that need it.
 */
export async function executePlan(n8n: N8n, plan: Plan, options: ExecuteOptions): Promise<Execution> {
  const outcomes: Execution['outcomes'] = new Map();
  const ids: Execution['ids'] = new Map();
  const broken = new Set<string>();
  const created = new Map<Step, Workflow>();
  const real: Remap = (document) =>
    remapReferences(document, ({ id = '', name = '' }) =>
      ids.has(id) ? { id: ids.get(id) ?? id, name } : undefined,
    );

  async function runChore(chore: Chore): Promise<Outcome> {
    const { id } = await chore.run(n8n);
    if (chore.makes) ids.set(chore.makes.id, id);
    return { status: 'done', id };
  }

  async function create(step: Step): Promise<Outcome> {
    const workflow = await createInProject(n8n, real(step.document), options);
    markCreated(n8n, workflow.id);
    ids.set(targetOf(step).id, workflow.id);
    created.set(step, workflow);
    const isFinished = !step.publish && !step.archived && pendingIds(workflow).length === 0;
    await options.onStored(step, workflow, isFinished);
    return { status: isFinished ? 'done' : 'started', id: workflow.id };
  }

  async function finish(step: Step): Promise<Outcome> {
    const isHeldUp =
      pendingIds(step.document).some((id) => !ids.has(id)) ||
      (step.publish && calleeIds(released(step)).some((id) => broken.has(id)));
    if (isHeldUp) return { status: 'skipped' };

    const start = created.get(step) ?? (await unchangedSincePlan(n8n, step.current as Workflow));
    if (options.action) await beginChange(n8n, start, { action: options.action });
    else if (step.changed.length > 0) await beginChange(n8n, start, { action: 'update' });
    try {
      await options.onStored(step, await carryOut(n8n, step, start, real, options), true);
      return { status: 'done' };
    } catch (error) {
      // A draft that was saved before the failure is ours, and must not pass for someone else's edit.
      const isOurs = error instanceof CliError && concernsOneTask(error) && error.code !== 'conflict';
      const left = isOurs ? await ifFound(getWorkflow(uninterrupted(n8n), start.id)) : undefined;
      if (left && fingerprint(left) !== fingerprint(start)) await options.onStored(step, left, false);
      throw error;
    }
  }

  async function remove(workflow: Workflow): Promise<Outcome> {
    if (broken.size > 0) return { status: 'skipped' };
    await deleteWorkflow(n8n, await unchangedSincePlan(n8n, workflow));
    return { status: 'done' };
  }

  const busy = plan.steps.filter(hasWork);
  const total = plan.chores.length + busy.length + plan.deletions.length;
  let ended = 0;

  return withProgress(n8n.caller.ui, `Writing to ${n8n.instance.alias}`, async (progress) => {
    async function each<T extends Task>(
      tasks: readonly T[],
      idOf: (task: T) => string,
      run: (task: T) => Promise<Outcome>,
    ) {
      for (const task of tasks) {
        progress.count(ended, total);
        const outcome = await run(task).catch((error): Outcome => {
          if (error instanceof CliError) return { status: 'failed', error };
          throw error;
        });
        outcomes.set(task, { ...outcomes.get(task), ...outcome });
        if (outcome.status !== 'started') ended++;
        if (outcome.status === 'failed' || outcome.status === 'skipped') broken.add(idOf(task));
        if (outcome.error && !concernsOneTask(outcome.error)) throw outcome.error;
      }
    }
    const stepId = (step: Step) => targetOf(step).id;
    try {
      await each(plan.chores, ({ name }) => name, runChore);
      await each(
        busy.filter(({ current }) => !current),
        stepId,
        create,
      );
      await each(
        busy.filter((step) => step.current || outcomes.get(step)?.status === 'started'),
        stepId,
        finish,
      );
      await each(plan.deletions, ({ id }) => id, remove);
      return { outcomes, ids };
    } catch (error) {
      if (!(error instanceof CliError)) throw error;
      return { outcomes, ids, interruption: error };
    }
  });
}
