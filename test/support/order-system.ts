import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { root } from './cli.ts';
import { reply, serve } from './stub.ts';

// Three workflows, a credential and a data table that refer to each other. order-intake takes a webhook call,
// has order-price ask a price service, and writes a row. order-errors is its error workflow, and writes one too.

/** A file of the fixture, with each `__PLACEHOLDER__` that `values` names filled in. */
export function orderFile(name, values = {}) {
  const text = readFileSync(join(root, 'test/fixtures/order-system', `${name}.json`), 'utf8');
  return JSON.parse(text.replace(/__([A-Z_]+)__/g, (placeholder, key) => values[key] ?? placeholder));
}

/** Takes `token-staging` and `token-prod`, says which it got, and fails for the SKU `BAD`. Call `close` after. */
export async function startPriceService() {
  const calls = [];
  const server = await serve((request, response) => {
    const { sku, delay } = Object.fromEntries(new URL(request.url, 'http://prices').searchParams);
    const env = /^token-(staging|prod)$/.exec(request.headers['x-stub-token'] ?? '')?.[1];
    calls.push({ sku, env });
    if (!env) return reply(401, { error: 'bad token' })(request, response);
    const answer =
      sku === 'BAD'
        ? reply(500, { error: 'price list unavailable for BAD' })
        : reply(200, { sku, price: 7, env });
    setTimeout(() => answer(request, response), Number(delay) || 0);
  });
  return { ...server, calls };
}

/** Creates the credential and, unless `table` is false (1.x has no API for one), the table. */
export async function createOrderResources(n8n, { token = 'token-staging', table = true } = {}) {
  return {
    credential: await n8n.api(
      'POST',
      '/credentials',
      orderFile('stub-token.credential', { STUB_TOKEN: token }),
    ),
    table: table ? await n8n.api('POST', '/data-tables', orderFile('orders.table')) : undefined,
  };
}

const withoutTable = (workflow) => ({
  ...workflow,
  nodes: workflow.nodes.map((node) =>
    node.type.endsWith('.dataTable') ? { ...node, type: 'n8n-nodes-base.noOp', parameters: {} } : node,
  ),
});

/**
 * Deploys and publishes the system on a real n8n, and waits for its webhook. Options: `priceUrl` (required),
 * `token` and `table`. Gives { credential, table, errors, price, intake }.
 */
export async function deployOrderSystem(n8n, { priceUrl, ...options }) {
  const { credential, table } = await createOrderResources(n8n, options);
  const values = {
    STUB_URL: priceUrl,
    CREDENTIAL_ID_STUB_TOKEN: credential.id,
    DATA_TABLE_ID_ORDERS: table?.id,
  };
  const deployed = { credential, table };
  for (const name of ['errors', 'price', 'intake']) {
    const file = orderFile(`order-${name}`, values);
    const created = await n8n.api('POST', '/workflows', table ? file : withoutTable(file));
    values[`WORKFLOW_ID_ORDER_${name.toUpperCase()}`] = created.id;
    // 1.x runs called and error workflows unpublished, and refuses to publish them.
    const publishes = name === 'intake' || !n8n.version.startsWith('1.');
    deployed[name] = publishes ? await n8n.api('POST', `/workflows/${created.id}/activate`) : created;
  }
  const headers = { origin: 'http://localhost', 'access-control-request-method': 'POST' };
  const isServed = async () =>
    (await fetch(`${n8n.url}/webhook/order-intake`, { method: 'OPTIONS', headers })).status === 204;
  await vi.waitUntil(isServed, { timeout: 60_000, interval: 100 });
  return deployed;
}

/** Sends `{ order, sku, delay }`. The webhook answers at once, before the run has ended. */
export async function placeOrder(n8n, order) {
  const response = await fetch(`${n8n.url}/webhook/order-intake`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(order),
  });
  if (!response.ok) throw new Error(`order-intake answered ${response.status}: ${await response.text()}`);
}

/** Waits until the table has this many rows, and gives them oldest first. */
export function awaitOrderRows(n8n, table, amount) {
  const rows = async () => {
    const { data } = await n8n.api('GET', `/data-tables/${table.id}/rows`);
    return data.length >= amount && data.sort((a, b) => a.id - b.id);
  };
  return vi.waitUntil(rows, { timeout: 60_000, interval: 200 });
}
