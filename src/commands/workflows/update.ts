import type { Context } from '../../core/context.ts';
import { detach, refuseMisshapen } from '../../core/edit/wires.ts';
import { CliError } from '../../core/errors.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { label } from '../../core/n8n/named.ts';
import { withProgress } from '../../core/surroundings.ts';
import { checkTagName, ensureTags, findTag, setWorkflowTags } from '../../core/tags.ts';
import { someOf } from '../../core/text.ts';
import { formatAge } from '../../core/time.ts';
import { plainScreen } from '../../core/view.ts';
import { afterwards } from '../../core/workflows/create.ts';
import { diffWorkflows } from '../../core/workflows/diff.ts';
import { changeExclusively } from '../../core/workflows/exclusive.ts';
import { tagNamesOf } from '../../core/workflows/payload.ts';
import { preloadCapabilities } from '../../core/workflows/prepare.ts';
import { beginChange } from '../../core/workflows/snapshots.ts';
import { isStale, noteSave } from '../../core/workflows/staleness.ts';
import type { Connections, Workflow, WorkflowDocument, WorkflowNode } from '../../core/workflows/types.ts';
import { updateWorkflow } from '../../core/workflows/update.ts';
import { announceWebhooks } from './announce.ts';
import { checkAndSave } from './check.ts';
import { type DocumentInput, type GivenDocument, readDocument, withOverrides } from './read-document.ts';
import { withCheckedSettings, withNamesAsIds } from './typed-values.ts';
import { savedLine, workflowColumns } from './views.ts';

interface Input extends DocumentInput {
  workflow: string;
  publish: boolean | undefined;
  validate: boolean;
  allowLoss: boolean | undefined;
  force: boolean | undefined;
}

/** The stored workflow, and the parts of it that this call changed. */
type Updated = Workflow & { changed: string[] };

async function staleCopyError(current: Workflow, copy: WorkflowDocument): Promise<CliError> {
  const { differenceText } = await import('./diff-view.ts');
  const differences = diffWorkflows(current, copy);
  const edited = `${label(current)} was edited ${formatAge(current.updatedAt)}, after this copy of it was fetched.`;
  return new CliError(
    'refused',
    `${edited} Saving the copy would change:\n${differenceText(differences, plainScreen)}`,
    'Fetch it again and redo your change, or overwrite those edits with --force.',
    { code: 'conflict', details: { differences } },
  );
}

/** A file that says nothing of connections must not wipe those between the nodes that stay. */
function connectionsAmong(nodes: readonly WorkflowNode[], current: Workflow): Connections {
  refuseMisshapen(current.connections);
  const connections = structuredClone(current.connections);
  const staying = new Set(nodes.map(({ name }) => name));
  for (const { name } of current.nodes) if (!staying.has(name)) detach(connections, name);
  return connections;
}

/** A file's tags are added. Taking one off is left to `workflows tags`, since exports often have none. */
async function addTags(n8n: N8n, workflow: Workflow, names: string[]): Promise<Workflow> {
  const tags = [...(workflow.tags ?? []), ...(await ensureTags(n8n, names))];
  return { ...workflow, tags: await setWorkflowTags(n8n, workflow, tags) };
}

async function update(
  n8n: N8n,
  current: Workflow,
  { document: given, hasConnections }: GivenDocument,
  input: Input,
  ctx: Context,
): Promise<Updated> {
  if (given && !hasConnections) given.connections = connectionsAmong(given.nodes, current);
  const file = input.file === undefined || input.file === '-' ? undefined : ctx.userPath(input.file, 'read');
  if (given && !input.force && isStale(n8n, current, given, file)) throw await staleCopyError(current, given);

  const base: WorkflowDocument = given ? await withNamesAsIds(n8n, given) : current;
  const document = await withCheckedSettings(n8n, withOverrides(base, input, ['staticData']), base);
  const newTags = tagNamesOf(document).filter((name) => !findTag(current.tags ?? [], name));
  newTags.forEach(checkTagName);

  const named = { ...document, name: document.name || current.name };
  const { workflow, changed } = await checkAndSave(named, input, ctx, (onSent) =>
    withProgress(ctx.ui, 'Saving', () =>
      updateWorkflow(n8n, current, document, { ...input, strict: !given, onSent }),
    ),
  );
  if (given && file && changed.length > 0) await noteSave(n8n, workflow, given, file);
  if (input.publish) announceWebhooks(n8n, workflow);
  if (newTags.length === 0) return { ...workflow, changed };

  const summary = `add the tags ${someOf(newTags)} to ${label(workflow)}`;
  if (changed.length === 0) await beginChange(n8n, workflow, { action: 'tag', summary });
  const tagged = await afterwards('The workflow is saved, but its tags are not.', () =>
    addTags(n8n, workflow, newTags),
  );
  return { ...tagged, changed: [...changed, 'tags'] };
}

export async function run(input: Input, ctx: Context): Promise<Updated> {
  const given = await readDocument(input, ctx);
  if (!given.document && input.name === undefined && !input.set) {
    throw new CliError(
      'usage',
      'No change is given.',
      'Use --file FILE (- for stdin), --data JSON, --set or --name.',
    );
  }
  const n8n = await ctx.n8n();
  preloadCapabilities(n8n);
  return changeExclusively(n8n, input.workflow, (current) => update(n8n, current, given, input, ctx));
}

export const view = (workflow: Updated) =>
  savedLine(
    workflow.changed.length > 0 ? `Updated ${someOf(workflow.changed)} of` : 'Nothing to change in',
    workflow,
  );
export const columns = workflowColumns;
