import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  bareNode,
  cleanEnv,
  compare,
  n8nctl,
  peakMemoryMb,
  peer,
  root,
  scratch,
  target,
} from '../harness.mjs';

const readAll = `
const fs = require('node:fs');
const paths = process.argv.slice(1);
const files = paths.flatMap((path) => path.endsWith('.json') ? path : fs.readdirSync(path).map((name) => path + '/' + name));
const read = (file) => JSON.parse(fs.readFileSync(file, 'utf8'));`;

const floor = (paths) => ({
  name: 'floor: Node reads and parses',
  argv: [process.execPath, '-e', `${readAll} for (const file of files) read(file);`, ...paths],
});

/** n8n-mcp has no command for this, so its library is driven directly, with its default profile. */
function n8nMcp(paths, env) {
  const folder = peer('n8n-mcp', '2.87.0');
  const driver = `${readAll}
const from = (path) => require(${JSON.stringify(folder)} + '/dist/' + path);
(async () => {
  const database = await from('database/database-adapter').createDatabaseAdapter(${JSON.stringify(join(folder, 'data/nodes.db'))});
  const nodes = new (from('database/node-repository').NodeRepository)(database);
  const { EnhancedConfigValidator } = from('services/enhanced-config-validator');
  const validator = new (from('services/workflow-validator').WorkflowValidator)(nodes, EnhancedConfigValidator);
  for (const file of files) await validator.validateWorkflow(read(file), { profile: 'runtime' });
  process.exit();
})();`;
  return {
    name: 'n8n-mcp 2.87.0',
    argv: [process.execPath, '-e', driver, ...paths],
    env: { ...env, N8N_MCP_TELEMETRY_DISABLED: 'true', LOG_LEVEL: 'error' },
  };
}

const templates = readdirSync(join(root, 'templates/workflows')).map((name) =>
  readFileSync(join(root, 'templates/workflows', name), 'utf8'),
);

/** The templates over and over, with other expressions in each copy, so that nothing can be remembered. */
function generated(copies, salt = '') {
  const workflow = { name: 'Generated', nodes: [], connections: {} };
  for (let copy = 0; copy < copies; copy++) {
    let text = templates[copy % templates.length].replaceAll('$json.', `$json.k${salt}${copy}.`);
    for (const { id, name } of JSON.parse(text).nodes) {
      text = text
        .replace(id, `${id}-${copy}`)
        .replace(new RegExp(`(?<=["'])${name.replace('?', '\\?')}(?=["'])`, 'g'), `${name} ${copy}`);
    }
    const { nodes, connections } = JSON.parse(text.replace(/"path": "/, `$&${salt}${copy}-`));
    workflow.nodes.push(...nodes);
    Object.assign(workflow.connections, connections);
  }
  return JSON.stringify(workflow, null, 2);
}

function folderOf(texts) {
  const folder = scratch();
  for (const [index, text] of texts.entries()) writeFileSync(join(folder, `${index}.json`), text);
  return folder;
}

export async function run({ corpus }) {
  const env = cleanEnv();
  const cli = (name, args, exitCode = 0) => ({ name, argv: [...n8nctl, ...args], env, exitCode });
  const validate = (paths, exitCode) =>
    cli('n8nctl', ['workflows', 'validate', ...paths, '-o', 'json'], exitCode);
  const files = (amount) =>
    folderOf(Array.from({ length: amount }, (_, index) => generated(4, `f${index}x`)));

  const one = [join(files(1), '0.json')];
  const [bare, single] = await compare('Validate one file of 16 nodes', [bareNode, validate(one)]);
  target('one file, times node -e 0', single / bare, { atMost: 3 });
  const [ours, theirs] = await compare('The same, beside the peer', [validate(one), n8nMcp(one, env)], {
    runs: 5,
  });
  target('n8n-mcp / n8nctl, one file', theirs / ours, { atLeast: 2 });

  const few = [files(110)];
  await compare('Validate 110 generated files', [floor(few), validate(few)], { runs: 7 });
  const split = corpus && (existsSync(join(corpus, 'dev')) ? join(corpus, 'dev') : corpus);
  const many = split ? [join(split, 'clean'), join(split, 'mutants')] : [files(1100)];
  const title = split ? 'Validate the labelled corpus' : 'Validate 1,100 generated files';
  const all = validate(many, split ? 1 : 0);
  const [least, taken] = await compare(title, [floor(many), all], { runs: 7 });
  target('all files, times the floor', taken / least, { atMost: 4 });
  target('all files, peak MB', await peakMemoryMb(all), { atMost: 200 });
  const [again, peerTime] = await compare('The same, beside the peer', [all, n8nMcp(many, env)], { runs: 1 });
  target('n8n-mcp / n8nctl, all files', peerTime / again, { atLeast: 2 });

  const sizes = [200, 2000, 20_000].map((nodes) => ({
    ...validate([folderOf([generated(nodes / 4)])]),
    name: `${nodes} nodes`,
  }));
  const [, medium, large] = await compare('Validate one large workflow', sizes, { runs: 5 });
  target('20,000 nodes / 2,000 nodes (10 is linear)', large / medium, { atMost: 10 });

  const faulty = (amount) =>
    folderOf(Array.from({ length: amount }, () => generated(4).replace('"={{', '"{{')));
  await compare(
    'Other commands',
    [
      bareNode,
      cli('nodes search', ['nodes', 'search', 'send', 'email']),
      cli('nodes show, a small type', ['nodes', 'show', 'if']),
      cli('nodes show, the largest type', ['nodes', 'show', 'notion']),
      cli('templates get', ['templates', 'get', 'lead-capture']),
      ...[11, 110].map((amount) => cli(`fix, ${amount} files`, ['workflows', 'fix', faulty(amount)])),
      ...[11, 110].map((amount) =>
        cli(`outdated, ${amount} files`, ['workflows', 'outdated', files(amount)]),
      ),
    ],
    { runs: 7 },
  );
}
