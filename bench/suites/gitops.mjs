import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cleanEnv, compare, n8nctl, root, sandbox, scratch, target } from '../harness.mjs';

/** About 10 KB, as a real one is: a trigger, then Set and Code nodes in a row. */
function generated(number) {
  const code = Array.from(
    { length: 12 },
    (_, line) => `const total${line} = $json.price * ${number + line};`,
  );
  const field = (name) => ({
    id: randomUUID(),
    name,
    value: `={{ $json.${name} ?? 'none' }}`,
    type: 'string',
  });
  const assignments = () => ({ assignments: ['customer', 'order', 'amount', 'region'].map(field) });
  const nodes = Array.from({ length: 14 }, (_, index) => ({
    id: randomUUID(),
    name: `Step ${index}`,
    position: [index * 220, 0],
    ...(index === 0
      ? { type: 'n8n-nodes-base.manualTrigger', typeVersion: 1, parameters: {} }
      : index % 3 === 0
        ? {
            type: 'n8n-nodes-base.code',
            typeVersion: 2,
            parameters: { jsCode: `${code.join('\n')}\nreturn items;` },
          }
        : {
            type: 'n8n-nodes-base.set',
            typeVersion: 3.4,
            parameters: { assignments: assignments(), options: {} },
          }),
  }));
  const links = nodes
    .slice(1)
    .map((next, index) => [`Step ${index}`, { main: [[{ node: next.name, type: 'main', index: 0 }]] }]);
  return {
    name: `Workflow ${number}`,
    nodes,
    connections: Object.fromEntries(links),
    settings: { executionOrder: 'v1' },
  };
}

function userOf(n8n, cwd) {
  const env = cleanEnv(n8n.env);
  const command = (name, ...args) => ({ name, argv: [...n8nctl, ...args], env, cwd });
  function json(...args) {
    const options = { env, cwd, encoding: 'utf8', maxBuffer: 2 ** 28 };
    const { status, stdout, stderr } = spawnSync(n8nctl[0], [n8nctl[1], ...args, '-o', 'json'], options);
    if (status > 1 || !stdout)
      throw new Error(`n8nctl ${args.join(' ')} exited ${status}: ${stderr.slice(-2000)}`);
    return JSON.parse(stdout);
  }
  function register(alias, { url, key }) {
    env.OTHER_KEY = key;
    json('instances', 'add', alias, '--url', url, '--api-key-env', 'OTHER_KEY');
  }
  return { env, cwd, command, json, register };
}

/** A bare Node process that does one of the jobs in gitops-floor.cjs. */
const floor = (name, { env, cwd }, ...args) => ({
  name: `floor: ${name}`,
  argv: [process.execPath, join(root, 'bench/gitops-floor.cjs'), ...args],
  env,
  cwd,
});

const remover = (path) => () => rmSync(path, { recursive: true, force: true });

/** The contender with no state from earlier runs, as on a CI runner, and without these files. */
function onNewMachine(contender, ...files) {
  const home = scratch();
  const paths = [home, ...files.map((file) => join(contender.cwd, file))];
  const before = () => Promise.all(paths.map((path) => remover(path)()));
  return { ...contender, env: { ...contender.env, N8NCTL_HOME: home }, before };
}

