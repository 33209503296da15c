import { readBody } from '../../core/body.ts';
import type { Context } from '../../core/context.ts';
import { applyOperations } from '../../core/edit/apply.ts';
import { readOperations } from '../../core/edit/operations.ts';
import { CliError } from '../../core/errors.ts';
import { capabilitiesOf } from '../../core/n8n/capabilities.ts';
import { label } from '../../core/n8n/named.ts';
import { openCatalog } from '../../core/nodes/catalog.ts';
import { withProgress } from '../../core/surroundings.ts';
import { someOf } from '../../core/text.ts';
import type { Screen } from '../../core/view.ts';
import { type Difference, diffWorkflows } from '../../core/workflows/diff.ts';
import { toWorkflowDocument } from '../../core/workflows/document.ts';
import { findWorkflow } from '../../core/workflows/lookup.ts';
import { prepareUpdate } from '../../core/workflows/prepare.ts';
import type { Workflow } from '../../core/workflows/types.ts';
import { refuseUnsafeUpdate, updateWorkflow } from '../../core/workflows/update.ts';
import { announceWebhooks } from './announce.ts';
import { checkWorkflow } from './check.ts';
import { differenceText } from './diff-view.ts';
import { type EditFlags, operationsOfFlags } from './edit-flags.ts';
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

export async function run(input: Input, ctx: Context): Promise<Edited> {
  const listed = await readBody({ file: input.file, data: input.data }, ctx);
  const fromList = listed === undefined ? [] : readOperations(listed);
  const n8n = await ctx.n8n();
  const [current, server] = await Promise.all([findWorkflow(n8n, input.workflow), capabilitiesOf(n8n)]);
  const catalog = input.set && openCatalog(ctx.folders);
  const operations = [...fromList, ...(await operationsOfFlags(input, current, catalog))];
  if (operations.length === 0) {
    throw new CliError('usage', 'No operation is given.', 'See `n8nctl workflows edit --help`.');
  }

  const edited = applyOperations(current, operations);
  toWorkflowDocument(edited, 'The result of the edit');
  const update = prepareUpdate(current, edited, server);
  // Pinned data only follows a rename or a removal, and no operation asks for it.
  const refused = update.notStored.filter((key) => key !== 'pinData');
  if (refused.length > 0) {
    throw new CliError(
      'usage',
      `${n8n.instance.alias} cannot store ${someOf(refused)}, so nothing was changed.`,
      "Check the spelling. A node's parameters are set with --set, and not with --property.",
    );
  }
  await checkWorkflow(edited, input, ctx);
  if (ctx.dryRun) {
    refuseUnsafeUpdate(current, update, server, input);
    return { ...edited, differences: diffWorkflows(current, edited), dryRun: true };
  }

  const { workflow } = await withProgress(ctx.ui, 'Saving', () =>
    updateWorkflow(n8n, current, edited, input),
  );
  if (input.publish) announceWebhooks(n8n, workflow);
  return { ...workflow, differences: diffWorkflows(current, workflow) };
}

export function view(result: Edited, screen: Screen): string {
  const { differences, dryRun } = result;
  const verb = differences.length > 0 ? 'Edited' : 'No change in what runs in';
  const outcome = dryRun ? `Dry run: ${label(result)} was left as it is.` : savedLine(verb, result);
  return [differenceText(differences, screen), outcome].filter(Boolean).join('\n');
}

export const columns = workflowColumns;
