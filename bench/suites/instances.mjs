import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bareNode, cleanEnv, compare, n8nctl, peer, sandbox } from '../harness.mjs';

// The floor: node:http on one connection, following any cursor, with nothing checked and nothing printed.
const bareRequests = `
const [method, path, body] = process.argv.slice(1);
const headers = { 'x-n8n-api-key': process.env.N8N_API_KEY, 'content-type': 'application/json' };
const send = (query) =>
  require('node:http').request(process.env.N8N_URL + '/api/v1' + path + query, { method, headers }, async (reply) => {
    const { nextCursor } = JSON.parse(Buffer.concat(await reply.toArray()));
    if (reply.statusCode >= 300) process.exit(1);
    if (nextCursor) send('&cursor=' + encodeURIComponent(nextCursor));
  }).end(body);
send('');`;

const ours = (env, ...args) => ({
  name: `n8nctl ${args.slice(0, 2).join(' ')}`,
  argv: [...n8nctl, ...args],
  env,
});

async function timeRegistry(n8n, size) {
  const env = cleanEnv();
  const official = [process.execPath, join(peer('@n8n/cli', '0.15.0'), 'bin/n8n-cli.mjs'), 'config'];
  const theirs = (...args) => ({
    name: `@n8n/cli config ${args[0]} (one instance)`,
    argv: [...official, ...args],
    env,
  });
  const instances = Array.from({ length: size }, (_, n) => ({
    alias: `n${n}`,
    url: n8n.url,
    key: { value: n8n.key },
  }));
  mkdirSync(env.N8NCTL_HOME);
  const before = () =>
    writeFileSync(
      join(env.N8NCTL_HOME, 'instances.json'),
      JSON.stringify({ version: 1, default: 'n0', instances }),
    );
  const commands = [
    ['instances', 'list'],
    ['instances', 'show', 'n1'],
    ['instances', 'add', 'new', '--url', n8n.url, '--api-key-stdin'],
    ['instances', 'update', 'n1', '--description', 'Staging'],
    ['instances', 'use', 'n1'],
    ['instances', 'remove', 'n1'],
    ['sandbox', 'status'],
  ];
  await compare(
    `The registry, with ${size} instances`,
    [
      bareNode,
      theirs('set-url', n8n.url),
      theirs('show'),
      ...commands.map((args) => ({ ...ours(env, ...args), stdin: n8n.key, before })),
    ],
    { runs: 11 },
  );
}

async function timeApi(n8n, size) {
  const env = cleanEnv(n8n.env);
  const bare = (...args) => ({
    name: 'bare HTTP',
    argv: [process.execPath, '-e', bareRequests, ...args],
    env,
  });
  const columns = [{ name: 'note', type: 'string' }];
  const { id } = await n8n.api('POST', '/data-tables', { name: `rows${size}`, columns });
  const path = `/data-tables/${id}/rows`;
  const body = JSON.stringify({ data: Array.from({ length: size }, (_, n) => ({ note: `Order ${n}` })) });
  const before = () => n8n.api('DELETE', `${path}/clear`);

  const posts = [bare('POST', path, body), ours(env, 'api', 'POST', path, '--data', body, '--yes')];
  await compare(
    `api POST of ${size} rows`,
    posts.map((post) => ({ ...post, before })),
    { runs: 11 },
  );
  const gets = [bare('GET', `${path}?limit=250`), ours(env, 'api', 'GET', path, '--paginate')];
  await compare(`api GET of ${size} rows`, gets, { runs: 11 });
}

export async function run() {
  const n8n = sandbox();
  for (const size of [10, 100]) await timeRegistry(n8n, size);
  for (const size of [250, 2500]) await timeApi(n8n, size);
}
