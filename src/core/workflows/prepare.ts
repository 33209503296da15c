import { isObject, type JsonObject } from '../json.ts';
import { type Capabilities, capabilitiesOf } from '../n8n/capabilities.ts';
import type { N8n } from '../n8n/client.ts';
import { differs, isEmptyValue } from './content.ts';
import {
  type ClosedShape,
  extrasOf,
  fitKeys,
  fitNodes,
  fitSettings,
  updateShape,
  withIdentity,
  withInputIndexes,
} from './payload.ts';
import { givenSettings, settingChanges } from './settings.ts';
import type { Workflow, WorkflowDocument } from './types.ts';

/** What it takes to make a stored workflow match a document. */
export interface PreparedUpdate {
  body: WorkflowDocument & { name: string };
  /** The parts that differ: `name`, `nodes`, `connections`, `description`, `settings.timezone`... */
  changed: string[];
  /** Keys of the document that this server's API does not take. */
  notStored: string[];
  /** Keys that are stored now, and that any update through the API would drop. */
  lost: string[];
  /** Whether saving it would change production even without publishing. */
  goesLive: boolean;
}

export const savesDrafts = (server: Capabilities) =>
  server.takesQuery('PUT /workflows/{id}', 'publishIfActive');

/** Asks what the server takes beside the call's first request. A failure shows where the answer is needed. */
export const preloadCapabilities = (n8n: N8n): void => void capabilitiesOf(n8n).catch(() => {});

const listsDiffer = (a: unknown[], b: unknown[]) =>
  a.length !== b.length || a.some((item, index) => differs(item, b[index]));

/** Those of the keys dropped from the new nodes that are stored now. */
function keysLost(current: Workflow, nodes: ReturnType<typeof fitNodes>, shape: ClosedShape): string[] {
  // Dropped keys are listed by node name, and a node may have been renamed.
  const names = new Map(nodes.kept.filter(({ id }) => id).map(({ id, name }) => [id, name]));
  const renamed = current.nodes.map((node) => ({ ...node, name: names.get(node.id) ?? node.name }));
  const dropped = new Set(nodes.dropped);
  return fitNodes(renamed, shape).dropped.filter((key) => dropped.has(key));
}

/** With `exact`, settings and a description that the document leaves out are cleared, not kept. */
export function prepareUpdate(
  current: Workflow,
  document: WorkflowDocument,
  server: Capabilities,
  exact = false,
): PreparedUpdate {
  const shape = updateShape(server);
  const nodes = fitNodes(withIdentity(document.nodes, current.nodes), shape);
  const storedNodes = fitNodes(withIdentity(current.nodes, current.nodes), shape);
  const settings = fitSettings(settingChanges(current.settings, document.settings ?? {}, exact), shape);

  const wantedExtras: JsonObject = extrasOf(document);
  if (!isEmptyValue(current.description) && (document.description === '' || exact))
    wantedExtras.description ??= '';
  if (!isEmptyValue(current.nodeGroups) && (Array.isArray(document.nodeGroups) || exact))
    wantedExtras.nodeGroups ??= [];
  // Many files have no pins only because they were left out. A copy of the very state stored now means it.
  if (
    !isEmptyValue(current.pinData) &&
    isObject(document.pinData) &&
    document.updatedAt === current.updatedAt
  )
    wantedExtras.pinData ??= {};
  const changedExtras = Object.entries(wantedExtras).filter(([key, value]) => differs(value, current[key]));
  const extras = fitKeys(Object.fromEntries(changedExtras), shape);

  // staticData is never sent: runs write to it, and an old copy would rewind it.
  const body = {
    name: document.name || current.name,
    nodes: nodes.kept,
    connections: withInputIndexes(document.connections),
    // 1.x resets some of the settings that a PUT leaves out.
    settings: { ...fitSettings(givenSettings(current.settings), shape).kept, ...settings.kept },
    ...extras.kept,
  };
  const changedSettings = Object.keys(settings.kept).map((key) => `settings.${key}`);
  const changed = [
    ...(body.name === current.name ? [] : ['name']),
    ...(listsDiffer(nodes.kept, storedNodes.kept) ? ['nodes'] : []),
    ...(differs(body.connections, withInputIndexes(current.connections)) ? ['connections'] : []),
    ...Object.keys(extras.kept),
    ...changedSettings,
  ];
  const lost = nodes.dropped.length > 0 ? keysLost(current, nodes, shape) : [];
  return {
    body,
    changed,
    notStored: [
      ...extras.dropped,
      ...settings.dropped,
      ...nodes.dropped.filter((key) => !lost.includes(key)),
    ],
    lost,
    goesLive: current.active && (savesDrafts(server) ? changedSettings : changed).length > 0,
  };
}
