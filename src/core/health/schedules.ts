import pLimit from 'p-limit';
import { ifFound } from '../errors.ts';
import { listsEveryStatus } from '../executions/survey.ts';
import { valueAt } from '../json.ts';
import type { N8n } from '../n8n/client.ts';
import { count } from '../text.ts';
import { formatDuration, poll } from '../time.ts';
import { getWorkflow } from '../workflows/lookup.ts';
import { scheduleFault } from '../workflows/schedules.ts';
import { snapshotsOf } from '../workflows/snapshots.ts';
import type { Workflow } from '../workflows/types.ts';
import {
  type Checkup,
  cannotTell,
  type Finding,
  type Found,
  finding,
  parallelReads,
  republish,
  settlingMs,
} from './finding.ts';
import { type History, readHistory } from './history.ts';
import type { Inventory, Outline } from './inventory.ts';
import { type Rhythm, rhythmsOf, timesOver } from './rhythm.ts';

/** How late a run may be. */
const graceMs = 60_000;

type Verdict = Found | undefined;

interface Schedule {
  workflow: Outline;
  rhythms: Rhythm[];
  /** A working schedule has run since. */
  dueSince: number;
}

const triggersOf = ({ schedules, routes }: Outline) => schedules.length + routes.length;

/**
 * When the live version went live. 1.x keeps that to itself, so there it is when this version was
 * saved, or when n8nctl last took a snapshot of it unpublished, as it does to publish it.
 */
function liveSince(n8n: N8n, workflow: Workflow): { time: number; by: 'n8n' | 'snapshot' | 'saving' } {
  const events = [valueAt(workflow.activeVersion, 'workflowPublishHistory') ?? []].flat();
  const times = events.map((event) => Date.parse(String(valueAt(event, 'createdAt'))));
  if (times.length > 0) return { time: Math.max(...times), by: 'n8n' };
  const lastOff = snapshotsOf(n8n, workflow.id).find(
    ({ workflow: { active, updatedAt } }) => !active && updatedAt === workflow.updatedAt,
  );
  return lastOff
    ? { time: Date.parse(lastOff.takenAt), by: 'snapshot' }
    : { time: Date.parse(workflow.updatedAt), by: 'saving' };
}

async function neverRegistered(checkup: Checkup, workflow: Outline): Promise<Verdict> {
  const fault = scheduleFault({ nodes: workflow.schedules, settings: workflow.settings ?? null });
  if (fault)
    return { kind: 'schedule', cause: `Never registered. ${fault}`, hint: 'Correct it, and publish.' };

  const isShort = ({ triggerCount }: Pick<Workflow, 'triggerCount'>) =>
    Number(triggerCount) < triggersOf(workflow);
  if (!isShort(workflow)) return undefined;
  const hasSettled = async () => {
    const current = await ifFound(getWorkflow(checkup.n8n, workflow.id));
    return !current?.active || !isShort(current) || undefined;
  };
  if (
    await poll(hasSettled, { timeoutMs: settlingMs, intervalMs: 1000, signal: checkup.n8n.caller.signal })
  ) {
    return undefined;
  }
  const cause = `Never registered. n8n has started ${workflow.triggerCount} of its ${count(triggersOf(workflow), 'trigger')}.`;
  return { kind: 'schedule', cause, hint: republish };
}

/** Why a run that did take place might not be in the list. */
async function blindSpot({ n8n }: Checkup, { workflow, dueSince }: Schedule, history: History) {
  const { saveDataSuccessExecution: successes, saveDataErrorExecution: errors } = workflow.settings ?? {};
  if (successes === 'none' || errors === 'none') return 'its runs are not saved';
  const { savesSuccesses, keptSince } = await history.retentionAt(dueSince);
  if (successes !== 'all' && !savesSuccesses) return 'this instance may not save successful runs';
  if (keptSince > dueSince) return 'no execution from that long ago is kept';
  if (workflow.waits && !(await listsEveryStatus(n8n))) return 'this n8n does not list waiting runs';
  return undefined;
}

