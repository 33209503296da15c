import fc from 'fast-check';
import picocolors from 'picocolors';
import { expect, test } from 'vitest';
import { differenceText } from '../../src/commands/workflows/diff-view.ts';
import { operationsOfFlags } from '../../src/commands/workflows/edit-flags.ts';
import { applyOperations } from '../../src/core/edit/apply.ts';
import { readOperations } from '../../src/core/edit/operations.ts';
import { openCatalog } from '../../src/core/nodes/catalog.ts';
import { diffWorkflows } from '../../src/core/workflows/diff.ts';
import { chain, link, node, set, webhook } from '../support/workflows.ts';

const plain = { color: picocolors.createColors(false), width: Infinity };

function sample() {
  const code = node('Code', 'code', 2, { jsCode: 'const a = 1;\nconst b = $("In").all();\nreturn b;' });
  const workflow = chain('Sample', [
    webhook('10', {}, 'In'),
    node('If', 'if', 2.2),
    set('Yes', { a: "=In: {{ $('In').item.json.a }} {{ $node.In.json.b }} {{ $('Inner').item }}" }),
    code,
  ]);
  workflow.connections.If.main.push(null, [link('Code')]);
  return { ...workflow, future: { kept: true } };
}

const edit = (workflow, ...operations) => applyOperations(workflow, readOperations(operations));
const expressionOf = (workflow) => workflow.nodes[2].parameters.assignments.assignments[0].value;

test('a rename reaches connections, expressions and code, and nothing that only looks alike', () => {
  const edited = edit(sample(), { op: 'renameNode', node: 'In', to: "It's $1" });
  expect(Object.keys(edited.connections)).toEqual(["It's $1", 'If', 'Yes']);
  expect(expressionOf(edited)).toBe(
    `=In: {{ $('It\\'s $1').item.json.a }} {{ $node['It\\'s $1'].json.b }} {{ $('Inner').item }}`,
  );
  expect(edited.nodes[3].parameters.jsCode).toContain(`$("It's $1")`);
});

test('a rename reaches Python code', () => {
  const python = node('Py', 'code', 2, {
    language: 'python',
    pythonCode: "return _('In').all() + my_('In')",
  });
  const { nodes } = edit(chain('Py', [webhook('p', {}, 'In'), python]), {
    op: 'renameNode',
    node: 'In',
    to: 'Start',
  });
  expect(nodes[1].parameters.pythonCode).toBe(`return _("Start").all() + my_('In')`);
});

test('any new name gives a JavaScript literal of that name, and renaming back restores the workflow', () => {
  const names = fc
    .string({ unit: fc.constantFrom(...'ab \'"`\\${}é'), minLength: 1 })
    .filter((name) => name.trim() !== '');
  fc.assert(
    fc.property(names, fc.constantFrom(...'\'"'), (to, quote) => {
      const before = chain('Two', [
        webhook('p', {}, 'In'),
        set('Out', { a: `={{ $(${quote}In${quote}) }}` }),
      ]);
      const renamed = edit(before, { op: 'renameNode', node: 'In', to });
      const [expression] = renamed.nodes[1].parameters.assignments.assignments[0].value.slice(3).split('}}');
      expect(new Function('$', `return ${expression}`)((name) => name)).toBe(to);
      expect(edit(renamed, { op: 'renameNode', node: to, to: 'In' })).toEqual(before);
    }),
    { seed: 7, numRuns: 300 },
  );
});

test('removing a node keeps the places of outputs, and all else', () => {
  const before = sample();
  const edited = edit(before, { op: 'removeNode', node: 'Yes' });
  expect(edited).toEqual({
    ...before,
    nodes: before.nodes.filter(({ name }) => name !== 'Yes'),
    connections: { In: before.connections.In, If: { main: [[], null, [link('Code')]] } },
  });
});

