import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { groupAttempts } from '../../src/core/executions/failures.ts';
import { nodeData } from '../../src/core/executions/node-data.ts';
import { statsOf } from '../../src/core/executions/stats.ts';
import { groupIncidents } from '../../src/core/health/failures.ts';
import { workflowMatcher } from '../../src/core/workflows/search.ts';
import { chain, node, webhook } from '../support/workflows.ts';

describe('grouping failures', () => {
  const incident = (id, workflowId, message, more) => ({
    id,
    workflowId,
    failure: { node: 'N', message, description: null },
    ...more,
  });
  const summary = (...incidents) =>
    groupIncidents(incidents).map(({ newest, count, callers }) => [newest.workflowId, count, ...callers]);

  test('an error that rose through callers counts once, where it began', () => {
    const incidents = [
      incident('3', 'leaf', 'x'),
      incident('2', 'mid', 'x', { childId: '3' }),
      incident('1', 'top', 'x', { childId: '2' }),
    ];
    expect(summary(...incidents)).toEqual([['leaf', 1, 'mid', 'top']]);
  });

  test('a caller counts where the callee was not saved, or where it failed for its own reason', () => {
    expect(summary(incident('1', 'top', 'x', { childId: '2' }))).toEqual([['top', 1]]);
    expect(summary(incident('2', 'leaf', 'x', { parentId: '1' }), incident('1', 'top', 'y'))).toHaveLength(2);
  });

  test('ids in a cause do not split it, and HTTP statuses do', () => {
    const causes = ['Order a17 got 404', 'Order 9b3f got 404', 'Order a17 got 500'];
    expect(summary(...causes.map((cause, index) => incident(String(9 - index), 'w', cause)))).toEqual([
      ['w', 2],
      ['w', 1],
    ]);
  });

  test('retries of retries belong to the first attempt', () => {
    const executions = [
      ['5', '3'],
      ['4', '1'],
      ['3', 1],
      ['2', null],
      ['1', null],
    ].map(([id, retryOf]) => ({ id, retryOf }));
    expect(groupAttempts(executions).map((group) => group.map(({ id }) => id).join())).toEqual([
      '5,4,3,1',
      '2',
    ]);
  });
});

describe('stats', () => {
  const execution = (status, at, ms) => ({
    workflowId: 'w',
    mode: 'webhook',
    status,
    startedAt: new Date(at).toJSON(),
    stoppedAt: new Date(at + ms).toJSON(),
  });

  test('percentiles are by nearest rank, and leave out what was cut short', async () => {
    const runs = Array.from({ length: 20 }, (_, index) =>
      execution(index < 5 ? 'error' : 'success', 1000, (index + 1) * 10),
    );
    const [stats] = await statsOf([...runs, execution('canceled', 1000, 9999)], 0, 2400);
    expect(stats).toMatchObject({
      runs: 21,
      failed: 5,
      canceled: 1,
      failureRate: 0.25,
      p50Ms: 100,
      p95Ms: 190,
    });
    expect(stats.timeline.runs[10]).toBe(21);
  });

  test('every run is in the timeline and in one count', () => {
    const statuses = fc.constantFrom('success', 'error', 'crashed', 'canceled', 'running', 'waiting');
    const runs = fc.array(fc.tuple(statuses, fc.integer({ min: 1, max: 3000 }), fc.nat(500)), {
      minLength: 1,
    });
    const sum = (numbers) => numbers.reduce((a, b) => a + b);
    const property = fc.asyncProperty(runs, async (given) => {
      const [{ succeeded, failed, canceled, open, timeline }] = await statsOf(
        given.map((args) => execution(...args)),
        0,
        2400,
      );
      expect([succeeded + failed + canceled + open, sum(timeline.runs), sum(timeline.failed)]).toEqual([
        given.length,
        given.length,
        failed,
      ]);
    });
    return fc.assert(property, { seed: 6 });
  });
});

describe("a node's data", () => {
  const output = (...items) => [{ data: { main: [items] } }];
  const dataOf = (runData, name, mode = 'webhook') =>
    nodeData({ id: '1', mode, data: { resultData: { runData } } }, name);

  test('holds no secret header, wherever it was copied', () => {
    const names = fc.constantFrom(
      'Authorization',
      'cookie',
      'X-API-Key',
      'x-hub-signature-256',
      'proxy-authorization',
    );
    const property = fc.property(
      names,
      fc.stringMatching(/^Z[\w.+=-]{8,30}$/),
      fc.string(),
      (name, secret, around) => {
        const runData = {
          In: output({ json: { headers: { [name]: `Bearer ${secret}`, accept: 'text/plain' } } }),
          Copy: output({ json: { list: [{ text: around + secret + around }] } }),
        };
        for (const shown of ['In', 'Copy'])
          expect(JSON.stringify(dataOf(runData, shown))).not.toContain(secret);
        expect(dataOf(runData, 'In').runs[0].outputs[0][0].json.headers.accept).toBe('text/plain');
      },
    );
    fc.assert(property, { seed: 6 });
  });

  test('masks the unusual headers of a request that a sub-workflow was handed', () => {
    const runData = { Start: output({ json: { headers: { 'x-door': 'sesame' }, webhookUrl: 'u' } }) };
    expect(JSON.stringify(dataOf(runData, 'Start', 'integrated'))).not.toContain('sesame');
    expect(JSON.stringify(dataOf(runData, 'Start'))).toContain('sesame');
  });

  test('describes a file without its bytes, and suggests a node that ran', () => {
    const runData = {
      Download: output({ json: {}, binary: { file: { fileName: 'a.pdf', data: 'JVBERi0' } } }),
    };
    expect(dataOf(runData, 'Download').runs[0].outputs).toEqual([
      [{ json: {}, binary: { file: { fileName: 'a.pdf' } } }],
    ]);
    expect(() => dataOf(runData, 'download')).toThrow(
      expect.objectContaining({ kind: 'not_found', hint: expect.stringContaining('Download') }),
    );
  });
});

describe('workflow search', () => {
  const hook = { ...webhook('orders/:id'), webhookId: 'abc' };
  const ask = node(
    'Ask',
    'httpRequest',
    4.2,
    { options: { urls: ['https://Café.example/v1'] } },
    { credentials: { httpHeaderAuth: { id: 'c1', name: 'Shop' } } },
  );
  const workflow = { id: 'w', ...chain('Orders', [hook, ask]) };

  test.each([
    [{ text: 'cafe\u0301.EXAMPLE' }, ['parameters.options.urls.0']],
    [{ text: 'urls' }, []],
    [{ nodeType: 'HTTP Request' }, ['type']],
    [{ nodeType: 'request' }, []],
    [{ credential: 'shop' }, ['credentials.httpHeaderAuth']],
    [{ webhook: '/orders' }, ['webhook']],
    [{ webhook: 'https://n8n.example/sub/webhook/abc/orders/17?x=1' }, ['webhook']],
    [{ text: 'orders', nodeType: 'slack' }, []],
  ])('%j', (criteria, fields) => {
    expect(workflowMatcher(criteria)(workflow).map(({ field }) => field)).toEqual(fields);
  });
});
