import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createHost, hosts } from '../support/hosts.ts';
import { token } from '../trigger/hub.ts';

const probe = 'echo "hook=[$HOOK_TOKEN] policy=[$N8NCTL_AGENT_POLICY]"; n8nctl trigger pause';

function configure(host, sink) {
  const source = { id: 'a', kind: 'webhook', tokenEnv: 'HOOK_TOKEN', prompt: 'Sort this: {{payload}}', sink };
  writeFileSync(join(host.cwd, 'triggers.yaml'), JSON.stringify({ sources: [source] }));
}

const fire = (host, payload) =>
  host.run(
    ['n8nctl', 'trigger', 'run', 'a', '--config', 'triggers.yaml', '--payload', payload, '-o', 'json'],
    {
      env: { HOOK_TOKEN: token },
    },
  );

test.each(Object.keys(hosts))('%s gets the prompt as text, and may not write', async (name) => {
  const host = await createHost(name, { calls: [hosts[name].shell(probe)] });
  // As in a guarded project whose owner has allowed the shell.
  const settings = { env: { N8NCTL_AGENT_POLICY: 'default' }, permissions: { allow: ['Bash'] } };
  mkdirSync(join(host.cwd, '.claude'));
  writeFileSync(join(host.cwd, '.claude/settings.json'), JSON.stringify(settings));
  writeFileSync(join(host.cwd, 'notes.txt'), 'the text of the notes');
  configure(host, { kind: 'session', host: name.replace(/-\d$/, '') });

  const result = await fire(host, '{"text":"$& $(date) marker-41 see @notes.txt now"}');
  expect(result.json).toMatchObject({ status: 'succeeded', output: expect.stringContaining('done') });
  const seen = JSON.stringify(host.model.requests);
  expect(seen).toMatch(/Sort this: .*\$& \$\(date\) marker-41/);
  expect(seen).not.toContain('the text of the notes');
  const answer = JSON.stringify(host.model.results[0]);
  expect(answer).toContain('hook=[] policy=[all-writes]');
  expect(answer).toMatch(/all-writes\W+ denies it/);
});

test("a preset names the host's agent", async () => {
  const host = await createHost('claude-code');
  mkdirSync(join(host.cwd, '.claude/agents'), { recursive: true });
  const agent = '---\nname: sorter\ndescription: Sorts\n---\nYou sort by colour.';
  writeFileSync(join(host.cwd, '.claude/agents/sorter.md'), agent);
  configure(host, { kind: 'session', host: 'claude-code', preset: 'sorter' });
  expect((await fire(host, '{}')).json.status).toBe('succeeded');
  expect(JSON.stringify(host.model.requests)).toContain('You sort by colour.');
});
