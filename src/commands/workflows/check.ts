import type { Context } from '../../core/context.ts';
import type { WorkflowDocument } from '../../core/workflows/types.ts';

/** Where the validator's gate goes. */
export async function checkWorkflow(
  _workflow: WorkflowDocument & { name: string },
  _flags: { validate: boolean; publish?: boolean | undefined },
  _ctx: Context,
): Promise<void> {}
