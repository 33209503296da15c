import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startConsole } from '../console/support.ts';
import { connect } from '../mcp/client.ts';
import { createUser, root } from '../support/cli.ts';
import { faults, faultyProxy, nth } from '../support/faulty-proxy.ts';
import { newest, useN8n } from '../support/n8n.ts';
import { reply } from '../support/stub.ts';
import { uniqueName } from '../support/workflows.ts';
import { answering, writeCommands } from '../support/write-commands.ts';

const isWrite = (route) => !/^(GET|OPTIONS) /.test(route);
const withoutIds = (route) => route.replace(/\/(\d+|[A-Za-z0-9]{16}|w-\w+|[\da-f-]{36})(?=\/|$)/g, '/ID');
const times = (route, seen) => seen.filter((other) => other === route).length;

/** The first read of each route fails, and its first and last write fail in each way. */
const trialsOf = (seen) =>
  [...new Set(seen)].flatMap((route) =>
    isWrite(route)
      ? [...new Set([1, times(route, seen)])].flatMap((position) =>
          ['lostReply', 'gatewayPage', 'startingPage'].map((fault) => ({ route, position, fault })),
        )
      : [{ route, position: 1, fault: 'serverFault' }],
  );

describe('with a faulty proxy before real n8n', () => {
  const n8n = useN8n(newest);
  const named = async (name) => (await n8n.api('GET', `/workflows?limit=250&name=${name}`)).data;

  /** A user whose every call is checked for a stack trace and for the key. */
  async function setUp() {
    const proxy = await faultyProxy(n8n);
    const user = createUser();
    await user.register('prod', proxy);
    async function run(args, options) {
      const result = await user.run([...args, '-o', 'json'], options);
      expect(result.stdout + result.stderr).not.toMatch(/\n\s+at |Unexpected error/);
      expect(result.stdout + result.stderr).not.toContain(n8n.key.slice(-20));
      return result;
    }
    return { proxy, user, run };
  }

  const timeoutFor = (fault) => (fault === 'stall' ? ['--timeout', '4s'] : []);

  test.each(['reset', 'cutBody', 'rateLimit', 'gatewayPage'])(
    'a read rides out one %s, and fails on many',
    async (fault) => {
      const { proxy, run } = await setUp();
      proxy.failWhen(nth(/^GET/), faults[fault]);
      expect((await run(['workflows', 'list'])).code).toBe(0);
      proxy.failWhen(() => true, faults[fault]);
      expect(await run(['workflows', 'list'])).toMatchObject({ code: 6, stdout: '' });
    },
  );

  test.each([
    ['reset', 7, 0],
    ['stall', 7, 0],
    ['gatewayPage', 7, 0],
    ['rateLimit', 6, 0],
    ['startingPage', 6, 0],
    ['lostReply', 7, 1],
    ['cutBody', 7, 1],
    ['unmarkedCut', 7, 1],
    ['lateGatewayPage', 7, 1],
  ])('a create that meets %s exits %i, and is sent once', async (fault, code, stored) => {
    const { proxy, run } = await setUp();
    const name = uniqueName('create');
    proxy.failWhen(isWrite, faults[fault]);
    const result = await run(['workflows', 'create', '-f', '-', '--publish', ...timeoutFor(fault)], {
      stdin: JSON.stringify(answering(name, 'v0')),
    });
    expect([result.code, result.stdout, proxy.seen.filter(isWrite).length]).toEqual([code, '', 1]);
    expect((await named(name)).map(({ active }) => active)).toEqual(Array(stored).fill(false));
  });

  describe.each(Object.entries(writeCommands(n8n)))('%s', (_, prepare) => {
    test('is never a false success and repeats no write, whichever request fails', async () => {
      const { proxy, user, run } = await setUp();
      async function attempt(spoils, fault) {
        proxy.heal();
        const { args, isDone } = await prepare(user, uniqueName('w'));
        proxy.failWhen(spoils, faults[fault]);
        const result = await run(args);
        return { ...result, seen: proxy.seen.map(withoutIds), args, isDone };
      }
      const clean = await attempt(() => false);
      expect([clean.code, await clean.isDone()], clean.stderr).toEqual([0, true]);

      for (const { route, position, fault } of trialsOf(clean.seen)) {
        const isIt = nth({ test: (other) => withoutIds(other) === route }, position);
        const { code, stdout, stderr, seen, args, isDone } = await attempt(isIt, fault);
        const where = `${fault} at ${route} (${position}): ${stdout}${stderr}`;
        if (code === 0) expect.soft(await isDone(), where).toBe(true);
        else if (fault === 'lostReply') expect.soft(code, where).toBe(7);
        if (isWrite(route))
          expect.soft(times(route, seen), where).toBeLessThanOrEqual(times(route, clean.seen));
        if (/run the command again/.test(stderr))
          expect.soft([(await run(args)).code, await isDone()], `again after ${where}`).toEqual([0, true]);
      }
    });
  });

  test('a lost reply over MCP is an error that says the outcome is unknown', async () => {
    const { proxy, user } = await setUp();
    const mcp = await connect(user, ['--toolsets', 'all']);
    const name = uniqueName('mcp');
    proxy.failWhen(isWrite, faults.lostReply);
    expect(await mcp.error('n8n_tags_create', { name })).toMatchObject({ code: 'outcome_unknown' });
    expect(proxy.seen.filter(isWrite).length).toBe(1);
    expect(await mcp.ok('n8n_tags_list')).toContainEqual(expect.objectContaining({ name }));
  });

  test('a lost reply at any step of update --publish or delete is no success, and running it again finishes', async () => {
    const { proxy, user, run } = await setUp();
    for (const step of [1, 2]) {
      const name = uniqueName('steps');
      await user.json([
        'workflows',
        'create',
        '-f',
        user.write('flow.json', answering(name, 'v0')),
        '--publish',
      ]);
      const update = [
        'workflows',
        'update',
        name,
        '-f',
        user.write('flow.json', answering(name, 'v1')),
        '--publish',
      ];
      proxy.failWhen(nth(/^(POST|PUT|DELETE) /, step), faults.lostReply);
      expect([(await run(update)).code, proxy.seen.filter(isWrite).length]).toEqual([7, step]);
      expect((await run(update)).code).toBe(0);
      const [{ versionId, activeVersionId, nodes }] = await named(name);
      expect([activeVersionId, JSON.stringify(nodes)]).toEqual([versionId, expect.stringContaining('v1')]);

      proxy.failWhen(nth(/^(POST|PUT|DELETE) /, step), faults.reset);
      expect((await run(['workflows', 'delete', name, '--yes'])).code).toBe(7);
      expect((await run(['workflows', 'delete', name, '--yes'])).code).toBe(0);
    }
  });

  test('a run whose reply is lost still reports its execution, and one that never arrived is unknown', async () => {
    const { proxy, user, run } = await setUp();
    const name = uniqueName('run');
    const { id } = await user.json([
      'workflows',
      'create',
      '-f',
      user.write('flow.json', answering(name, 'v0')),
      '--publish',
    ]);
    const outcomes = [];
    for (const fault of ['lostReply', 'lateGatewayPage', 'gatewayPage', 'startingPage']) {
      proxy.failWhen(isWrite, faults[fault]);
      outcomes.push([(await run(['workflows', 'run', id])).code, proxy.seen.filter(isWrite).length]);
    }
    expect(outcomes).toEqual([
      [0, 1],
      [0, 1],
      [7, 1],
      [6, 1],
    ]);
    expect((await n8n.api('GET', `/executions?workflowId=${id}`)).data.length).toBe(2);

    proxy.failWhen((route) => proxy.seen.some(isWrite) && !isWrite(route), faults.reset);
    const blind = await run(['workflows', 'run', id, '--wait-timeout', '2s']);
    expect([blind.code, blind.json.status]).toEqual([7, 'unknown']);
  });

  test('the copy of a draft run is removed even if the reply to its creation is lost', async () => {
    const { proxy, user, run } = await setUp();
    const { id } = await user.json([
      'workflows',
      'create',
      '-f',
      user.write('flow.json', answering(uniqueName('draft'), 'v0')),
    ]);
    proxy.failWhen(nth(/^POST /), faults.lostReply);
    expect((await run(['workflows', 'run', id, '--draft'])).code).toBe(7);
    expect(await named('temporary')).toEqual([]);
  });

  test('an apply that a crash of n8n cuts short says so, and finishes after the restart', async () => {
    const { proxy, user, run } = await setUp();
    const prefix = uniqueName('apply');
    const names = Array.from({ length: 6 }, (_, n) => `${prefix}-${n}`);
    for (const name of names) user.write(`flows/${name}.json`, answering(name, 'v0'));

    proxy.failWhen(nth(/^POST /, 3), async (pass, response) => {
      await pass();
      process.kill(-n8n.pid, 'SIGKILL');
      response.destroy();
    });
    const cut = await run(['workflows', 'apply', '--dir', 'flows']);
    expect([cut.code, cut.stdout + cut.stderr]).toEqual([7, expect.stringContaining(names[0])]);

    await expect
      .poll(
        () =>
          fetch(n8n.url).then(
            () => 'up',
            () => 'down',
          ),
        { timeout: 30_000 },
      )
      .toBe('down');
    await n8n.restart();
    expect((await run(['workflows', 'apply', '--dir', 'flows'])).code).toBe(0);
    expect((await named(prefix)).map(({ name }) => name).sort()).toEqual(names);
  });

  test('a snapshot that 0.1.0 took brings its workflow back whole', async () => {
    // The registry names n8n.example.com, which this n8n stands in for as the proxy.
    const user = createUser({ CI_KEY: n8n.key, HTTP_PROXY: n8n.url });
    cpSync(join(root, 'test/fixtures/home-1'), user.home, { recursive: true });
    const folder = join(user.home, 'state/snapshots/f93721bb990f37f2/YtuCBgkrtDUno1mZ');
    const { workflow } = JSON.parse(readFileSync(join(folder, readdirSync(folder)[0]), 'utf8'));
    const { id } = await user.json(['workflows', 'undo', workflow.id]);
    const { name, description, nodes, connections, settings, pinData } = workflow;
    const whole = { name, description, nodes, connections, settings, pinData, tags: [{ name: 'stored' }] };
    expect(await n8n.api('GET', `/workflows/${id}`)).toMatchObject(whole);
  });

  test('the key is in no output and in no file but the registry', async () => {
    const { proxy, user, run } = await setUp();
    const name = uniqueName('secret');
    const triggers = {
      sources: [
        {
          id: 'go',
          kind: 'schedule',
          every: '6h',
          sink: { kind: 'workflow', instance: 'prod', workflow: name },
        },
        { id: 'tell', kind: 'procedure', every: '6h', command: 'cat instances.json' },
      ],
    };
    user.write('../home/triggers.yaml', triggers);
    const calls = [
      ['instances', 'show'],
      ['instances', 'test'],
      ['workflows', 'create', '-f', user.write('flow.json', answering(name, 'v0')), '--publish'],
      ['workflows', 'edit', name, '--rename-node', 'Answer=Reply', '--publish'],
      ['workflows', 'run', name],
      ['workflows', 'pull', '--dir', 'pulled'],
      ['backup', '--out', 'backup'],
      ['trigger', 'run', 'go'],
      ['executions', 'list'],
    ];
    for (const call of calls) expect((await run([...call, '-v'])).code, call.join(' ')).toBe(0);
    expect((await run(['trigger', 'run', 'tell'])).json.output).toContain('masked');
    const mcp = await connect(user, ['--toolsets', 'all']);
    const page = await startConsole(user);
    onTestFinished(page.stop);
    async function sweep() {
      const said = [
        (await mcp.call('n8n_instances_list')).text,
        (await mcp.call('n8n_workflows_list')).text,
        (await page.send('POST', '/api/instances/list')).text,
        (await page.send('POST', '/api/instances/test', { body: { alias: 'prod' } })).text,
        (await page.send('POST', '/run/go')).text,
        (await page.send('GET', '/state')).text,
        page.output.stderr,
      ];
      for (const call of [['doctor'], ['health'], ['trigger', 'history']]) await run([...call, '-v']);
      expect(said.join()).not.toContain(n8n.key.slice(-20));
      return said.join();
    }
    await sweep();

    // A gateway's error page may repeat the headers of the request.
    proxy.failWhen(() => true, reply(400, { message: `Refused x-n8n-api-key: ${n8n.key}` }));
    for (const call of calls.slice(1)) expect((await run([...call, '-v'])).code, call.join(' ')).not.toBe(0);
    expect(await sweep()).toContain(`masked:${n8n.key.slice(-4)}`);

    const files = readdirSync(user.env.HOME, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    const holders = files.filter((file) =>
      readFileSync(join(file.parentPath, file.name)).includes(n8n.key.slice(-20)),
    );
    expect([files.length > 5, holders.map((file) => file.name)]).toEqual([true, ['instances.json']]);
  });
});
