import type { Context } from '../../core/context.ts';
import { messageOf } from '../../core/errors.ts';
import type { WorkflowDocument } from '../../core/workflows/types.ts';

type Named = WorkflowDocument & { name: string };

interface Flags {
  validate: boolean;
  publish?: boolean | undefined;
}

/** Shows the validator's findings. Errors stop a workflow from being published, but not from being saved. */
export async function checkWorkflow(workflow: Named, flags: Flags, ctx: Context): Promise<void> {
  if (!flags.validate) return;
  const { checkBeforeSaving } = await import('../../core/validate/gate.ts');
  await checkBeforeSaving(workflow, { publishing: flags.publish ?? false, name: workflow.name }, ctx);
}

/** Checks ahead of a save that publishes. No finding stops any other, so that is checked while n8n stores it. */
export async function checkAndSave<T>(
  workflow: Named,
  flags: Flags,
  ctx: Context,
  save: (onSent?: () => void) => Promise<T>,
): Promise<T> {
  if (flags.publish) return checkWorkflow(workflow, flags, ctx).then(() => save());

  let checking: Promise<void> | undefined;
  const checkOnce = () => {
    checking ??= checkWorkflow(workflow, flags, ctx).catch((error) =>
      ctx.ui.warn(`"${workflow.name}" could not be validated. ${messageOf(error)}`),
    );
    return checking;
  };
  return save(checkOnce).finally(checkOnce);
}