async function judgeRuns(checkup: Checkup, schedule: Schedule, history: History): Promise<Verdict> {
  const { workflow, rhythms, dueSince } = schedule;
  const starts = (history.starts.get(workflow.id) ?? []).toSorted((a, b) => b - a);
  const [last = Number.NEGATIVE_INFINITY] = starts;
  // Runs do not say which trigger began them.
  const [only] =
    rhythms.length === 1 && !(Number(workflow.triggerCount) > triggersOf(workflow)) ? rhythms : [];
  if (last >= dueSince && !(only && timesOver(starts, only))) return undefined;

  const current = await ifFound(getWorkflow(checkup.n8n, workflow.id));
  if (!current?.active) return undefined;
  const live = liveSince(checkup.n8n, current);
  const lastAt = starts.length > 0 ? new Date(last).toISOString() : null;

  if (last >= dueSince) {
    const sinceLive = starts.filter((time) => time >= live.time);
    const times = only && timesOver(sinceLive, only);
    if (!only || !times) return undefined;
    const cause = `Doubled. It has run ${times} times every ${formatDuration(only.shortestMs)}, and not once.`;
    return {
      kind: 'schedule',
      cause,
      lastAt,
      hint: 'Look for a repeated rule, and for a second main n8n on the database. If there is neither, restart n8n.',
    };
  }
  if (live.time > dueSince) return undefined;
  const obstacle =
    (await blindSpot(checkup, schedule, history)) ??
    (live.by !== 'saving' || last >= live.time ? undefined : 'this n8n does not say when it was published');
  if (obstacle) {
    return cannotTell(`the schedule of "${workflow.name}" runs: ${obstacle}`, 'Check its effects instead.');
  }
  const { keptSince } = await history.retentionAt(dueSince);
  const silence = formatDuration(checkup.now - Math.max(last, live.time, keptSince));
  return {
    kind: 'schedule',
    cause: `Overdue. It has not run for ${lastAt ? '' : 'at least '}${silence}.`,
    lastAt,
    hint:
      live.by === 'n8n'
        ? republish
        : `${republish} If it has only just been switched on again, which this n8n does not tell, wait for its next run.`,
  };
}

export async function checkSchedules(checkup: Checkup, inventory: Inventory): Promise<Finding[]> {
  const limit = pLimit(parallelReads);
  const findings: Finding[] = [];
  function report(workflow: Outline, verdict: Verdict): void {
    const [first, second] = workflow.schedules;
    const node = second ? null : (first?.name ?? null);
    if (verdict) findings.push(finding(checkup.alias, workflow, { node, ...verdict }));
  }

  const schedules: Schedule[] = [];
  const at = checkup.now - graceMs;
  const scheduled = [...inventory.values()].filter((workflow) => workflow.schedules.length > 0);
  await limit.map(scheduled, async (workflow) => {
    const fault = await neverRegistered(checkup, workflow);
    if (fault) return report(workflow, fault);
    const rhythms = workflow.schedules.flatMap((node) => rhythmsOf(node, at));
    if (!rhythms.every((rhythm) => rhythm !== undefined)) {
      const question = `the schedule of "${workflow.name}" runs: only n8n can work out its times`;
      return report(workflow, cannotTell(question, 'Look at its executions.'));
    }
    if (rhythms.length === 0) return;
    schedules.push({
      workflow,
      rhythms,
      dueSince: at - Math.min(...rhythms.map(({ longestMs }) => longestMs)),
    });
  });
  if (schedules.length === 0) return findings;

  const dueTimes = new Map(schedules.map(({ workflow, dueSince }) => [workflow.id, dueSince]));
  const history = await readHistory(checkup, inventory, dueTimes);
  await limit.map(schedules, async (schedule) => {
    report(schedule.workflow, await judgeRuns(checkup, schedule, history));
  });
  return findings;
}
