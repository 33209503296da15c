import { execFileSync, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import {
  afterSuite,
  bareNode,
  cleanEnv,
  compare,
  n8nctl,
  peer,
  sandbox,
  scratch,
  target,
} from '../harness.mjs';

/** Without its native SQLite, n8n-mcp falls back on a slower one, which its users would not have. */
function installPeer() {
  const folder = peer('n8n-mcp', '2.87.0');
  if (!existsSync(join(folder, '../better-sqlite3/build/Release/better_sqlite3.node'))) {
    const env = {
      ...process.env,
      npm_config_build_from_source: 'true',
      npm_config_nodedir: dirname(dirname(process.execPath)),
    };
    execFileSync('npm', ['rebuild', 'better-sqlite3'], { cwd: join(folder, '../..'), env, stdio: [0, 2, 2] });
  }
  return join(folder, 'dist/mcp/stdio-wrapper.js');
}

/** A host's opening exchange, by hand, so that no client library is timed. */
async function connect({ argv, env, cwd }) {
  const child = spawn(argv[0], argv.slice(1), { env, cwd, stdio: ['pipe', 'pipe', 'ignore'] });
  const closed = new Promise((settle) => child.on('close', settle));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  let lastId = 0;
  async function request(method, params) {
    send({ id: ++lastId, method, params });
    for (;;) {
      const { value } = await lines.next();
      const { id, result } = JSON.parse(value);
      if (id !== lastId) continue;
      const failed = !result || result.isError || /"success": ?false/.test(result.content?.[0].text);
      if (failed) throw new Error(`${argv[1]}: ${value.slice(0, 500)}`);
      return { result, bytes: Buffer.byteLength(value) };
    }
  }
  const clientInfo = { name: 'bench', version: '1' };
  await request('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo });
  send({ method: 'notifications/initialized' });
  return {
    toolListBytes: (await request('tools/list', {})).bytes,
    call: ([name, args]) => request('tools/call', { name, arguments: args }),
    close: () => child.kill('SIGKILL') && closed,
  };
}

/** From spawn to the first result. The process is stopped outside the timed part. */
async function coldStart(title, servers, calls) {
  let last;
  const before = async () => {
    await last?.close();
    last = undefined;
  };
  const contenders = servers.map((server, index) => ({
    name: server.name,
    before,
    async run() {
      last = await connect(server);
      await last.call(calls[index]);
    },
  }));
  const [ours, theirs] = await compare(title, [...contenders, { ...bareNode, before }], { runs: 11 });
  target('times as fast as n8n-mcp', theirs / ours, { atLeast: 4 });
}

async function warmCall(title, connections, calls, floor) {
  const contenders = connections.map(({ name, call }, index) => ({ name, run: () => call(calls[index]) }));
  await compare(title, [...contenders, { name: 'the same request, by fetch', run: floor }], { runs: 11 });
}

function workflowOf(name, size) {
  const nodes = Array.from({ length: size }, (_, index) => ({
    name: `Step ${index}`,
    type: 'n8n-nodes-base.code',
    typeVersion: 2,
    position: [index * 200, 0],
    parameters: { jsCode: 'return $input.all(); // passes every item on\n'.repeat(8) },
  }));
  return { name, nodes, connections: {}, settings: {} };
}

export async function run() {
  const peerScript = installPeer();
  const n8n = sandbox();
  const cwd = scratch();
  const ours = { name: 'n8nctl mcp start', argv: [...n8nctl, 'mcp', 'start'], env: cleanEnv(n8n.env), cwd };
  const theirs = {
    name: 'n8n-mcp 2.87.0',
    argv: [process.execPath, peerScript],
    cwd,
    env: cleanEnv({
      N8N_MCP_TELEMETRY_DISABLED: 'true',
      N8N_API_URL: n8n.url,
      N8N_API_KEY: n8n.key,
      // Its setting for an n8n on this machine.
      WEBHOOK_SECURITY_MODE: 'moderate',
    }),
  };
  const servers = [ours, theirs];
  const addWorkflows = async (from, to) => {
    for (let index = from; index < to; index++)
      await n8n.api('POST', '/workflows', workflowOf(`Flow ${index}`, 5));
  };
  const list = [
    ['n8n_workflows_list', {}],
    ['n8n_list_workflows', {}],
  ];

  await addWorkflows(0, 10);
  await coldStart('Spawn to first result: list 10 workflows', servers, list);
  await coldStart('Spawn to first result: search nodes', servers, [
    ['n8n_nodes_search', { query: 'slack' }],
    ['search_nodes', { query: 'slack' }],
  ]);

  const connections = [];
  for (const server of servers) connections.push({ name: server.name, ...(await connect(server)) });
  afterSuite(() => Promise.all(connections.map(({ close }) => close())));
  console.log(
    `\ntools/list: ${connections.map(({ name, toolListBytes }) => `${name} ${toolListBytes} bytes`).join(', ')}`,
  );
  target('tools/list in bytes', connections[0].toolListBytes, { atMost: 16_000 });

  const listAll = () => n8n.api('GET', '/workflows?limit=250&excludePinnedData=true');
  await warmCall('Running server: list 10 workflows', connections, list, listAll);
  await addWorkflows(10, 100);
  await warmCall('Running server: list 100 workflows', connections, list, listAll);
  for (const size of [20, 200]) {
    const { id } = await n8n.api('POST', '/workflows', workflowOf(`${size} nodes`, size));
    const get = [
      ['n8n_workflows_get', { workflow: id }],
      ['n8n_get_workflow', { id }],
    ];
    await warmCall(`Running server: get a workflow of ${size} nodes`, connections, get, () =>
      n8n.api('GET', `/workflows/${id}`),
    );
  }

  const tab = (line) => ({
    name: `${line}<Tab>`,
    argv: [...n8nctl, '__complete', '--line', line],
    env: ours.env,
  });
  await compare('Tab completion', [bareNode, tab('n8nctl workflows '), tab('n8nctl workflows get ')]);
}
