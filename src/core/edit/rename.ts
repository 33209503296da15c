import { isObject, type JsonObject } from '../json.ts';
import type { WorkflowDocument, WorkflowNode } from '../workflows/types.ts';

const codeKeys = new Set(['jsCode', 'functionCode', 'pythonCode', 'code', 'javascriptCode']);

// `$('Name')`, `$items('Name', 0)`, `$node['Name']` and `$node.Name`. Python spells the `$` as `_`.
const quoted = String.raw`(['"${'`'}])((?:\\.|(?!\2)[^\\\n])*)\2`;
const byQuotedName = new RegExp(
  String.raw`((?<![\w$])[$_](?:items)?\(\s*|(?<![\w$])[$_]node(?:\?\.)?\[\s*)${quoted}(?=\s*[,)\]])`,
  'g',
);
const byBareName = /((?<![\w$])[$_]node)\.([\p{ID_Continue}$]+)/gu;

function renameInCode(code: string, from: string, to: string): string {
  // `}}` would end an expression, and `${` would start a substitution.
  const literal = (quote: string) =>
    quote +
    to.replace(/[\\'"`]|\}(?=\})|\$(?=\{)|(?<=\})\}/g, (mark) =>
      /['"`]/.test(mark) && mark !== quote ? mark : `\\${mark}`,
    ) +
    quote;
  return code
    .replace(byQuotedName, (whole, opening: string, quote: string, name: string) =>
      name.replace(/\\(.)/g, '$1') === from ? opening + literal(quote) : whole,
    )
    .replace(byBareName, (whole, root: string, name: string) =>
      name === from ? `${root}[${literal('"')}]` : whole,
    );
}

function renameInValue(value: unknown, key: string, from: string, to: string): unknown {
  // A workflow that is embedded as JSON has nodes of its own.
  if (key === 'workflowJson' && !String(value).startsWith('=')) return value;
  if (typeof value === 'string') {
    if (codeKeys.has(key)) return renameInCode(value, from, to);
    return value.replace(/\{\{.*?(?:\}\}|$)/gs, (expression) => renameInCode(expression, from, to));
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
