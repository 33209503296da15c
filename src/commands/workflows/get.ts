import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { label } from '../../core/n8n/named.ts';
import { formatAge } from '../../core/time.ts';
import type { Column, Screen } from '../../core/view.ts';
import { contentHash } from '../../core/workflows/content.ts';
import { findWorkflow } from '../../core/workflows/lookup.ts';
import type { Workflow, WorkflowNode } from '../../core/workflows/types.ts';
import { liveGraph, stateOf } from '../../core/workflows/versions.ts';
import { describeRoute, webhookRoutes } from '../../core/workflows/webhooks.ts';
import { box } from '../kit/render/box.ts';
import { paintStatus } from '../kit/render/status.ts';
import { details } from '../kit/render/table.ts';
import { workflowColumns } from './views.ts';

export async function run(
  input: { workflow: string; live: boolean | undefined },
  ctx: Context,
): Promise<Workflow> {
  const workflow = await findWorkflow(await ctx.n8n(), input.workflow);
  const live = liveGraph(workflow);
  if (input.live && !live) {
    throw new CliError(
      'not_found',
      `The workflow ${label(workflow)} has no published version.`,
      'Leave --live out.',
    );
  }
  const { versionId = workflow.versionId, nodeGroups = workflow.nodeGroups } = workflow.activeVersion ?? {};
  return {
    ...workflow,
    ...(input.live && { ...live, nodeGroups, versionId }),
    contentHash: contentHash(workflow),
  };
}

export function view(workflow: Workflow, screen: Screen): string {
  const targetsOf = ({ name }: WorkflowNode) =>
    Object.values(workflow.connections[name] ?? {}).flatMap((outputs) =>
      [outputs].flat(2).flatMap((link) => link?.node ?? []),
    );
  const nodeColumns: Column<WorkflowNode>[] = [
    { key: 'node', text: ({ name, disabled }) => (disabled ? `${name} (disabled)` : name) },
    {
      key: 'type',
      text: ({ type, typeVersion = 1 }) =>
        `${type.replace(/^(@n8n\/)?n8n-nodes-(base|langchain)\./, '')} ${typeVersion}`,
    },
    { key: 'next', text: (node) => targetsOf(node).join(', ') },
  ];
  const facts = details(
    [
      ['Id', workflow.id],
      ['State', paintStatus(stateOf(workflow), screen)],
      ['Description', workflow.description],
      ['Tags', workflow.tags?.map(({ name }) => name).join(', ')],
      ['Webhooks', webhookRoutes(workflow, workflow.id).map(describeRoute).join(', ')],
      ['Updated', formatAge(workflow.updatedAt)],
    ],
    screen,
  );
  const more = screen.color.dim('Add -o json for the whole workflow.');
  return [screen.color.bold(workflow.name), facts, box(workflow.nodes, nodeColumns, screen), more].join('\n');
}

export const columns = workflowColumns;
export const prefersJson = 'piped';
