import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cleanEnv, compare, n8nctl, sandbox, scratch, target } from '../harness.mjs';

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

const listLoop = `
  const headers = { 'x-n8n-api-key': process.env.N8N_API_KEY };
  const page = (url) => new Promise((done) => require('node:http').get(url, { headers }, (reply) =>
    reply.toArray().then((chunks) => done(JSON.parse(Buffer.concat(chunks))))));
  (async () => {
    let cursor = '';
    do {
      const query = cursor && '&cursor=' + encodeURIComponent(cursor);
      cursor = (await page(process.env.N8N_URL + '/api/v1/workflows?limit=250' + query)).nextCursor;
    } while (cursor);
  })();`;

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
  return { env, command, json };
}

async function timeRepeats(n8n, amount, runs) {
  const cwd = scratch();
  const { env, command, json } = userOf(n8n, cwd);
  json('workflows', 'pull', '--dir', 'json');
  json('workflows', 'pull', '--dir', 'yaml', '--format', 'yaml');
  const freshHome = scratch();
  const [floor, pull, apply, fresh] = await compare(
    `${amount} workflows that have not changed`,
    [
      { name: 'a bare HTTP loop lists them', argv: [process.execPath, '-e', listLoop], env },
      command('pull', 'workflows', 'pull', '--dir', 'json'),
      command('apply', 'workflows', 'apply', '--dir', 'json'),
      {
        ...command('apply, from a fresh CI checkout', 'workflows', 'apply', '--dir', 'json'),
        env: { ...env, N8NCTL_HOME: freshHome },
        before: () => rmSync(freshHome, { recursive: true, force: true }),
      },
      command('apply, YAML', 'workflows', 'apply', '--dir', 'yaml'),
      command('diff --dir', 'workflows', 'diff', '--dir', 'json', '--exit-code'),
      command('backup', 'backup', '--out', 'backup'),
      command('restore', 'restore', '--in', 'backup'),
    ],
    { runs },
  );
  return { pull: pull / floor, apply: apply / floor, fresh: fresh / floor };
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

/** Leaves the instance empty. */
async function timeCreation(n8n) {
  const cwd = scratch();
  const workflows = Array.from({ length: 20 }, (_, number) => generated(number));
  mkdirSync(join(cwd, 'new'));
  for (const [index, workflow] of workflows.entries())
    writeFileSync(join(cwd, 'new', `${index}.json`), JSON.stringify(workflow));
  async function clear() {
    rmSync(join(cwd, 'new', 'n8nctl.lock'), { force: true });
    for (const { id } of (await n8n.api('GET', '/workflows')).data)
      await n8n.api('DELETE', `/workflows/${id}`);
  }
  async function createAndRead() {
    for (const workflow of workflows)
      await n8n.api('GET', `/workflows/${(await n8n.api('POST', '/workflows', workflow)).id}`);
  }
  await compare(
    '20 new workflows',
    [
      { name: 'a bare HTTP loop creates and reads back each', run: createAndRead, before: clear },
      { ...userOf(n8n, cwd).command('apply', 'workflows', 'apply', '--dir', 'new'), before: clear },
    ],
    { runs: 3 },
  );
  await clear();
}

export async function run({ corpus }) {
  const n8n = sandbox();
  const fill = async (from, to) => {
    for (let number = from; number < to; number++) await n8n.api('POST', '/workflows', generated(number));
  };
  await timeCreation(n8n);
  await fill(0, 100);
  await timeRepeats(n8n, 100, 5);
  await fill(100, 1000);
  const ratios = await timeRepeats(n8n, 1000, 5);
  target('a repeated pull, in times the list', ratios.pull, { atMost: 2 });
  target('a no-op apply, in times the list', ratios.apply, { atMost: 2 });
  target('a no-op apply from a fresh checkout, in times the list', ratios.fresh, { atMost: 2 });
  if (corpus) checkRoundTrips(corpus);
}
