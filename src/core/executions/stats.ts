import { isFailed, isTrial } from './failures.ts';
import { durationOf, type Execution, isOver } from './types.ts';

export const timelineSlots = 24;

export interface Stats {
  workflowId: string;
  runs: number;
  succeeded: number;
  failed: number;
  canceled: number;
  /** Running, waiting or queued. */
  open: number;
  /** Of those that succeeded or failed, from 0 to 1. */
  failureRate: number | null;
  p50Ms: number | null;
  p95Ms: number | null;
  lastAt: string | null;
  /** The window in equal slots, oldest first. */
  timeline: { runs: number[]; failed: number[] };
}

/** By nearest rank, so it is always a time that a run really took. */
const percentile = (sorted: ArrayLike<number>, share: number): number | null =>
  sorted[Math.ceil(sorted.length * share) - 1] ?? null;

function emptyTally(workflowId: string) {
  const slots = () => new Array<number>(timelineSlots).fill(0);
  return {
    counts: { workflowId, runs: 0, succeeded: 0, failed: 0, canceled: 0, open: 0 },
    lastAt: null as string | null,
    timeline: { runs: slots(), failed: slots() },
    durations: [] as number[],
  };
}

/** Figures for each workflow that ran between two times, those with the most failures first. */
export async function statsOf(
  executions: AsyncIterable<Execution> | Iterable<Execution>,
  from: number,
  to: number,
): Promise<Stats[]> {
  const tallies = new Map<string, ReturnType<typeof emptyTally>>();
  for await (const execution of executions) {
    const { workflowId, status, startedAt, stoppedAt } = execution;
    // One that ended in the queue has no start, and one that is still there has no time at all.
    const time = Date.parse(startedAt ?? stoppedAt ?? '') || to;
    if (isTrial(execution) || time < from) continue;
    const tally = tallies.get(workflowId) ?? emptyTally(workflowId);
    tallies.set(workflowId, tally);
    const { counts, timeline } = tally;
    const slot = Math.min(
      Math.floor(((time - from) / Math.max(to - from, 1)) * timelineSlots),
      timelineSlots - 1,
    );

    counts.runs++;
    (timeline.runs[slot] as number)++;
    if (startedAt && startedAt > (tally.lastAt ?? '')) tally.lastAt = startedAt;
    if (isFailed(execution)) {
      counts.failed++;
      (timeline.failed[slot] as number)++;
    } else if (status === 'success') counts.succeeded++;
    else if (status === 'canceled') counts.canceled++;
    else if (!isOver(execution)) counts.open++;
    // A crashed run "stops" when n8n is next started, and a cancelled one when someone loses patience.
    const duration = status === 'success' || status === 'error' ? durationOf(execution) : null;
    if (duration !== null) tally.durations.push(duration);
  }

  return [...tallies.values()]
    .map(({ counts, lastAt, timeline, durations }) => {
      const sorted = Float64Array.from(durations).sort();
      const decided = counts.succeeded + counts.failed;
      const failureRate = decided > 0 ? counts.failed / decided : null;
      return {
        ...counts,
        failureRate,
        p50Ms: percentile(sorted, 0.5),
        p95Ms: percentile(sorted, 0.95),
        lastAt,
        timeline,
      };
    })
    .sort((a, b) => b.failed - a.failed || b.runs - a.runs);
}
