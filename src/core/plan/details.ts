import type { N8n } from '../n8n/client.ts';
import { withProgress } from '../surroundings.ts';
import { instanceFolder } from '../workflows/snapshots.ts';
import type { Workflow } from '../workflows/types.ts';
import { asLinked } from './identity.ts';
import { fetchWorkflows } from './inventory.ts';
import { openNotes } from './local-notes.ts';
import type { Pair } from './types.ts';

const saveStamp = ({ updatedAt, versionId }: Workflow) => `${updatedAt} ${versionId}`;

/** Lists lack the description. It is fetched once for each save of a workflow, and remembered in between. */
export function openDescriptions(n8n: N8n) {
  const { ui, dryRun } = n8n.caller;
  const notes = openNotes<[stamp: string, description: string | null]>(
    instanceFolder(n8n, 'plans'),
    'descriptions',
    dryRun,
  );
  let isDirty = false;

  function remember(workflow: Workflow): void {
    notes.entries.set(workflow.id, [saveStamp(workflow), workflow.description ?? null]);
    isDirty = true;
  }

  async function save(): Promise<void> {
    if (isDirty) await notes.save();
    isDirty = false;
  }

  function recall(workflow: Workflow): Workflow | undefined {
    const [stamp, description] = notes.entries.get(workflow.id) ?? [];
    return stamp === saveStamp(workflow) ? { ...workflow, description } : undefined;
  }

  /** By id, the listed workflows in full, without any that has been deleted meanwhile. */
  async function complete(listed: readonly Workflow[], pairs: readonly Pair[] = []) {
    const linked = new Map(pairs.map((pair) => [pair.current, asLinked(pair)]));
    const whole = new Map<string, Workflow>();
    const unknown = listed.filter((workflow) => {
      const known = ('description' in workflow ? workflow : linked.get(workflow)) ?? recall(workflow);
      if (known) whole.set(workflow.id, known);
      return !known;
    });
    const ids = unknown.map(({ id }) => id);
    await withProgress(ui, 'Reading workflows', (progress) =>
      fetchWorkflows(n8n, ids, (workflow) => {
        whole.set(workflow.id, workflow);
        remember(workflow);
        progress.count(whole.size, listed.length);
      }),
    ).finally(save);
    return whole;
  }

  return { complete, remember, save };
}

export type Descriptions = ReturnType<typeof openDescriptions>;
