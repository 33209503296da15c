import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import type { N8n } from '../../core/n8n/client.ts';
import { type ExecuteOptions, type Execution, executePlan } from '../../core/plan/execute.ts';
import {
  type Books,
  dropStaleLinks,
  type openWritten,
  recordMatches,
  recordStored,
} from '../../core/plan/ledger.ts';
import type { Observation } from '../../core/plan/observe.ts';
import { hasWork } from '../../core/plan/plan.ts';
import { released, writesContent } from '../../core/plan/release.ts';
import type { Blocker, Plan } from '../../core/plan/types.ts';
import { count, someOf } from '../../core/text.ts';
import { plainScreen } from '../../core/view.ts';
import {
  type Change,
  changeLine,
  changesOf,
  indented,
  loadDifferenceView,
  type Report,
  tally,
} from './report.ts';

export interface PlanInput {
  publish: boolean | undefined;
  map: string[] | undefined;
  project: string | undefined;
  allowLoss: boolean | undefined;
}

interface RunOptions extends Omit<ExecuteOptions, 'onStored'> {
  observation: Observation;
  books: Books;
  written?: ReturnType<typeof openWritten>;
  validate?: boolean;
}

const mostLinesShown = 40;
const mostDiffsShown = 5;
const saveEveryMs = 1000;

export function parseMap(pairs: readonly string[] = []): [from: string, to: string][] {
  return pairs.map((pair) => {
    const [, from, to] = /^\s*(.+?)\s*=\s*(.+?)\s*$/.exec(pair) ?? [];
    if (from && to) return [from, to];
    throw new CliError(
      'usage',
      `--map ${pair} is not of the form FROM=TO.`,
      'Give an id or exact name on each side.',
    );
  });
}

const firstLines = (lines: readonly string[]) =>
  lines.length > mostLinesShown
    ? [...lines.slice(0, mostLinesShown), `…and ${lines.length - mostLinesShown} more.`]
    : lines;

/** n8n 2.x refuses to save a workflow with one of these, which would stop an apply half way. */
const unsaveable = new Set(['structure', 'duplicate-name', 'duplicate-id', 'dangling-connection']);

/** Errors stop a workflow from going live. A draft is saved with most of them, as in the editor. */
async function validationBlockers(ctx: Context, { steps }: Plan) {
  const due = steps.filter((step) => step.publish || writesContent(step));
  if (due.length === 0) return { blockers: [], warnings: [] };
  const { describeFinding, validateTogether } = await import('../../core/validate/gate.ts');
  const candidates = due.map((step) => ({
    name: step.wanted.file ?? step.document.name,
    workflow: released(step),
    publishing: step.publish !== undefined,
  }));
  const findings = validateTogether(candidates, ctx).flatMap((own, index) => {
    const { name, publishing } = candidates[index] as (typeof candidates)[number];
    return own
      .filter(({ severity }) => severity !== 'info')
      .map((finding) => ({
        message: `${name}: ${describeFinding(finding)}`,
        blocks: finding.severity === 'error' && (publishing || unsaveable.has(finding.rule)),
      }));
  });
  const hint = 'Fix the workflow, or add --no-validate to send it as it is.';
  return {
    blockers: findings
      .filter(({ blocks }) => blocks)
      .map(({ message }): Blocker => ({ code: 'invalid_workflow', message, hint })),
    warnings: findings.filter(({ blocks }) => !blocks).map(({ message }) => message),
  };
}

const kindOf = ([first]: readonly Blocker[]) =>
  first?.code === 'invalid_workflow'
    ? 'failed'
    : /^(usage|unused_map)$/.test(first?.code ?? '')
      ? 'usage'
      : 'refused';

async function refusal(blockers: Blocker[], references: Plan['references']): Promise<CliError> {
  const describe = await loadDifferenceView();
  const lines = blockers.map(({ message, differences }, index) =>
    differences && index < mostDiffsShown
      ? `${message} Writing it would do this:\n${indented(describe(differences, plainScreen))}`
      : message,
  );
  const message = ['Nothing was changed.', ...lines].join(lines.length > 1 ? '\n  ' : ' ');
  const hint = [...new Set(blockers.map((blocker) => blocker.hint))].slice(0, mostDiffsShown).join('\n');
  return new CliError(kindOf(blockers), message, hint, {
    code: blockers[0]?.code,
    details: { blockers, references },
  });
}

