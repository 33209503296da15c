import { canonicalJson, isObject, type JsonObject } from '../json.ts';
import { isEmptyValue } from './content.ts';
import { tagNamesOf } from './payload.ts';
import { effectiveSettings } from './settings.ts';
import type { Connections, WorkflowDocument, WorkflowNode } from './types.ts';

export interface Difference {
  change: 'added' | 'removed' | 'changed' | 'renamed';
  part: 'workflow' | 'node' | 'connection';
  /** For a node, its name afterwards. */
  node?: string;
  /** The dotted place in the workflow or node; for a connection, its two ends. Absent for a whole node. */
  path?: string;
  before?: unknown;
  after?: unknown;
}

type ValueDifference = Pick<Difference, 'change' | 'before' | 'after'> & { path: string };

function diffValues(before: unknown, after: unknown, path: string): ValueDifference[] {
  if (before === after) return [];
  const areLists = Array.isArray(before) && Array.isArray(after);
  if (areLists || (isObject(before) && isObject(after))) {
    const [left, right] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
    const keys = new Set([...left.keys(), ...right.keys()]);
    return [...keys].flatMap((key) =>
      diffValues(left.get(key), right.get(key), path ? `${path}.${key}` : key),
    );
  }
  if (before === undefined) return [{ change: 'added', path, after }];
  return after === undefined
    ? [{ change: 'removed', path, before }]
    : [{ change: 'changed', path, before, after }];
}

/** What a node does: not where it is drawn, nor the ids that n8n makes up where they are missing. */
function behaviourOf(node: WorkflowNode, other: WorkflowNode): JsonObject {
  const { id: _id, name: _name, position: _position, issues: _issues, webhookId, ...rest } = node;
  const given = Object.entries(rest).filter(([, value]) => value !== false && !isEmptyValue(value));
  return { parameters: {}, ...Object.fromEntries(given), webhookId: other.webhookId && webhookId };
}

/** Pairs nodes by name, and those that are left by id, which is how a rename shows. */
function pairNodes(
  before: readonly WorkflowNode[],
  after: readonly WorkflowNode[],
): Map<WorkflowNode, WorkflowNode> {
  // 1.x stores nodes that share a name, which only their order tells apart.
  const inPlace = after.flatMap((node, index) =>
    before[index]?.name === node.name ? [[node, before[index]] as const] : [],
  );
  const pairs = new Map(inPlace);
  const paired = new Set(pairs.values());
  const unpaired = new Set(before.filter((node) => !paired.has(node)));
  for (const key of ['name', 'id'] as const) {
    const candidates = new Map([...unpaired].map((node) => [node[key], node]));
    for (const node of after) {
      const match = pairs.has(node) || node[key] === undefined ? undefined : candidates.get(node[key]);
      if (!match || !unpaired.has(match)) continue;
      pairs.set(node, match);
      unpaired.delete(match);
    }
  }
  return pairs;
}

function connectionLabels(connections: Connections, nameOf: (name: string) => string): Set<string> {
  const end = (name: string, index: number) => `${nameOf(name)}${index ? `:${index}` : ''}`;
  const labels = Object.entries(connections).flatMap(([from, types]) =>
    Object.entries(types ?? {}).flatMap(([type, outputs]) =>
      [outputs ?? []]
        .flat()
        .flatMap((links, output) =>
          [links ?? []]
            .flat()
            .map(
              (link) =>
                `${end(from, output)} -> ${end(link.node, link.index)}${type === 'main' ? '' : ` (${type})`}`,
            ),
        ),
    ),
  );
  return new Set(labels);
}

function ownFieldsOf(workflow: WorkflowDocument, other: WorkflowDocument): JsonObject {
  // A side that says nothing of one of these, as a file or a list item may, does not differ in it.
  const bothHave = (key: string) => workflow[key] !== undefined && other[key] !== undefined;
  return {
    name: bothHave('name') ? workflow.name : undefined,
    description: (bothHave('description') && workflow.description) || undefined,
    tags: (bothHave('tags') && tagNamesOf(workflow).sort().join(', ')) || undefined,
    nodeGroups:
      bothHave('nodeGroups') && !isEmptyValue(workflow.nodeGroups)
        ? canonicalJson(workflow.nodeGroups)
        : undefined,
    settings: effectiveSettings(workflow.settings),
  };
}

/** What changes from one workflow to the other, by node and parameter. Moving a node is no change. */
export function diffWorkflows(before: WorkflowDocument, after: WorkflowDocument): Difference[] {
  const own = diffValues(ownFieldsOf(before, after), ownFieldsOf(after, before), '');
  const differences: Difference[] = own.map((difference) => ({ part: 'workflow', ...difference }));

  const pairs = pairNodes(before.nodes, after.nodes);
  const newNames = new Map([...pairs].map(([now, was]) => [was.name, now.name]));
  const kept = new Set(pairs.values());
  for (const was of before.nodes.filter((node) => !kept.has(node))) {
    differences.push({ part: 'node', change: 'removed', node: was.name, before: was });
  }
  for (const now of after.nodes) {
    const was = pairs.get(now);
    const place = { part: 'node', node: now.name } as const;
    if (!was) {
      differences.push({ ...place, change: 'added', after: now });
      continue;
    }
    if (was.name !== now.name)
      differences.push({ ...place, change: 'renamed', before: was.name, after: now.name });
    for (const value of diffValues(behaviourOf(was, now), behaviourOf(now, was), ''))
      differences.push({ ...place, ...value });
  }

  const oldLinks = connectionLabels(before.connections, (name) => newNames.get(name) ?? name);
  const newLinks = connectionLabels(after.connections, (name) => name);
  for (const path of oldLinks)
    if (!newLinks.has(path)) differences.push({ part: 'connection', change: 'removed', path });
  for (const path of newLinks)
    if (!oldLinks.has(path)) differences.push({ part: 'connection', change: 'added', path });
  return differences;
}
