import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { shellWord } from '../../src/core/text.ts';
import { createUser, launcher, start } from '../support/cli.ts';
import { createStub, page } from '../support/stub.ts';

const hostile = `Q $(touch hacked) \`touch hacked\` it's "50%" a:b=c \\ *! é`;
const names = ['Lead capture', 'Sync: orders', 'Sync: people', hostile];

/** Each loads the script as the docs say. `record` saves the words of the line, as the shell parses them. */
const shells = {
  bash: ['bash --norc -i', 'eval "$(n8nctl completion bash)"'],
  zsh: ['zsh -f -i', 'autoload -U compinit; compinit -u -D; eval "$(n8nctl completion zsh)"'],
  'zsh, from fpath': [
    'zsh -f -i',
    'n8nctl completion zsh > ../_n8nctl; fpath=(~ $fpath); autoload -U compinit; compinit -u -D',
  ],
  fish: ['fish --no-config -i', 'n8nctl completion fish | source'],
};

/** An interactive shell on a terminal. Its n8nctl answers completion, and records any other call. */
async function openShell(name) {
  const stub = await createStub();
  const workflows = names.map((item, index) => ({ id: `w${index}`, name: item, nodes: [] }));
  stub.on('GET /api/v1/workflows', page(workflows), { times: Infinity });
  stub.on('GET /api/v1/tags', page([{ id: 't', name: 'billing' }]), { times: Infinity });
  const user = createUser();
  await user.json(['alias', 'set', 'shipit', 'workflows publish']);
  const instances = [{ alias: 'production', url: stub.url, key: { value: stub.key } }];
  user.write('../home/instances.json', { version: 1, default: 'production', instances });
  user.write('flows/my flow.json', '{}');
  const record = join(user.home, 'words');
  const program = `${shellWord(process.execPath)} ${shellWord(launcher)}`;
  user.write(
    '../bin/n8nctl',
    `#!/bin/sh
case $1 in __complete | completion) exec ${program} "$@" --timeout 1m ;; esac
printf '%s\\n' "$@" > ${record}.new && mv ${record}.new ${record}
`,
  );
  chmodSync(join(user.cwd, '../bin/n8nctl'), 0o755);

  const [command, load] = shells[name];
  const env = { ...user.env, PATH: `${user.env.HOME}/bin:${user.env.PATH}`, TERM: 'xterm', LANG: 'C.UTF-8' };
  const shell = start('script', ['-qec', `stty cols 200 rows 50; ${command}`, '/dev/null'], {
    cwd: user.cwd,
    env,
    stdin: 'open',
  });
  onTestFinished(() => shell.child.kill('SIGKILL'));

  /** Types the keys and Enter, and gives the words that n8nctl then received. */
  async function type(keys) {
    shell.child.stdin.write(`${keys}\n`);
    await vi.waitFor(() => expect(existsSync(record), shell.output.stdout).toBe(true), {
      timeout: 60_000,
      interval: 20,
    });
    const words = readFileSync(record, 'utf8').split('\n').slice(0, -1);
    rmSync(record);
    return words;
  }
  await type(`${load}; n8nctl ready`);
  return { type, user };
}

describe.each(Object.keys(shells))('%s', (name) => {
  test('completes commands, flags, values and files at the Tab key', async () => {
    const { type, user } = await openShell(name);
    const cases = [
      ['workfl\tunpub\t', ['workflows', 'unpublish']],
      ['wf deact\t--dry\t', ['wf', 'deactivate', '--dry-run']],
      ['-i pro\texec li\t', ['-i', 'production', 'exec', 'list']],
      ['exec list --status=error,succ\t', ['exec', 'list', '--status=error,success']],
      ['wf list -o ya\t', ['wf', 'list', '-o', 'yaml']],
      ['wf list --tag a,bi\t', ['wf', 'list', '--tag', 'a,billing']],
      ['shipi\tLe\t--no-v\t', ['shipit', 'Lead capture', '--no-validate']],
      ['wf create --template lead\t', ['wf', 'create', '--template', 'lead-capture']],
      ['wf get Le\t--li\t', ['wf', 'get', 'Lead capture', '--live']],
      ['wf get "Lead c\t', ['wf', 'get', 'Lead capture']],
      ['wf get Sync:\\ p\t', ['wf', 'get', 'Sync: people']],
      ['wf get Q\t', ['wf', 'get', hostile]],
      ['wf get "Q\t', ['wf', 'get', hostile]],
      ["wf get 'Q\t", ['wf', 'get', hostile]],
      ['wf create --file flows/m\t', ['wf', 'create', '--file', 'flows/my flow.json']],
      ['wf create --file=flows/m\t', ['wf', 'create', '--file=flows/my flow.json']],
      ['wf create --name flo\t', ['wf', 'create', '--name', 'flo']],
      ['nonsense fl\t', ['nonsense', 'fl']],
    ];
    for (const [keys, words] of cases) expect(await type(`n8nctl ${keys}`), keys).toEqual(words);
    expect(await type('true && A=1 n8nctl wf unpub\t')).toEqual(['wf', 'unpublish']);
    expect(existsSync(join(user.cwd, 'hacked'))).toBe(false);
  });
});
