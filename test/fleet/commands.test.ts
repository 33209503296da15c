import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { createUser } from '../support/cli.ts';
import { createStub, page, reply } from '../support/stub.ts';
import { failedRun, historyServer, hours, published, run } from './server.ts';

test.each([
  [['executions', 'stop'], 'Nothing says which'],
  [['executions', 'retry', '--limit', '3'], 'Nothing says which'],
  [['executions', 'retry', '--error', ''], 'empty'],
  [['executions', 'stop', '7', '--all'], 'contradict'],
  [['executions', 'prune', '--older-than', '30', '--yes'], 'cannot read "30"'],
  [['executions', 'prune', '--older-than', '30d', '--status', 'running', '--yes'], 'must be one of'],
  [['executions', 'prune', '--older-than', '30d', '--status', '', '--yes'], '--status is empty'],
  [['health', '--all-instances'], 'Leave it out to use N8N_URL'],
  [['workflows', 'search'], 'nothing to search for'],
])('%j is refused before any request', async (args, message) => {
  const { code, stderr } = await createUser((await createStub()).env).run(args);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});

describe('prune', () => {
  const old = (more) => run('w', 100 * hours, more);
  const prune = (stub) =>
    createUser(stub.env).run(['executions', 'prune', '--older-than', '2d', '--yes', '-o', 'json']);

  test('goes by when a run ended, and spares what has not', async () => {
    const executions = [
      old(),
      old({ status: 'running' }),
      old({ status: 'waiting' }),
      old({ stoppedAt: new Date().toJSON() }),
    ];
    const stub = await historyServer({ workflows: null, executions });
    stub.on('DELETE /api/v1/executions/1', {});
    expect((await prune(stub)).json).toMatchObject({ matched: 1, deleted: 1, spared: 2 });
  });

  test('passes over one that n8n refuses, gives up when the key is refused, and says how far it got', async () => {
    const stub = await historyServer({ workflows: null, executions: [old(), old(), old(), old()] });
    stub
      .on('DELETE /api/v1/executions/1', reply(400, { message: 'no' }))
      .on('DELETE /api/v1/executions/2', {})
      .on('DELETE /api/v1/executions/3', reply(401, { message: 'unauthorized' }));
    const { code, json, stderr } = await prune(stub);
    expect([code, json]).toMatchObject([1, { matched: 4, deleted: 1 }]);
    expect(stderr).toContain('1 execution still to delete');
  });
});

test('retry selects by status, and says that it leaves sub-workflows to their callers', async () => {
  const executions = [
    failedRun('w', hours, 'x'),
    failedRun('sub', hours, 'x', { mode: 'integrated' }),
    run('w', hours, { status: 'crashed' }),
  ];
  const { env } = await historyServer({ workflows: null, executions });
  const { json, stderr } = await createUser(env).run(
    'executions retry --status error --dry-run -o json'.split(' '),
  );
  expect(json.details.ids).toEqual(['1']);
  expect(stderr).toContain('Left out: 1 sub-workflow run.');
});

test.each(['health --ignore stuck', 'executions search refused', 'executions get 1 --node In'])(
  '%s masks a secret header that the error quotes',
  async (command) => {
    const error = { message: 'refused sesame-0123456789' };
    const request = { json: { headers: { authorization: 'Bearer sesame-0123456789' } } };
    const runData = { In: [{ data: { main: [[request]] } }], Step: [{ error }] };
    const executions = [failedRun('w', hours, '', { data: { resultData: { error, runData } } })];
    const isHealth = command.startsWith('health');
    const isGet = command.includes('get');
    const stub = await (isGet
      ? createStub()
      : historyServer({ workflows: isHealth ? [] : null, unlisted: null, executions }));
    if (!isHealth) stub.on('GET /api/v1/workflows/w', published('w', []));
    if (isGet) stub.on('GET /api/v1/executions/1', { id: '1', ...executions[0] });

    const { stdout } = await createUser(stub.env).run([...command.split(' '), '-o', 'json']);
    expect(stdout).toContain('refused [n8nctl-masked:header]');
    expect(stdout).not.toContain('sesame');
  },
);

