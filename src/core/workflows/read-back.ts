import { canonicalJson, isObject } from '../json.ts';
import type { N8n } from '../n8n/client.ts';
import { someOf } from '../text.ts';
import { effectiveSettings } from './settings.ts';
import type { Graph, Workflow, WorkflowDocument } from './types.ts';

export function warnNotStored(n8n: N8n, name: string, keys: readonly string[]): void {
  if (keys.length === 0) return;
  n8n.caller.ui.warn(`${n8n.instance.alias} cannot store these keys of "${name}": ${someOf(keys, 50)}.`);
}

/** n8n answers 200 and yet ignores some settings, and rebinds an unknown credential to a namesake. */
export function reportDifferences(n8n: N8n, sent: WorkflowDocument, stored: Workflow): void {
  const ignored = Object.entries(effectiveSettings(sent.settings))
    .filter(([key, value]) => canonicalJson(stored.settings?.[key]) !== canonicalJson(value))
    .map(([key]) => `settings.${key}`);
  warnNotStored(n8n, stored.name, ignored);

  const storedNodes = new Map(stored.nodes.map((node) => [node.name, node]));
  for (const node of sent.nodes) {
    for (const [type, before] of Object.entries(node.credentials ?? {})) {
      const after = storedNodes.get(node.name)?.credentials?.[type];
      if (isObject(before) && isObject(after) && before.id && after.id && before.id !== after.id) {
        n8n.caller.ui.note(
          `n8n bound the node "${node.name}" to its own credential "${after.name}" (${after.id}).`,
        );
      }
    }
  }
}

/** Whether the stored draft is the one that was sent, apart from the ids and credentials that n8n fills in. */
export function holdsGraph(stored: Graph, sent: Graph): boolean {
  const essence = ({ nodes, connections }: Graph) =>
    canonicalJson([
      nodes.map(({ name, type, parameters, disabled }) => [name, type, parameters, disabled]),
      connections,
    ]);
  return essence(stored) === essence(sent);
}
