import { differencesOf } from '../../core/plan/content.ts';
import type { Execution, Outcome, Task } from '../../core/plan/execute.ts';
import { actionsOf, hasWork, type StepAction } from '../../core/plan/plan.ts';
import type { Blocker, Chore, LooseReference, Plan } from '../../core/plan/types.ts';
import { capitalise, count, oneLine, someOf } from '../../core/text.ts';
import type { Column, Screen } from '../../core/view.ts';
import type { Difference } from '../../core/workflows/diff.ts';

export interface Change {
  kind: Chore['kind'] | 'workflow';
  name: string;
  id: string | undefined;
  file?: string | undefined;
  actions: StepAction[];
  detail?: string | undefined;
  /** `pending` was not reached. */
  status: Outcome['status'] | 'planned' | 'pending';
  error?: { code: string; message: string; hint: string } | undefined;
  /** Only in a dry run. */
  differences?: Difference[] | undefined;
}

/** The result of apply, sync, restore and undo. */
export interface Report {
  instance: string;
  dryRun: boolean;
  changes: Change[];
  unchanged: number;
  references: LooseReference[];
  /** Only in a dry run; otherwise they are an error. */
  blockers?: Blocker[];
}

export function changesOf(plan: Plan, execution?: Execution, withDifferences = false): Change[] {
  function progressOf(task: Task, id?: string) {
    const outcome = execution?.outcomes.get(task);
    const status = outcome?.status ?? (execution ? 'pending' : 'planned');
    return { id: id ?? outcome?.id, status, error: outcome?.error?.toJSON() } as const;
  }
  return [
    ...plan.chores.map((chore): Change => {
      const { kind, name, action, detail } = chore;
      return { kind, name, actions: [action], detail, ...progressOf(chore) };
    }),
    ...plan.steps.filter(hasWork).map(
      (step): Change => ({
        kind: 'workflow',
        name: step.document.name,
        file: step.wanted.file,
        actions: actionsOf(step),
        detail: someOf(step.changed) || undefined,
        ...progressOf(step, step.current?.id),
        differences: withDifferences && step.changed.length > 0 ? differencesOf(step) : undefined,
      }),
    ),
    ...plan.deletions.map(
      (workflow): Change => ({
        kind: 'workflow',
        name: workflow.name,
        actions: ['delete'],
        ...progressOf(workflow, workflow.id),
      }),
    ),
  ];
}

export const changedIds = ({ changes }: Report): string[] =>
  changes.flatMap(({ kind, id, status }) => (kind === 'workflow' && status === 'done' && id) || []);

const pastTense = (action: string) => action.replace(/e?$/, 'ed');

/** Such as `create 2, publish 1`, or in the past `2 created, 1 published`. */
export function tally(changes: readonly Change[], isPast = false): string {
  const actions = changes.flatMap((change) => change.actions);
  return [...new Set(actions)]
    .map((action) => {
      const amount = actions.filter((other) => other === action).length;
      return isPast ? `${amount} ${pastTense(action)}` : `${action} ${amount}`;
    })
    .join(', ');
}

export function changeLine({ kind, name, id, actions, detail, status }: Change): string {
  const sign = actions.includes('create') ? '+' : actions.includes('delete') ? '-' : '~';
  const verbs = (status === 'done' ? actions.map(pastTense) : actions).join(' and ');
  return oneLine(`${sign} ${verbs} ${kind} "${name}"${id ? ` (${id})` : ''}${detail ? `: ${detail}` : ''}`);
}

/** Diffing text needs two libraries that a plain run has no use for. */
let describe: typeof import('../workflows/diff-view.ts').differenceText | undefined;

export async function loadDifferenceView() {
  describe ??= (await import('../workflows/diff-view.ts')).differenceText;
  return describe;
}

export const indented = (text: string): string => text.replace(/^(?=.)/gm, '    ');

function changeText(change: Change, screen: Screen): string {
  const { color } = screen;
  const { status, error, differences = [] } = change;
  const line = changeLine(change);
  if (error) return `${color.red(`${line} (failed)`)}\n${indented(`${error.message} ${error.hint}`)}`;
  if (status === 'skipped') return color.dim(`${line} (held up by a failure)`);
  const paint = { '+': color.green, '-': color.red }[line.charAt(0)] ?? color.yellow;
  return [paint(line), indented(describe?.(differences, screen) ?? '')].filter(Boolean).join('\n');
}

export function reportView(
  { instance, dryRun, changes, unchanged, blockers = [] }: Report,
  screen: Screen,
): string {
  const done = changes.filter(({ status }) => status === 'done');
  const undone = changes.length - done.length;
  const rest = unchanged > 0 ? `; ${count(unchanged, 'workflow')} unchanged` : '';
  const summary = dryRun
    ? `dry run: would ${tally(changes)} on ${instance}`
    : `${tally(done, true) || 'nothing done'} on ${instance}${undone > 0 ? `; ${undone} not done` : ''}`;
  return [
    ...changes.map((change) => changeText(change, screen)),
    ...blockers.map(({ message }) => `${screen.color.red('Blocked:')} ${message}`),
    ...new Set(blockers.map(({ hint }) => screen.color.dim(hint))),
    `${capitalise(changes.length > 0 ? summary : `nothing to change on ${instance}`)}${rest}.`,
  ].join('\n');
}

export const reportColumns: Column<Report>[] = [
  { key: 'instance' },
  { key: 'changes', value: ({ changes }) => changes.length },
  { key: 'unchanged' },
];
