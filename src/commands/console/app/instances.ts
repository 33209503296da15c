import type { Probe } from '../../../core/instances/probe.ts';
import type { InstanceSummary } from '../../../core/instances/summary.ts';
import { formatAge } from '../../../core/time.ts';
import { call, Problem } from './api.ts';
import { type Child, h, show } from './dom.ts';
import { openInstanceForm } from './instance-form.ts';
import {
  badge,
  button,
  confirm,
  empty,
  heading,
  loading,
  notice,
  prose,
  table,
  toast,
  toastProblem,
} from './parts.ts';

type Test = Probe | Problem | 'running';

const columns = { name: 'Instance', key: 'Key', test: 'Connection', do: 'Actions' };

function testResult(test: Test | undefined): Child {
  if (!test) return h('span', { class: 'muted' }, 'Not tested');
  if (test === 'running') return badge('testing', 'busy');
  if (test instanceof Problem)
    return [badge('failed', 'bad'), h('p', {}, test.message), h('small', {}, prose(test.hint))];
  const more = [
    test.version && `n8n ${test.version}`,
    test.keyExpiresAt && `key expires ${formatAge(test.keyExpiresAt)}`,
  ];
  return [badge(`${test.latencyMs} ms`, 'good'), h('small', {}, more.filter(Boolean).join(', '))];
}

export function instancesPage(root: HTMLElement): void {
  const tests = new Map<string, Test>();
  let instances: InstanceSummary[] | Problem | undefined;

  async function load(): Promise<void> {
    const answer = await call('instances list');
    instances = answer instanceof Problem ? answer : answer.result;
    render();
  }

  async function test(alias: string): Promise<void> {
    tests.set(alias, 'running');
    render();
    const answer = await call('instances test', { alias });
    tests.set(alias, answer instanceof Problem ? answer : answer.result);
    render();
  }

  async function change(command: 'instances use' | 'instances remove', alias: string, done: string) {
    const answer = await call(command, { alias });
    if (answer instanceof Problem) toastProblem(answer);
    else toast([done, ...answer.warnings].join(' '), answer.warnings.length > 0 ? 'warn' : 'good');
    await load();
  }

  const edit = (stored?: InstanceSummary) =>
    openInstanceForm(stored, (alias) => {
      tests.delete(alias);
      toast(`Saved ${alias}.`);
      load();
    });

  const remove = (alias: string) =>
    confirm(`Remove ${alias}?`, 'n8nctl forgets this instance and its key. Nothing changes in n8n.', {
      label: 'Remove',
      kind: 'danger',
      press: () => change('instances remove', alias, `Removed ${alias}.`),
    });

  function row(instance: InstanceSummary) {
    const { alias: about, policy } = instance;
    const makeDefault = () => change('instances use', about, `${about} is now the default.`);
    const cells = [
      [
        h(
          'div',
          { class: 'title' },
          h('strong', {}, about),
          instance.default && badge('default', 'busy'),
          policy && badge(policy, 'idle'),
        ),
        h('small', {}, instance.url),
        instance.description && h('small', {}, instance.description),
      ],
      h('code', {}, instance.apiKey),
      h('div', { 'aria-live': 'polite' }, testResult(tests.get(about))),
      h(
        'div',
        { class: 'actions' },
        button('Test', () => test(about), { about, isOff: tests.get(about) === 'running' }),
        button('Edit', () => edit(instance), { about }),
        button('Make default', makeDefault, { about, isOff: instance.default }),
        button('Remove', () => remove(about), { about }),
      ),
    ];
    return { key: about, cells };
  }

  function content(): Child {
    if (!instances) return loading();
    if (instances instanceof Problem) return notice(instances);
    if (instances.length > 0) return table('instances', columns, instances.map(row));
    return empty(
      'No instances yet',
      'Add one with its URL and an API key, or start a local one with `n8nctl sandbox up`.',
    );
  }

  function render(): void {
    const add = button('Add instance', () => edit(), { kind: 'primary' });
    show(
      root,
      heading('Instances', 'The n8n servers that n8nctl can reach, each under a short alias.', add),
      content(),
    );
  }

  render();
  load();
}
