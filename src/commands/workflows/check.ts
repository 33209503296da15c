import type { Context } from '../../core/context.ts';
import type { WorkflowDocument } from '../../core/workflows/types.ts';

/** Shows the validator's findings. Errors stop a workflow from being published, but not from being saved. */
export async function checkWorkflow(
  workflow: WorkflowDocument & { name: string },
  flags: { validate: boolean; publish?: boolean | undefined },
  ctx: Context,
): Promise<void> {
  if (!flags.validate) return;
  const { checkBeforeSaving } = await import('../../core/validate/gate.ts');
  await checkBeforeSaving(workflow, { publishing: flags.publish ?? false, name: workflow.name }, ctx);
}