test('flags become operations, and text stays text', async () => {
  const before = sample();
  const flags = {
    set: ['In.path=20', 'In.options.responseCode=201'],
    connect: ['If:4->Yes'],
    setting: ['executionTimeout=60'],
  };
  const edited = applyOperations(before, await operationsOfFlags(flags, before));
  expect(edited.nodes[0].parameters).toMatchObject({ path: '20', options: { responseCode: 201 } });
  expect(edited.connections.If.main.slice(3)).toEqual([[], [link('Yes')]]);
  expect(edited.settings.executionTimeout).toBe(60);
});

test('a parameter that the node keeps as text stays text, also where it was unset or an expression', async () => {
  const before = chain('Call', [node('Ask', 'httpRequest', 4.2, { jsonBody: '={{ $json }}' })]);
  const flags = {
    node: 'Ask',
    set: ['jsonBody={"a":1}', 'queryParameters.parameters[0].value=7', 'sendQuery=true', 'options.timeout=9'],
  };
  const edited = applyOperations(before, await operationsOfFlags(flags, before, openCatalog()));
  expect(edited.nodes[0].parameters).toEqual({
    jsonBody: '{"a":1}',
    queryParameters: { parameters: [{ value: '7' }] },
    sendQuery: true,
    options: { timeout: 9 },
  });
});

test('flags find names that hold "=" or end in a space', async () => {
  const before = chain('Odd', [set('a = b?', {}), set('Send ', {}), set('Log', {})]);
  const flags = { disconnect: ['a = b?->Send'], renameNode: ['a = b?=Same', 'Log = Note'] };
  const edited = applyOperations(before, await operationsOfFlags(flags, before));
  expect(edited.connections).toEqual({ Same: { main: [[]] }, 'Send ': { main: [[link('Note')]] } });
});

test.each([
  [{ op: 'renameNode', node: 'In', to: ' ' }, 'cannot be blank'],
  [{ op: 'unsetSetting', key: 'timzone' }, 'is not a setting'],
  [{ op: 'rename', node: 'In' }, 'has no known "op"'],
  [{ op: 'set', node: 'Inn', path: 'a', value: 1 }, 'no node "Inn"'],
  [{ op: 'set', node: 'In', path: 'path.deeper', value: 1 }, 'holds a plain value'],
  [{ op: 'set', node: 'Yes', path: 'assignments.assignments[5].name', value: 1 }, 'is a list'],
  [{ op: 'unset', node: 'In', path: 'pth' }, 'is not set'],
  [{ op: 'replace', node: 'Code', path: 'jsCode', find: 'const', with: 'let' }, '2 times'],
  [{ op: 'renameNode', node: 'In', to: 'If' }, 'already has a node'],
  [{ op: 'disconnect', from: 'If', to: 'Yes', output: 2 }, 'no such connection'],
])('%j is refused', (operation, words) => expect(() => edit(sample(), operation)).toThrow(words));

test('a path cannot reach a prototype', () => {
  edit(sample(), { op: 'set', node: 'In', path: '__proto__.polluted', value: 1 });
  expect({}.polluted).toBeUndefined();
});

test('a diff is by node and parameter, with lines inside code, and ignores moves', () => {
  const before = sample();
  const after = edit(
    before,
    { op: 'setProperty', node: 'If', path: 'position', value: [9, 9] },
    { op: 'renameNode', node: 'If', to: 'Branch' },
    { op: 'replace', node: 'Code', path: 'jsCode', find: 'a = 1', with: 'a = 2' },
    { op: 'disconnect', from: 'Branch', to: 'Code' },
    { op: 'setSetting', key: 'timezone', value: 'UTC' },
  );
  expect(differenceText(diffWorkflows(before, after), plain).split('\n')).toEqual([
    '+ settings.timezone = UTC',
    '~ node "If" is renamed to "Branch"',
    '~ node "Code": parameters.jsCode',
    '    @@ line 1',
    '    - const a = 1;',
    '    + const a = 2;',
    '      const b = $("In").all();',
    '      return b;',
    '- connection Branch:2 -> Code',
  ]);
});
