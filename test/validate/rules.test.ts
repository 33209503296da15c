import { describe, expect, test } from 'vitest';
import { openCatalog } from '../../src/core/nodes/catalog.ts';
import { readTemplate, templateNames } from '../../src/core/templates.ts';
import { Batch } from '../../src/core/validate/batch.ts';
import { cronFault } from '../../src/core/validate/cron.ts';
import { findNodeReferences, renameNodeReferences } from '../../src/core/validate/node-references.ts';
import { findSecrets } from '../../src/core/validate/secrets.ts';
import { validateWorkflow } from '../../src/core/validate/validate.ts';
import { chain, node, set, webhook } from '../support/workflows.ts';
import { after, agent, changed, errors, model, sound, value, warnings } from './cases.ts';

const catalog = openCatalog();
const findings = (workflow) =>
  validateWorkflow(workflow, catalog).filter(({ severity }) => severity !== 'info');
const verdicts = (workflow) => findings(workflow).map(({ severity, rule }) => `${severity} ${rule}`);
const step = (type, version, parameters, extra) => after(node('Step', type, version, parameters, extra));

test.each(Object.entries(errors))('error: %s', (_, [rule, workflow]) => {
  expect(verdicts(workflow).filter((verdict) => verdict.startsWith('error'))).toEqual([`error ${rule}`]);
});

test.each(Object.entries(warnings))('warning: %s', (_, [rule, workflow]) => {
  expect(verdicts(workflow)).toEqual([`warning ${rule}`]);
});

test.each(Object.entries(sound))('sound: %s', (_, workflow) => {
  expect(findings(workflow)).toEqual([]);
});

test.each(templateNames)('the template %s is clean', (name) => {
  expect(findings(readTemplate(name))).toEqual([]);
});

describe('parameters', () => {
  test('are judged by the resource and operation in effect', () => {
    const slack = (parameters) => verdicts(step('slack', 2.2, parameters));
    const post = { select: 'channel', channelId: '#general', text: 'Hi' };
    expect(slack(post)).toEqual([]);
    expect(slack({ ...post, text: '' })).toEqual(['error required-parameter']);
    expect(slack({ resource: 'user', operation: 'getAll' })).toEqual([]);
    expect(slack({ resource: 'user', operation: 'archive' })).toEqual(['error invalid-option']);
  });

  test('that do not apply are reported with the setting that they need', () => {
    const [finding] = findings(step('httpRequest', 4.2, { url: 'http://a', jsonBody: '{"a":1}' }));
    expect(finding.suggestion).toContain('sendBody=true and contentType=json and specifyBody=json');
  });

  test.each([
    [{}, ['error required-parameter']],
    [{ name: 'my tool' }, ['error invalid-value']],
    [{ name: '2nd' }, ['error invalid-value']],
    [{ name: 'my_tool2' }, []],
  ])('name a tool as n8n demands: %j', (parameters, expected) => {
    const tool = node('Tool', '@n8n/n8n-nodes-langchain.toolCode', 1.1, parameters);
    expect(verdicts(agent(model(), [tool, 'ai_tool']))).toEqual(expected);
  });

  test('get a guess for a slip', () => {
    const [finding] = findings(step('httpRequest', 4.2, { url: 'http://a', method: 'PSOT' }));
    expect(finding).toMatchObject({
      severity: 'error',
      node: 'Step',
      path: ['nodes', 1, 'parameters', 'method'],
    });
    expect(finding.suggestion).toContain('Did you mean "POST"?');
  });

  test("match the pattern of a locator's mode", () => {
    const file = (text) =>
      step('googleDrive', 3, { operation: 'download', fileId: { __rl: true, mode: 'url', value: text } });
    expect(verdicts(file('not a link'))).toEqual(['error invalid-value']);
    expect(verdicts(file('https://drive.google.com/file/d/abc123/edit'))).toEqual([]);
    expect(verdicts(file('={{ $json.link }}'))).toEqual([]);
  });

  test('in SQL are filled in without an equals sign, beside braces of its own', () => {
    const query = (text) => verdicts(step('postgres', 2.5, { operation: 'executeQuery', query: text }));
    expect(query("select {{ $json.id }}, '{{1,2},{3,4}}'")).toEqual([]);
    expect(query("select {{ $('Gone').item.json.id }}")).toEqual(['error unknown-node-reference']);
  });
});

