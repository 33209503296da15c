import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { beforeAll, describe, expect, test } from 'vitest';
import { createUser, root, scratch, start } from '../support/cli.ts';
import { middle, node24, useN8n } from '../support/n8n.ts';
import { uniqueName } from '../support/workflows.ts';

const n8n = useN8n(middle);
const nodes = { 'this Node': process.execPath, 'Node 24': node24 };

/** The caller's npm settings, without what `npm run` adds about this package. */
const machineEnv = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_/i.test(name)));

async function succeed(program, args, cwd, env = machineEnv) {
  const result = await start(program, args, { cwd, env }).done;
  if (result.code !== 0)
    throw new Error(`${program} ${args.join(' ')} exited ${result.code}\n${result.stderr}`);
  return result.stdout.trim();
}

/** A repository outside the checkout, holding what the checkout holds now. */
async function copyOfRepository() {
  const copy = scratch();
  const files = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: root,
    encoding: 'utf8',
  });
  for (const file of files.split('\0').filter((name) => name && existsSync(join(root, name)))) {
    cpSync(join(root, file), join(copy, file));
  }
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Test']])
    await succeed('git', args, copy);
  return copy;
}

/** A PATH with the shell's basic tools and these programs, and so with no Node but one given here. */
function pathWith(...programs) {
  const folder = scratch();
  for (const program of [...programs, '/bin/bash', '/bin/sh'])
    symlinkSync(program, join(folder, program.split('/').at(-1)));
  return folder;
}

async function useEveryFeature(command, PATH) {
  const user = createUser({ ...n8n.env, PATH });
  const cli = async (args, stdin) => {
    const result = await start(command, args, { cwd: user.cwd, env: user.env, stdin }).done;
    expect(result.code, `${args.join(' ')}: ${result.stderr}${result.stdout}`).toBe(0);
    return result;
  };

  const name = uniqueName('installed');
  const template = (await cli(['templates', 'get', 'lead-capture'])).stdout.replaceAll(
    '"lead-capture"',
    `"${name}"`,
  );
  expect(
    (await cli(['workflows', 'validate', user.write('lead.json', template), '-o', 'json'])).json,
  ).toMatchObject([{ findings: [] }]);

  const call = { tool_name: 'Bash', tool_input: { command: 'n8nctl wf delete 1' } };
  const answer = await cli(['agent', 'hook', '--host', 'claude-code'], JSON.stringify(call));
  expect(answer.json.hookSpecificOutput.permissionDecision).toBe('deny');

  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command, args: ['mcp', 'start'], env: user.env, cwd: user.cwd }),
  );
  const found = await client.callTool({
    name: 'n8n_nodes_show',
    arguments: { type: 'n8n-nodes-base.webhook' },
  });
  await client.close();
  expect(found.content[0].text).toContain('httpMethod');

  user.write('triggers.yaml', { sources: [{ id: 'greet', kind: 'procedure', command: 'echo hello' }] });
  expect(
    (await cli(['trigger', 'run', 'greet', '--config', 'triggers.yaml', '-o', 'json'])).stdout,
  ).toContain('hello');

  await cli(['workflows', 'create', '--file', 'lead.json', '--name', name, '--publish']);
  const run = await cli([
    'workflows',
    'run',
    name,
    '--data',
    '{"email":"ada@example.com"}',
    '--jq',
    '.status',
  ]);
  expect(run.stdout).toBe('success\n');

  const served = start(command, ['console', '--no-open'], { cwd: user.cwd, env: user.env });
  const address = () => /http:\/\/\S+/.exec(served.output.stdout + served.output.stderr)?.[0];
  await expect.poll(address, { timeout: 30_000 }).toBeDefined();
  const page = await fetch(address());
  served.child.kill();
  await served.done;
  expect([page.status, page.headers.get('content-type')]).toEqual([
    200,
    expect.stringContaining('text/html'),
  ]);
}

describe('installed', () => {
  let repository;
  let tarball;
  beforeAll(async () => {
    repository = await copyOfRepository();
    await succeed('npm', ['ci', '--ignore-scripts'], repository);
    tarball = join(repository, await succeed('npm', ['pack', '--silent'], repository));
  });

  const ways = Object.keys(nodes).flatMap((node) =>
    ['a tarball', 'a git URL'].map((source) => [source, node]),
  );
  test.each(ways)('from %s on %s', async (source, nodeName) => {
    const node = nodes[nodeName];
    const prefix = scratch();
    mkdirSync(join(prefix, 'lib'));
    const from = source === 'a tarball' ? tarball : `git+file://${repository}`;
    const env = { ...machineEnv, PATH: `${dirname(node)}:${machineEnv.PATH}` };
    await succeed('npm', ['install', '--global', '--prefix', prefix, from], scratch(), env);
    await useEveryFeature(join(prefix, 'bin/n8nctl'), pathWith(node));

    const installed = join(prefix, 'lib/node_modules/n8nctl');
    const bytes = readdirSync(installed, { recursive: true }).reduce(
      (sum, file) => sum + statSync(join(installed, file)).size,
      0,
    );
    expect(bytes).toBeLessThan(10_000_000);
    expect(readFileSync(join(installed, 'dist/LICENSES.txt'), 'utf8')).toMatch(/^undici \d.*\(MIT\)$/m);
  });

  test('as a standalone binary, with no Node on PATH', async () => {
    await succeed('npm', ['run', 'build:binary'], repository);
    const binary = join(scratch(), 'n8nctl');
    cpSync(join(repository, 'build/n8nctl'), binary);
    await useEveryFeature(binary, pathWith());
  });

  test('the demo deploys a template to a sandbox and prints the result of each node', async () => {
    expect(await succeed('npm', ['run', 'demo'], repository)).toMatch(/Receive lead +│ success/);
  });
});
