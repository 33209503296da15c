import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { startQueueMode } from '../fleet/queue-mode.ts';
import { createUser } from '../support/cli.ts';
import { newest } from '../support/n8n.ts';
import { deployOrderSystem, startPriceService } from '../support/order-system.ts';
import { chain, set, wait, webhook } from '../support/workflows.ts';

// The first test needs an n8n that has no worker yet.

const patience = { timeout: 120_000, interval: 300 };
let n8n;
let prices;
let user;

beforeAll(async () => {
  prices = await startPriceService();
  n8n = await startQueueMode(newest);
  user = createUser(n8n.env);
  await deployOrderSystem(n8n, { priceUrl: prices.url });
});
afterAll(async () => {
  await prices?.close();
  await n8n?.stop();
});

let started;
const worker = () => (started ??= n8n.startWorker());
const cli = (...args) => user.run([...args, '-o', 'json']);
const deploy = (workflow) =>
  user.json(['workflows', 'create', '--data', JSON.stringify(workflow), '--publish']);
const begin = (name, body = {}) =>
  user.json(['workflows', 'run', name, '--data', JSON.stringify(body), '--no-wait']);
const statusOf = async (id) => (await n8n.api('GET', `/executions/${id}`)).status;
const reaches = (id, status) => vi.waitUntil(async () => (await statusOf(id)) === status, patience);

test('without a worker, health finds the queue stuck, and a queued run can be stopped', async () => {
  expect(await user.json(['health'])).toEqual([]);
  const first = await begin('order-intake', { order: 'q1', sku: 'OK' });
  const second = await begin('order-intake', { order: 'q2', sku: 'OK' });

  const stuck = await cli('health', '--stuck-after', '1ms');
  expect(stuck.code).toBe(1);
  expect(stuck.json).toMatchObject([
    { kind: 'stuck', workflow: 'order-intake', count: 2, cause: expect.stringContaining('Queued') },
  ]);
  expect(await user.json(['health'])).toEqual([]);

  expect(await user.json(['executions', 'stop', second.executionId])).toMatchObject({ status: 'canceled' });
  const stoppable = await user.json(['executions', 'stop', '--all', '--dry-run']);
  expect(stoppable.details.ids).toEqual([first.executionId]);
  expect((await cli('executions', 'wait', first.executionId, '--wait-timeout', '200ms')).code).toBe(7);

  await worker();
  expect(await user.json(['executions', 'wait', first.executionId])).toMatchObject({ status: 'success' });
  expect(await statusOf(second.executionId)).toBe('canceled');
  expect(prices.calls).toHaveLength(1);
});

test('each of several runs at once gets its own execution', async () => {
  await worker();
  await deploy(
    chain('echo', [webhook('echo', { responseMode: 'lastNode' }), set('Echo', { n: '={{ $json.body.n }}' })]),
  );
  const numbers = ['1', '2', '3', '4'];
  const runs = await Promise.all(
    numbers.map((n) => user.json(['workflows', 'run', 'echo', '--data', JSON.stringify({ n })])),
  );
  for (const [index, { status, response, executionId }] of runs.entries()) {
    const json = { n: numbers[index] };
    expect({ status, body: response.body }).toEqual({ status: 'success', body: json });
    const { node } = await user.json(['executions', 'get', executionId, '--node', 'Echo']);
    expect(node.runs[0].outputs).toEqual([[{ json }]]);
  }
});

test('stop ends a run on the worker, and one that waits', async () => {
  await worker();
  await deploy(chain('busy', [webhook('busy'), wait('Pause', 60)]));
  await deploy(chain('asleep', [webhook('asleep'), wait('Pause', 3600)]));
  const asleep = await begin('asleep');
  await reaches(asleep.executionId, 'waiting');
  const busy = await begin('busy');
  await reaches(busy.executionId, 'running');

  expect((await cli('health', '--stuck-after', '1ms')).json).toMatchObject([
    { kind: 'stuck', workflow: 'busy' },
  ]);
  expect(await user.json(['executions', 'stop', '--all'])).toMatchObject([
    { id: busy.executionId, status: 'canceled' },
    { id: asleep.executionId, status: 'canceled' },
  ]);
  const waited = await cli('executions', 'wait', busy.executionId);
  expect([waited.code, waited.json.status]).toEqual([1, 'canceled']);
  expect(await user.json(['health'])).toEqual([]);
});

test('a failure on the worker is told by run, and counted once by health', async () => {
  await worker();
  const cause = 'price list unavailable for BAD';
  const run = await cli('workflows', 'run', 'order-intake', '--data', '{"order":"q3","sku":"BAD"}');
  expect([run.code, run.json.error.description]).toEqual([1, cause]);

  const health = await cli('health');
  expect(health.code).toBe(1);
  expect(health.json).toMatchObject([
    {
      kind: 'failure',
      workflow: 'order-price',
      node: 'Fetch price',
      cause,
      count: 1,
      callers: ['order-intake'],
    },
  ]);
});
