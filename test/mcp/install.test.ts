import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSettings } from '../../src/guard/settings/files.ts';
import { createUser, launcher } from '../support/cli.ts';
import { connect } from './client.ts';

const appData = process.platform === 'darwin' ? 'Library/Application Support' : '.config';
const start = [process.execPath, launcher, 'mcp', 'start'];

test.each([
  ['claude-code', [], 'work/.mcp.json', 'mcpServers'],
  ['claude-code', ['--scope', 'user'], '.claude.json', 'mcpServers'],
  ['codex', [], '.codex/config.toml', 'mcp_servers'],
  ['opencode', [], 'work/opencode.json', 'mcp'],
  ['cursor', [], 'work/.cursor/mcp.json', 'mcpServers'],
  ['vscode', [], 'work/.vscode/mcp.json', 'servers'],
  ['vscode', ['--scope', 'user'], `${appData}/Code/User/mcp.json`, 'servers'],
  ['claude-desktop', [], `${appData}/Claude/claude_desktop_config.json`, 'mcpServers'],
])('%s %s is set up in %s', async (host, flags, file, section) => {
  const user = createUser();
  const path = join(user.env.HOME, file);
  expect(await user.json(['mcp', 'install', '--host', host, ...flags])).toMatchObject({
    path,
    status: 'created',
  });
  const { command, args = [], env, environment } = readSettings(path)[section].n8nctl;
  expect([command, args].flat()).toEqual(start);
  expect({ ...(env ?? environment) }).toEqual({ N8NCTL_HOME: user.home });
});

test('the entry starts the server that was asked for, and holds no key', async () => {
  const user = createUser();
  const key = 'stored-key-0123456789';
  user.write('../home/instances.json', {
    version: 1,
    instances: [{ alias: 'prod', url: 'http://127.0.0.1:9', key: { value: key } }],
  });
  const flags = ['--toolsets', 'admin', '--read-only'];
  const { path } = await user.json(['mcp', 'install', '--host', 'cursor', ...flags, '-i', 'prod'], {
    env: { N8N_API_KEY: key },
  });
  expect(readFileSync(path, 'utf8')).not.toContain(key);

  const { command, args, env } = readSettings(path).mcpServers.n8nctl;
  expect(args.slice(-2)).toEqual(['--instance', 'prod']);
  const { ok, tools } = await connect({ cwd: user.cwd, env }, [], { command: [command, ...args] });
  expect(await ok('n8n_instances_list')).toMatchObject([{ alias: 'prod' }]);
  expect(Object.keys(await tools())).toEqual(
    (await user.json(['mcp', 'tools', ...flags])).map(({ name }) => name),
  );
});

test("keeps the user's settings and the guard's, leaves a backup, and changes nothing the second time", async () => {
  const user = createUser();
  const before = `# mine
model = "m"

[mcp_servers.n8nctl]
command = "old"
tool_timeout_sec = 9 # short
env = { N8NCTL_AGENT_POLICY = "default" }
`;
  const path = join(user.cwd, user.write('../.codex/config.toml', before));
  const install = ['mcp', 'install', '--host', 'codex'];
  expect((await user.run([...install, '--allow-destructive'])).code).toBe(4);
  expect(await user.json([...install, '--dry-run'])).toMatchObject({ status: 'changed', dryRun: true });
  expect(readdirSync(join(path, '..'))).toEqual(['config.toml']);

  const { backup } = await user.json(install);
  expect(readFileSync(backup, 'utf8')).toBe(before);
  expect(readFileSync(path, 'utf8')).toMatch(/^# mine\nmodel = "m"\n.*tool_timeout_sec = 9 # short/s);
  expect(readSettings(path).mcp_servers.n8nctl).toMatchObject({
    command: process.execPath,
    env: { N8NCTL_AGENT_POLICY: 'default' },
    env_vars: expect.arrayContaining(['N8N_API_KEY', 'N8NCTL_AGENT_POLICY']),
  });
  expect(await user.json(install)).toMatchObject({ status: 'unchanged' });
});

test('writes nothing for a broken file, a remote namesake, an unknown instance, a missing scope or an agent', async () => {
  const user = createUser();
  user.write('.mcp.json', '{"mcpServers": ');
  const install = async (flags, env) =>
    (await user.run(['mcp', 'install', '--host', ...flags], { env })).code;
  expect(await install(['claude-code'])).toBe(2);
  user.write('../.claude.json', '{} // Claude Code reads no comments');
  expect(await install(['claude-code', '--scope', 'user'])).toBe(2);
  user.write('.vscode/mcp.json', { servers: { n8nctl: { url: 'https://mcp.example.com' } } });
  expect(await install(['vscode'])).toBe(4);
  expect(await install(['cursor', '-i', 'nowhere'])).not.toBe(0);
  expect(await install(['claude-desktop', '--scope', 'project'])).toBe(2);
  expect(await install(['cursor'], { N8NCTL_AGENT_POLICY: 'default' })).toBe(4);
  expect(readFileSync(join(user.cwd, '.mcp.json'), 'utf8')).toBe('{"mcpServers": ');
  expect(existsSync(join(user.cwd, '.cursor'))).toBe(false);
});
