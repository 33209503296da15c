import { randomUUID } from 'node:crypto';

export const node = (name, type, typeVersion, parameters = {}, extra = {}) => ({
  id: randomUUID(),
  name,
  type: type.includes('.') ? type : `n8n-nodes-base.${type}`,
  typeVersion,
  position: [0, 0],
  parameters,
  ...extra,
});

export const webhook = (path, parameters = {}, name = 'Webhook') =>
  node(
    name,
    'webhook',
    2,
    { httpMethod: 'POST', path, options: {}, ...parameters },
    { webhookId: randomUUID() },
  );

export const schedule = (interval, name = 'Schedule') =>
  node(name, 'scheduleTrigger', 1.2, { rule: { interval: [interval] } });

/** A Set node that outputs these text fields; a value may be an `={{ expression }}`. */
export const set = (name, fields) =>
  node(name, 'set', 3.4, {
    assignments: {
      assignments: Object.entries(fields).map(([key, value]) => ({
        id: key,
        name: key,
        value,
        type: 'string',
      })),
    },
    options: {},
  });

export const stopWith = (name, errorMessage) => node(name, 'stopAndError', 1, { errorMessage });

export const wait = (name, seconds) =>
  node(name, 'wait', 1.1, { amount: seconds, unit: 'seconds' }, { webhookId: randomUUID() });

export const link = (name) => ({ node: name, type: 'main', index: 0 });

/** A workflow whose nodes run one after another. */
export function chain(name, nodes, settings = {}) {
  return {
    name,
    nodes: nodes.map((item, index) => ({ ...item, position: [index * 220, 0] })),
    connections: Object.fromEntries(
      nodes.slice(1).map((next, index) => [nodes[index].name, { main: [[link(next.name)]] }]),
    ),
    settings: { executionOrder: 'v1', ...settings },
  };
}

export const uniqueName = (prefix) => `${prefix}-${randomUUID().slice(0, 8)}`;
