import { parse } from 'node:path';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { label } from '../../core/n8n/named.ts';
import { projectIdOf } from '../../core/projects.ts';
import { withProgress } from '../../core/surroundings.ts';
import { refuseClash } from '../../core/workflows/clashes.ts';
import { afterwards, checkWorkflowName, createWorkflow } from '../../core/workflows/create.ts';
import { tagNamesOf } from '../../core/workflows/payload.ts';
import { goLive } from '../../core/workflows/publish.ts';
import type { Workflow, WorkflowDocument } from '../../core/workflows/types.ts';
import { announceWebhooks } from './announce.ts';
import { checkAndSave } from './check.ts';
import { type DocumentInput, readDocument, withOverrides } from './read-document.ts';
import { withCheckedSettings, withNamesAsIds } from './typed-values.ts';
import { savedLine, workflowColumns } from './views.ts';

interface Input extends DocumentInput {
  template: string | undefined;
  tag: string[] | undefined;
  project: string | undefined;
  publish: boolean | undefined;
  validate: boolean;
}

async function startingPoint(input: Input, ctx: Context): Promise<WorkflowDocument> {
  const hasBody = input.file !== undefined || input.data !== undefined;
  if (input.template !== undefined) {
    if (hasBody)
      throw new CliError('usage', '--template and a body both give a workflow.', 'Use one of them.');
    return (await import('../../core/templates.ts')).readTemplate(input.template);
  }
  if (!hasBody && input.name === undefined && !input.set) {
    throw new CliError(
      'usage',
      'No workflow is given.',
      'Use --file FILE (- for stdin), --data JSON or --template NAME.',
    );
  }
  return (await readDocument(input, ctx)).document ?? { nodes: [], connections: {} };
}

export async function run(input: Input, ctx: Context): Promise<Workflow> {
  const start = await startingPoint(input, ctx);
  const given = withOverrides(start, input);
  const fileName = input.file === undefined || input.file === '-' ? '' : parse(input.file).name;
  const name = given.name || fileName || 'My workflow';
  const named = { ...given, name, tags: [...tagNamesOf(given), ...(input.tag ?? [])] };
  checkWorkflowName(name);

  const n8n = await ctx.n8n();
  const created = await checkAndSave(named, input, ctx, async (onSent) => {
    const document = await withNamesAsIds(n8n, await withCheckedSettings(n8n, named, start));
    const projectId = await projectIdOf(n8n, input.project);
    if (input.publish) await refuseClash(n8n, document);
    const summary = `create${input.publish ? ' and publish' : ''} the workflow "${name}"`;
    return createWorkflow(n8n, document, { projectId, summary, onSent });
  });
  if (!input.publish) return created;

  const published = await afterwards(`The workflow ${label(created)} was created.`, () =>
    withProgress(ctx.ui, 'Publishing', () => goLive(n8n, created)),
  );
  announceWebhooks(n8n, published);
  return published;
}

export const view = (workflow: Workflow) => savedLine('Created', workflow);
export const columns = workflowColumns;
