import { listOpen } from '../executions/open.ts';
import type { Execution } from '../executions/types.ts';
import { formatDuration } from '../time.ts';
import { type Checkup, commandOn, type Finding, finding } from './finding.ts';
import { type Inventory, named } from './inventory.ts';

/** n8n looks for executions to resume once a minute. */
const lateResumeMs = 5 * 60_000;

export async function checkStuck(checkup: Checkup, pending: Promise<Inventory>): Promise<Finding[]> {
  const { n8n, alias, now, stuckAfterMs } = checkup;
  const before = now - stuckAfterMs;
  const [running, waiting, queued, inventory] = await Promise.all([
    listOpen(n8n, 'running', { before }),
    listOpen(n8n, 'waiting'),
    listOpen(n8n, 'new', { before, mostUnlisted: 20 }),
    pending,
  ]);

  function report(executions: Execution[], cause: string, advice: string): Finding[] {
    const byWorkflow = new Map<string, Finding>();
    for (const { id, workflowId, startedAt } of executions) {
      const known = byWorkflow.get(workflowId);
      if (known) known.count++;
      else {
        const hint = `${advice}, or stop it with \`${commandOn(checkup, `executions stop ${id}`)}\`.`;
        const found = { kind: 'stuck', cause, executionId: id, lastAt: startedAt, hint } as const;
        byWorkflow.set(workflowId, finding(alias, named(inventory, workflowId), found));
      }
    }
    return [...byWorkflow.values()];
  }
  const limit = formatDuration(stuckAfterMs);
  return [
    ...report(
      // One that has waited keeps its first start, and has the start of its wait as `stoppedAt`.
      running.filter(({ stoppedAt }) => !stoppedAt),
      `Running for more than ${limit}.`,
      'Raise --stuck-after if that is normal',
    ),
    ...report(queued, `Queued for more than ${limit}.`, "Check n8n's workers and its concurrency limit"),
    ...report(
      waiting.filter(({ waitTill }) => Date.parse(waitTill ?? '') < now - lateResumeMs),
      'Still waiting, though its time to resume has passed.',
      "Look at n8n's log",
    ),
  ];
}
