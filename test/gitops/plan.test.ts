import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fingerprint } from '../../src/core/plan/identity.ts';
import { emptyLedger } from '../../src/core/plan/ledger.ts';
import { matchWorkflows } from '../../src/core/plan/match.ts';
import { actionsOf, computePlan } from '../../src/core/plan/plan.ts';
import { referencesOf } from '../../src/core/workflows/references.ts';
import { chain, node, set } from '../support/workflows.ts';

const server = {
  described: true,
  has: () => true,
  takesQuery: () => true,
  bodyShape: () => ({ description: null }),
};
const locator = (value) => ({ __rl: true, mode: 'list', value, cachedResultUrl: `/workflow/${value}` });
const trigger = node('Called', 'executeWorkflowTrigger', 1.1);
const call = (id) => node(`Call ${id}`, 'executeWorkflow', 1.2, { workflowId: locator(id) });
const using = (id, name, extra) =>
  node('Use', 'httpRequest', 4.2, {}, { credentials: { httpHeaderAuth: { id, name } }, ...extra });
const flow = (name, nodes = [], settings) => chain(name, [trigger, ...nodes], settings);
const want = (document, extra) => ({
  key: document.name,
  ids: [`source-${document.name}`],
  document,
  live: 'draft',
  ...extra,
});
const credential = (id, name, type = 'httpHeaderAuth') => ({ id, name, type });
const codes = ({ blockers }) => blockers.map(({ code }) => code);

function plan(workflows, { stored = [], credentials = [], tables = [], ...options } = {}) {
  const wish = { workflows, ledger: emptyLedger(), names: new Map(), ...options };
  const pools = {
    credential: { entries: credentials, complete: true },
    table: { entries: tables, complete: true },
  };
  return computePlan(wish, matchWorkflows(wish, stored), {
    workflows: stored,
    ...pools,
    server,
    publishesCallees: true,
  });
}

function linked(...workflows) {
  const links = workflows.map((workflow) => [
    workflow.name,
    { id: workflow.id, name: workflow.name, base: fingerprint(workflow) },
  ]);
  return { ...emptyLedger(), workflows: new Map(links) };
}

test('remaps every kind of reference', () => {
  const tool = node('Tool', '@n8n/n8n-nodes-langchain.toolWorkflow', 1, { workflowId: 'source-b' });
  const table = node('Rows', 'dataTableTool', 1, {
    dataTableId: { ...locator('t1'), cachedResultName: 'orders' },
  });
  const a = flow('a', [call('source-b'), tool, table, using('c1', 'key')], {
    errorWorkflow: 'source-b',
    callerIds: 'source-b, other',
  });
  const { steps } = plan([want(a), want(flow('b'))], {
    stored: [{ ...flow('b'), id: 'B' }],
    credentials: [credential('C', 'key'), credential('D', 'key', 'postgres')],
    tables: [{ id: 'T', name: 'orders' }],
  });
  const { document } = steps[1];
  expect(referencesOf(document).map(({ id }) => id)).toEqual(['B', 'B', 'T', 'C', 'B']);
  expect(document.settings.callerIds).toBe('B,other');
  expect(JSON.stringify(document)).not.toContain('/workflow/source-b');
});

test('a copied file does not take over the references to its original', () => {
  const original = { ...flow('b'), id: 'B' };
  const wanted = [
    want(original, { ids: ['B'] }),
    want({ ...original, name: 'copy' }, { ids: ['B'] }),
    want(flow('a', [call('B')])),
  ];
  for (const order of [wanted, wanted.toReversed()]) {
    const { document } = plan(order, { stored: [original] }).steps.find((step) => step.wanted.key === 'a');
    expect(referencesOf(document)).toMatchObject([{ id: 'B' }]);
  }
});

test('a counted id that means something else on the target is no match', () => {
  const { steps } = plan([want(flow('a', [using('1', 'key')]))], {
    credentials: [credential('1', 'other'), credential('2', 'key')],
  });
  expect(referencesOf(steps[0].document)).toMatchObject([{ id: '2' }]);
});

test('a missing reference blocks publishing, unless it dangles at the source or its node is disabled', () => {
  const id = 'AAAAAAAAAAAAAAAA';
  const wanted = [want(flow('a', [using(id, 'key')]))];
  expect(codes(plan(wanted))).toEqual([]);
  expect(codes(plan(wanted, { publish: true }))).toEqual(['unresolved_reference']);
  expect(codes(plan([want(flow('a', [using(id, 'key', { disabled: true })]))], { publish: true }))).toEqual(
    [],
  );

  const carried = plan(wanted, { publish: true, names: new Map([[`credential:${id}`, null]]) });
  expect(carried).toMatchObject({ blockers: [], references: [{ status: 'dangling', id }] });
  expect(referencesOf(carried.steps[0].document)).toMatchObject([{ id }]);
});