describe('what the catalog does not know is never an error', () => {
  test('a community node, even as the only trigger', () => {
    const nodes = [
      node('Start', 'n8n-nodes-acme.acmeTrigger', 1),
      node('Step', 'n8n-nodes-acme.acme', 3, { a: 1 }),
    ];
    expect(findings(chain('Case', nodes))).toEqual([]);
  });

  test('a newer version, with parameters that differ', () => {
    expect(verdicts(step('httpRequest', 4.9, {}))).toEqual([
      'warning unknown-version',
      'warning required-parameter',
    ]);
  });

  test('a type that only n8n 1 has', () => {
    expect(verdicts(chain('Case', [node('Start', 'start', 1), set('Step', {})]))).toEqual([
      'warning unavailable-node',
    ]);
  });
});

test('a fault that no run gets to is a warning', () => {
  const workflow = changed(value('b'), (w) => w.nodes.push(set('Aside', { a: '={{ + }}' })));
  expect(verdicts(workflow)).toEqual(['warning unreachable', 'warning expression-syntax']);
});

describe('sub-nodes', () => {
  const tool = (type) => [node('Tool', type, 4.2, { url: 'http://a' }), 'ai_tool'];

  test('are reached through their parent, and include derived tools', () => {
    expect(verdicts(agent(model(), tool('httpRequestTool')))).toEqual([]);
  });

  test('must give the type that they are connected by', () => {
    const [finding] = findings(agent(model(), tool('httpRequest')));
    expect(finding).toMatchObject({ rule: 'connection-type', severity: 'error' });
    expect(finding.suggestion).toContain('n8n-nodes-base.httpRequestTool');
  });

  test('count only when enabled', () => {
    expect(verdicts(agent(model(), model('Second')))).toEqual(['error sub-node']);
    const [spare, type] = model('Second');
    expect(verdicts(agent(model(), [{ ...spare, disabled: true }, type]))).toEqual([]);
  });
});

test('two workflows on one route are an error only when both are to be published', () => {
  function severities(...items) {
    const batch = new Batch(catalog);
    return items.flatMap(([publishing, httpMethod = 'POST'], index) => {
      const workflow = chain('Case', [webhook(index ? '/same/' : 'same', { httpMethod })]);
      return batch.check({ name: `file${index}`, workflow, publishing }).map(({ severity }) => severity);
    });
  }
  expect(severities([true], [true])).toEqual(['error']);
  expect(severities([false], [true], [false], [true])).toEqual(['info', 'info', 'error']);
  expect(severities([true], [true, 'GET'])).toEqual([]);
});

test.each([
  ['0 9 * *', 'it needs 5 or 6 fields, and has 4'],
  ['0 24 * * *', '"24" is no hour (0-23)'],
  ['0 0 L * *', '"l" is no day of the month (1-31)'],
  ['*/0 * * * *', '"*/0" is no minute (0-59)'],
  ['0 0 30 2 *', 'those months have no such day'],
  ['0 0 30 2 1', undefined],
  ['@daily', undefined],
])('cron %s', (expression, fault) => {
  expect(cronFault(expression)).toBe(fault);
});

test('secrets are found by their form or their name, and placeholders are not', () => {
  const header = (text) => findSecrets({ headers: [{ name: 'Authorization', value: text }] });
  expect(header('Bearer 9f8a7b6c5d4e3f2a1b0c')).toEqual([{ path: ['headers', 0, 'value'], kind: 'a key' }]);
  expect(header('Bearer YOUR_TOKEN_HERE_12345')).toEqual([]);
  expect(header('=Bearer {{ $env.SOME_TOKEN_12345 }}')).toEqual([]);
  expect(findSecrets({ url: 'https://a.test/?api_key=9f8a7b6c5d4e3f2a1b0c' })).toHaveLength(1);
  expect(findSecrets({ pageToken: '9f8a7b6c5d4e3f2a1b0c', id: '9f8a7b6c5d4e3f2a1b0c' })).toEqual([]);
});

test('references are found and renamed in every form', () => {
  const text = `=$('A') {{ $('A').item }} {{ { b: $node["A"].json } }} {{ $node.A.json }} {{ $items('B') }}`;
  expect(findNodeReferences(text).map(({ name }) => name)).toEqual(['A', 'A', 'A', 'B']);
  expect(renameNodeReferences(text, 'A', "It's")).toBe(
    `=$('A') {{ $('It\\'s').item }} {{ { b: $node["It's"].json } }} {{ $node['It\\'s'].json }} {{ $items('B') }}`,
  );
});
