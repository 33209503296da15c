import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import {
  cleanEnv,
  compare,
  n8nctl,
  node24,
  peakMemoryMb,
  peer,
  sandbox,
  scratch,
  target,
} from '../harness.mjs';

/** The floor: fetches every page of each list that it is given, and parses it only to find the next. */
const bareLoop = `
  const { N8N_URL, N8N_API_KEY } = process.env;
  const get = (path) => new Promise((resolve) =>
    require('node:http').get(N8N_URL + '/api/v1' + path, { headers: { 'x-n8n-api-key': N8N_API_KEY } }, async (reply) =>
      resolve(JSON.parse(Buffer.concat(await reply.toArray())))));
  (async () => {
    for (const list of process.argv.slice(1)) {
      let cursor;
      do cursor = (await get(list + (cursor ? '&cursor=' + encodeURIComponent(cursor) : ''))).nextCursor;
      while (cursor);
    }
  })();`;

const node = (name, type, typeVersion, parameters) => ({
  id: name,
  name,
  type: `n8n-nodes-base.${type}`,
  typeVersion,
  position: [0, 0],
  parameters,
});

function chain(name, nodes) {
  const links = nodes
    .slice(1)
    .map((next, index) => [nodes[index].name, { main: [[{ node: next.name, type: 'main', index: 0 }]] }]);
  return { name, nodes, connections: Object.fromEntries(links), settings: { executionOrder: 'v1' } };
}

/** About 10 KB, which is the mean of public workflows. */
const typicalWorkflow = chain(
  'typical',
  Array.from({ length: 16 }, (_, index) =>
    node(`Step ${index}`, 'code', 2, { jsCode: 'return $input.all(); // as it came\n'.repeat(11) }),
  ),
);
const failingWorkflow = chain('failing', [
  { ...node('Webhook', 'webhook', 2, { httpMethod: 'POST', path: 'failing' }), webhookId: 'failing' },
  node('Refuse', 'stopAndError', 1, { errorMessage: 'out of stock' }),
]);

/** Copies rows inside the database, since the API takes minutes to make as many. */
function copier(database) {
  const script = 'new (require("node:sqlite").DatabaseSync)(process.argv[1]).exec(process.argv[2])';
  return (first, last, statements) => {
    const numbers = `with recursive numbers(n) as (select ${first} union all select n + 1 from numbers where n < ${last})`;
    const sql = ['pragma busy_timeout = 30000', ...statements.map((statement) => `${numbers} ${statement}`)];
    execFileSync(node24, ['--no-warnings', '-e', script, database, sql.join(';')]);
  };
}

export async function run() {
  const database = join(scratch(), 'n8n.sqlite');
  const n8n = sandbox('2.41.1', { DB_SQLITE_DATABASE: database, EXECUTIONS_DATA_PRUNE: 'false' });
  const copy = copier(database);
  const env = cleanEnv(n8n.env);
  const ours = (...args) => ({ name: `n8nctl ${args.join(' ')}`, argv: [...n8nctl, ...args], env });
  const bare = (...lists) => ({
    name: 'bare HTTP loop',
    argv: [process.execPath, '-e', bareLoop, ...lists],
    env,
  });
  const official = [process.execPath, join(peer('@n8n/cli', '0.15.0'), 'bin/n8n-cli.mjs')];

  const failing = await n8n.api('POST', '/workflows', failingWorkflow);
  execFileSync(n8nctl[0], [n8nctl[1], 'workflows', 'publish', failing.id, '-q'], { env });
  spawnSync(n8nctl[0], [n8nctl[1], 'workflows', 'run', failing.id], { env });

  const health = { ...ours('health', '-o', 'json'), exitCode: 1 };
  let stored = 1;
  for (const size of [500, 5000]) {
    // One in five is a failure.
    copy(stored + 1, size, [
      `insert into execution_entity (id, workflowId, finished, mode, startedAt, stoppedAt, createdAt, status)
        select n, workflowId, 0, mode, startedAt, stoppedAt, createdAt, iif(n % 5 = 1, 'error', 'success') from numbers, execution_entity where id = 1`,
      `insert into execution_data (executionId, workflowData, data)
        select n, workflowData, data from numbers, execution_data where executionId = 1`,
    ]);
    stored = size;
    const failures = size / 5;
    const floor = bare('/workflows?limit=250', '/executions?limit=250&status=error&includeData=true');
    await compare(
      `Health, ${size} executions of which ${failures} failed`,
      [floor, health, ours('executions', 'search', 'stock', '--all')],
      { runs: 5 },
    );

    const { stdout, stderr } = spawnSync(n8nctl[0], [...health.argv.slice(1), '-v'], {
      env,
      encoding: 'utf8',
    });
    if (JSON.parse(stdout)[0].count !== failures) throw new Error(`health miscounted: ${stdout}`);
    const requests = stderr.match(/^(GET|OPTIONS) /gm).length;
    // Sixteen that any instance costs, and then the pages: failures are listed 250 at a time, and read 100 at a time.
    target('requests', requests, { atMost: 16 + Math.ceil(failures / 250) + Math.ceil(failures / 100) });

    await compare(`Stats, ${size} executions`, [bare('/executions?limit=250'), ours('executions', 'stats')], {
      runs: 5,
    });
  }

  const { id } = await n8n.api('POST', '/workflows', typicalWorkflow);
  stored = 2;
  for (const size of [500, 5000]) {
    copy(stored + 1, size, [
      `insert into workflow_entity (id, name, active, nodes, connections, settings, versionId)
        select printf('copy%012d', n), 'Copy ' || n, 0, nodes, connections, settings, versionId from numbers, workflow_entity where id = '${id}'`,
      `insert into shared_workflow (workflowId, projectId, role)
        select printf('copy%012d', n), projectId, role from numbers, shared_workflow where workflowId = '${id}'`,
    ]);
    stored = size;
    const lists = [ours('workflows', 'list'), ours('workflows', 'list', '-o', 'json')];
    const others = [
      ours('workflows', 'search', 'no such text'),
      health,
      { name: '@n8n/cli, JSON', argv: [...official, 'workflow', 'list', '--format', 'json'], env },
    ];
    const [floorMs, tableMs, jsonMs] = await compare(
      `List ${size} workflows`,
      [bare('/workflows?limit=250'), ...lists, ...others],
      { runs: size === 500 ? 5 : 3 },
    );
    if (size < 5000) continue;
    target('the table, times the bare loop', tableMs / floorMs, { atMost: 1.3 });
    target('JSON, times the bare loop', jsonMs / floorMs, { atMost: 1.3 });
    for (const contender of [...lists, health]) {
      target(`peak MB of ${contender.name}`, await peakMemoryMb(contender), { atMost: 200 });
    }
  }
}
