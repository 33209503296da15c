import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterSuite, bareNode, cleanEnv, compare, n8nctl, sandbox, scratch, timeOnce } from '../harness.mjs';

/** A line of steps, where every fifth is an If whose other branch skips ahead. */
function workflowOf(size, hasPositions) {
  const name = (index) => `Step ${index}`;
  const to = (index) => (index < size ? [{ node: name(index), type: 'main', index: 0 }] : []);
  const nodes = Array.from({ length: size }, (_, index) => ({
    name: name(index),
    type: `n8n-nodes-base.${index % 5 ? 'set' : 'if'}`,
    position: hasPositions ? [index * 220, index % 5 ? 0 : 160] : undefined,
  }));
  const outputs = (index) => (index % 5 ? [to(index + 1)] : [to(index + 1), to(index + 4)]);
  const connections = Object.fromEntries(nodes.map((node, index) => [node.name, { main: outputs(index) }]));
  return { name: 'Steps', nodes, connections };
}

function written(name, value) {
  const file = join(scratch(), name);
  writeFileSync(file, JSON.stringify(value));
  return file;
}

/** Starts a server, and gives the URL that it prints. */
async function serving([program, ...args], env) {
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'ignore'] });
  const ended = once(child, 'close');
  const stop = () => child.kill() && ended;
  afterSuite(stop);
  const [printed] = await once(child.stdout, 'data');
  return { url: new URL(/http:\S+/.exec(printed)[0]), stop };
}

async function fetchText(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(`${url.pathname}: ${response.status}`);
  return response.text();
}

async function graphs(env) {
  for (const size of [30, 300]) {
    const file = written('workflow.json', workflowOf(size, true));
    const unplaced = written('unplaced.json', workflowOf(size, false));
    const graph = (format, source = file) => ({
      name: `workflows graph -o ${format}${source === file ? '' : ', with no positions'}`,
      argv: [...n8nctl, 'workflows', 'graph', source, '-o', format],
      env,
    });
    await compare(`Draw ${size} nodes`, [
      bareNode,
      graph('table'),
      graph('mermaid'),
      graph('svg'),
      graph('svg', unplaced),
    ]);
  }
}

async function firstPage(env) {
  const bare = `const s = http.createServer((_, r) => r.end()).listen(0, '127.0.0.1', () => console.log('http://127.0.0.1:' + s.address().port))`;
  function contender(name, argv) {
    let server;
    async function run() {
      server = await serving(argv, env);
      await fetchText(server.url);
    }
    return { name, run, before: () => server?.stop() };
  }
  await compare('Start, and serve the page', [
    contender('a bare Node.js server', [process.execPath, '-e', bare]),
    contender('console', [...n8nctl, 'console', '--no-open']),
  ]);
}

async function liveUpdate(env, sourceCount) {
  const sink = createServer((_, response) => response.end('accepted'));
  await once(sink.listen(0, '127.0.0.1'), 'listening');
  afterSuite(() => sink.close().closeAllConnections());
  const sources = Array.from({ length: sourceCount }, (_, index) => ({
    id: `s${index}`,
    kind: 'schedule',
    cron: '0 9 * * *',
    sink: { kind: 'http', url: `http://127.0.0.1:${sink.address().port}` },
  }));
  const config = ['--config', written('triggers.yaml', { sources })];
  const { url } = await serving([...n8nctl, 'console', '--no-open', ...config], env);
  const at = (path) => new URL(path + url.search, url);
  for (const { id } of sources) {
    for (let run = 0; run < 200; run++) await fetchText(at(`/run/${id}`), { method: 'POST' });
  }

  const cli = (...args) =>
    timeOnce({ name: args[0], argv: [...n8nctl, 'trigger', ...args, ...config, '-o', 'json'], env });
  const post = (path, body) => fetchText(at(path), { method: 'POST', body: JSON.stringify(body) });
  const route = (path) => ({ name: `GET ${path}`, run: () => fetchText(at(path)) });
  let last;
  async function fire() {
    last = JSON.parse(await post('/run/s0')).id;
  }
  await compare(
    `The console's routes, with ${sourceCount * 200} runs`,
    [
      { name: 'a bare Node.js server', run: () => fetchText(new URL(sources[0].sink.url)) },
      { ...route('/health'), before: () => fetchText(at('/health')) },
      route('/state'),
      { name: 'POST /run/<id>', run: fire },
      { ...route('/state'), name: 'GET /state, the first after a run' },
      { name: 'POST /api/trigger/show', run: () => post('/api/trigger/show', { run: last }) },
      { name: 'POST /api/trigger/resume', run: () => post('/api/trigger/resume', { id: 's0' }) },
      {
        name: 'trigger status, then trigger history',
        run: () => cli('status').then(() => cli('history', '--limit', '200')),
      },
    ],
    { runs: 7 },
  );
}

async function instanceRoutes() {
  const n8n = sandbox();
  const env = cleanEnv();
  const argv = [...n8nctl, 'instances', 'add', 'prod', '--url', n8n.url, '--api-key-stdin'];
  await timeOnce({ name: 'instances add', argv, env, stdin: n8n.key });
  const { url } = await serving([...n8nctl, 'console', '--no-open'], env);
  const call = (command, fields) => ({
    name: `POST /api/${command}`,
    run: () =>
      fetchText(new URL(`/api/${command}${url.search}`, url), {
        method: 'POST',
        body: JSON.stringify(fields),
      }),
  });
  for (const size of [30, 300]) {
    const { nodes, ...rest } = workflowOf(size, true);
    const complete = nodes.map((node) => ({ ...node, typeVersion: 1, parameters: {} }));
    const { id } = await n8n.api('POST', '/workflows', { ...rest, nodes: complete, settings: {} });
    await compare(`The console's routes on n8n, with a workflow of ${size} nodes`, [
      { name: 'a bare request for the workflow', run: () => n8n.api('GET', `/workflows/${id}`) },
      { name: 'GET /drawing', run: () => fetchText(new URL(`/drawing${url.search}&workflow=${id}`, url)) },
      call('instances/list', {}),
      call('instances/test', { alias: 'prod' }),
      call('health', { instance: 'prod', strict: true }),
    ]);
  }
}

export async function run() {
  const env = cleanEnv();
  await graphs(env);
  await firstPage(env);
  for (const sourceCount of [1, 10]) await liveUpdate(env, sourceCount);
  await instanceRoutes();
}
