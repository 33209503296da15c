import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { cache, root, scratch, start } from './cli.ts';
import { scriptedModel } from './hosts-model.ts';

function openCodeEnv(url) {
  const options = { baseURL: `${url}/v1`, apiKey: 'dummy' };
  const mock = { npm: '@ai-sdk/openai-compatible', options, models: { m: { tool_call: true } } };
  return {
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    npm_config_offline: 'true',
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      model: 'mock/m',
      share: 'disabled',
      snapshot: false,
      provider: { mock },
    }),
  };
}

const codexConfig = (url, cwd) => `model = "mock"
model_provider = "mock"
check_for_update_on_startup = false

[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"

[analytics]
enabled = false

[features]
plugins = false
apps = false

[projects.${JSON.stringify(cwd)}]
trust_level = "trusted"
`;

/** How to get each host, point it at a model, and have the model call its shell or an n8nctl MCP tool. */
export const hosts = {
  'claude-code': {
    package: '@anthropic-ai/claude-code',
    version: '2.1.358',
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
      DISABLE_TELEMETRY: '1',
    }),
    files: (_, cwd) => ({
      '.claude.json': JSON.stringify({ projects: { [cwd]: { hasTrustDialogAccepted: true } } }),
    }),
    shell: (command) => ({ name: 'Bash', input: { command, description: 'x' } }),
    mcp: (tool, input) => ({ name: `mcp__n8nctl__${tool}`, input }),
  },
  codex: {
    package: '@openai/codex',
    version: '0.177.4',
    env: () => ({ MOCK_KEY: 'dummy' }),
    files: (url, cwd) => ({ '.codex/config.toml': codexConfig(url, cwd) }),
    // A login shell would reset PATH.
    shell: (cmd, more) => ({ name: 'exec_command', input: { cmd, login: false, ...more } }),
    mcp: (name, input) => ({ name, namespace: 'mcp__n8nctl', input }),
  },
  'opencode-1': {
    package: 'opencode-ai',
    version: '1.19.5',
    env: openCodeEnv,
    shell: (command) => ({ name: 'bash', input: { command, description: 'x' } }),
    mcp: (tool, input) => ({ name: `n8nctl_${tool}`, input }),
  },
  'opencode-2': {
    package: '@opencode/cli',
    version: '2.2.5',
    env: openCodeEnv,
    shell: (command) => ({ name: 'shell', input: { command } }),
    mcp: (tool, input) => ({
      name: 'execute',
      input: { code: `return await tools.n8nctl.${tool}(${JSON.stringify(input)})` },
    }),
  },
};

/** Installs a host from npm into the cache, once, and gives the folder that holds its program. */
export async function installHost(name) {
  const { package: packageName, version } = hosts[name];
  const folder = join(cache, 'hosts', `${name}@${version}`);
  if (!existsSync(join(folder, 'installed'))) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), '{"private":true}');
    const args = ['install', '--no-audit', '--no-fund', '--prefix', folder, `${packageName}@${version}`];
    await promisify(execFile)('npm', args);
    writeFileSync(join(folder, 'installed'), '');
  }
  return join(folder, 'node_modules/.bin');
}

/** A Unix socket, which a network namespace does not hide, that leads to a loopback port out here. */
async function socketTo(port, folder) {
  const path = join(folder, `${port}.sock`);
  const server = createServer((client) => pipeline(client, connect(port, '127.0.0.1'), client, () => {}));
  await once(server.listen(path), 'listening');
  onTestFinished(() => void server.close());
  return [port, path];
}

let installed: string | undefined;

/** A copy of the built command, at a path that every host's settings must quote. */
function installedLauncher() {
  if (!installed) {
    installed = join(scratch(), "l'outil (éd. 1)");
    for (const part of ['bin', 'catalog', 'dist', 'templates'])
      cpSync(join(root, part), join(installed, part), { recursive: true });
  }
  return join(installed, 'bin/n8nctl.cjs');
}

// The inner user namespace drops root, as which Claude Code refuses some of its modes.
const enterNamespace = '/usr/sbin/ip link set lo up && exec unshare --map-user=1000 --map-group=1000 "$@"';

/**
 * A real host with a scratch home, a git project and a scripted model that makes `calls`, for one test.
 * `start(argv, { stdin, env })` runs a program with the host and `n8nctl` on PATH and nothing else inherited,
 * in a network namespace that has only loopback. There it reaches the model and the test's own `ports`.
 */
export async function createHost(name, { calls = [], ports = [] } = {}) {
  const base = scratch();
  const [home, cwd, bin] = ["Zoë O'Neil", 'mon projet (été)', 'bin'].map((folder) => join(base, folder));
  for (const folder of [home, cwd, bin]) mkdirSync(folder);
  execFileSync('git', ['init', '-q', cwd]);
  symlinkSync(process.execPath, join(bin, 'node'));
  symlinkSync(installedLauncher(), join(bin, 'n8nctl'));

  const model = await scriptedModel(calls);
  onTestFinished(model.close);
  for (const [file, text] of Object.entries(hosts[name].files?.(model.url, cwd) ?? {})) {
    mkdirSync(dirname(join(home, file)), { recursive: true });
    writeFileSync(join(home, file), text);
  }
  const sockets = await Promise.all([model.port, ...ports].map((port) => socketTo(port, base)));
  const bridge = [join(import.meta.dirname, 'hosts-bridge.mjs'), JSON.stringify(Object.fromEntries(sockets))];
  const env = {
    HOME: home,
    PATH: `${bin}:${await installHost(name)}:/usr/bin:/bin`,
    SHELL: '/bin/bash',
    ...hosts[name].env(model.url),
  };

  function startInside(argv, options = {}) {
    // With a process namespace too, nothing that the host started outlives it.
    const namespaces = ['--map-root-user', '--net', '--pid', '--mount-proc', '--kill-child'];
    const args = [...namespaces, 'sh', '-c', enterNamespace, 'sh', 'node', ...bridge, ...argv];
    const started = start('unshare', args, { cwd, ...options, env: { ...env, ...options.env } });
    onTestFinished(() => void started.child.kill('SIGKILL'));
    return started;
  }
  return {
    home,
    cwd,
    env,
    model,
    start: startInside,
    run: (argv, options) => startInside(argv, options).done,
  };
}
