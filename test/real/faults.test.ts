import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createUser } from '../support/cli.ts';
import { faults, faultyProxy, nth } from '../support/faulty-proxy.ts';
import { newest, useN8n } from '../support/n8n.ts';
import { chain, set, uniqueName, webhook } from '../support/workflows.ts';

const answering = (name, version) =>
  chain(name, [webhook(name, { responseMode: 'lastNode' }), set('Answer', { version })]);
const isWrite = (route) => !/^(GET|OPTIONS) /.test(route);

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

  test('the key is in no output and in no file but the registry', async () => {
    const { user, run } = await setUp();
    const name = uniqueName('secret');
    const triggers = {
      sources: [
        {
          id: 'go',
          kind: 'schedule',
          every: '6h',
          sink: { kind: 'workflow', instance: 'prod', workflow: name },
        },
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
    await run(['doctor', '-v']);
    await run(['health', '-v']);

    const files = readdirSync(user.env.HOME, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    const holders = files.filter((file) =>
      readFileSync(join(file.parentPath, file.name)).includes(n8n.key.slice(-20)),
    );
    expect([files.length > 5, holders.map((file) => file.name)]).toEqual([true, ['instances.json']]);
  });
});
