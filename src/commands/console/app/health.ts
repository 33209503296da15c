import pLimit from 'p-limit';
import type { Finding } from '../../../core/health/finding.ts';
import { count, someOf } from '../../../core/text.ts';
import { call, Problem } from './api.ts';
import { type Child, h, show } from './dom.ts';
import { draw } from './drawing.ts';
import {
  badge,
  button,
  empty,
  facts,
  heading,
  loading,
  notice,
  openDialog,
  options,
  prose,
  type Tone,
  table,
  when,
} from './parts.ts';

type Checkup = Finding[] | Problem | 'running';

const columns = { kind: 'Kind', place: 'Workflow', cause: 'Cause', seen: 'Seen' };
const periods = [
  ['1h', 'Last hour'],
  ['24h', 'Last 24 hours'],
  ['7d', 'Last 7 days'],
] as const;
const mildKinds: Partial<Record<Finding['kind'], Tone>> = { draft: 'warn', key: 'warn', unknown: 'idle' };

/** Instances that do not answer must not take all six of the browser's connections. */
const inTurn = pLimit(4);

const toneOf = ({ kind }: Finding) => mildKinds[kind] ?? 'bad';

function openFinding(found: Finding): void {
  const { instance, workflowId, executionId, node } = found;
  const { body } = openDialog(found.workflow ?? instance, 'wide');
  const picture = h('div', { class: 'stack' });
  body.append(
    facts([
      ['Kind', badge(found.kind, toneOf(found))],
      ['Instance', instance],
      ['Node', node],
      ['Execution', executionId],
      ['Seen', found.lastAt && [`${count(found.count, 'time')}, last `, when(found.lastAt)]],
    ]),
    notice({ message: found.cause, hint: found.hint }, toneOf(found)),
    picture,
  );
  const version = executionId
    ? { execution: executionId }
    : { workflow: workflowId, live: String(found.kind !== 'draft') };
  draw(picture, { instance, node, ...version });
}

function row(found: Finding, index: number) {
  const { workflow, node, callers, lastAt } = found;
  const cells = [
    badge(found.kind, toneOf(found)),
    workflow !== null && [h('button', { type: 'button', class: 'link' }, workflow), h('small', {}, node)],
    [
      h('p', {}, found.cause),
      callers && h('small', {}, `This also failed ${someOf(callers)}.`),
      h('small', {}, found.kind === 'failure' ? found.message : prose(found.hint)),
    ],
    lastAt && [count(found.count, 'time'), h('small', {}, when(lastAt))],
  ];
  return { key: String(index), cells, open: found.workflowId ? () => openFinding(found) : undefined };
}

function verdict(checkup: Checkup): Child {
  if (checkup === 'running') return badge('checking', 'busy');
  if (checkup instanceof Problem) return badge('not checked', 'bad');
  const known = checkup.filter(({ kind }) => kind !== 'unknown');
  if (known.length === 0) return badge('no findings', checkup.length > 0 ? 'idle' : 'good');
  return badge(
    count(known.length, 'finding'),
    known.some((found) => toneOf(found) === 'bad') ? 'bad' : 'warn',
  );
}

const section = ([alias, checkup]: [string, Checkup]) =>
  h(
    'section',
    { 'aria-label': alias, 'data-key': alias },
    h('div', { class: 'title', 'aria-live': 'polite' }, h('h2', {}, alias), verdict(checkup)),
    checkup instanceof Problem && notice(checkup),
    Array.isArray(checkup) && checkup.length > 0 && table('findings', columns, checkup.map(row)),
  );

export function healthPage(root: HTMLElement): void {
  let since = '24h';
  let checkups: Map<string, Checkup> | Problem | undefined;

  async function checkOne(instance: string, round: Map<string, Checkup>): Promise<void> {
    if (checkups !== round || !root.isConnected) return;
    const answer = await call('health', { instance, since, strict: true });
    round.set(instance, answer instanceof Problem ? answer : answer.result);
    render();
  }

  async function checkAll(): Promise<void> {
    const answer = await call('instances list');
    const round =
      answer instanceof Problem
        ? answer
        : new Map<string, Checkup>(answer.result.map(({ alias }) => [alias, 'running']));
    checkups = round;
    render();
    if (round instanceof Map) await inTurn.map(round.keys(), (alias) => checkOne(alias, round));
  }

  function setPeriod(event: Event): void {
    since = (event.target as HTMLSelectElement).value;
    checkAll();
  }

  function content(): Child {
    if (!checkups) return loading();
    if (checkups instanceof Problem) return notice(checkups);
    if (checkups.size > 0) return [...checkups].map(section);
    return empty(
      'Nothing to check yet',
      'Health looks at every registered instance.',
      h('a', { href: '#instances' }, 'Add an instance'),
    );
  }

  function render(): void {
    const controls = checkups instanceof Map &&
      checkups.size > 0 && [
        h('select', { 'aria-label': 'Failures to count', onchange: setPeriod }, options(periods, since)),
        button('Check again', checkAll, { isOff: [...checkups.values()].includes('running') }),
      ];
    show(root, heading('Health', 'What is broken, where and why, on every instance.', controls), content());
  }

  render();
  checkAll();
}
