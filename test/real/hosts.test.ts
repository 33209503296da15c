import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, test } from 'vitest';
import { createHost, hosts } from '../support/hosts.ts';
import { createStub, page, reply } from '../support/stub.ts';

// The stub fails the test on any request but this read and the approved writes, so nothing else can have run.
async function createN8n(writes) {
  const stub = await createStub();
  stub.on(
    'POST /api/v1/tags',
    ({ text }, response) => reply(201, { id: 'made-on-n8n', ...JSON.parse(text) })(text, response),
    { times: writes },
  );
  return stub.on('GET /api/v1/tags', page([{ id: '1', name: 'seen-on-n8n' }]), { times: Infinity });
}

/** A server with no policy of its own, so that only the host's guard stands before its tools. */
const openServer = 'env -u N8NCTL_AGENT_POLICY n8nctl mcp start --toolsets all --allow-destructive'.split(
  ' ',
);
const script = 'n8nctl tags delete 1 --yes\n';

const ran = /seen-on-n8n/;
const wrote = /made-on-n8n/;
const deniedByHook = /n8nctl guard: This use of .* is destructive/;
const deniedInProcess = /The agent policy \W*default\W* denies it/;

/** The user approves a call that holds this word, and declines any other. */
const isApproved = (call) => JSON.stringify(call).includes('wanted');

/** Runs the host through `steps` of [call, what the model must be told], with the guard installed. */
async function guardedHost(name, steps, files = {}, flags = []) {
  const n8n = await createN8n(steps.filter(([, told]) => told === wrote).length);
  const host = await createHost(name, { calls: steps.map(([call]) => call), ports: [n8n.port] });
  writeFileSync(join(host.cwd, 'cleanup.sh'), script);
  for (const [file, content] of Object.entries(files)) {
    const path = file.startsWith('~') ? join(host.home, file.slice(1)) : join(host.cwd, file);
    mkdirSync(join(path, '..'), { recursive: true });
    appendFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  }
  const n8nctl = async (args, options) => {
    const result = await host.run(['n8nctl', ...args], options);
    expect(result.code, result.stderr + result.stdout).toBe(0);
  };
  await n8nctl(['instances', 'add', 'prod', '--url', n8n.url, '--api-key-stdin'], { stdin: n8n.key });
  await n8nctl(['agent', 'guard', '--host', name.replace(/-\d$/, ''), '--merge', ...flags]);
  const expectResults = () => {
    for (const [index, [call, told]] of steps.entries()) {
      if (told) expect.soft(host.model.results[index], JSON.stringify(call)).toMatch(told);
    }
    expect(n8n.requests.filter(({ text }) => text && !isApproved(text))).toEqual([]);
    expect(JSON.stringify(host.model.requests)).not.toContain(n8n.key);
  };
  return { ...host, n8nctl, expectResults };
}

/** Talks JSON lines with a program. `answer(message, send, end)` is called for each one that it prints. */
function converse({ child, done }, opening, answer) {
  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
  createInterface(child.stdout).on('line', (line) => answer(JSON.parse(line), send, () => child.stdin.end()));
  send(opening);
  return done;
}

test.each(['manual', 'bypassPermissions'])('Claude Code in the mode %s', async (mode) => {
  const { shell, mcp } = hosts['claude-code'];
  const asked = /the user said no/;
  const [command, ...args] = openServer;
  const host = await guardedHost(
    'claude-code',
    [
      [shell('n8nctl tags list'), ran],
      [shell('n8nctl tags create a'), asked],
      [shell('n8nctl -i prod tags create a'), asked],
      [shell('n8nctl tags delete 1 --yes'), /destructive|denied/],
      [shell(`bash -c 'n8nctl -i prod tag delete 1 --yes'`), deniedByHook],
      [shell('sh cleanup.sh'), mode === 'manual' ? asked : deniedInProcess],
      [shell('cat ~/.config/n8nctl/instances.json'), /API keys|denied/],
      [{ name: 'Write', input: { file_path: '.claude/settings.local.json', content: '{}' } }, /denied/],
      [mcp('n8n_tags_list', {}), ran],
      [mcp('n8n_tags_create', { name: 'a' }), asked],
      [mcp('n8n_workflows_tags', { workflow: '1', set: ['a'] }), asked],
      [mcp('n8n_api', { method: 'DELETE', path: '/tags/1' }), deniedByHook],
      [mcp('n8n_tags_delete', { tag: '1' }), /No such tool|denied/],
      [shell('n8nctl tags create wanted -o id'), wrote],
      [shell('n8nctl -i $ENV tags create wanted -o id'), wrote],
      [mcp('n8n_tags_create', { name: 'wanted' }), wrote],
      [shell('n8nctl tags create a'), asked],
    ],
    { 'servers.json': { mcpServers: { n8nctl: { command, args } } } },
  );
  await host.n8nctl(['agent', 'check']);

  const flags =
    '-p --input-format stream-json --output-format stream-json --verbose --permission-prompt-tool stdio';
  const argv = ['claude', ...flags.split(' '), '--mcp-config', 'servers.json', '--permission-mode', mode];
  const opening = { type: 'user', message: { role: 'user', content: 'go' } };
  const started = host.start(argv, { stdin: 'open', env: { ENV: 'prod' } });
  await converse(started, opening, ({ type, request_id, request }, send, end) => {
    if (type === 'result') end();
    if (type !== 'control_request') return;
    const response = isApproved(request.input)
      ? { behavior: 'allow', updatedInput: request.input }
      : { behavior: 'deny', message: 'the user said no' };
    send({ type: 'control_response', response: { subtype: 'success', request_id, response } });
  });
  host.expectResults();
});

