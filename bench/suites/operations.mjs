import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  bareNode,
  cleanEnv,
  compare,
  n8nctl,
  peer,
  root,
  sandbox,
  scratch,
  target,
  timeOnce,
} from '../harness.mjs';

const setNode = (index, text) => ({
  id: `node-${index}`,
  name: `Step ${index}`,
  type: 'n8n-nodes-base.set',
  typeVersion: 3.4,
  position: [index * 220, 0],
  parameters: {
    assignments: { assignments: [{ id: 'a', name: 'text', value: text, type: 'string' }] },
    options: {},
  },
});

function workflow(name, size, text = 'hello') {
  const parameters = { httpMethod: 'POST', path: name, responseMode: 'lastNode', options: {} };
  const hook = {
    id: 'hook',
    name: 'Webhook',
    type: 'n8n-nodes-base.webhook',
    typeVersion: 2,
    position: [0, 0],
    webhookId: name,
    parameters,
  };
  const nodes = [hook, ...Array.from({ length: size - 1 }, (_, index) => setNode(index + 1, text))];
  const links = nodes
    .slice(1)
    .map((next, index) => [nodes[index].name, { main: [[{ node: next.name, type: 'main', index: 0 }]] }]);
  return { name, nodes, connections: Object.fromEntries(links), settings: { executionOrder: 'v1' } };
}

const oneRequest = `
  const [, method, url] = process.argv;
  require('node:http').request(url, { method, headers: { 'x-n8n-api-key': process.env.KEY } }, (reply) => reply.resume()).end();
`;

/** The least that Node can do: one request with node:http, its reply thrown away. */
const bareRequest = (method, url, key) => ({
  name: 'floor: node:http, one request',
  argv: [process.execPath, '-e', oneRequest, method, url],
  env: { KEY: key },
});

export async function run() {
  const n8n = sandbox();
  const env = cleanEnv(n8n.env);
  const official = join(peer('@n8n/cli', '0.15.0'), 'bin/n8n-cli.mjs');
  const binary = join(root, 'build/n8nctl');
  const hasBinary = existsSync(binary);
  const folder = scratch();

  /** The peer comes first, so that each ratio is a fraction of its time. */
  async function race(title, theirs, ours, { floor = bareNode, before, runs = 11, goals = [2, 2] } = {}) {
    const contenders = [
      { name: '@n8n/cli', argv: [process.execPath, official, ...theirs], env, before },
      { name: 'n8nctl', argv: [...n8nctl, ...ours], env, before },
      ...(hasBinary ? [{ name: 'n8nctl, standalone binary', argv: [binary, ...ours], env, before }] : []),
      floor,
    ];
    const [peerMs, packageMs, binaryMs] = await compare(title, contenders, { runs });
    target('times as fast as @n8n/cli', peerMs / packageMs, { atLeast: goals[0] });
    if (hasBinary) target('the binary, times as fast', peerMs / binaryMs, { atLeast: goals[1] });
  }

  await race('--help', ['--help'], ['--help'], { runs: 41, goals: [4, 5] });

  let stored = 0;
  const fillTo = async (total) => {
    while (stored < total) await n8n.api('POST', '/workflows', workflow(`flow-${stored++}`, 5));
  };
  await fillTo(50);
  const floor = bareRequest('GET', `${n8n.url}/api/v1/workflows?limit=250`, n8n.key);
  await race('workflows list, 50', ['workflow', 'list'], ['workflows', 'list'], {
    floor,
    runs: 41,
    goals: [3, 4],
  });
  await fillTo(500);
  await race(
    'workflows list as JSON, 500',
    ['workflow', 'list', '--format', 'json'],
    ['workflows', 'list', '-o', 'json'],
  );

  for (const size of [10, 100]) {
    const name = `sized-${size}`;
    const { id } = await n8n.api('POST', '/workflows', workflow(name, size));
    const file = join(folder, `${name}.json`);
    let edits = 0;
    const before = () => writeFileSync(file, JSON.stringify(workflow(name, size, `edit ${edits++}`)));
    const get = bareRequest('GET', `${n8n.url}/api/v1/workflows/${id}`, n8n.key);

    await race(
      `workflows get, ${size} nodes`,
      ['workflow', 'get', id, '--format', 'json'],
      ['workflows', 'get', id],
      { floor: get },
    );
    for (const words of [
      ['create', '--file', file],
      ['update', id, '--file', file],
    ]) {
      await race(`workflows ${words[0]}, ${size} nodes`, ['workflow', ...words], ['workflows', ...words], {
        before,
      });
    }

    execFileSync(n8nctl[0], [n8nctl[1], 'workflows', 'publish', id, '-q'], { env });
    const ours = {
      name: 'n8nctl: call, find the execution, report it',
      argv: [...n8nctl, 'workflows', 'run', id],
      env,
    };
    const call = {
      ...bareRequest('POST', `${n8n.url}/webhook/${name}`, ''),
      name: 'floor: node:http, the webhook call alone',
    };
    await compare(`workflows run, ${size} nodes`, [call, ours], { runs: 11 });

    const command = (...words) => ({ name: words.slice(0, 2).join(' '), argv: [...n8nctl, ...words], env });
    const [{ id: executionId }] = (await n8n.api('GET', `/executions?workflowId=${id}&limit=1`)).data;
    const change = command('workflows', 'edit', id, '--node', 'Step 1', '--property', 'notes=edited');
    const revert = () =>
      timeOnce(command('workflows', 'edit', id, '--node', 'Step 1', '--property', 'notes=reverted'));
    const others = [
      { ...change, before: revert },
      command('workflows', 'publish', id),
      command('workflows', 'clone', id),
      command('executions', 'get', executionId),
      command('instances', 'test'),
    ];
    await compare(`Other commands, ${size} nodes`, [get, ...others], { runs: 5 });
  }
  await race('executions list', ['execution', 'list', '--limit', '50'], ['executions', 'list']);
}
