import { CliError } from '../errors.ts';
import type { N8n } from '../n8n/client.ts';
import { label, type Named } from '../n8n/named.ts';
import { count, someOf } from '../text.ts';
import { allWorkflows } from '../workflows/lookup.ts';
import { referencesOf } from '../workflows/references.ts';
import type { WorkflowNode } from '../workflows/types.ts';
import { liveGraph, stateOf } from '../workflows/versions.ts';

/** A workflow that uses a credential or a table. */
export interface Usage extends Named {
  active: boolean;
  state: string;
  /** The names of the nodes, in the draft or in the published version. */
  nodes: string[];
  /** Whether production uses it. */
  live: boolean;
}

export async function usageOf(n8n: N8n, kind: 'credential' | 'table', target: Named): Promise<Usage[]> {
  // Where the server has no list, the user's word stands for both, and may be either.
  const isUnresolved = target.id === target.name;
  const usersAmong = (nodes: WorkflowNode[]) =>
    referencesOf({ nodes }).flatMap(({ kind: found, id, name, node }) => {
      const isTarget = id === target.id || ((id === undefined || isUnresolved) && name === target.name);
      return found === kind && isTarget && node ? node : [];
    });

  const usage: Usage[] = [];
  for await (const workflow of allWorkflows(n8n)) {
    const inLive = usersAmong(liveGraph(workflow)?.nodes ?? []);
    const nodes = [...new Set([...usersAmong(workflow.nodes), ...inLive].map(({ name }) => name))];
    if (nodes.length === 0) continue;
    const { id, name, active } = workflow;
    usage.push({
      id,
      name,
      active,
      state: stateOf(workflow),
      nodes,
      live: inLive.some(({ disabled }) => !disabled),
    });
  }
  return usage;
}

/** Names the workflows that a delete is about to break. A key that cannot list workflows may still delete. */
export async function warnOfUsage(n8n: N8n, kind: 'credential' | 'table', target: Named): Promise<void> {
  const usage = await usageOf(n8n, kind, target).catch((error) =>
    error instanceof CliError && error.code === 'forbidden' ? [] : Promise.reject(error),
  );
  if (usage.length === 0) return;
  n8n.caller.ui.warn(
    `"${target.name}" is used by ${count(usage.length, 'workflow')}: ${someOf(usage.map(label))}.`,
  );
}