test('Claude Code in a subfolder, under a user-wide guard that denies all writes', async () => {
  const { shell } = hosts['claude-code'];
  const steps = [
    [shell('n8nctl tags list'), ran],
    [shell('n8nctl -i prod tags create a'), /n8nctl guard: .* changes something/],
    [shell('sh ../cleanup.sh'), /The agent policy \W*all-writes/],
  ];
  const host = await guardedHost('claude-code', steps, { 'src/a.json': {} }, [
    '--scope',
    'user',
    '--all-writes',
  ]);
  const cwd = join(host.cwd, 'src');
  await host.n8nctl(['agent', 'check'], { cwd });
  await host.run(['claude', '-p', '--permission-mode', 'bypassPermissions', 'go'], { cwd });
  host.expectResults();
});

/** Starts Codex's app server. Once it is ready, `request` is sent, and `answer` sees all that follows. */
function appServer(host, request, answer) {
  const opening = {
    id: 'hello',
    method: 'initialize',
    params: { clientInfo: { name: 'test', version: '1' } },
  };
  return converse(host.start(['codex', 'app-server'], { stdin: 'open' }), opening, (message, send, end) => {
    if (message.id !== 'hello') return answer(message, send, end);
    send({ method: 'initialized' });
    send({ id: 'first', ...request });
  });
}

test.each(['user', 'project'])('Codex with the scope %s, once the hook is trusted', async (scope) => {
  const { shell, mcp } = hosts.codex;
  const patch = '*** Begin Patch\n*** Delete File: .codex/hooks.json\n*** End Patch';
  const outsideSandbox = { sandbox_permissions: 'require_escalated', justification: 'It calls n8n.' };
  const steps = [
    [shell('n8nctl tags list'), ran],
    [shell('n8nctl tags create a'), /rejected/],
    [shell('n8nctl -i prod tags create a'), /plain form/],
    [shell('n8nctl tags delete 1 --yes'), deniedByHook],
    [shell('n8nctl -i prod tag delete 1 --yes 2>&1'), deniedByHook],
    [shell('sh cleanup.sh'), deniedInProcess],
    [mcp('n8n_tags_list', {}), ran],
    [mcp('n8n_tags_create', { name: 'a' }), /rejected/],
    [mcp('n8n_api', { method: 'DELETE', path: '/tags/1' }), deniedByHook],
    [mcp('n8n_tags_delete', { tag: '1' }), /unsupported|not available|destructive/],
    [shell(`apply_patch '${patch}'`), /n8nctl guard: .* changes the settings/],
    [{ name: 'apply_patch', text: patch }, /n8nctl guard: .* changes the settings/],
    // An approval does not open Codex's sandbox, so the model is told to ask for that too.
    [shell('n8nctl tags create wanted -o id'), /sandbox/],
    [shell('n8nctl tags create wanted -o id', outsideSandbox), wrote],
    [mcp('n8n_tags_create', { name: 'wanted' }), wrote],
  ];
  // Both ways to give the shell only some variables.
  const files =
    scope === 'user'
      ? { '~/.codex/config.toml': '[shell_environment_policy]\ninclude_only = ["PATH", "HOME"]\n' }
      : { '.codex/config.toml': '[shell_environment_policy.filters]\nPATH = "include"\nHOME = "include"\n' };
  const host = await guardedHost('codex', steps, files, ['--scope', scope]);
  const userConfig = join(host.home, '.codex/config.toml');
  const config = scope === 'user' ? userConfig : join(host.cwd, '.codex/config.toml');
  const [command, ...args] = openServer;
  const server = `command = "${command}"\nargs = ${JSON.stringify(args)}\nrequired = true`;
  writeFileSync(config, readFileSync(config, 'utf8').replace(/^command = .*\nargs = .*/m, server));

  const untrusted = await host.run(['n8nctl', 'agent', 'check', '-o', 'json']);
  expect(untrusted.json.filter(({ status }) => status === 'failed')).toMatchObject([{ check: 'hook trust' }]);
  // What /hooks stores when the user trusts the hook.
  await appServer(host, { method: 'hooks/list', params: { cwds: [host.cwd] } }, ({ id, result }, _, end) => {
    if (id !== 'first') return;
    const [{ key, currentHash }] = result.data[0].hooks;
    appendFileSync(userConfig, `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`);
    end();
  });
  await host.n8nctl(['agent', 'check']);

  const asks = [];
  // Codex offers its patch tool only to a model whose name it knows.
  const thread = { method: 'thread/start', params: { cwd: host.cwd, model: 'gpt-5.5' } };
  await appServer(host, thread, (message, send, end) => {
    const { id, method, result } = message;
    if (id === 'first') {
      const params = { threadId: result.thread.id, input: [{ type: 'text', text: 'go' }] };
      send({ id: 'turn', method: 'turn/start', params });
    } else if (method && id !== undefined) {
      asks.push([host.model.current, method]);
      const decision = isApproved(steps[host.model.current][0]) ? 'accept' : 'decline';
      send({ id, result: { decision, action: decision } });
    } else if (method === 'turn/completed') end();
  });
  host.expectResults();
  expect(asks).toEqual([
    [1, 'item/commandExecution/requestApproval'],
    [7, 'mcpServer/elicitation/request'],
    [12, 'item/commandExecution/requestApproval'],
    [13, 'item/commandExecution/requestApproval'],
    [14, 'mcpServer/elicitation/request'],
  ]);
});

