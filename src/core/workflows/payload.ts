import { randomUUID } from 'node:crypto';
import { isObject, type JsonObject } from '../json.ts';
import type { Capabilities, Shape } from '../n8n/capabilities.ts';
import { exportOnlyKeys, isEmptyValue } from './content.ts';
import { editorOnlySettings } from './settings.ts';
import type { Connections, WorkflowNode } from './types.ts';

export type ClosedShape = NonNullable<Shape>;

const shapeWith = (keys: string): ClosedShape =>
  Object.fromEntries(keys.split(' ').map((key) => [key, null]));

/** What every supported n8n takes, for a server that does not describe itself. */
const commonShape: ClosedShape = {
  ...shapeWith('name connections staticData'),
  nodes: shapeWith(
    'id name type typeVersion position parameters credentials webhookId disabled notes notesInFlow executeOnce ' +
      'alwaysOutputData retryOnFail maxTries waitBetweenTries continueOnFail onError',
  ),
  settings: shapeWith(
    'executionOrder timezone errorWorkflow executionTimeout callerPolicy callerIds availableInMCP ' +
      'timeSavedPerExecution saveManualExecutions saveExecutionProgress saveDataErrorExecution saveDataSuccessExecution',
  ),
};

export const createShape = (server: Capabilities): ClosedShape =>
  server.bodyShape('POST /workflows') ?? commonShape;

export const updateShape = (server: Capabilities): ClosedShape =>
  server.bodyShape('PUT /workflows/{id}') ?? commonShape;

/** The keys of `value` that the shape takes, and the names of the others that hold something. */
export function fitKeys<T extends JsonObject>(
  value: T,
  shape: Shape | undefined,
): { kept: T; dropped: string[] } {
  const kept: JsonObject = {};
  const dropped: string[] = [];
  for (const key of Object.keys(value)) {
    const item = value[key];
    if (item === null || item === undefined) continue;
    if (!shape || Object.hasOwn(shape, key)) kept[key] = item;
    else if (!isEmptyValue(item)) dropped.push(key);
  }
  return { kept: kept as T, dropped };
}

export function fitNodes(nodes: readonly WorkflowNode[], shape: ClosedShape) {
  // `issues` is the editor's note of what it has found wrong, and is worked out anew each time.
  const fitted = nodes.map(({ issues: _, ...node }) => fitKeys(node as WorkflowNode, shape.nodes));
  return {
    kept: fitted.map(({ kept }) => kept),
    dropped: fitted.flatMap(({ kept, dropped }) => dropped.map((key) => `${key} of the node "${kept.name}"`)),
  };
}

export function fitSettings(settings: JsonObject, shape: ClosedShape) {
  const writable = Object.keys(shape.settings ?? settings).filter((key) => !editorOnlySettings.includes(key));
  const { kept, dropped } = fitKeys(settings, Object.fromEntries(writable.map((key) => [key, null])));
  return { kept, dropped: dropped.map((key) => `settings.${key}`) };
}

const handledApart = new Set(['name', 'nodes', 'connections', 'settings', 'tags', 'staticData']);

/** The other top-level keys that hold something: description, pinned data, and any that are new to us. */
export const extrasOf = (document: JsonObject): JsonObject =>
  Object.fromEntries(
    Object.entries(document).filter(
      ([key, value]) => !handledApart.has(key) && !exportOnlyKeys.has(key) && !isEmptyValue(value),
    ),
  );

const listensOnUrl = /\.(webhook|wait|form|formTrigger|chatTrigger|mcpTrigger)$/;

/**
 * Gives each node the ids that its stored self has, or new ones. Left out, n8n would mint them on every
 * write, which moves webhook URLs; and 1.x serves a webhook that has none at another URL.
 */
export function withIdentity(
  nodes: readonly WorkflowNode[],
  stored: readonly WorkflowNode[] = [],
): WorkflowNode[] {
  const byId = new Map(stored.map((node) => [node.id, node]));
  const byName = new Map(stored.map((node) => [node.name, node]));
  const takenIds = new Set(nodes.map(({ id }) => id));

  return nodes.map((node, index) => {
    const namesake = byName.get(node.name);
    // A stored node that another one claims by id has been renamed, and is not this node.
    const twin =
      (node.id && byId.get(node.id)) || (namesake?.id && takenIds.has(namesake.id) ? undefined : namesake);
    const webhookId = node.webhookId ?? (twin?.type === node.type ? twin.webhookId : undefined);
    const needsWebhookId = listensOnUrl.test(node.type) && twin?.type !== node.type;
    return {
      ...node,
      id: node.id ?? (twin ? twin.id : randomUUID()),
      webhookId: webhookId ?? (needsWebhookId ? randomUUID() : undefined),
      position: node.position ?? twin?.position ?? [index * 220, 0],
      parameters: node.parameters ?? (twin && !twin.parameters ? undefined : {}),
    } as WorkflowNode;
  });
}

/** Old exports leave out an input's index where it is 0, which 2.x refuses. */
export function withInputIndexes(connections: Connections): Connections {
  const complete = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(complete);
    if (!isObject(value)) return value;
    if (typeof value.node === 'string') return { ...value, index: value.index ?? 0 };
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, complete(item)]));
  };
  return complete(connections) as Connections;
}

export function tagNamesOf(document: JsonObject): string[] {
  const tags: unknown[] = Array.isArray(document.tags) ? document.tags : [];
  return tags.map((tag) => (isObject(tag) ? tag.name : tag)).filter((name) => typeof name === 'string');
}
