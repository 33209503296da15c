import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { createUser, scratch } from '../support/cli.ts';
import { newest, nodeFor, oldest, startN8n, versions } from '../support/n8n.ts';
import { deployOrderSystem, placeOrder, startPriceService } from '../support/order-system.ts';
import { serve } from '../support/stub.ts';
import { chain, node, schedule, set, stopWith, wait, webhook } from '../support/workflows.ts';

// One fleet of every version, which starts healthy and is broken step by step. Each alias is a version.

const patience = { timeout: 120_000, interval: 200 };
const priceCause = 'price list unavailable for BAD';
const user = createUser();
const fleet = {};
let prices;

beforeAll(async () => {
  prices = await startPriceService();
  for (const version of versions) {
    const database = join(scratch(), 'n8n.sqlite');
    // 2.41 would soon mend the lost registrations that are planted below.
    const settings = {
      DB_SQLITE_DATABASE: database,
      N8N_WORKFLOW_PUBLICATION_RECONCILE_INTERVAL_SECONDS: 86_400,
    };
    const n8n = await startN8n(version, settings);
    fleet[version] = Object.assign(n8n, { database });
    n8n.orders = await deployOrderSystem(n8n, { priceUrl: prices.url, table: version !== oldest });
    await user.register(version, n8n);
  }
});
afterAll(async () => {
  await prices?.close();
  await Promise.all(Object.values(fleet).map((n8n) => n8n.stop()));
});

const onEach = (step) => Promise.all(Object.values(fleet).map(step));
const cli = (...args) => user.run([...args, '-o', 'json']);
const on = ({ version }, ...args) => user.json([...args, '-i', version]);
const deploy = (n8n, workflow) =>
  on(n8n, 'workflows', 'create', '--data', JSON.stringify(workflow), '--publish');
const everySecond = () => schedule({ field: 'seconds', secondsInterval: 1 });

function executionsOf(n8n, { id }, status, amount) {
  const listed = async () => {
    const { data } = await n8n.api('GET', `/executions?workflowId=${id}&status=${status}&includeData=true`);
    return data.filter((execution) => execution.data?.resultData?.lastNodeExecuted).length >= amount && data;
  };
  return vi.waitUntil(listed, patience);
}

/** Leaves a workflow as a lost registration does: published in the database, and silent for ten minutes. */
async function silence(n8n, { id }) {
  await on(n8n, 'workflows', 'unpublish', id);
  const isIdle = async () =>
    (await n8n.api('GET', `/executions?workflowId=${id}&status=running`)).data.length === 0;
  await vi.waitUntil(isIdle, patience);
  const earlier = (column) => `${column} = strftime('%Y-%m-%d %H:%M:%f', ${column}, '-10 minutes')`;
  const sql = `pragma busy_timeout = 30000;
    update workflow_entity set active = 1, activeVersionId = versionId, triggerCount = 1, ${earlier('updatedAt')} where id = '${id}';
    update workflow_publish_history set ${earlier('createdAt')} where workflowId = '${id}';
    update execution_entity set ${earlier('startedAt')}, ${earlier('stoppedAt')} where workflowId = '${id}';`;
  const script = 'new (require("node:sqlite").DatabaseSync)(process.argv[1]).exec(process.argv[2])';
  execFileSync(nodeFor(newest), ['--no-warnings', '-e', script, n8n.database, sql]);
}

