import { isObject, type JsonObject, setOwn } from '../json.ts';
import { renameNodeReferences } from '../validate/node-references.ts';
import type { WorkflowDocument, WorkflowNode } from '../workflows/types.ts';

const codeKeys = new Set(['jsCode', 'functionCode', 'code', 'javascriptCode']);

/** Python spells `$('Name')` and `$node['Name']` with an underscore. */
const pythonReference = /((?<!\w)_(?:\(|items\(|node\[)\s*)(['"])((?:\\.|(?!\2)[^\\\n])*)\2/g;

const renameInPython = (code: string, from: string, to: string) =>
  code.replace(pythonReference, (whole, opening: string, _quote, name: string) =>
    name.replace(/\\(.)/g, '$1') === from ? opening + JSON.stringify(to) : whole,
  );

function renameInText(text: string, key: string, from: string, to: string): string {
  if (key === 'pythonCode') return renameInPython(text, from, to);
  return codeKeys.has(key) || text.includes('{{') ? renameNodeReferences(text, from, to) : text;
}

function renameWithin(container: JsonObject, from: string, to: string): void {
  for (const key of Object.keys(container)) {
    const value = container[key];
    // A workflow that is embedded as JSON has nodes of its own.
    if (key === 'workflowJson' && !String(value).startsWith('=')) continue;
    if (typeof value === 'string') container[key] = renameInText(value, key, from, to);
    else if (typeof value === 'object' && value !== null) renameWithin(value as JsonObject, from, to);
  }
}

function withKeyRenamed<T extends JsonObject>(record: T, from: string, to: string): T {
  const renamed = {} as T;
  for (const key of Object.keys(record)) setOwn(renamed, key === from ? to : key, record[key]);
  return renamed;
}

/** Renames a node, and everything in the workflow that refers to it by name. */
export function renameNode(workflow: WorkflowDocument, renamed: WorkflowNode, to: string): void {
  const from = renamed.name;
  renamed.name = to;
  for (const { parameters, type } of workflow.nodes)
    if (parameters && type !== 'n8n-nodes-base.stickyNote') renameWithin(parameters, from, to);
  workflow.connections = withKeyRenamed(workflow.connections, from, to);
  for (const ports of Object.values(workflow.connections))
    for (const outputs of Object.values(ports))
      for (const links of outputs) for (const link of links ?? []) if (link.node === from) link.node = to;
  if (isObject(workflow.pinData)) workflow.pinData = withKeyRenamed(workflow.pinData, from, to);
}
