import { readBody } from '../../core/body.ts';
import type { Context } from '../../core/context.ts';
import { applyOperations } from '../../core/edit/apply.ts';
import { type Operation, readOperations } from '../../core/edit/operations.ts';
import { CliError } from '../../core/errors.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { label } from '../../core/n8n/named.ts';
import { openCatalog } from '../../core/nodes/catalog.ts';
import { withProgress } from '../../core/surroundings.ts';
import type { Screen } from '../../core/view.ts';
import { type Difference, diffWorkflows } from '../../core/workflows/diff.ts';
import { toWorkflowDocument } from '../../core/workflows/document.ts';
import { changeExclusively } from '../../core/workflows/exclusive.ts';
import { preloadCapabilities } from '../../core/workflows/prepare.ts';
import type { Workflow } from '../../core/workflows/types.ts';
import { checkUpdate, updateWorkflow } from '../../core/workflows/update.ts';
import { announceWebhooks } from './announce.ts';
import { checkAndSave } from './check.ts';
import { differenceText } from './diff-view.ts';
import { type EditFlags, operationsOfFlags } from './edit-flags.ts';
import { withCheckedSettings } from './typed-values.ts';
import { savedLine, workflowColumns } from './views.ts';

interface Input extends EditFlags {
  workflow: string;
  file: string | undefined;
  data: string | undefined;
  publish: boolean | undefined;
  validate: boolean;
  allowLoss: boolean | undefined;
}

type Edited = Workflow & { differences: Difference[]; dryRun?: true };

async function edit(
  n8n: N8n,
  current: Workflow,
  listed: Operation[],
  input: Input,
  ctx: Context,
): Promise<Edited> {
  const catalog = input.set && openCatalog(ctx.folders);
  const operations = [...listed, ...(await operationsOfFlags(input, current, catalog))];
  if (operations.length === 0) {
    throw new CliError('usage', 'No operation is given.', 'See `n8nctl workflows edit --help`.');
  }
  const edited = await withCheckedSettings(n8n, applyOperations(current, operations), current);
  toWorkflowDocument(edited, 'The result of the edit');

  return checkAndSave(edited, input, ctx, async (onSent) => {
    const options = { ...input, strict: true, onSent };
    if (ctx.dryRun) {
      await checkUpdate(n8n, current, edited, options);
      return { ...edited, differences: diffWorkflows(current, edited), dryRun: true };
    }
    const { workflow } = await withProgress(ctx.ui, 'Saving', () =>
      updateWorkflow(n8n, current, edited, options),
    );
    if (input.publish) announceWebhooks(n8n, workflow);
    return { ...workflow, differences: diffWorkflows(current, workflow) };
  });
}

export async function run(input: Input, ctx: Context): Promise<Edited> {
  const body = await readBody({ file: input.file, data: input.data }, ctx);
  const listed = body === undefined ? [] : readOperations(body);
  const n8n = await ctx.n8n();
  preloadCapabilities(n8n);
  return changeExclusively(n8n, input.workflow, (current) => edit(n8n, current, listed, input, ctx));
}

export function view(result: Edited, screen: Screen): string {
  const { differences, dryRun } = result;
  const verb = differences.length > 0 ? 'Edited' : 'No change in what runs in';
  const outcome = dryRun ? `Dry run: ${label(result)} was left as it is.` : savedLine(verb, result);
  return [differenceText(differences, screen), outcome].filter(Boolean).join('\n');
}

export const columns = workflowColumns;
