import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { bareNode, cleanEnv, compare, n8nctl, scratch, target } from '../harness.mjs';

const steps = (amount) =>
  Array.from({ length: amount }, (_, n) => `n8nctl wf get ${n} -o json | jq .name > "$OUT/${n}.txt"`).join(
    '\n',
  );
const document = (bytes) => `cat > notes.md <<'EOF'\n${'Some words for a file.\n'.repeat(bytes / 23)}EOF`;

export async function run() {
  const cwd = scratch();
  const env = cleanEnv({ CLAUDE_PROJECT_DIR: cwd });
  execFileSync(n8nctl[0], [n8nctl[1], 'agent', 'guard', '--host', 'claude-code', '--write'], { cwd, env });
  const settings = JSON.parse(readFileSync(join(cwd, '.claude/settings.json'), 'utf8'));
  // The whole entry, through a shell, as Claude Code starts it.
  const argv = ['/bin/sh', '-c', settings.hooks.PreToolUse[0].hooks[0].command];

  function hook(name, command, decision = '') {
    const stdin = JSON.stringify({
      cwd,
      hook_event_name: 'PreToolUse',
      tool_name: 'Bash',
      tool_input: { command },
    });
    const answer = String(execFileSync(argv[0], argv.slice(1), { cwd, env, input: stdin }));
    const decided = answer && JSON.parse(answer).hookSpecificOutput.permissionDecision;
    if (decided !== decision) throw new Error(`${name}: the hook answered "${answer}"`);
    return { name, argv, cwd, env, stdin };
  }

  const [floor, unrelated, read, denied] = await compare(
    'The installed hook',
    [
      bareNode,
      hook('an unrelated line', 'git status --short && npm test 2>&1 | tail -5'),
      hook('an n8nctl read', 'n8nctl workflows list -o json | jq length'),
      hook('a wrapped n8nctl delete', `bash -c 'n8nctl -i prod wf delete 42'`, 'deny'),
      hook('an unrelated heredoc of 10 KB', document(10_000)),
      hook('an unrelated heredoc of 100 KB', document(100_000)),
      hook('a script of 20 n8nctl calls', steps(20)),
      hook('a script of 200 n8nctl calls', steps(200)),
    ],
    { runs: 41 },
  );
  target('unrelated line, times node -e 0', unrelated / floor, { atMost: 0.4 });
  target('n8nctl line, times node -e 0', Math.max(read, denied) / floor, { atMost: 2.5 });

  const commands = [
    ...['claude-code', 'codex', 'opencode'].map((host) => `agent guard --host ${host} --merge`),
    'agent check --host claude-code',
    'agent skill',
    'mcp install --host claude-code',
    'mcp tools',
    'alias set flows workflows',
    'alias list',
    'completion bash',
  ];
  const contenders = commands.map((name) => ({ name, argv: [...n8nctl, ...name.split(' ')], cwd, env }));
  await compare('Setting up, where the files are current', [bareNode, ...contenders], { runs: 11 });
}
