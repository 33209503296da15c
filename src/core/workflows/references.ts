import { isObject } from '../json.ts';
import type { Named } from '../n8n/named.ts';
import type { WorkflowDocument, WorkflowNode } from './types.ts';

/** A place where a workflow points at something else on its instance. */
export interface Reference {
  kind: 'credential' | 'workflow' | 'errorWorkflow' | 'table';
  /** Undefined where the target is named but has no id here. */
  id: string | undefined;
  /** The name that was noted beside the id, which may be out of date. */
  name: string | undefined;
  /** Undefined for the error workflow, which is a setting. */
  node?: WorkflowNode;
  /** The key in the node's `credentials` (which is the credential's type), or in its `parameters`. */
  key: string;
}

const callsWorkflow = /\.(executeWorkflow|executeWorkflowTool|toolWorkflow|retrieverWorkflow)$/;

const textOf = (value: unknown) =>
  (typeof value === 'string' && value !== '') || typeof value === 'number' ? String(value) : undefined;

/** A resource locator, or the bare id of older nodes. One that is computed at run time points nowhere yet. */
function locatorTarget(locator: unknown): Pick<Reference, 'id' | 'name'> | undefined {
  const value = textOf(isObject(locator) ? locator.value : locator)?.replace(/^=/, '');
  if (!value || value.includes('{{')) return undefined;
  if (!isObject(locator)) return { id: value, name: undefined };
  return locator.mode === 'name'
    ? { id: undefined, name: value }
    : { id: value, name: textOf(locator.cachedResultName) };
}

function referencesOfNode(node: WorkflowNode): Reference[] {
  const { source = 'database', workflowId, dataTableId } = node.parameters ?? {};
  // Most nodes point nowhere, and a plan asks each of them many times.
  if (!node.credentials && !workflowId && !dataTableId) return [];

  const found: Reference[] = Object.entries(node.credentials ?? {}).flatMap(([key, credential]) => {
    const { id, name } = isObject(credential) ? credential : { id: undefined, name: credential };
    return id || name ? { kind: 'credential', id: textOf(id), name: textOf(name), node, key } : [];
  });
  const callee = callsWorkflow.test(node.type) && source === 'database' && locatorTarget(workflowId);
  if (callee) found.push({ kind: 'workflow', ...callee, node, key: 'workflowId' });
  const table = node.type.startsWith('n8n-nodes-base.') && locatorTarget(dataTableId);
  if (table) found.push({ kind: 'table', ...table, node, key: 'dataTableId' });
  return found;
}

/** Every reference, those of disabled nodes too. */
export function referencesOf(workflow: Pick<WorkflowDocument, 'nodes' | 'settings'>): Reference[] {
  const found = workflow.nodes.flatMap(referencesOfNode);
  const id = textOf(workflow.settings?.errorWorkflow);
  if (id && id !== 'DEFAULT')
    found.push({ kind: 'errorWorkflow', id, name: undefined, key: 'errorWorkflow' });
  return found;
}

/** The same workflows, each after those that it calls or has as its error workflow. A cycle keeps its order. */
export function calleesFirst<T extends Pick<WorkflowDocument, 'nodes' | 'settings'> & { id: string }>(
  workflows: readonly T[],
): T[] {
  const pending = new Map(workflows.map((workflow) => [workflow.id, workflow]));
  const ordered: T[] = [];
  function place(id: string | undefined): void {
    const workflow = id === undefined ? undefined : pending.get(id);
    if (!workflow) return;
    pending.delete(workflow.id);
    for (const reference of referencesOf(workflow).filter(pointsAtWorkflow)) place(reference.id);
    ordered.push(workflow);
  }
  for (const { id } of workflows) place(id);
  return ordered;
}

export const pointsAtWorkflow = ({ kind }: Reference): boolean =>
  kind === 'workflow' || kind === 'errorWorkflow';

/** The locator, pointing at another id. The editor's link beside it would still lead to the old one. */
function repointed(locator: unknown, id: string): unknown {
  if (!isObject(locator)) return id;
  const { cachedResultUrl: _, ...rest } = locator;
  return { ...rest, value: id };
}

function remapNode(node: WorkflowNode, targetOf: (reference: Reference) => Named | undefined): WorkflowNode {
  let result = node;
  for (const reference of referencesOfNode(node)) {
    const { kind, key, id, name = '' } = reference;
    const target = targetOf(reference);
    if (kind === 'credential') {
      const given = node.credentials?.[key];
      // n8n corrects the name, and stores a bare name with a null id, so both are written its way.
      const pointer = target ? { id: target.id, name: target.name } : id === undefined && { id: null, name };
      if (!pointer) continue;
      const credential = { ...(isObject(given) && given), ...pointer };
      result = { ...result, credentials: { ...result.credentials, [key]: credential } };
    } else if (target && id !== undefined && target.id !== id) {
      const locator = repointed(node.parameters?.[key], target.id);
      result = { ...result, parameters: { ...result.parameters, [key]: locator } };
    }
  }
  return result;
}

/** The workflows that the settings allow to call this one. It needs none of them, so `referencesOf` has none. */
export function allowedCallers({ settings }: Pick<WorkflowDocument, 'settings'>): Reference[] {
  const ids = typeof settings?.callerIds === 'string' ? settings.callerIds.split(',') : [];
  return ids.flatMap((id) =>
    id.trim() ? { kind: 'workflow', id: id.trim(), name: undefined, key: 'callerIds' } : [],
  );
}

/** A copy in which each reference, and each allowed caller, points where `targetOf` says, if it says. */
export function remapReferences<T extends Pick<WorkflowDocument, 'nodes' | 'settings'>>(
  workflow: T,
  targetOf: (reference: Reference) => Named | undefined,
): T {
  const settings = { ...workflow.settings };
  const [handler] = referencesOf({ nodes: [], settings });
  if (handler) settings.errorWorkflow = targetOf(handler)?.id ?? handler.id;

  const callers = allowedCallers(workflow);
  const ids = callers.map((caller) => targetOf(caller)?.id ?? caller.id);
  if (callers.some(({ id }, index) => id !== ids[index])) settings.callerIds = ids.join();
  return { ...workflow, settings, nodes: workflow.nodes.map((node) => remapNode(node, targetOf)) };
}
