import { spawnSync } from 'node:child_process';
import { bareRequests, official } from '../cases.mjs';
import { compare, n8nctl, peakMemoryMb, target } from '../harness.mjs';
import { chain, node, sandboxWithHistory } from '../history.mjs';

/** About 10 KB, which is the mean of public workflows. */
const typicalWorkflow = chain(
  'typical',
  Array.from({ length: 16 }, (_, index) =>
    node(`Step ${index}`, 'code', 2, { jsCode: 'return $input.all(); // as it came\n'.repeat(11) }),
  ),
);

export async function run() {
  const n8n = await sandboxWithHistory();
  const { env } = n8n;
  const ours = (...args) => ({ name: `n8nctl ${args.join(' ')}`, argv: [...n8nctl, ...args], env });
  const bare = (...lists) => ({
    name: 'bare HTTP loop',
    argv: [...bareRequests, ...lists],
    env,
  });

  const health = { ...ours('health', '-o', 'json'), exitCode: 1 };
  let stored = 1;
  for (const size of [500, 5000]) {
    // One in five is a failure.
    n8n.copyExecution(stored + 1, size, "iif(n % 5 = 1, 'error', 'success')");
    stored = size;
    const failures = size / 5;
    const floor = bare('/workflows?limit=250', '/executions?limit=250&status=error&includeData=true');
    // What the other checks cost n8n, whoever asks.
    const everyCheck = bare(
      ...floor.argv.slice(bareRequests.length),
      ...['crashed', 'error', 'canceled', 'running', 'waiting', 'new'].map(
        (status) => `/executions?limit=250&status=${status}`,
      ),
      '/executions?limit=50',
    );
    await compare(
      `Health, ${size} executions of which ${failures} failed`,
      [
        floor,
        { ...everyCheck, name: 'bare HTTP loop over the lists of every check' },
        health,
        ours('executions', 'search', 'stock', '--all'),
      ],
      { runs: 5 },
    );

    const { stdout, stderr } = spawnSync(n8nctl[0], [...health.argv.slice(1), '-v'], {
      env,
      encoding: 'utf8',
    });
    if (JSON.parse(stdout)[0].count !== failures) throw new Error(`health miscounted: ${stdout}`);
    const requests = stderr.match(/^(GET|OPTIONS) /gm).length;
    // Eleven that any instance costs, and then the pages: failures are listed 250 at a time, and read 100 at a time.
    target('requests', requests, { atMost: 11 + Math.ceil(failures / 250) + Math.ceil(failures / 100) });

    await compare(`Stats, ${size} executions`, [bare('/executions?limit=250'), ours('executions', 'stats')], {
      runs: 5,
    });
  }

  const { id } = await n8n.api('POST', '/workflows', typicalWorkflow);
  stored = 2;
  for (const size of [500, 5000]) {
    n8n.forNumbers(stored + 1, size, [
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
      { name: '@n8n/cli, JSON', argv: [...official(), 'workflow', 'list', '--format', 'json'], env },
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
