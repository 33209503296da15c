import type { Context } from '../../core/context.ts';
import { createWorkflow, owningProject, withNewWebhookId } from '../../core/workflows/create.ts';
import { findWorkflow } from '../../core/workflows/lookup.ts';
import { preloadCapabilities } from '../../core/workflows/prepare.ts';
import type { Workflow } from '../../core/workflows/types.ts';
import { savedLine, workflowColumns } from './views.ts';

export async function run(
  input: { workflow: string; name: string | undefined },
  ctx: Context,
): Promise<Workflow> {
  const n8n = await ctx.n8n();
  preloadCapabilities(n8n);
  const original = await findWorkflow(n8n, input.workflow);
  // staticData holds the original's registrations with outside services, which the copy would take over.
  const copy = {
    ...original,
    name: input.name ?? `${[...original.name].slice(0, 123).join('')} copy`,
    nodes: original.nodes.map(withNewWebhookId),
    staticData: undefined,
  };
  return createWorkflow(n8n, copy, { projectId: await owningProject(n8n, original) });
}

export const view = (workflow: Workflow) => savedLine('Created', workflow);
export const columns = workflowColumns;
