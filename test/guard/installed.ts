import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { expect } from 'vitest';
import { start } from '../support/cli.ts';

export const payloadOf = (command) =>
  JSON.stringify({
    cwd: '/home/me/n8nctl',
    hook_event_name: 'PreToolUse',
    tool_name: 'Bash',
    tool_input: { command },
  });

/** Installs Claude Code's guard for this user, and runs its hook as Claude Code does. */
export async function installHook(user) {
  await user.json(['agent', 'guard', '--host', 'claude-code', '--write']);
  const settings = JSON.parse(readFileSync(join(user.cwd, '.claude/settings.json'), 'utf8'));

  const run = (stdin, env = {}, command = settings.hooks.PreToolUse[0].hooks[0].command) =>
    start('/bin/sh', ['-c', command], {
      stdin,
      cwd: user.cwd,
      env: { ...user.env, CLAUDE_PROJECT_DIR: user.cwd, ...env },
    }).done;

  async function decide(payload, env) {
    const result = await run(payload, env);
    expect(result.code, result.stderr).toBe(0);
    return result.stdout === '' ? 'allow' : result.json.hookSpecificOutput.permissionDecision;
  }

  /** The cases, each with the hook's verdict in place of its label. */
  const relabel = (cases) =>
    pLimit(3).map(cases, async (each) => ({ ...each, expect: await decide(payloadOf(each.command)) }));

  return { run, decide, relabel };
}