async function timeWrites(source, empty, amount) {
  const cwd = scratch();
  const [from, to] = [userOf(source, cwd), userOf(empty, cwd)];
  from.json('workflows', 'pull', '--dir', 'flows');
  from.json('backup', '--out', 'backup');
  from.register('target', empty);
  const names = Array.from({ length: amount }, (_, number) => `Workflow ${number}`);
  async function clear() {
    remover(join(cwd, 'flows/n8nctl.lock'))();
    for (const { id } of (await empty.api('GET', '/workflows')).data)
      await empty.api('DELETE', `/workflows/${id}`);
  }
  const creating = [
    floor('creates each', to, 'create', 'flows'),
    to.command('apply', 'workflows', 'apply', '--dir', 'flows'),
    to.command('restore', 'restore', '--in', 'backup'),
    from.command('sync', 'workflows', 'sync', ...names, '--to', 'target'),
  ].map((contender) => ({ ...contender, before: clear }));
  await compare(`${amount} new workflows`, creating, { runs: 3 });

  const stored = (await empty.api('GET', '/workflows')).data;
  function editFiles() {
    for (const name of readdirSync(join(cwd, 'flows')).filter((file) => file.endsWith('.json'))) {
      const path = join(cwd, 'flows', name);
      writeFileSync(path, readFileSync(path, 'utf8').replace('price * ', 'price * 1'));
    }
  }
  const ids = names.map((name) => stored.find((workflow) => workflow.name === name).id);
  const updating = [
    floor('reads and updates each', to, 'update', ...ids),
    to.command('apply', 'workflows', 'apply', '--dir', 'flows', '--force'),
  ].map((contender) => ({ ...contender, before: editFiles }));
  await compare(`${amount} edited workflows`, updating, { runs: 3 });
}

async function timeFirstReads(n8n, amount) {
  const user = userOf(n8n, scratch());
  const { command, json, cwd } = user;
  await compare(
    `${amount} workflows, read for the first time`,
    [
      onNewMachine(floor('fetches and saves each', user, 'save', 'plain'), 'plain'),
      onNewMachine(command('pull', 'workflows', 'pull', '--dir', 'flows'), 'flows'),
      onNewMachine(command('backup', 'backup', '--out', 'backup'), 'backup'),
    ],
    { runs: 3 },
  );
  cpSync(join(cwd, 'flows'), join(cwd, 'json'), { recursive: true });
  json('workflows', 'convert', 'flows', '--to', 'yaml');
  const apply = ['workflows', 'apply', '--dir', 'flows'];
  await compare(
    `${amount} YAML files that have not changed`,
    [
      floor('lists them', user, 'list'),
      command('apply', ...apply),
      onNewMachine(command('apply, from a fresh CI checkout', ...apply)),
    ],
    { runs: 3 },
  );
  const converting = (contender, from) => {
    const { before, ...rest } = onNewMachine(contender, 'work');
    const copy = () => cpSync(join(cwd, from), join(cwd, 'work'), { recursive: true });
    return { ...rest, before: () => before().then(copy) };
  };
  for (const [from, format] of [
    ['json', 'yaml'],
    ['flows', 'json'],
  ]) {
    const contenders = [
      floor('the yaml library converts each', user, 'convert', 'work'),
      command('convert', 'workflows', 'convert', 'work', '--to', format),
    ].map((contender) => converting(contender, from));
    await compare(`${amount} files to ${format.toUpperCase()}`, contenders, { runs: 3 });
  }
}

async function timeRepeats(source, other, amount) {
  const user = userOf(source, scratch());
  const { command, json, register } = user;
  json('workflows', 'pull', '--dir', 'json');
  const apply = ['workflows', 'apply', '--dir', 'json'];
  const diff = ['workflows', 'diff', '--dir', 'json', '--exit-code'];
  const [list, pull, applied, fresh] = await compare(
    `${amount} workflows that have not changed`,
    [
      floor('lists them', user, 'list'),
      command('pull', 'workflows', 'pull', '--dir', 'json'),
      command('apply', ...apply),
      onNewMachine(command('apply, from a fresh CI checkout', ...apply)),
      onNewMachine(command('diff --dir, from a fresh CI checkout', ...diff)),
      command('backup', 'backup', '--out', 'backup'),
      command('restore', 'restore', '--in', 'backup'),
    ],
    { runs: 7 },
  );
  const held = {
    'a repeated pull': pull,
    'a no-op apply': applied,
    'a no-op apply from a fresh checkout': fresh,
  };
  // With fewer, the start of the process outweighs the list.
  for (const [name, ms] of amount >= 1000 ? Object.entries(held) : [])
    target(`${name}, in times the list`, ms / list, { atMost: 2 });

  register('target', other);
  const [{ id }] = (await source.api('GET', '/workflows?limit=1')).data;
  const edit = () => json('workflows', 'update', id, '--set', `description=${randomUUID()}`);
  await compare(
    `One edited workflow among ${amount}`,
    [
      floor('reads and updates it', user, 'update', id),
      command('undo', 'workflows', 'undo', id),
      command('sync', 'workflows', 'sync', id, '--to', 'target', '--force'),
    ].map((contender) => ({ ...contender, before: edit })),
    { runs: 3 },
  );
}

