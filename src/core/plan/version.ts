import type { Graph, Workflow } from '../workflows/types.ts';

/** What n8n keeps for each version. It refuses a group that names a node of another version. */
export interface Version extends Graph {
  nodeGroups: unknown;
}

export const versionIn = ({ nodes, connections, nodeGroups }: Graph & { nodeGroups?: unknown }): Version => ({
  nodes,
  connections,
  nodeGroups,
});

/** The workflow with its published version in place of the draft, where it has one. */
export const liveOrDraft = (workflow: Workflow): Workflow =>
  workflow.active ? { ...workflow, ...versionIn(workflow.activeVersion ?? workflow) } : workflow;
