import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { bareNode, cleanEnv, compare, n8nctl, peer, root, sandbox, target } from './harness.mjs';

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

export function workflow(name, size, text = 'hello') {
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
  const [, method, url, file] = process.argv;
  const headers = { 'x-n8n-api-key': process.env.KEY, 'content-type': 'application/json' };
  require('node:http')
    .request(url, { method, headers }, (reply) => reply.resume().statusCode < 300 || process.exit(1))
    .end(file && require('node:fs').readFileSync(file));
`;

/** A fresh n8n, and ways to time commands on it. */
export function track() {
  const n8n = sandbox();
  const env = cleanEnv(n8n.env);
  const official = join(peer('@n8n/cli', '0.15.0'), 'bin/n8n-cli.mjs');
  const binary = join(root, 'build/n8nctl');
  const hasBinary = existsSync(binary);

  const command = (name, words) => ({ name, argv: [...n8nctl, ...words], env });

  /** The least that Node can do: one request with node:http, its reply thrown away. */
  const bareRequest = (method, path, ...file) => ({
    name: `floor: node:http, one ${method}`,
    argv: [process.execPath, '-e', oneRequest, method, n8n.url + path, ...file],
    env: { KEY: path.startsWith('/api/') ? n8n.key : '' },
  });

  /** The peer comes first, so that each ratio is a fraction of its time. `before` may give words to add. */
  async function race(title, theirs, ours, { floors = [bareNode], before, runs = 11, goals = [2, 2] } = {}) {
    const prepared = ({ argv, ...rest }) => {
      const contender = { env, ...rest, argv };
      contender.before = async () => {
        contender.argv = [...argv, ...((await before?.()) ?? [])];
      };
      return contender;
    };
    const contenders = [
      { name: '@n8n/cli', argv: [process.execPath, official, ...theirs] },
      command('n8nctl', ours),
      ...(hasBinary ? [{ name: 'n8nctl, standalone binary', argv: [binary, ...ours] }] : []),
      ...floors,
    ];
    const [peerMs, packageMs, binaryMs] = await compare(title, contenders.map(prepared), { runs });
    target('times as fast as @n8n/cli', peerMs / packageMs, { atLeast: goals[0] });
    if (hasBinary) target('the binary, times as fast', peerMs / binaryMs, { atLeast: goals[1] });
  }

  return { n8n, command, bareRequest, race };
}
