import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { guardFor } from '../../src/commands/agent/hook.ts';
import { catalog } from '../../src/commands/catalog.ts';
import { shellWord } from '../../src/core/text.ts';
import { classifyLine, classifyTool } from '../../src/guard/classify.ts';
import { hookAnswer } from '../../src/guard/hook.ts';
import { scratch } from '../support/cli.ts';
import { allCases } from './cases.ts';

const env = { N8NCTL_HOME: scratch() };
const guard = guardFor(catalog, env);
const decide = (line, by = guard) => classifyLine(line, by)?.decision ?? 'allow';

test('every labelled line gets its verdict', () => {
  const wrong = allCases.filter((each) => decide(each.command) !== each.expect);
  expect(wrong.map((each) => `${each.expect}, not ${decide(each.command)}: ${each.command}`)).toEqual([]);
});

test('all-writes denies what would be asked, and nothing more', () => {
  const strict = guardFor(catalog, env, true);
  const wrong = allCases.filter(
    (each) => decide(each.command, strict) !== each.expect.replace('ask', 'deny'),
  );
  expect(wrong.length).toBe(0);
});

test('the verdict is that of what bash really runs, however the call is wrapped', () => {
  const bin = scratch();
  writeFileSync(join(bin, 'n8nctl'), '#!/bin/sh\necho "$*" >&3\n', { mode: 0o755 });
  const layer = fc.constantFrom(
    (line) => `sh -c ${shellWord(line)}`,
    (line) => `env A=1 timeout 60 bash -ec ${shellWord(line)}`,
    (line) => `eval ${shellWord(line)}`,
    (line) => `printf '%s' ${shellWord(line)} | sh`,
    (line) => `x=$( ${line}\n)`,
    (line) => `if true; then ${line}\nfi`,
    (line) => `echo 1 | xargs -I@@ sh -c ${shellWord(line)}`,
    (line) => `echo ${shellWord(line)}`,
    (line) => `grep -c ${shellWord(line)} /dev/null || true`,
  );
  const verdicts = { 'wf list': 'allow', 'wf publish 1': 'ask', '-i x wf delete 1': 'deny' };
  const property = fc.property(
    fc.constantFrom(...Object.keys(verdicts)),
    fc.array(layer, { maxLength: 4 }),
    (args, layers) => {
      const line = layers.reduce((inner, wrap) => wrap(inner), `n8nctl ${args}`);
      const ran = execFileSync('bash', ['-c', `exec 3>&1 >/dev/null\n${line}`], {
        env: { PATH: `${bin}:/usr/bin:/bin`, HOME: bin },
      });
      expect(decide(line)).toBe(verdicts[String(ran).trim()] ?? 'allow');
    },
  );
  fc.assert(property, { seed: 4, numRuns: 60 });
});

test('no text makes the classifier throw, and a delete on the first line is always seen', () => {
  const pieces = [
    ...' \n;|&(){}<>$`"\'\\=*#',
    'n8nctl',
    ' wf ',
    'sh -c ',
    'x',
    '<<E',
    'for ',
    'do ',
    'xargs ',
  ];
  const property = fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 25 }), (rest) => {
    expect(decide(`n8nctl wf delete 1\n${rest.join('')}`)).toBe('deny');
  });
  fc.assert(property, { seed: 4, numRuns: 600 });
});

test.each([
  ['nested substitutions', `${'$('.repeat(5000)}n8nctl wf list${')'.repeat(5000)}`],
  ['nested wrappers', `${'env '.repeat(100)}n8nctl wf list`],
  ['a variable that doubles', `a=n8nctl; ${'a="$a$a"; '.repeat(60)} $a`],
  [
    'functions that multiply',
    `f0() { n8nctl wf list; }; ${Array.from({ length: 30 }, (_, n) => `f${n + 1}() { f${n}; f${n}; };`).join(' ')} f30`,
  ],
])('a line past the limits is denied: %s', (_, line) => {
  expect(decide(line)).toBe('deny');
});

test.each([
  ['mcp__n8nctl__n8n_workflows_delete', {}, 'deny'],
  ['mcp__my-prod__n8n_workflows_delete', { dryRun: 'true' }, 'deny'],
  ['anything_n8n_workflows_delete', { dryRun: true }, undefined],
  ['mcp__x__n8n_workflows_publish', {}, 'ask'],
  ['mcp__x__n8n_workflows_tags', { workflow: '1' }, undefined],
  ['mcp__x__n8n_workflows_tags', { set: ['a'] }, 'ask'],
  ['mcp__x__n8n_api', { method: 'get' }, undefined],
  ['mcp__x__n8n_api', { method: 'delete' }, 'deny'],
  ['mcp__other__n8n_delete_workflow', {}, undefined],
])('the tool %s with %j: %s', (name, input, decision) => {
  expect(classifyTool(name, input, guard)?.decision).toBe(decision);
});

test.each([
  ['n8nctl wf publish 42 -i prod', undefined],
  [`cd flows && n8nctl workflows run 42 --data '{"a": "$1"}' | head`, undefined],
  ['n8nctl -i prod wf publish 42', 'deny'],
  ['n8nctl wf publish 42 2>&1', 'deny'],
  ['n8nctl wf publish "$ID"', 'deny'],
  ['A=1 ls; n8nctl wf publish 42', 'deny'],
  ['n8nctl wf publish 42; npx n8nctl wf publish 43', 'deny'],
  ['if true; then n8nctl wf publish 42; fi', 'deny'],
  ['n8nctl -i prod wf list > out.txt', undefined],
])('Codex is never told to ask: %s', (command, decision) => {
  const answer = hookAnswer(JSON.stringify({ tool_name: 'Bash', tool_input: { command } }), 'codex', guard);
  expect(answer?.hookSpecificOutput.permissionDecision).toBe(decision);
});

test.each([
  ['n8nctl wf delete 1', 'is destructive.'],
  ['n8nctl wf apply --dir a --prune', 'is destructive, because of --prune.'],
  ['n8nctl api /workflows', 'since its method is not GET or HEAD.'],
  ['n8nctl trigger serve --console', 'for people only, because of --console.'],
  ['n8nctl wf apply --dir a $FLAGS', 'Write each flag out'],
  ['n8nctl wf "$VERB" 1', 'Write the noun and the verb out'],
  ['$TOOL variable delete A', 'If it is another, write its name out'],
  ['n8nctl wf get "1', 'Check its quotes'],
])('the denial of %s names its cause, or the way to rewrite it', (line, cause) => {
  expect(classifyLine(line, guard).reason).toContain(cause);
});

test.each([
  ['*** Update File: .codex/config.toml\n@@\n-a\n+b', 'deny'],
  ['*** Update File: a.txt\n*** Move to: /home/me/.config/n8nctl/triggers.yaml', 'deny'],
  ["*** Add File: notes.md\n+it's\n n8nctl wf delete 1\n+*** Delete File: .codex/hooks.json", undefined],
])("Codex's patch %j: %s", (body, decision) => {
  const command = `*** Begin Patch\n${body}\n*** End Patch`;
  const answer = hookAnswer(
    JSON.stringify({ tool_name: 'apply_patch', tool_input: { command } }),
    'codex',
    guard,
  );
  expect(answer?.hookSpecificOutput.permissionDecision).toBe(decision);
});
