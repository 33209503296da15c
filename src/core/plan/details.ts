import pLimit from 'p-limit';
import { ifFound } from '../errors.ts';
import type { N8n } from '../n8n/client.ts';
import { withProgress } from '../surroundings.ts';
import { getWorkflow } from '../workflows/lookup.ts';
import { instanceFolder } from '../workflows/snapshots.ts';
import type { Workflow } from '../workflows/types.ts';
import { openNotes } from './local-notes.ts';

/** Hides the round trips of a slow link. n8n itself gains nothing from more. */
const parallelReads = 4;

const stampOf = ({ updatedAt, versionId }: Workflow) => `${updatedAt} ${versionId}`;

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
    notes.entries.set(workflow.id, [stampOf(workflow), workflow.description ?? null]);
    isDirty = true;
  }

  async function save(): Promise<void> {
    if (isDirty) await notes.save();
    isDirty = false;
  }

  /**
   * By id, the listed workflows in full, without any that has been deleted meanwhile. `guess` may stand in
   * for the request where nothing is remembered.
   */
  async function complete(listed: readonly Workflow[], guess?: (workflow: Workflow) => Workflow | undefined) {
    const whole = new Map<string, Workflow>();
    const unknown = listed.filter((workflow) => {
      const [stamp, description] = notes.entries.get(workflow.id) ?? [];
      const recalled = stamp === stampOf(workflow) ? { ...workflow, description } : undefined;
      const known = 'description' in workflow ? workflow : stamp ? recalled : guess?.(workflow);
      if (known) whole.set(workflow.id, known);
      return !known;
    });
    const limit = pLimit(parallelReads);
    await withProgress(ui, 'Reading workflows', (progress) =>
      limit.map(unknown, async ({ id }) => {
        const workflow = await ifFound(getWorkflow(n8n, id));
        if (!workflow) return;
        whole.set(id, workflow);
        remember(workflow);
        progress.count(whole.size, listed.length);
      }),
    ).finally(() => {
      limit.clearQueue();
      return save();
    });
    return whole;
  }

  return { complete, remember, save };
}

export type Descriptions = ReturnType<typeof openDescriptions>;
