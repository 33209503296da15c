import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compare, scratch, timeOnce } from '../harness.mjs';
import { track, workflow } from '../workflows.mjs';

export async function run() {
  const { n8n, command, bareRequest, race } = track();
  const folder = scratch();

  await race('--help', ['--help'], ['--help'], { runs: 41, goals: [4, 5] });

  let stored = 0;
  const fillTo = async (total) => {
    while (stored < total) await n8n.api('POST', '/workflows', workflow(`flow-${stored++}`, 5));
  };
  await fillTo(50);
  const floor = bareRequest('GET', '/api/v1/workflows?limit=250');
  await race('workflows list, 50', ['workflow', 'list'], ['workflows', 'list'], {
    floors: [floor],
    runs: 41,
    goals: [3, 4],
  });
  await fillTo(500);
  await race(
    'workflows list as JSON, 500',
    ['workflow', 'list', '--format', 'json'],
    ['workflows', 'list', '-o', 'json'],
  );
  // n8nctl reads every workflow first, to refuse where one calls this one.
  await race('workflows delete, among 500', ['workflow', 'delete'], ['workflows', 'delete', '--yes'], {
    before: async () => [(await n8n.api('POST', '/workflows', workflow('doomed', 5))).id],
    runs: 3,
    floors: [],
  });

  for (const size of [10, 100]) {
    const name = `sized-${size}`;
    const { id } = await n8n.api('POST', '/workflows', workflow(name, size));
    const path = `/api/v1/workflows/${id}`;
    const file = join(folder, `${name}.json`);
    let edits = 0;
    const before = () => writeFileSync(file, JSON.stringify(workflow(name, size, `edit ${edits++}`)));

    const get = bareRequest('GET', path);
    const fetching = ['workflow', 'get', id, '--format', 'json'];
    await race(`workflows get, ${size} nodes`, fetching, ['workflows', 'get', id], { floors: [get] });
    for (const [words, floor] of [
      [['create', '--file', file], bareRequest('POST', '/api/v1/workflows', file)],
      [['update', id, '--file', file], bareRequest('PUT', path, file)],
    ]) {
      await race(`workflows ${words[0]}, ${size} nodes`, ['workflow', ...words], ['workflows', ...words], {
        before,
        floors: [floor],
      });
    }

    await timeOnce(command('publish', ['workflows', 'publish', id]));
    const running = command('n8nctl: call, find the execution, report it', ['workflows', 'run', id]);
    await compare(`workflows run, ${size} nodes`, [bareRequest('POST', `/webhook/${name}`), running], {
      runs: 11,
    });

    const [{ id: executionId }] = (await n8n.api('GET', `/executions?workflowId=${id}&limit=1`)).data;
    const others = [
      command('executions get', ['executions', 'get', executionId]),
      command('instances test', ['instances', 'test']),
    ];
    await compare(`Other commands, ${size} nodes`, [get, ...others], { runs: 5 });
  }
  await race('executions list', ['execution', 'list', '--limit', '50'], ['executions', 'list']);
}
