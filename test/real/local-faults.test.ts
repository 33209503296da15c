import { spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { tryParseJson } from '../../src/core/json.ts';
import { createUser, root, scratch } from '../support/cli.ts';
import { newest, useN8n } from '../support/n8n.ts';
import { chain, node, uniqueName, webhook } from '../support/workflows.ts';

const coded = (name, value) =>
  chain(name, [
    webhook(name),
    node('Code', 'code', 2, { jsCode: `const value = '${value}';\nreturn [{ value }];` }),
  ]);

const withoutTimes = (text) => text.replace(/\d{4}-?\d\d-?\d\dT[\d:.]+Z/g, 'TIME');
const isDraft = (path) => /\.n8nctl-.*\.tmp$/.test(path);
const isLock = (path) => /(?<!n8nctl)\.lock(\/|$)|\/(lock|processes)\b/.test(path);

function filesOf({ env }) {
  const entries = readdirSync(env.HOME, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return new Map(paths.map((path) => [relative(env.HOME, path), readFileSync(path, 'latin1')]));
}

/** The files that people see and keep. */
const keptFiles = (user) =>
  Object.fromEntries(
    [...filesOf(user)]
      .filter(([path]) => !isDraft(path) && !path.startsWith('home/state/'))
      .map((entry) => entry.map(withoutTimes)),
  );

/**
 * Runs `line` once to learn its steps on the disk, and then again from the same start for each step, with a kill -9
 * or a full disk there. `outcome` says what a finished job looks like, `reset` puts the server back, and `holds`
 * checks what must be true at any moment.
 */
async function survivesFaults(user, line, { outcome = keptFiles, reset, holds } = {}) {
  const args = line.split(' ');
  const { HOME } = user.env;
  const [start, log] = [scratch(), join(scratch(), 'steps')];
  cpSync(HOME, start, { recursive: true });
  async function attempt(fault, at) {
    await reset?.();
    rmSync(HOME, { recursive: true });
    cpSync(start, HOME, { recursive: true });
    const NODE_OPTIONS = `--require "${join(root, 'test/support/faulty-disk.cjs')}"`;
    const env = { NODE_OPTIONS, FAULT: fault, FAULT_AT: String(at), FAULT_ROOT: HOME, FAULT_LOG: log };
    return user.run(args, { env });
  }

  const [original, before] = [filesOf(user), keptFiles(user)];
  expect(await attempt('none', 0)).toMatchObject({ code: 0 });
  const steps = readFileSync(log, 'utf8').trim().split('\n');
  const changed = [...filesOf(user)].filter(([path, text]) => original.get(path) !== text);
  const unseen = changed.filter(
    ([path]) => !steps.some((step) => step.endsWith(` ${path}`)) && !isLock(path),
  );
  expect([changed.length > 0, unseen], 'faulty-disk.cjs must see every write').toEqual([true, []]);
  const [after, finished] = [keptFiles(user), await outcome(user)];

  const firstLockStep = steps.findIndex((step) => step.startsWith('create') && isLock(step));
  const trials = steps.flatMap((step, index) => {
    if (isLock(step) && index !== firstLockStep) return [];
    // The other steps leave the disk as one of these does.
    const faults = { create: ['kill'], write: ['kill', 'full'], remove: ['kill'] }[step.split(' ')[0]] ?? [];
    return (index === firstLockStep ? ['full'] : faults).map((fault) => ({ fault, step, at: index + 1 }));
  });
  let kills = 0;
  for (const { fault, step, at } of trials) {
    const where = `${fault} at step ${at}, ${step}`;
    const result = await attempt(fault, at);
    if (result.signal === 'SIGKILL') kills++;
    const said = result.stdout + result.stderr;
    expect.soft(said, where).not.toMatch(/\n\s+at |Unexpected error/);
    if (result.code === 0) expect.soft(await outcome(user), where).toEqual(finished);
    else if (fault === 'full') expect.soft(said, where).toContain('the disk is full');

    const sound = outcome === keptFiles ? Object.entries(keptFiles(user)) : [];
    const torn = sound.filter(([path, text]) => text !== before[path] && text !== after[path]);
    const unreadable = [...filesOf(user)].filter(
      ([path, text]) =>
        /(?<!idle)\.json$|n8nctl\.lock$/.test(path) && !/\/data-/.test(path) && !tryParseJson(text),
    );
    expect.soft([...torn, ...unreadable], where).toEqual([]);
    await holds?.(where);

    if (JSON.stringify(await outcome(user)) === JSON.stringify(finished)) continue;
    expect.soft(await user.run(args), `again after ${where}`).toMatchObject({ code: 0 });
    expect.soft(await outcome(user), `again after ${where}`).toEqual(finished);
    expect.soft([...filesOf(user).keys()].filter(isDraft), `again after ${where}`).toEqual([]);
  }
  expect(kills).toBeGreaterThan(0);
}

describe('a kill -9 or a full disk at each step, with no server:', () => {
  const triggers = { sources: [{ id: 'job', kind: 'procedure', every: '6h', command: 'true' }] };
  async function settledUser() {
    const user = createUser();
    await user.register('prod', { url: 'https://n8n.example.com', key: 'a-key-that-must-not-be-lost' });
    await user.json(['alias', 'set', 'ls', 'workflows list']);
    user.write('../home/triggers.yaml', triggers);
    user.write('flows/one.json', coded('one', 'v0'));
    return user;
  }

  test.each([
    'instances add ci --url https://ci.example.com --api-key-env PATH',
    'instances update prod --description changed',
    'instances remove prod',
    'alias set mine health',
    'alias remove ls',
    'trigger init --config new.yaml',
    'agent skill --host claude-code',
    'agent guard --host codex --write',
    'agent guard --host opencode --write',
    'workflows convert flows --side-files',
    'workflows convert flows/one.json --out one.yaml --side-files',
  ])('%s', async (line) => survivesFaults(await settledUser(), line));

  test.each([
    ['agent guard --host claude-code --merge', '.claude/settings.json'],
    ['mcp install --host claude-code', '.mcp.json'],
  ])('%s', async (line, file) => {
    const user = await settledUser();
    user.write(file, { mine: true });
    await survivesFaults(user, line);
  });

  test('workflows convert flows --to yaml', async () => {
    const user = await settledUser();
    // The file is renamed first, so for a moment one.yaml holds JSON, which is YAML too.
    async function outcome() {
      const names = readdirSync(join(user.cwd, 'flows')).filter((name) => !isDraft(name));
      return [names, await user.json(['workflows', 'convert', `flows/${names[0]}`, '--to', 'json'])];
    }
    await survivesFaults(user, 'workflows convert flows --to yaml', { outcome });
  });

  test('workflows fix --write', async () => {
    const user = await settledUser();
    user.write(
      'slip.json',
      chain('slip', [webhook('slip'), node('Fetch', 'httpRequest', 4.2, { url: '{{ $json.url }}' })]),
    );
    await survivesFaults(user, 'workflows fix slip.json --write');
  });

  test('nodes update', async () => {
    const user = await settledUser();
    const description = {
      name: 'mine',
      displayName: 'Mine',
      version: 1,
      inputs: [],
      outputs: [],
      properties: [],
    };
    user.write('mine/package.json', {
      name: 'n8n-nodes-mine',
      version: '1.0.0',
      n8n: { nodes: ['Mine.js'] },
    });
    user.write('mine/Mine.js', `exports.Mine = class { description = ${JSON.stringify(description)} }`);
    const outcome = () => user.json(['nodes', 'search', 'n8n-nodes-mine']).catch(() => []);
    await survivesFaults(user, 'nodes update --from mine', { outcome });
  });

  test('sandbox up leaves no n8n that sandbox down cannot stop', async () => {
    // A stand-in, since each start of the real one takes a quarter of a minute.
    const installed = createUser();
    const standIn = installed.write(
      'n8n/2.8.4/node_modules/n8n/bin/n8n',
      `
      require('node:http').createServer(({ url }, reply) =>
        reply.writeHead(url.startsWith('/api') ? 401 : 200).end('{"data":{"rawApiKey":"key"}}')).listen(process.env.N8N_PORT, '127.0.0.1');
      setTimeout(process.exit, 120_000);`,
    );
    installed.write('n8n/2.8.4/.installed', '');
    const user = createUser({ N8NCTL_CACHE: installed.cwd });
    const running = () =>
      spawnSync('pgrep', ['-f', join(installed.cwd, standIn)], { encoding: 'utf8' }).stdout;
    async function reset() {
      await user.json(['sandbox', 'down']);
      await expect.poll(running, { timeout: 30_000 }).toBe('');
    }
    const outcome = async () => (await user.json(['sandbox', 'status'])).status;
    await survivesFaults(user, 'sandbox up --n8n-version 2.8.4', { reset, outcome });
    await reset();
  });

  test('trigger pause', async () => {
    const user = await settledUser();
    const outcome = async () => (await user.json(['trigger', 'list'])).map((source) => source.paused);
    await survivesFaults(user, 'trigger pause job', { outcome });
  });

  test('trigger run', async () => {
    const user = await settledUser();
    const [first] = [await user.json(['trigger', 'run', 'job'])].flat();
    const history = () => user.json(['trigger', 'history']);
    await survivesFaults(user, 'trigger run job', {
      outcome: async () => (await history()).filter(({ id }) => id !== first.id)[0]?.status,
      holds: async (where) =>
        expect((await history()).at(-1), where).toMatchObject({ id: first.id, status: 'succeeded' }),
    });
  });
});

describe('a kill -9 or a full disk at each step, with real n8n:', () => {
  const n8n = useN8n(newest);
  const listed = async (name = '') => (await n8n.api('GET', `/workflows?name=${name}`)).data;
  const valuesOf = async (name) =>
    (await listed(name)).map((workflow) => /value = '(\w+)'/.exec(JSON.stringify(workflow))[1]);

  /** A user, and a server that holds one workflow with the value v0. */
  async function setUp() {
    for (const { id } of await listed()) await n8n.api('DELETE', `/workflows/${id}`);
    const [user, name] = [createUser(n8n.env), uniqueName('flow')];
    const { id } = await n8n.api('POST', '/workflows', coded(name, 'v0'));
    const store = (value) => n8n.api('PUT', `/workflows/${id}`, coded(name, value));
    return { user, name, id, store };
  }

  test('a first pull', async () =>
    survivesFaults((await setUp()).user, 'workflows pull --dir flows --side-files'));

  test('a later pull', async () => {
    const { user, store } = await setUp();
    await user.json(['workflows', 'pull', '--dir', 'flows', '--side-files']);
    await store('v1');
    await survivesFaults(user, 'workflows pull --dir flows');
  });

  test('a backup over the last one', async () => {
    const { user, store } = await setUp();
    await user.json(['backup', '--out', 'backup']);
    await store('v1');
    const restore = () => user.json(['restore', '--in', 'backup', '--dry-run']);
    await survivesFaults(user, 'backup --out backup', {
      outcome: () => withoutTimes(readFileSync(join(user.cwd, 'backup/manifest.json'), 'utf8')),
      holds: restore,
    });
  });

  test('packages export', async () => {
    const { user, id } = await setUp();
    const isWhole = (bytes) => bytes !== undefined && gunzipSync(Buffer.from(bytes, 'latin1')).length > 0;
    const outcome = () => isWhole(filesOf(user).get('work/flow.n8np'));
    await survivesFaults(user, `packages export ${id} --out flow.n8np`, { outcome });
  });

  test.each(['update', 'apply', 'restore', 'undo'])(
    '%s changes nothing of which it has no snapshot',
    async (verb) => {
      const { user, name, id, store } = await setUp();
      await store('v1');
      if (verb === 'restore') await user.json(['backup', '--out', 'backup']);
      const file = user.write(`flows/${name}.json`, coded(name, 'v1'));
      if (verb === 'undo')
        await user.json(['workflows', 'update', id, '-f', user.write('v0.json', coded(name, 'v0'))]);
      const line = {
        update: `workflows update ${id} -f ${file}`,
        apply: 'workflows apply --dir flows',
        restore: 'restore --in backup',
        undo: `workflows undo ${id}`,
      }[verb];
      const hasSnapshot = () =>
        [...filesOf(user)].some(
          ([path, text]) => /snapshots.*\.json$/.test(path) && text.includes("value = 'v0'"),
        );
      await survivesFaults(user, line, {
        reset: () => store('v0'),
        outcome: () => valuesOf(name),
        holds: async (where) => expect(hasSnapshot() || (await valuesOf(name))[0] === 'v0', where).toBe(true),
      });
    },
  );

  test('a draft run leaves no copy behind', async () => {
    const { user, id } = await setUp();
    await survivesFaults(user, `workflows run ${id} --draft`, { outcome: () => listed('temporary') });
  });

  test('an apply that creates', async () => {
    const { user } = await setUp();
    for (const name of ['new-1', 'new-2']) user.write(`flows/${name}.json`, coded(name, 'v1'));
    const reset = async () =>
      Promise.all((await listed('new-')).map(({ id }) => n8n.api('DELETE', `/workflows/${id}`)));
    await survivesFaults(user, 'workflows apply --dir flows', { reset, outcome: () => valuesOf('new-') });
  });
});