/** The workflows of a backup, with each one's own id replaced by the name of its file. */
function backupContent(folder) {
  const manifest = JSON.parse(readFileSync(join(folder, 'manifest.json'), 'utf8'));
  const read = (name) => readFileSync(join(folder, manifest.folder, name), 'utf8');
  const names = Object.keys(manifest.files);
  const ids = new Map(names.map((name) => [JSON.parse(read(name)).id, name]));
  return new Map(
    names.map((name) => [name, read(name).replace(/\b[A-Za-z\d]{16}\b/g, (word) => ids.get(word) ?? word)]),
  );
}

/** The workflows are only ever created unpublished, and never run. */
function checkRoundTrips(corpus) {
  const cwd = scratch();
  const clean = join(existsSync(join(corpus, 'dev')) ? join(corpus, 'dev') : corpus, 'clean');
  cpSync(clean, join(cwd, 'given'), { recursive: true });
  const [source, empty] = [userOf(sandbox(), cwd), userOf(sandbox(), cwd)];
  const writes = (user, ...args) => user.json(...args).changes.length;

  const { changes } = source.json('workflows', 'apply', '--dir', 'given', '--no-validate');
  const stored = changes.filter(({ status }) => status === 'done').length;
  console.log(
    `\nRound trips of ${stored} public workflows (n8n refused ${changes.length - stored} of ${readdirSync(clean).length})`,
  );
  target(
    'writes of a second apply of the given files',
    writes(source, 'workflows', 'apply', '--dir', 'given', '--dry-run') - (changes.length - stored),
    { atMost: 0 },
  );
  for (const layout of [
    ['--format', 'json'],
    ['--format', 'yaml', '--side-files'],
  ]) {
    source.json('workflows', 'pull', '--dir', layout[1], ...layout);
    target(
      `writes of an apply after pull ${layout.join(' ')}`,
      writes(source, 'workflows', 'apply', '--dir', layout[1]),
      { atMost: 0 },
    );
  }
  source.json('backup', '--out', 'first');
  empty.json('restore', '--in', 'first');
  empty.json('backup', '--out', 'second');
  const [first, second] = [backupContent(join(cwd, 'first')), backupContent(join(cwd, 'second'))];
  const differing = [...new Set([...first.keys(), ...second.keys()])].filter(
    (name) => first.get(name) !== second.get(name),
  );
  target('files that differ after backup, restore and backup', differing.length, { atMost: 0 });
  target('writes of a second restore', writes(empty, 'restore', '--in', 'first'), { atMost: 0 });
}

export async function run({ corpus }) {
  const [source, other] = [sandbox(), sandbox()];
  const stages = [
    [2, (amount) => timeWrites(source, other, amount)],
    [10, (amount) => timeFirstReads(source, amount)],
    [20, (amount) => timeWrites(source, other, amount)],
    [100, (amount) => timeFirstReads(source, amount)],
    [100, (amount) => timeRepeats(source, other, amount)],
    [1000, (amount) => timeRepeats(source, other, amount)],
  ];
  let stored = 0;
  for (const [amount, time] of stages) {
    while (stored < amount) await source.api('POST', '/workflows', generated(stored++));
    await time(amount);
  }
  if (corpus) checkRoundTrips(corpus);
}