test('namesakes are told apart by their nodes, and otherwise need --map', () => {
  const [one, two] = [flow('a', [set('One', {})]), flow('a', [set('Two', {})])];
  const stored = [
    { ...two, id: '2' },
    { ...one, id: '1' },
  ];
  const both = plan([want(one, { key: 'x' }), want(two, { key: 'y' })], { stored });
  expect(both.steps.map(({ current }) => current.id)).toEqual(['1', '2']);

  expect(codes(plan([want(flow('a'))], { stored }))).toEqual(['ambiguous']);
  expect(plan([want(flow('a'))], { stored, asked: [['a', '2']] })).toMatchObject({
    blockers: [],
    steps: [{ current: { id: '2' } }],
  });
  expect(codes(plan([want(one)], { stored, asked: [['typo', '2']] }))).toEqual(['unused_map']);
});

test('only a real edit on the server is a conflict', () => {
  const base = { ...flow('a', [set('Set', { word: 'one' })]), id: 'A' };
  const { id: _, ...file } = base;
  const outcome = (stored, options) => {
    const result = plan([want(file)], { stored: [stored], ledger: linked(base), ...options });
    return [...codes(result), ...actionsOf(result.steps[0])];
  };
  const edited = { ...base, description: 'Added in the editor' };
  expect(outcome(edited)[0]).toBe('conflict');
  expect(outcome({ ...base, settings: { ...base.settings, timezone: 'UTC' } })[0]).toBe('conflict');
  expect(outcome({ ...base, nodes: base.nodes.map((item) => ({ ...item, position: [9, 9] })) })).toEqual([]);

  const renamed = { ...base, name: 'b' };
  expect(outcome(renamed, { written: new Map([['A', [fingerprint(renamed)]]]) })).toEqual(['update']);
  expect(outcome(renamed, { ledger: emptyLedger(), asked: [['a', 'A']] })).toEqual(['update']);
});

test('a run that was cut off between the content and the tags can be finished', () => {
  const base = { ...flow('a'), id: 'A', tags: [] };
  const file = { ...flow('a', [set('New', {})]), tags: ['new'] };
  const cutOff = { ...file, id: 'A', tags: [] };
  expect(plan([want(file)], { stored: [cutOff], ledger: linked(base) })).toMatchObject({
    blockers: [],
    steps: [{ changed: ['tags'] }],
  });
  expect(
    codes(plan([want(file)], { stored: [{ ...cutOff, tags: [{ name: 'theirs' }] }], ledger: linked(base) })),
  ).toEqual(['conflict']);
});

test('--prune refuses a workflow that is still called, or was edited on the server', () => {
  const callee = { ...flow('callee'), id: 'X' };
  const options = { ledger: linked(callee), prune: () => false };
  expect(plan([], { ...options, stored: [callee, { ...flow('other'), id: 'O' }] })).toMatchObject({
    blockers: [],
    deletions: [callee],
  });
  expect(
    codes(plan([], { ...options, stored: [callee, { ...flow('other', [call('X')]), id: 'O' }] })),
  ).toEqual(['in_use']);
  expect(codes(plan([], { ...options, stored: [{ ...callee, name: 'edited' }] }))).toEqual(['conflict']);
});

test('for any calls, callees come first, nothing goes live unasked, and the result needs no second plan', () => {
  const graphs = fc.array(fc.uniqueArray(fc.nat(20), { maxLength: 3 }), { minLength: 1, maxLength: 8 });
  const property = fc.property(graphs, fc.boolean(), (calls, publish) => {
    const calleesOf = (index) => calls[index].filter((callee) => callee > index && callee < calls.length);
    const wanted = calls.map((_, index) =>
      want(
        flow(
          `w${index}`,
          calleesOf(index).map((callee) => call(`source-w${callee}`)),
        ),
      ),
    );
    const { steps } = plan(wanted, { publish });
    const placeOf = (index) => steps.findIndex(({ wanted: { key } }) => key === `w${index}`);
    for (const index of calls.keys()) {
      for (const callee of calleesOf(index)) expect(placeOf(callee)).toBeLessThan(placeOf(index));
    }
    expect(steps.map(actionsOf)).toEqual(calls.map(() => (publish ? ['create', 'publish'] : ['create'])));

    const stored = wanted.map(({ document }) => ({
      ...JSON.parse(
        JSON.stringify(document, (key, value) => (key === 'cachedResultUrl' ? undefined : value)).replaceAll(
          '"source-',
          '"target-',
        ),
      ),
      id: `target-${document.name}`,
      active: publish,
    }));
    expect(plan(wanted, { stored, publish }).steps.flatMap(actionsOf)).toEqual([]);
  });
  fc.assert(property, { seed: 7, numRuns: 100 });
});