describe('health', () => {
  test('gives no finding on a healthy fleet, and says what it cannot tell', async () => {
    await onEach(async (n8n) => {
      await placeOrder(n8n, { order: 'a1', sku: 'OK' });
      await executionsOf(n8n, n8n.orders.intake, 'success', 1);
      await deploy(n8n, chain('nightly', [schedule({ field: 'days', triggerAtHour: 3 })]));
      n8n.ticker = await deploy(n8n, chain('ticker', [everySecond()]));
      await executionsOf(n8n, n8n.ticker, 'success', 6);
    });
    const { code, json, stderr } = await cli('health', '--all-instances');
    expect({ code, json }).toEqual({ code: 0, json: [] });
    const notes = fleet[oldest]
      ? [expect.stringMatching(/^1\.123\.81: Cannot tell whether the credentials/)]
      : [];
    expect(stderr.split('\n').filter(Boolean)).toEqual(notes);
  });

  test('names the failure once for each instance, a dead reference, a stopped schedule and a dead instance', async () => {
    await onEach(async (n8n) => {
      await silence(n8n, n8n.ticker);
      for (const order of ['b1', 'b2']) await placeOrder(n8n, { order, sku: 'BAD' });
      await executionsOf(n8n, n8n.orders.intake, 'error', 2);
      n8n.failed = await executionsOf(n8n, n8n.orders.price, 'error', 2);
      n8n.orphan = await n8n.api(
        'POST',
        '/workflows',
        chain('orphan', [webhook('orphan')], { errorWorkflow: 'gone0000gone0000' }),
      );
      await on(n8n, 'workflows', 'publish', 'orphan', '--no-validate');
    });
    const dead = await serve(() => {});
    await dead.close();
    await user.register('dead', { url: dead.url, key: 'key-of-a-dead-instance' });
    const { code, json } = await cli('health', '--all-instances');
    const listed = await cli('workflows', 'list', '--name', 'orphan', '--all-instances');
    await user.json(['instances', 'remove', 'dead', '--yes']);

    expect(code).toBe(1);
    expect(json).toMatchObject([
      ...Object.values(fleet).flatMap(({ version: instance, orders, failed }) => [
        {
          instance,
          kind: 'failure',
          workflow: 'order-price',
          workflowId: orders.price.id,
          node: 'Fetch price',
          cause: priceCause,
          count: 2,
          executionId: failed[0].id,
          callers: ['order-intake'],
        },
        {
          instance,
          kind: 'schedule',
          workflow: 'ticker',
          node: 'Schedule',
          cause: expect.stringMatching(/^Overdue/),
        },
        {
          instance,
          kind: 'reference',
          workflow: 'orphan',
          cause: 'The error workflow gone0000gone0000 is missing.',
        },
      ]),
      { instance: 'dead', kind: 'instance' },
    ]);
    expect([listed.code, listed.json.map(({ instance }) => instance)]).toEqual([6, versions]);
    expect(listed.stderr).toContain('dead is left out');
  });

  test('groups failures of code by cause, and counts a timeout', async () => {
    await onEach(async (n8n) => {
      const slow = await deploy(
        n8n,
        chain('slow', [webhook('slow'), wait('Pause', 30)], { executionTimeout: 2 }),
      );
      await deploy(
        n8n,
        chain('picky', [webhook('picky'), stopWith('Refuse', '=No stock for order {{ $json.body.n }}')]),
      );
      for (const n of [17, 18])
        await cli('workflows', 'run', 'picky', '--data', JSON.stringify({ n }), '-i', n8n.version);
      expect((await cli('workflows', 'run', slow.id, '-i', n8n.version)).json).toMatchObject({
        status: 'canceled',
      });
      const { json } = await cli('health', '-i', n8n.version, '--ignore', 'schedule,reference');
      expect(
        json.filter(({ workflow }) => workflow !== 'order-price'),
        n8n.version,
      ).toMatchObject([
        { workflow: 'picky', node: 'Refuse', cause: 'No stock for order 18', count: 2 },
        { workflow: 'slow', cause: expect.stringMatching(/time/) },
      ]);
    });
  });

  test('finds a webhook that is not registered', async () => {
    await onEach(async (n8n) => {
      await silence(n8n, n8n.orphan);
      const { json } = await cli('health', '-i', n8n.version, '--ignore', 'failure,schedule,reference');
      expect(json, n8n.version).toMatchObject([
        {
          kind: 'webhook',
          workflow: 'orphan',
          cause: 'POST /webhook/orphan is published, but not registered.',
        },
      ]);
    });
  });
});

