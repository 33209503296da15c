import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { catalog } from '../../src/commands/catalog.ts';
import { relevance } from '../../src/guard/hosts/hook-file.ts';
import { createUser } from '../support/cli.ts';
import { allCases, everydayCases } from './cases.ts';
import { installHook, payloadOf } from './installed.ts';

const user = createUser();
const script = join(user.cwd, '.claude/hooks/n8nctl-guard.sh');

let hook: Awaited<ReturnType<typeof installHook>>;
beforeAll(async () => {
  hook = await installHook(user);
});

test('a sample of the everyday lines get their verdicts through the installed hook', async () => {
  const sample = everydayCases.filter((_, index) => index % 15 === 0);
  expect(await hook.relabel(sample)).toEqual(sample);
});

test('the filter in front of the classifier lets nothing through that has a verdict', () => {
  const relevant = new RegExp(relevance(catalog));
  const missed = allCases.filter(
    (each) => each.expect !== 'allow' && !relevant.test(JSON.stringify(each.command)),
  );
  expect(missed).toEqual([]);
});

test('MCP calls are judged, whatever output format the environment asks for', async () => {
  const payload = JSON.stringify({
    tool_name: 'mcp__x__n8n_api',
    tool_input: { method: 'PUT', command: 'ls' },
  });
  expect(await hook.decide(payload, { N8NCTL_OUTPUT: 'yaml' })).toBe('deny');
});

test.each(['', 'not JSON', '{"tool_name":"Bash","tool_input":{}}'])(
  'the payload %j blocks the call',
  async (payload) => {
    expect(await hook.run(payload)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('n8nctl guard'),
    });
  },
);

test('without n8nctl, calls that name it are blocked and others run', async () => {
  const moved = join(user.cwd, 'moved.sh');
  const text = readFileSync(script, 'utf8').replace(/^set -- .*/m, 'set -- /gone');
  writeFileSync(moved, text.replace('set -- n8nctl', 'set -- not-installed'));
  expect((await hook.run(payloadOf('n8nctl wf list'), {}, `sh ${moved}`)).code).toBe(2);
  expect(await hook.run(payloadOf('git status'), {}, `sh ${moved}`)).toMatchObject({ code: 0, stdout: '' });
});

test('an alias runs, and is judged, as what it stands for', async () => {
  await user.json(['alias', 'set', 'nuke', 'wf delete --yes']);
  await user.json(['alias', 'set', 'names', `n8nctl alias list --jq '.[] | .name'`]);
  expect((await user.run(['-q', 'names'])).stdout).toBe('nuke\nnames\n');
  expect(await hook.decide(payloadOf('n8nctl -i prod nuke 42'))).toBe('deny');
  expect((await user.run(['nuke', '42'], { env: { N8NCTL_AGENT_POLICY: 'default' } })).code).toBe(4);

  await user.json(['alias', 'remove', 'nuke']);
  expect((await user.run(['nuke', '42'])).stderr).toContain('There is no command "nuke"');
});

test.each([
  [['set', 'wf', 'tags list'], 4, 'already a command'],
  [['set', 'x', 'wf lsit'], 2, 'Did you mean "list"'],
  [['set', 'x', 'wf list | head'], 2, 'without variables, pipes'],
  [['set', 'x', 'wf get $1'], 2, 'without variables, pipes'],
  [['remove', 'x'], 3, 'no alias "x"'],
])('alias %j is refused', async (args, code, message) => {
  expect(await user.run(['alias', ...args])).toMatchObject({
    code,
    stderr: expect.stringContaining(message),
  });
});

test('`help` may follow a global flag', async () => {
  expect((await user.run(['-i', 'prod', 'help', 'alias', 'set'])).stdout).toContain(
    'Add or replace an alias',
  );
});
