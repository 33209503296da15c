import { canonicalJson } from '../json.ts';
import type { Graph, Workflow } from './types.ts';

const graphText = ({ nodes, connections }: Graph) => canonicalJson({ nodes, connections });

/** What production runs; undefined for a workflow that is not published. */
export function liveGraph(workflow: Workflow): Graph | undefined {
  if (!workflow.active) return undefined;
  const { nodes, connections } = workflow.activeVersion ?? workflow;
  return { nodes, connections };
}

export const liveVersionId = (workflow: Workflow): string | undefined =>
  workflow.active ? (workflow.activeVersionId ?? workflow.versionId) : undefined;

/** Whether a published workflow has a draft that differs from what is live. */
export function isDraftAhead(workflow: Workflow): boolean {
  if (!workflow.active || liveVersionId(workflow) === workflow.versionId) return false;
  return !workflow.activeVersion || graphText(workflow.activeVersion) !== graphText(workflow);
}

export function stateOf(workflow: Workflow): string {
  if (workflow.isArchived) return 'archived';
  if (!workflow.active) return 'unpublished';
  return isDraftAhead(workflow) ? 'published, newer draft' : 'published';
}
