import { isObject, type JsonObject } from '../json.ts';
import { renameNodeReferences } from '../validate/node-references.ts';
import type { WorkflowDocument, WorkflowNode } from '../workflows/types.ts';

const codeKeys = new Set(['jsCode', 'functionCode', 'code', 'javascriptCode']);

/** Python spells `$('Name')` and `$node['Name']` with an underscore. */
const pythonReference = /((?<!\w)_(?:\(|items\(|node\[)\s*)(['"])((?:\\.|(?!\2)[^\\\n])*)\2/g;

const renameInPython = (code: string, from: string, to: string) =>
  code.replace(pythonReference, (whole, opening: string, _quote, name: string) =>
    name.replace(/\\(.)/g, '$1') === from ? opening + JSON.stringify(to) : whole,
  );

function renameInValue(value: unknown, key: string, from: string, to: string): unknown {
  // A workflow that is embedded as JSON has nodes of its own.
  if (key === 'workflowJson' && !String(value).startsWith('=')) return value;
  if (typeof value === 'string') {
    if (key === 'pythonCode') return renameInPython(value, from, to);
    return codeKeys.has(key) || value.includes('{{') ? renameNodeReferences(value, from, to) : value;
  }
  if (Array.isArray(value)) return value.map((item) => renameInValue(item, key, from, to));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, renameInValue(item, name, from, to)]),
  );
}

const withKeyRenamed = <T extends JsonObject>(record: T, from: string, to: string): T =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key === from ? to : key, value])) as T;

/** Renames a node, and everything in the workflow that refers to it by name. */
export function renameNode(workflow: WorkflowDocument, renamed: WorkflowNode, to: string): void {
  const from = renamed.name;
  renamed.name = to;
  for (const node of workflow.nodes) {
    if (node.parameters && node.type !== 'n8n-nodes-base.stickyNote') {
      node.parameters = renameInValue(node.parameters, '', from, to) as JsonObject;
    }
  }
  workflow.connections = withKeyRenamed(workflow.connections, from, to);
  for (const ports of Object.values(workflow.connections)) {
    for (const link of Object.values(ports).flat(2)) if (link?.node === from) link.node = to;
  }
  if (isObject(workflow.pinData)) workflow.pinData = withKeyRenamed(workflow.pinData, from, to);
}
