import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { label } from '../../core/n8n/named.ts';
import { gather } from '../../core/streams.ts';
import { withProgress } from '../../core/surroundings.ts';
import { pickTags } from '../../core/tags.ts';
import { capitalise, count, someOf } from '../../core/text.ts';
import { findWorkflow, getWorkflow, matchingWorkflows } from '../../core/workflows/lookup.ts';
import { preloadCapabilities } from '../../core/workflows/prepare.ts';
import { publishWorkflow, unpublishWorkflow } from '../../core/workflows/publish.ts';
import { calleesFirst } from '../../core/workflows/references.ts';
import { setArchived } from '../../core/workflows/remove.ts';
import type { Workflow } from '../../core/workflows/types.ts';
import { stateOf } from '../../core/workflows/versions.ts';
import { announceWebhooks } from './announce.ts';
import { checkWorkflow } from './check.ts';
import { workflowColumns } from './views.ts';

interface Selection {
  workflow: string[] | undefined;
  tag: string[] | undefined;
}

type Verb = 'publish' | 'unpublish' | 'archive' | 'unarchive';

/** Every workflow is found before the first is changed. Callees come first, as publishing needs. */
async function select(
  n8n: N8n,
  { workflow: references = [], tag = [] }: Selection,
  verb: Verb,
): Promise<Workflow[]> {
  if (references.length === 0 && tag.length === 0) {
    throw new CliError('usage', 'No workflow is named.', 'Name one or more, or use --tag.');
  }
  preloadCapabilities(n8n);
  const chosen = new Map<string, Workflow>();
  for (const reference of references) {
    const workflow = await findWorkflow(n8n, reference);
    chosen.set(workflow.id, workflow);
  }
  if (tag.length > 0) {
    const tagged = await gather(matchingWorkflows(n8n, { tags: await pickTags(n8n, tag) }));
    for (const { id } of tagged.filter(({ isArchived = false }) => isArchived === (verb === 'unarchive'))) {
      if (!chosen.has(id)) chosen.set(id, await getWorkflow(n8n, id));
    }
  }
  if (chosen.size === 0) {
    throw new CliError(
      'not_found',
      `No workflow to ${verb} is tagged ${tag.map((name) => `"${name}"`).join(' and ')}.`,
      'See `n8nctl workflows list`.',
    );
  }
  const ordered = calleesFirst([...chosen.values()]);
  return verb === 'publish' ? ordered : ordered.reverse();
}

/** One workflow in gives one out; several, or a tag, give a list. */
async function changeEach(
  n8n: N8n,
  input: Selection,
  workflows: Workflow[],
  verb: Verb,
  change: (workflow: Workflow) => Promise<Workflow>,
): Promise<Workflow | Workflow[]> {
  if (workflows.length > 1) {
    await n8n.permit({
      effect: 'write',
      summary: `${verb} ${count(workflows.length, 'workflow')}: ${someOf(workflows.map(label))}`,
    });
  }
  const done: Workflow[] = [];
  await withProgress(n8n.caller.ui, capitalise(`${verb.replace(/e$/, '')}ing`), async (progress) => {
    for (const workflow of workflows) {
      if (workflows.length > 1) progress.count(done.length, workflows.length);
      try {
        done.push(await change(workflow));
      } catch (error) {
        if (!(error instanceof CliError) || workflows.length === 1) throw error;
        const left = workflows.length - done.length - 1;
        throw error.retold(
          `${error.message} Done before it: ${someOf(done.map(label)) || 'none'}. Not tried: ${left}.`,
        );
      }
    }
  });
  return !input.tag?.length && input.workflow?.length === 1 ? (done[0] as Workflow) : done;
}

const shown = {
  view: (result: Workflow | Workflow[]) =>
    [result]
      .flat()
      .map((workflow) => `${label(workflow)} is ${stateOf(workflow).replace(',', ', with a')}.`)
      .join('\n'),
  columns: workflowColumns,
};

export const publish = defineHandler({
  async run(input: Selection & { versionId: string | undefined; validate: boolean }, ctx) {
    const n8n = await ctx.n8n();
    const workflows = await select(n8n, input, 'publish');
    if (input.versionId === undefined) {
      for (const workflow of workflows) await checkWorkflow(workflow, { ...input, publish: true }, ctx);
    } else if (workflows.length > 1) {
      throw new CliError(
        'usage',
        '--version-id names a version of one workflow.',
        'Name that workflow alone.',
      );
    }
    return changeEach(n8n, input, workflows, 'publish', async (workflow) => {
      const published = await publishWorkflow(n8n, workflow, input.versionId);
      announceWebhooks(n8n, published);
      return published;
    });
  },
  ...shown,
});

const handlerFor = (verb: Verb, change: (n8n: N8n, workflow: Workflow) => Promise<Workflow>) =>
  defineHandler({
    async run(input: Selection, ctx: Context) {
      const n8n = await ctx.n8n();
      return changeEach(n8n, input, await select(n8n, input, verb), verb, (workflow) =>
        change(n8n, workflow),
      );
    },
    ...shown,
  });

export const unpublish = handlerFor('unpublish', unpublishWorkflow);
export const archive = handlerFor('archive', (n8n, workflow) => setArchived(n8n, workflow, true));
export const unarchive = handlerFor('unarchive', (n8n, workflow) => setArchived(n8n, workflow, false));
