import { describe, expect, test } from 'vitest';
import { createUser } from '../support/cli.ts';
import { page, reply } from '../support/stub.ts';
import { node, schedule, webhook } from '../support/workflows.ts';
import { ago, failedRun, historyServer, hours, minutes, published, run } from './server.ts';

const health = (stub, ...flags) => createUser(stub.env).run(['health', '-o', 'json', ...flags]);
const hourly = () => [schedule({ field: 'hours' })];
const range = (length) => Array.from({ length }, (_, index) => index);

/** The server, for a case in which health takes a second look at the one workflow. */
async function suspecting(workflow, executions) {
  const stub = await historyServer({ workflows: [workflow], executions });
  return stub.on(`GET /api/v1/workflows/${workflow.id}`, workflow);
}

describe('schedules', () => {
  test('one that ran twice each period is doubled', async () => {
    const runs = [3, 2, 1].flatMap((n) => [
      run('w', n * hours - 30 * minutes),
      run('w', n * hours - 30 * minutes - 20_000),
    ]);
    const { code, json } = await health(await suspecting(published('w', hourly()), runs));
    expect([code, json]).toMatchObject([
      1,
      [{ kind: 'schedule', cause: 'Doubled. It has run 2 times every 1h, and not once.' }],
    ]);
  });

  test.each([
    ['its runs are not saved', { saveDataSuccessExecution: 'none' }, [run('other', 9 * hours)]],
    ['this instance may not save successful runs', {}, [failedRun('other', 48 * hours, 'x')]],
    ['no execution from that long ago is kept', {}, [run('other', 5 * minutes)]],
  ])('silence is no finding where %s', async (reason, settings, executions) => {
    const { code, json, stderr } = await health(
      await suspecting(published('w', hourly(), settings), executions),
    );
    expect([code, json]).toEqual([0, []]);
    expect(stderr).toContain(`Cannot tell whether the schedule of "w" runs: ${reason}.`);
  });

  test('--strict makes a finding of what cannot be told', async () => {
    const stub = await suspecting(published('w', hourly(), { saveDataSuccessExecution: 'none' }), []);
    expect(await health(stub, '--strict').then(({ code, json }) => [code, json])).toMatchObject([
      1,
      [{ kind: 'unknown' }],
    ]);
  });

  test('an old workflow that has just been published is not overdue', async () => {
    const workflow = published('w', hourly());
    workflow.activeVersion.workflowPublishHistory.push({ event: 'activated', createdAt: ago(10 * minutes) });
    const { json, stderr } = await health(await suspecting(workflow, [run('w', 48 * hours)]));
    expect([json, stderr]).toEqual([[], '']);
  });

  test('on 1.x, one that n8nctl has just switched on again is not overdue', async () => {
    const { activeVersion: _, ...live } = published('w', hourly());
    const off = { ...live, active: false, activeVersionId: null };
    const stub = await historyServer({
      workflows: [live],
      unlisted: null,
      executions: [run('w', 48 * hours)],
    });
    let current = live;
    const answer = (request, response) => reply(200, current)(request, response);
    stub.on('GET /api/v1/workflows/w', answer, { times: Infinity });
    stub.on('GET /api/v1/docs/swagger-ui-init.js', reply(404)).on('GET /api/v1/openapi.yml', reply(404));
    stub.on('POST /api/v1/workflows/w/activate', (request, response) => {
      current = live;
      answer(request, response);
    });
    const user = createUser(stub.env);
    const findings = async () => (await user.run(['health', '--ignore', 'stuck', '-o', 'json'])).json;

    expect(await findings()).toMatchObject([{ hint: expect.stringContaining('switched on again') }]);
    current = off;
    await user.json(['workflows', 'publish', 'w', '--no-validate']);
    expect(await findings()).toEqual([]);
  });

  test('its last run is found behind any number of webhook runs', async () => {
    const busy = range(600).map((index) => run('w', 20 * minutes - index, { mode: 'webhook' }));
    const stub = await historyServer({
      workflows: [published('w', hourly())],
      executions: [run('w', 30 * minutes), ...busy],
    });
    expect((await health(stub)).json).toEqual([]);
  });

  test('one that never ran is overdue, however busy the others are', async () => {
    const busy = range(600).map((index) => run('other', 20 * minutes - index));
    const { json } = await health(
      await suspecting(published('w', hourly()), [run('other', 3 * hours), ...busy]),
    );
    expect(json).toMatchObject([
      { cause: expect.stringMatching(/^Overdue. It has not run for at least 3h/) },
    ]);
  });

  test("it is judged by the server's clock", async () => {
    const headers = { date: new Date(ago(5 * hours)).toUTCString() };
    const stub = await historyServer({
      workflows: [published('w', hourly())],
      executions: [run('w', 5.5 * hours)],
      headers,
    });
    expect((await health(stub)).json).toEqual([]);
  });
});

test('requests grow with pages, not with executions or schedules', async () => {
  const workflows = range(100).map((index) => published(`w${index}`, hourly()));
  const executions = range(10).flatMap((hour) =>
    workflows.map(({ id }) =>
      failedRun(id, (9.5 - hour) * hours, `Item ${hour} is bad`, { mode: 'trigger' }),
    ),
  );
  const stub = await historyServer({ workflows, executions });
  const { json } = await health(stub);
  expect(json.map(({ count }) => count)).toEqual(workflows.map(() => 10));
  expect(stub.requests.length).toBeLessThan(40);
});