test('watch rides out an outage, and shows a run that n8n lists after a newer one', async () => {
  const stub = await createStub();
  const execution = (id) => ({ id, ...run('w', 1000) });
  let listed = [execution('1')];
  const answer = (request, response) =>
    (listed ? reply(200, page(request.query.status ? [] : listed)) : reply(500, { message: 'restarting' }))(
      request,
      response,
    );
  stub.on('GET /api/v1/executions', answer, { times: Infinity }).on('GET /api/v1/workflows/w', { name: 'W' });

  const { output, done } = createUser(stub.env).spawn([
    'executions',
    'watch',
    '--interval',
    '20ms',
    '--limit',
    '2',
    '-o',
    'id',
  ]);
  const shows = (stream, text) => vi.waitUntil(() => output[stream].includes(text), { timeout: 50_000 });
  await shows('stderr', 'Watching');
  listed = undefined;
  await shows('stderr', 'Still watching');
  listed = ['3', '1'].map(execution);
  await shows('stdout', '3');
  listed = ['3', '2', '1'].map(execution);
  expect(await done).toMatchObject({ code: 0, stdout: '3\n2\n' });
});

describe('--all-instances', () => {
  test('a workflow need not be on every instance', async () => {
    const user = createUser();
    const workflow = published('w', []);
    const having = await historyServer({ workflows: null, executions: [run('w', hours)] });
    const lacking = await createStub();
    having.on('GET /api/v1/workflows/w', workflow);
    lacking
      .on('GET /api/v1/workflows/w', reply(404, { message: 'Not Found' }))
      .on('GET /api/v1/workflows', page([]), { times: 2 });
    await user.register('having', having);
    await user.register('lacking', lacking);

    const { code, stdout, stderr } = await user.run([
      'executions',
      'stats',
      '--workflow',
      'w',
      '--all-instances',
    ]);
    expect(code).toBe(0);
    expect(stdout).toMatch(/^INSTANCE .* TIMELINE\nhaving +w +1 +0 +0% +10ms +10ms +1h ago +·+█·*\n$/);
    expect(stderr).toContain('no workflow with the id or name "w" on lacking');

    const mistyped = await user.run(['health', '--since', 'soon', '--all-instances', '-o', 'json']);
    expect([mistyped.code, mistyped.stdout, mistyped.error.code]).toEqual([2, '', 'usage']);
  });
});

describe('doctor', () => {
  const problems = ({ json }) =>
    json.filter(({ status }) => status !== 'ok').map(({ check, status }) => [check, status]);

  test('says that nothing is set up', async () => {
    const result = await createUser().run(['doctor', '-o', 'json']);
    expect([result.code, problems(result)]).toEqual([1, [['instances', 'failed']]]);
  });

  test('finds an open registry, a broken trigger file, a narrow key and a refused one', async () => {
    const user = createUser();
    const [narrow, refused] = [await createStub(), await createStub()];
    narrow
      .on('GET /api/v1/workflows', page([]))
      .on('GET /', reply(404))
      .on('GET /api/v1/docs/swagger-ui-init.js', reply(404))
      .on('GET /api/v1/openapi.yml', reply(200, 'paths: {}'))
      .on('GET /api/v1/discover', { data: { scopes: ['workflow:list'] } });
    refused.on('GET /api/v1/workflows', reply(401, { message: 'unauthorized' }));
    await user.register('narrow', narrow);
    await user.register('refused', refused);
    chmodSync(join(user.home, 'instances.json'), 0o644);
    writeFileSync(join(user.home, 'triggers.yaml'), 'sources: 7', { mode: 0o600 });

    const result = await user.run(['doctor', '-o', 'json']);
    expect([result.code, problems(result)]).toEqual([
      1,
      [
        ['file modes', 'failed'],
        ['triggers', 'failed'],
        ['scopes', 'warning'],
        ['connection', 'failed'],
      ],
    ]);
    expect(result.stdout).toContain('The key lacks workflow:read');
    expect(result.stdout).not.toContain(narrow.key);
  });
});