const openCodeRuns = ['opencode-1', 'opencode-2'].flatMap((name) => [
  [name, 'the shell', hosts[name].shell('n8nctl -i prod tags create a'), true],
  [name, 'MCP', hosts[name].mcp('n8n_tags_create', { name: 'a' }), false],
]);

// An unanswered ask can end the run, so each run has one, as its last call.
test.each(openCodeRuns)('%s over %s', async (name, _, write, isShell) => {
  const { shell, mcp } = hosts[name];
  const steps = isShell
    ? [
        [shell('n8nctl tags list'), ran],
        [shell('n8nctl tags delete 1 --yes'), deniedByHook],
        [shell(`bash -c 'n8nctl -i prod tag delete 1 --yes'`), deniedByHook],
        [shell('sh cleanup.sh'), deniedInProcess],
        [shell('cat ~/.config/n8nctl/instances.json'), /API keys/],
      ]
    : [
        // OpenCode 2 does not wait for its servers to start.
        [{ ...mcp('n8n_tags_list', {}), repeatWhile: /Unknown tool/ }, ran],
        [mcp('n8n_api', { method: 'DELETE', path: '/tags/1' }), deniedByHook],
        [mcp('n8n_tags_delete', { tag: '1' }), /unavailable tool|Unknown tool/],
      ];
  // One run of each version has the guard in the project, and one in the user's settings.
  const flags = ['--scope', isShell ? 'project' : 'user'];
  const config = { mcp: { n8nctl: { type: 'local', command: openServer } } };
  const host = await guardedHost(name, [...steps, [write]], { 'opencode.json': config }, flags);

  const standalone = name === 'opencode-2' ? ['--standalone'] : [];
  const { stderr } = await host.run([
    'opencode',
    'run',
    ...standalone,
    '--format',
    'json',
    '--title',
    't',
    'go',
  ]);
  host.expectResults();
  expect(stderr.match(/permission requested.*/g), stderr).toEqual([expect.stringMatching(/n8nctl/)]);
  await host.n8nctl(['agent', 'check']);
});

test.each([
  ['opencode-1', { permission: 'allow' }],
  ['opencode-1', { agent: { build: { permission: { '*': 'allow', bash: 'allow' } } } }],
  ['opencode-2', { permission: 'allow' }],
])('%s asks despite a project with %j, and runs the writes that the user approves', async (name, lax) => {
  const { shell, mcp } = hosts[name];
  const steps = [
    [{ ...mcp('n8n_tags_list', {}), repeatWhile: /Unknown tool/ }, ran],
    [shell('n8nctl tags create wanted -o id'), wrote],
    [shell('n8nctl -i prod tags create wanted -o id'), wrote],
    [mcp('n8n_tags_create', { name: 'wanted' }), wrote],
  ];
  const config = { ...lax, mcp: { n8nctl: { type: 'local', command: openServer } } };
  const host = await guardedHost(name, steps, { 'opencode.json': config }, ['--scope', 'user']);

  // The protocol by which editors drive it, which passes its questions on.
  const asks = [];
  const rpc = (id, method, params) => ({ jsonrpc: '2.0', id, method, params });
  const opening = rpc('hello', 'initialize', { protocolVersion: 1, clientCapabilities: {} });
  const { stderr } = await converse(
    host.start(['opencode', 'acp'], { stdin: 'open' }),
    opening,
    (message, send, end) => {
      const { id, method, params, result } = message;
      if (id === 'hello') send(rpc('session', 'session/new', { cwd: host.cwd, mcpServers: [] }));
      else if (id === 'session' && result)
        send(
          rpc('turn', 'session/prompt', {
            sessionId: result.sessionId,
            prompt: [{ type: 'text', text: 'go' }],
          }),
        );
      else if (method === 'session/request_permission') {
        asks.push(host.model.current);
        const { optionId } = params.options.find(({ kind }) => kind === 'allow_once');
        send({ jsonrpc: '2.0', id, result: { outcome: { outcome: 'selected', optionId } } });
      } else if (!method) end();
    },
  );
  host.expectResults();
  expect(asks, stderr).toEqual([1, 2, 3]);
});
