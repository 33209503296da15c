import { CliError } from '../errors.ts';
import { isObject } from '../json.ts';
import { capabilitiesOf } from '../n8n/capabilities.ts';
import type { N8n } from '../n8n/client.ts';
import { label } from '../n8n/named.ts';
import { someOf } from '../text.ts';
import { differs } from './content.ts';
import { getWorkflow } from './lookup.ts';
import { savesDrafts } from './prepare.ts';
import { effectiveSettings } from './settings.ts';
import type { Graph, Workflow, WorkflowDocument } from './types.ts';

/**
 * Whether the reply to a save is read from the database, so that asking again would show nothing new. Servers from
 * before drafts echo what they were sent, and may acknowledge a write that they then lose.
 */
export const repliesAsStored = savesDrafts;

/** The workflow as it is stored after a change. The reply leaves out some keys, such as the owners. */
export async function afterSave(n8n: N8n, before: Workflow, reply: Workflow): Promise<Workflow> {
  return repliesAsStored(await capabilitiesOf(n8n)) ? { ...before, ...reply } : getWorkflow(n8n, before.id);
}

export function warnNotStored(n8n: N8n, name: string, keys: readonly string[]): void {
  if (keys.length === 0) return;
  n8n.caller.ui.warn(`${n8n.instance.alias} cannot store these keys of "${name}": ${someOf(keys, 50)}.`);
}

/** n8n answers 200 and yet ignores a setting that its licence or the user's role does not cover. */
export function ignoredSettings(sent: WorkflowDocument, stored: Workflow): string[] {
  // It also leaves out a timeout that equals the instance's own, which then applies all the same.
  const { executionTimeout: _, ...settings } = effectiveSettings(sent.settings);
  return Object.entries(settings)
    .filter(([key, value]) => differs(stored.settings?.[key], value))
    .map(([key]) => `settings.${key}`);
}

/** n8n silently rebinds an unknown credential to a namesake. */
export function noteRebindings(n8n: N8n, sent: WorkflowDocument, stored: Workflow): void {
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

/** Throws unless the stored draft is the one that was sent, apart from the ids and credentials that n8n fills in. */
export function confirmGraph(stored: Workflow, sent: Graph): void {
  const essence = ({ nodes, connections }: Graph) => [
    nodes.map(({ name, type, parameters, disabled }) => [name, type, parameters, disabled]),
    connections,
  ];
  if (!differs(essence(stored), essence(sent))) return;
  throw new CliError(
    'refused',
    `n8n does not hold what was sent for ${label(stored)}: someone else may have saved it at the same moment.`,
    'Look at it with `n8nctl workflows get`, then update it again.',
    { code: 'conflict' },
  );
}
