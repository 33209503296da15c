import type { N8n } from '../n8n/client.ts';
import { allWorkflows } from '../workflows/lookup.ts';
import { type Reference, referencesOf } from '../workflows/references.ts';
import type { Workflow, WorkflowNode } from '../workflows/types.ts';
import { isDraftAhead, liveGraph } from '../workflows/versions.ts';
import { scheduleNodes, type WebhookRoute, webhookRoutes } from '../workflows/webhooks.ts';

/** What the checks need of one workflow, so that thousands of graphs need not stay in memory. */
export interface Outline
  extends Pick<Workflow, 'id' | 'name' | 'active' | 'isArchived' | 'settings' | 'triggerCount'> {
  draftAhead: boolean;
  routes: WebhookRoute[];
  schedules: WorkflowNode[];
  references: Reference[];
  /** Whether a run of it can be put to wait. */
  waits: boolean;
}

export type Inventory = ReadonlyMap<string, Outline>;

const waits = ({ type, parameters }: WorkflowNode) =>
  /\.(wait|form|executeWorkflow)$/.test(type) || parameters?.operation === 'sendAndWait';

/** Describes the live version where there is one, and otherwise the draft. */
export function outlineOf(workflow: Workflow): Outline {
  const { id, name, active, isArchived = false, settings = null, triggerCount = Number.NaN } = workflow;
  const nodes = (liveGraph(workflow) ?? workflow).nodes.filter(({ disabled }) => !disabled);
  return {
    id,
    name,
    active,
    isArchived,
    settings,
    triggerCount,
    draftAhead: isDraftAhead(workflow),
    routes: active ? webhookRoutes({ nodes }, id) : [],
    schedules: active ? scheduleNodes({ nodes }) : [],
    references: referencesOf({ nodes, settings }),
    waits: nodes.some(waits),
  };
}

export async function takeInventory(n8n: N8n): Promise<Inventory> {
  const inventory = new Map<string, Outline>();
  for await (const workflow of allWorkflows(n8n)) inventory.set(workflow.id, outlineOf(workflow));
  return inventory;
}

/** The workflow of an execution, which the key may not be able to list. */
export const named = (inventory: Inventory, id: string): { id: string; name: string } =>
  inventory.get(id) ?? { id, name: id };
