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
async function coldStart(servers, [title, ...calls]) {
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
      await last.call(calls[index]());
    },
  }));
  const [ours, theirs] = await compare(
    `Spawn to first result: ${title}`,
    [...contenders, { ...bareNode, before }],
    { runs: 11 },
  );
  target('times as fast as n8n-mcp', theirs / ours, { atLeast: 4 });
}

function workflowOf(name, size) {
  const hook = {
    type: 'n8n-nodes-base.webhook',
    typeVersion: 2,
    webhookId: name,
    parameters: { httpMethod: 'POST', path: name, responseMode: 'lastNode', options: {} },
  };
  const assignments = [
    { id: 'a', name: 'text', value: 'Some words for a field. '.repeat(8), type: 'string' },
  ];
  const step = {
    type: 'n8n-nodes-base.set',
    typeVersion: 3.4,
    parameters: { assignments: { assignments }, options: {} },
  };
  const nodes = Array.from({ length: size }, (_, index) => ({
    id: `node-${index}`,
    name: `Step ${index}`,
    position: [index * 200, 0],
    ...(index === 0 ? hook : step),
  }));
  const links = nodes
    .slice(1)
    .map(({ name: node }, index) => [`Step ${index}`, { main: [[{ node, type: 'main', index: 0 }]] }]);
  return { name, nodes, connections: Object.fromEntries(links), settings: { executionOrder: 'v1' } };
}

// A case is its title, our call, n8n-mcp's call and, where n8n is asked, the bare requests that the job needs.
// Each call is a function, so that a write can differ from the last.

const listCase = (n8n, amount) => [
  `list ${amount} workflows`,
  () => ['n8n_workflows_list', {}],
  () => ['n8n_list_workflows', {}],
  () => n8n.api('GET', '/workflows?limit=250&excludePinnedData=true'),
];

const searchCase = (query) => [
  `search nodes for "${query}"`,
  () => ['n8n_nodes_search', { query }],
  () => ['search_nodes', { query }],
];

const showCase = (type) => [
  `show the node ${type}`,
  () => ['n8n_nodes_show', { type }],
  () => ['get_node', { nodeType: `nodes-base.${type}` }],
];

async function workflowCases(n8n, size) {
  let serial = 0;
  const fresh = () => workflowOf(`flow-${size}-${++serial}`, size);
  const [draft, live] = [
    await n8n.api('POST', '/workflows', fresh()),
    await n8n.api('POST', '/workflows', fresh()),
  ];
  await n8n.api('POST', `/workflows/${live.id}/activate`);
  const { id } = draft;
  const node = 'Step 1';
  const get = () => n8n.api('GET', `/workflows/${id}`);
  async function edit() {
    const { name, nodes, connections } = await get();
    nodes[1].notes = `${++serial}`;
    await n8n.api('PUT', `/workflows/${id}`, { name, nodes, connections, settings: {} });
  }
  const cases = {
    get: [() => ['n8n_workflows_get', { workflow: id }], () => ['n8n_get_workflow', { id }], get],
    validate: [
      () => ['n8n_workflows_validate', { data: fresh() }],
      () => ['validate_workflow', { workflow: fresh() }],
    ],
    create: [
      () => ['n8n_workflows_create', { data: fresh() }],
      () => ['n8n_create_workflow', fresh()],
      () => n8n.api('POST', '/workflows', fresh()),
    ],
    edit: [
      () => [
        'n8n_workflows_edit',
        { workflow: id, data: [{ op: 'setProperty', node, path: 'notes', value: `${++serial}` }] },
      ],
      () => [
        'n8n_update_partial_workflow',
        { id, operations: [{ type: 'updateNode', nodeName: node, updates: { notes: `${++serial}` } }] },
      ],
      edit,
    ],
    // n8n-mcp and the floor give only the webhook's reply; n8nctl also finds and reports the execution.
    run: [
      () => ['n8n_workflows_run', { workflow: live.id, data: {} }],
      () => ['n8n_test_workflow', { workflowId: live.id, data: {} }],
      async () => (await fetch(`${n8n.url}/webhook/${live.name}`, { method: 'POST' })).text(),
    ],
  };
  return Object.entries(cases).map(([verb, calls]) => [`${verb} a workflow of ${size} nodes`, ...calls]);
}

async function warmCall(connections, [title, ours, theirs, floor]) {
  const calls = [ours, theirs];
  const contenders = connections.map(({ name, call }, index) => ({ name, run: () => call(calls[index]()) }));
  if (floor) contenders.push({ name: 'bare requests, by fetch', run: floor });
  await compare(`Running server: ${title}`, contenders, { runs: 9 });
}

const listOnce = `
  const { N8N_URL, N8N_API_KEY } = process.env;
  require('node:http').get(N8N_URL + '/api/v1/workflows?limit=250&excludePinnedData=true',
    { headers: { 'x-n8n-api-key': N8N_API_KEY } }, (reply) => reply.resume());
`;

async function completion(env, amount) {
  const tab = (line) => ({ name: `${line}<Tab>`, argv: [...n8nctl, '__complete', '--line', line], env });
  const floor = {
    name: 'a bare Node process that fetches the list',
    argv: [process.execPath, '-e', listOnce],
    env,
  };
  const contenders = [
    bareNode,
    tab('n8nctl workflows '),
    tab('n8nctl workflows list --'),
    floor,
    tab('n8nctl workflows get '),
  ];
  await compare(`Tab completion, with ${amount} workflows`, contenders, { runs: 11 });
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
      await n8n.api('POST', '/workflows', workflowOf(`flow-${index}`, 5));
  };

  await addWorkflows(0, 10);
  await coldStart(servers, listCase(n8n, 10));
  await coldStart(servers, searchCase('slack'));
  await completion(ours.env, 10);

  const connections = [];
  for (const server of servers) connections.push({ name: server.name, ...(await connect(server)) });
  afterSuite(() => Promise.all(connections.map(({ close }) => close())));
  console.log(
    `\ntools/list: ${connections.map(({ name, toolListBytes }) => `${name} ${toolListBytes} bytes`).join(', ')}`,
  );
  target('tools/list in bytes', connections[0].toolListBytes, { atMost: 16_000 });

  await warmCall(connections, listCase(n8n, 10));
  await addWorkflows(10, 100);
  await completion(ours.env, 100);
  const cases = [
    listCase(n8n, 100),
    ...['slack', 'send a message to a chat channel'].map(searchCase),
    ...['wait', 'slack'].map(showCase),
  ];
  for (const each of cases) await warmCall(connections, each);
  for (const size of [20, 200]) {
    for (const each of await workflowCases(n8n, size)) await warmCall(connections, each);
  }
}
