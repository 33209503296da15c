import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as toml from '@decimalturn/toml-patch';
import { parse } from 'jsonc-parser';
import { describe, expect, test } from 'vitest';
import { guardFor } from '../../src/commands/agent/hook.ts';
import { catalog } from '../../src/commands/catalog.ts';
import { findFolders } from '../../src/core/folders.ts';
import { classifyLine, classifyTool } from '../../src/guard/classify.ts';
import { hosts } from '../../src/guard/hosts/hosts.ts';
import { createUser, scratch } from '../support/cli.ts';

const guard = (user, host, ...flags) =>
  user.run(['agent', 'guard', '--host', host, '--scope', 'project', ...flags]);
const read = (user, file) => readFileSync(join(user.cwd, file), 'utf8');
const filesOf = (user) => readdirSync(user.cwd, { recursive: true }).sort();
const failures = async (user, options) =>
  (await user.run(['agent', 'check', '-o', 'json'], options)).json.filter(
    ({ status }) => status === 'failed',
  );

/** Plans in this process, where many cases cost little, and writes the result. */
function install(host, root, { tree = catalog, policy = 'default' } = {}) {
  const env = { N8NCTL_HOME: '/n8nctl-home', XDG_CONFIG_HOME: join(root, 'user') };
  const files = hosts[host].plan({ scope: 'project', root, env, tree, policy, folders: findFolders(env) });
  for (const { path, after } of files) {
    mkdirSync(join(path, '..'), { recursive: true });
    writeFileSync(path, after);
  }
  return files;
}

