import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterSuite, bareNode, cleanEnv, compare, n8nctl, scratch, timeOnce } from '../harness.mjs';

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
  await compare(`Read the sources and the newest 200 of ${sourceCount * 200} runs`, [
    { name: 'GET /state', run: () => fetchText(at('/state')) },
    {
      name: 'trigger status, then trigger history',
      run: () => cli('status').then(() => cli('history', '--limit', '200')),
    },
  ]);
}

export async function run() {
  const env = cleanEnv();
  await graphs(env);
  await firstPage(env);
  for (const sourceCount of [1, 10]) await liveUpdate(env, sourceCount);
}