describe.each(versions)('on %s', (version) => {
  test('search and stats see the failures', async () => {
    const n8n = fleet[version];
    const found = await on(n8n, 'executions', 'search', 'LIST UNAVAILABLE', '--workflow', 'order-price');
    expect(found).toMatchObject(n8n.failed.map(({ id }) => ({ id, error: { description: priceCause } })));
    expect(await on(n8n, 'executions', 'list', '--error', 'no such text')).toEqual([]);

    const stats = await on(n8n, 'executions', 'stats', '--workflow', 'order-intake');
    expect(stats).toMatchObject([{ runs: 3, succeeded: 1, failed: 2, failureRate: 2 / 3 }]);
    const users = await on(n8n, 'workflows', 'search', '--credential', n8n.orders.credential.id);
    expect(users).toMatchObject([{ name: 'order-price', matches: [{ node: 'Fetch price' }] }]);
  });

  test("get shows a node's data without the webhook's secret, and watch sees the run", async () => {
    const n8n = fleet[version];
    const secret = 'open-sesame-0123456789';
    const credential = await n8n.api('POST', '/credentials', {
      name: 'Door',
      type: 'httpHeaderAuth',
      data: { name: 'x-door', value: secret },
    });
    const door = {
      ...webhook('door', { authentication: 'headerAuth' }),
      credentials: { httpHeaderAuth: { id: credential.id, name: 'Door' } },
    };
    await deploy(
      n8n,
      chain('door', [
        door,
        set('Copy', { note: "=got {{ $json.headers['x-door'] }}" }),
        stopWith('Halt', 'halted'),
      ]),
    );

    const watching = user.spawn([
      'executions',
      'watch',
      '-i',
      version,
      '--status',
      'error',
      '--limit',
      '1',
      '--interval',
      '200ms',
      '-o',
      'jsonl',
    ]);
    await vi.waitUntil(() => watching.output.stderr.includes('Watching'), patience);
    await fetch(`${n8n.url}/webhook/door`, { method: 'POST', headers: { 'x-door': secret } });
    const { json: seen } = await watching.done;
    expect(seen).toMatchObject({
      workflowName: 'door',
      status: 'error',
      error: { node: 'Halt', message: 'halted' },
    });

    const get = (name, ...flags) => on(n8n, 'executions', 'get', seen.id, '--node', name, ...flags);
    expect((await get('Webhook')).node.runs[0].outputs[0][0].json.headers['x-door']).toBe(
      '[n8nctl-masked:header]',
    );
    const halt = await get('Halt', '--waterfall');
    expect(halt.node.runs).toMatchObject([
      { status: 'error', input: [{ json: { note: 'got [n8nctl-masked:header]' } }] },
    ]);
    expect(halt.waterfall.map((span) => span.node)).toEqual(['Webhook', 'Copy', 'Halt']);
  });

  test('a bulk retry does each piece of work once, and clears the finding', async () => {
    const n8n = fleet[version];
    let calls = 0;
    let isUp = false;
    const service = await serve((_, response) => {
      calls++;
      response
        .writeHead(isUp ? 200 : 503, { 'content-type': 'application/json' })
        .end('{"error":"warming up"}');
    });
    const start = node('Start', 'executeWorkflowTrigger', 1.1, { inputSource: 'passthrough' });
    const callee = await n8n.api(
      'POST',
      '/workflows',
      chain('callee', [start, node('Ask', 'httpRequest', 4.2, { url: service.url })]),
    );
    if (version !== oldest) await on(n8n, 'workflows', 'publish', 'callee');
    const call = node('Call', 'executeWorkflow', 1.2, {
      workflowId: { __rl: true, mode: 'id', value: callee.id },
    });
    await deploy(n8n, chain('caller', [webhook('caller'), call]));
    for (const _ of [1, 2]) await cli('workflows', 'run', 'caller', '-i', version);

    const retry = () => cli('executions', 'retry', '--error', 'warming up', '-i', version);
    const counts = async () => {
      const { json } = await cli('health', '-i', version, '--ignore', 'schedule,webhook,reference');
      return json
        .filter(({ workflow }) => workflow.startsWith('calle'))
        .map(({ workflow, count }) => [workflow, count]);
    };
    const again = await retry();
    expect([again.code, again.json.map(({ status }) => status), calls]).toEqual([1, ['error', 'error'], 4]);
    expect(await counts()).toEqual([['callee', 4]]);

    isUp = true;
    const mended = await retry();
    expect([mended.code, mended.json.map(({ status }) => status), calls]).toEqual([
      0,
      ['success', 'success'],
      6,
    ]);
    expect([(await retry()).json, calls]).toEqual([[], 6]);
    expect(await counts()).toEqual([]);
    await service.close();
  });

  test('a retry that n8n does not save is reported, and is not done again', async () => {
    const n8n = fleet[version];
    let calls = 0;
    const service = await serve((_, response) => response.writeHead(++calls > 2 ? 200 : 503).end());
    const ask = node('Ask', 'httpRequest', 4.2, { url: service.url });
    const settings = { saveDataSuccessExecution: 'none' };
    const { id } = await deploy(n8n, chain('thrifty', [webhook('thrifty'), ask], settings));
    await fetch(`${n8n.url}/webhook/thrifty`, { method: 'POST' });
    const [failed] = await executionsOf(n8n, { id }, 'error', 1);
    const retry = (...args) => cli('executions', 'retry', ...args, '-i', version);

    const { json: second } = await retry(failed.id);
    expect(await retry(failed.id)).toMatchObject({ code: 0, stdout: expect.stringContaining('"success"') });
    for (const attempt of [failed.id, second.executionId]) expect((await retry(attempt)).code).toBe(4);
    expect([(await retry('--workflow', id)).json, calls]).toEqual([[], 3]);
    const { json } = await cli('health', '-i', version, '--ignore', 'schedule,webhook,reference');
    expect(json.filter(({ workflowId }) => workflowId === id)).toEqual([]);
    await service.close();
  });

  test('prune deletes what has ended, and spares what has not', async () => {
    const n8n = fleet[version];
    const pause = '={{ $json.body.seconds }}';
    const { id } = await deploy(n8n, chain('napper', [webhook('napper'), wait('Pause', pause)]));
    const nap = (seconds, ...flags) =>
      on(n8n, 'workflows', 'run', id, '--data', JSON.stringify({ seconds }), ...flags);
    const statusOf = ({ executionId }) =>
      n8n.api('GET', `/executions/${executionId}`).then(
        ({ status }) => status,
        () => 'gone',
      );
    const [done, waiting] = [await nap(0), await nap(3600, '--no-wait')];
    await vi.waitUntil(async () => (await statusOf(waiting)) === 'waiting', patience);

    const prune = (age, ...flags) =>
      on(n8n, 'executions', 'prune', '--older-than', age, '--workflow', id, ...flags);
    expect(await prune('1h', '--yes')).toMatchObject({ matched: 0 });
    expect(await prune('0s', '--dry-run')).toMatchObject({ details: { ids: [done.executionId] } });
    expect(await statusOf(done)).toBe('success');
    expect(await prune('0s', '--yes')).toMatchObject({ matched: 1, deleted: 1 });
    expect([await statusOf(done), await statusOf(waiting)]).toEqual(['gone', 'waiting']);
  });
});