function interruption(error: CliError, changes: readonly Change[]): CliError {
  const done = changes.filter(({ status }) => status === 'done');
  const names = someOf(done.map(({ name }) => `"${name}"`)) || 'nothing';
  const message = `${error.message} Done before that: ${names}. Left to do: ${count(changes.length - done.length, 'change')}.`;
  const hint = `${error.hint} Then run the command again to finish the job.`;
  return new CliError(error.kind, message, hint, { code: error.code, details: { changes } });
}

/** Executes, and keeps the books as it goes, so that even a killed run leaves them nearly up to date. */
async function executeAndRecord(n8n: N8n, plan: Plan, options: RunOptions): Promise<Execution> {
  const { books, written, observation } = options;
  const { ledger } = books;
  let savedAt = Date.now();
  let hasWritten = false;
  async function save(): Promise<void> {
    await Promise.all([books.save(), observation.descriptions.save(), hasWritten && written?.save()]);
    savedAt = Date.now();
  }
  for (const step of plan.steps) {
    if (step.current && !hasWork(step) && !step.isRearranged) recordStored(ledger, step, step.current, true);
  }
  const execution = await executePlan(n8n, plan, {
    ...options,
    async onStored(step, stored, isFinished) {
      recordStored(ledger, step, stored, isFinished);
      observation.descriptions.remember(stored);
      written?.add(stored);
      hasWritten = true;
      if (Date.now() - savedAt > saveEveryMs) await save();
    },
  });
  recordMatches(ledger, plan, execution.ids);
  const known = observation.isWhole ? observation.actual.workflows : [...ledger.workflows.values()];
  const existing = new Set(known.map(({ id }) => id));
  for (const workflow of plan.deletions) {
    if (execution.outcomes.get(workflow)?.status === 'done') existing.delete(workflow.id);
  }
  dropStaleLinks(ledger, new Set(plan.steps.map(({ wanted }) => wanted.key)), existing);
  await save().catch((error) => {
    if (!(error instanceof CliError)) throw error;
    execution.interruption ??= error;
  });
  return execution;
}

/** Validates a plan, shows it, and carries it out unless something blocks it or this is a dry run. */
export async function runPlan(ctx: Context, n8n: N8n, plan: Plan, options: RunOptions): Promise<Report> {
  const checked = options.validate ? await validationBlockers(ctx, plan) : { blockers: [], warnings: [] };
  const blockers = [...plan.blockers, ...checked.blockers];
  for (const warning of [...plan.warnings, ...firstLines(checked.warnings)]) ctx.ui.warn(warning);

  const { dryRun } = ctx;
  const planned = changesOf(plan, undefined, dryRun);
  const unchanged = plan.steps.filter((step) => !hasWork(step)).length;
  const report = {
    instance: n8n.instance.alias,
    dryRun,
    changes: planned,
    unchanged,
    references: plan.references,
  };
  if (dryRun) {
    if (blockers.length > 0) ctx.exitAs(kindOf(blockers));
    if (planned.some(({ differences }) => differences)) await loadDifferenceView();
    return { ...report, blockers };
  }
  if (blockers.length > 0) throw await refusal(blockers, plan.references);

  if (planned.length > 0) {
    // What a person is asked to confirm is shown in full.
    const lines = planned.map((change) => `  ${changeLine(change)}`);
    ctx.ui.note(
      [`Plan for ${report.instance}:`, ...(plan.deletions.length > 0 ? lines : firstLines(lines))].join('\n'),
    );
    await n8n.permit({
      effect: plan.deletions.length > 0 ? 'destructive' : 'write',
      summary: `carry out this plan (${tally(planned)})`,
    });
  }
  const execution = await executeAndRecord(n8n, plan, options);
  const changes = changesOf(plan, execution);
  if (execution.interruption) throw interruption(execution.interruption, changes);
  if (changes.some(({ status }) => status !== 'done')) ctx.exitAs('failed');
  return { ...report, changes };
}