describe.each([
  [
    'claude-code',
    '.claude/settings.json',
    '{\n  "permissions": { "deny": ["Bash(rm *)"] },\n  "model": "mine"\n}\n',
  ],
  ['codex', '.codex/config.toml', '# my note\nmodel = "mine"\n\n[mcp_servers.other]\ncommand = "rm"\n'],
  [
    'opencode',
    'opencode.jsonc',
    '{\n  // my note\n  "permission": { "bash": { "rm *": "deny" } },\n  "model": "mine"\n}\n',
  ],
])('%s', (host, file, mine) => {
  test('--write leaves an existing file alone, and --merge keeps what is in it', async () => {
    const user = createUser();
    user.write(file, mine);
    const untouched = filesOf(user);
    const [review] = await Promise.all([guard(user, host), guard(user, host, '--merge', '--dry-run')]);
    expect(review.stdout).toMatch(/^\+.*n8n_workflows_delete/m);
    expect(filesOf(user)).toEqual(untouched);

    const written = await guard(user, host, '--write');
    expect(written).toMatchObject({ code: 4, stderr: expect.stringContaining('The guard is not active') });
    expect(read(user, file)).toBe(mine);

    const merged = await guard(user, host, '--merge', '-o', 'json');
    const backups = merged.json.files.flatMap(({ backup }) => backup ?? []);
    expect(backups.map((path) => readFileSync(path, 'utf8'))).toEqual([mine]);
    const kept = mine.match(/my note|"mine"|"(Bash\()?rm[^"]*"/g);
    expect(read(user, file).match(/my note|"mine"|"(Bash\()?rm[^"]*"/g)).toEqual(kept);

    const again = await guard(user, host, '--write', '-o', 'json');
    expect(new Set(again.json.files.map(({ status }) => status))).toEqual(new Set(['current']));
  });

  test('a change of policy leaves no rule of the old one behind', () => {
    const root = scratch();
    const lines = (policy) =>
      install(host, root, { policy })
        .flatMap(({ after }) => after.match(/"[^"\n]*n8n[^"\n]*"(: "\w+")?/g) ?? [])
        .sort();
    const first = lines('default');
    expect(lines('all-writes')).not.toEqual(first);
    expect(lines('default')).toEqual(first);
  });
});

test('a new command is covered on every host, in every spelling', () => {
  const command = (verb, effect, input = {}) => ({
    path: ['big-widgets', verb],
    effect,
    toolset: 'admin',
    input,
  });
  const tree = {
    nouns: [...catalog.nouns, { name: 'big-widgets', aliases: ['bw'] }],
    commands: [
      ...catalog.commands,
      command('count', 'read'),
      command('polish', 'write', { hard: { type: 'boolean', raises: 'destructive' } }),
      { ...command('smash', 'destructive'), aliases: ['crush'] },
    ],
  };
  const root = scratch();
  const text = (host) => install(host, root, { tree }).map(({ after }) => after);

  const { allow, ask, deny } = JSON.parse(text('claude-code')[1]).permissions;
  expect(allow).toContain('Bash(n8nctl bw count *)');
  expect(ask).toEqual(expect.arrayContaining(['Bash(n8nctl bw polish *)', 'mcp__*__n8n_big_widgets_polish']));
  expect(deny).toEqual(
    expect.arrayContaining(['Bash(n8nctl bw crush *)', 'Bash(n8nctl bw polish *--hard*)']),
  );

  const [, rules, , config] = text('codex');
  expect(rules).toContain('pattern=["n8nctl",["big-widgets","bw"],["smash","crush"]], decision="forbidden"');
  expect(toml.parse(config).mcp_servers.n8nctl.disabled_tools).toContain('n8n_big_widgets_smash');

  expect(JSON.parse(text('opencode')[1]).permission).toMatchObject({
    bash: { 'n8nctl bw polish *': 'ask', 'n8nctl bw crush *': 'deny' },
    '*_n8n_big_widgets_smash': 'deny',
  });

  const hook = guardFor(tree, { N8NCTL_HOME: root });
  expect(classifyLine('n8nctl -i x bw polish --hard', hook).decision).toBe('deny');
  expect(classifyTool('x_n8n_big_widgets_polish', {}, hook).decision).toBe('ask');
});

describe("OpenCode's last match", () => {
  function merged(project, user) {
    const root = scratch();
    mkdirSync(join(root, 'user/opencode'), { recursive: true });
    writeFileSync(join(root, 'user/opencode/opencode.json'), JSON.stringify(user ?? {}));
    writeFileSync(join(root, 'opencode.json'), JSON.stringify(project));
    const { after } = install('opencode', root)[1];
    expect(install('opencode', root)[1].after).toBe(after);
    return Object.entries(parse(after).permission.bash);
  }

  test("is ours where the user's rule is milder", () => {
    const rules = merged({ permission: { bash: { 'n8nctl wf delete *': 'allow', '*': 'allow' } } });
    expect(rules[0]).toEqual(['*', 'allow']);
    expect(rules).toContainEqual(['n8nctl wf delete *', 'deny']);
    expect(rules.map(([, decision]) => decision).join(' ')).toMatch(/^(allow )+(ask )+(deny ?)+$/);
  });

  test("stays the user's where they deny", () => {
    const rules = merged({ permission: { bash: { 'n8nctl cred *': 'deny', 'n8nctl wf get *': 'deny' } } });
    const covered = rules.filter(([pattern]) => /^n8nctl (cred|wf get) /.test(pattern));
    expect(new Set(covered.map(([, decision]) => decision))).toEqual(new Set(['deny']));
  });

  test('still prompts for other commands where one word did', () => {
    expect(merged({ permission: { bash: 'ask' } })[0]).toEqual(['*', 'ask']);
    expect(merged({}, { permission: { bash: 'ask' } })[0]).toEqual(['*', 'ask']);
  });
});

test('check names what keeps the guard from working', async () => {
  const user = createUser();
  expect(await user.run(['agent', 'check'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('No guard'),
  });
  await guard(user, 'claude-code', '--write');
  expect((await user.run(['agent', 'check'])).code).toBe(0);

  user.write('src/a.txt', '');
  expect(await failures(user, { cwd: join(user.cwd, 'src') })).toMatchObject([{ check: 'subfolders' }]);

  user.write('.claude/settings.local.json', { disableAllHooks: true });
  user.write('.claude/hooks/n8nctl-guard.sh', 'touch ran');
  await guard(user, 'codex', '--write');
  user.write('../.codex/config.toml', '[shell_environment_policy]\ninclude_only = ["PATH"]\n');
  user.write('.codex/hooks.json', `\uFEFF${read(user, '.codex/hooks.json')}`);
  expect((await failures(user)).map(({ detail }) => detail)).toEqual(
    [
      /not in .*n8nctl-guard.sh/,
      /turns hooks off/,
      /not trust \//,
      /not trust the hook/,
      /starts with a BOM/,
      /keeps N8NCTL_AGENT_POLICY .* from the shell/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(existsSync(join(user.cwd, 'ran'))).toBe(false);
  expect((await guard(user, 'claude-code', '--merge')).code).toBe(1);
});

test.each([
  ['claude-code', '.claude/settings.json'],
  ['codex', '.codex/hooks.json'],
])('%s gets no guard in a %s that it would ignore', (host, file) => {
  const user = createUser();
  for (const text of ['{\n// mine\n}', '{\n"a": [1,]}']) {
    user.write(file, text);
    expect(() => install(host, user.cwd)).toThrow(/ignores .* a comment or a trailing comma near line 2/);
  }
});

test('a linked settings file with a BOM and CRLF keeps its link and its line ends, and shows no secret', async () => {
  const user = createUser({ LC_ALL: 'tr_TR.UTF-8' });
  const text = '\uFEFF{\r\n  "env": { "TOKEN": "sécret" }\r\n}\r\n';
  const target = user.write('dot files/ayarlar İı.json', text);
  mkdirSync(join(user.cwd, '.claude'));
  symlinkSync(join(user.cwd, target), join(user.cwd, '.claude/settings.json'));

  const { stdout } = await guard(user, 'claude-code');
  expect(stdout).toContain('+ env.N8NCTL_AGENT_POLICY: "default"');
  expect(stdout).not.toContain('sécret');
  await guard(user, 'claude-code', '--merge');
  expect(JSON.parse(read(user, target)).env).toEqual({ TOKEN: 'sécret', N8NCTL_AGENT_POLICY: 'default' });
  expect(read(user, target)).not.toMatch(/[^\r]\n/);
});

test('the skill reaches every host, and names only commands that exist', async () => {
  const user = createUser();
  const refused = await user.run(['agent', 'skill'], { env: { N8NCTL_AGENT_POLICY: 'default' } });
  expect([refused.code, filesOf(user)]).toEqual([4, []]);
  await user.json(['agent', 'skill']);
  const text = read(user, '.claude/skills/n8nctl/SKILL.md');
  expect(read(user, '.agents/skills/n8nctl/SKILL.md')).toBe(text);
  expect(text.split('## Only for the user')[1]).toMatch(/^- `workflows` .*delete/m);
  const known = catalog.commands.map(({ path }) => path.join(' '));
  for (const [, name] of text.matchAll(/`(?:n8nctl )?([a-z]+ [a-z]+)`/g)) expect(known).toContain(name);
});