test('health finds what was deleted or unpublished under a live workflow', async () => {
  await onEach(async (n8n) => {
    if (n8n.version === oldest) return;
    const { credential, table, errors } = n8n.orders;
    await n8n.api('DELETE', `/credentials/${credential.id}`);
    await n8n.api('DELETE', `/data-tables/${table.id}`);
    await n8n.api('POST', `/workflows/${errors.id}/deactivate`);
    const { json } = await cli('health', '-i', n8n.version, '--ignore', 'failure,schedule,webhook');
    expect(
      json.filter(({ workflow }) => /order-(intake|price)/.test(workflow)),
      n8n.version,
    ).toMatchObject([
      { workflow: 'order-intake', cause: expect.stringMatching(/^The data table .* is missing/) },
      { workflow: 'order-intake', cause: `The error workflow "order-errors" (${errors.id}) is unpublished.` },
      {
        workflow: 'order-price',
        node: 'Fetch price',
        cause: expect.stringMatching(/^The credential .* is missing/),
      },
    ]);
  });
});

test.runIf(versions.includes(newest))(
  'health finds a cron that n8n accepted but cannot run, and a draft that is ahead',
  async () => {
    const n8n = fleet[newest];
    const broken = await n8n.api(
      'POST',
      '/workflows',
      chain('broken', [schedule({ field: 'cronExpression', expression: '0 25 * * *' })]),
    );
    await n8n.api('POST', `/workflows/${broken.id}/activate`);
    const { id } = await on(n8n, 'workflows', 'get', 'picky');
    await n8n.api('PUT', `/workflows/${id}?publishIfActive=false`, chain('picky', [webhook('picky')]));

    const { json } = await cli('health', '-i', newest, '--ignore', 'failure,webhook,reference');
    expect(json).toMatchObject([
      { kind: 'schedule', workflow: 'broken', cause: expect.stringMatching(/^Never registered/) },
      { kind: 'schedule', workflow: 'ticker' },
      { kind: 'draft', workflow: 'picky' },
    ]);
    expect(await on(n8n, 'workflows', 'search', 'no stock')).toMatchObject([
      { id, matches: [{ only: 'live' }] },
    ]);
  },
);

test('doctor passes on every version', async () => {
  const checks = await user.json(['doctor']);
  expect(checks.filter(({ status }) => status !== 'ok')).toEqual([]);
  expect(checks.filter(({ check }) => check === 'connection').map(({ subject }) => subject)).toEqual(
    versions,
  );
});