test('a failure counts by when it ended, and not at all if it is a trial or made good', async () => {
  const stub = await historyServer({
    executions: [
      failedRun('late', 72 * hours, 'after a wait', { stoppedAt: ago(hours) }),
      failedRun('old', 48 * hours, 'long ago'),
      failedRun('trial', hours, 'from the editor', { mode: 'manual' }),
      failedRun('mended', hours, 'retried', { retrySuccessId: '9' }),
      run('crash', hours, { status: 'crashed' }),
      run('stopped', hours, { status: 'canceled' }),
    ],
  });
  stub.on('GET /api/v1/executions/1', stub.stored.at(-1));
  expect((await health(stub)).json.map(({ workflow }) => workflow)).toEqual(['crash', 'late']);
});

test('a run that was not resumed is stuck, and one that still has to wait is not', async () => {
  const waiting = (id, waitTill) => run(id, 3 * hours, { status: 'waiting', waitTill });
  const stub = await historyServer({
    executions: [waiting('forgotten', ago(hours)), waiting('patient', ago(-hours))],
  });
  expect((await health(stub)).json).toMatchObject([
    { kind: 'stuck', workflow: 'forgotten', executionId: '1' },
  ]);
});

test('a queue that n8n does not list is found by its ids', async () => {
  const queued = (ageMs) => ({ workflowId: 'w', status: 'new', startedAt: null, createdAt: ago(ageMs) });
  const stub = await historyServer({
    executions: [run('w', 4 * hours)],
    unlisted: [queued(3 * hours), queued(2 * hours), queued(minutes)],
  });
  expect((await health(stub)).json).toMatchObject([{ kind: 'stuck', count: 2, executionId: '3' }]);
});

test('a dead reference counts in an unpublished workflow, but not in an archived one or with --published', async () => {
  const off = (id, errorWorkflow, more) => ({
    ...published(id, [], { errorWorkflow }),
    active: false,
    activeVersionId: null,
    activeVersion: null,
    ...more,
  });
  const workflows = [off('draft', 'gone'), off('shelved', 'gone', { isArchived: true })];
  const stub = await historyServer({ workflows, unlisted: null });
  stub.on('GET /api/v1/workflows/gone', reply(404, { message: 'Not Found' }));
  expect((await health(stub, '--ignore', 'stuck')).json).toMatchObject([
    { kind: 'reference', workflow: 'draft', cause: 'The error workflow gone is missing.' },
  ]);
  expect((await health(stub, '--ignore', 'stuck', '--published')).json).toEqual([]);
});

test('a table id that n8n refuses by its form is a dead reference', async () => {
  const dataTableId = { __rl: true, mode: 'id', value: 'REPLACE_ME' };
  const stub = await historyServer({
    workflows: [published('w', [webhook('in'), node('Save', 'dataTable', 1, { dataTableId })])],
    unlisted: null,
  });
  stub
    .on('GET /api/v1/data-tables', page([]))
    .on('GET /api/v1/data-tables/REPLACE_ME', reply(400, { message: 'must match format "nanoid"' }));
  expect((await health(stub, '--ignore', 'stuck,webhook')).json).toMatchObject([
    { kind: 'reference', node: 'Save', cause: 'The data table REPLACE_ME is missing.' },
  ]);
});

test('what a gateway or a narrow key hides is no finding', async () => {
  const credentials = { httpHeaderAuth: { id: 'c1', name: 'Token' } };
  const stub = await historyServer({
    workflows: [published('w', [webhook('in'), node('Ask', 'httpRequest', 4.2, {}, { credentials })])],
  });
  stub
    .on('OPTIONS /webhook/in', reply(403))
    .on('GET /api/v1/credentials', reply(403, { message: 'Forbidden' }));
  const { code, stderr } = await health(stub);
  expect(code).toBe(0);
  expect(stderr).toMatch(/Cannot tell whether n8n serves 1 webhook/);
  expect(stderr).toMatch(/Cannot tell whether the credentials are in place/);
});

test('a key that cannot list workflows is an error, not a clean bill', async () => {
  const stub = await historyServer({ workflows: null });
  stub.on('GET /api/v1/workflows', reply(403, { message: 'Forbidden' }));
  expect((await health(stub, '--ignore', 'stuck')).code).toBe(5);
});

test('a key that is about to expire is a finding, and hostile names stay text', async () => {
  const stub = await historyServer({ executions: [failedRun('a\x1b[2Jb', hours, 'line\nbreak')] });
  const claims = Buffer.from(JSON.stringify({ exp: Date.now() / 1000 + 3.5 * 86_400 })).toString('base64url');
  const { stdout } = await createUser({ ...stub.env, N8N_API_KEY: `head.${claims}.signature` }).run([
    'health',
  ]);
  expect(stdout).toContain('The API key expires in 3d');
  expect(stdout).toContain('a\\u001b[2Jb › Step');
  expect(stdout).toContain('line break');
});
