import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { cleanEnv, n8nctl, node24, sandbox, scratch } from './harness.mjs';

export const node = (name, type, typeVersion, parameters) => ({
  id: name,
  name,
  type: `n8n-nodes-base.${type}`,
  typeVersion,
  position: [0, 0],
  parameters,
});

export function chain(name, nodes) {
  const links = nodes
    .slice(1)
    .map((next, index) => [nodes[index].name, { main: [[{ node: next.name, type: 'main', index: 0 }]] }]);
  return { name, nodes, connections: Object.fromEntries(links), settings: { executionOrder: 'v1' } };
}

export const webhook = (path) => ({
  ...node('Webhook', 'webhook', 2, { httpMethod: 'POST', path }),
  webhookId: path,
});

/** A real n8n whose execution 1 has failed, and whose rows are copied in its database: the API would take minutes. */
export async function sandboxWithHistory() {
  const database = join(scratch(), 'n8n.sqlite');
  const n8n = sandbox('2.41.1', { DB_SQLITE_DATABASE: database, EXECUTIONS_DATA_PRUNE: 'false' });
  const env = cleanEnv(n8n.env);

  async function publish(workflow) {
    const { id } = await n8n.api('POST', '/workflows', workflow);
    execFileSync(n8nctl[0], [n8nctl[1], 'workflows', 'publish', id, '-q'], { env });
    return id;
  }

  /** Runs SQL in which the table `numbers` holds each `n` from `first` to `last`. */
  function forNumbers(first, last, statements) {
    const script = 'new (require("node:sqlite").DatabaseSync)(process.argv[1]).exec(process.argv[2])';
    const numbers = `with recursive numbers(n) as (select ${first} union all select n + 1 from numbers where n < ${last})`;
    const sql = ['pragma busy_timeout = 30000', ...statements.map((statement) => `${numbers} ${statement}`)];
    execFileSync(node24, ['--no-warnings', '-e', script, database, sql.join(';')]);
  }

  /** Stores copies of execution 1 under these ids. `status` is SQL. */
  function copyExecution(first, last, status, daysAgo = 0) {
    const time = (column) => `strftime('%Y-%m-%d %H:%M:%f', ${column}, '-${daysAgo} days')`;
    forNumbers(first, last, [
      `insert into execution_entity (id, workflowId, finished, mode, startedAt, stoppedAt, createdAt, status)
        select n, workflowId, 0, mode, ${time('startedAt')}, ${time('stoppedAt')}, createdAt, ${status} from numbers, execution_entity where id = 1`,
      `insert into execution_data (executionId, workflowData, data)
        select n, workflowData, data from numbers, execution_data where executionId = 1`,
    ]);
  }

  const refuse = node('Refuse', 'stopAndError', 1, { errorMessage: 'out of stock' });
  const failingId = await publish(chain('failing', [webhook('failing'), refuse]));
  spawnSync(n8nctl[0], [n8nctl[1], 'workflows', 'run', failingId], { env });
  return { ...n8n, env, publish, forNumbers, copyExecution };
}
