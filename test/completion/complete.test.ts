import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { catalog } from '../../src/commands/catalog.ts';
import { positionOf } from '../../src/commands/completion/position.ts';
import { quoteForBash, splitLine } from '../../src/commands/completion/words.ts';
import { flagName } from '../../src/core/command.ts';
import { createUser } from '../support/cli.ts';
import { createStub, page, reply, serve, stubKey } from '../support/stub.ts';

function offered(line) {
  const { words, current } = splitLine(line);
  const position = positionOf(catalog, words, current);
  const values = position.candidates?.map(({ value }) => value);
  return (values ?? position.field.choices.map((choice) => position.lead + choice)).filter((value) =>
    value.startsWith(current),
  );
}

describe('from the command tree', () => {
  test('every visible command and each of its flags is offered, and no hidden one', () => {
    for (const spec of catalog.commands) {
      const before = spec.path.length > 1 ? `${spec.path[0]} ` : '';
      expect(offered(before).includes(spec.path.at(-1)), spec.path.join(' ')).toBe(!spec.hidden);
      const flags = Object.entries(spec.input).flatMap(([key, field]) =>
        field.positional ? [] : flagName(key, field),
      );
      expect(offered(`${spec.path.join(' ')} --`)).toEqual(expect.arrayContaining([...flags, '--dry-run']));
    }
  });

  test.each([
    ['wf', ['wf']],
    ['workfl', ['workflows']],
    ['wf activ', ['activate']],
    ['-i prod -q exec ret', ['retry']],
    ['exec -o json ret', ['retry']],
    ['wf list -qo js', ['json', 'jsonl']],
    ['wf list --output=y', ['--output=yaml']],
    ['exec list --status error,su', ['error,success']],
    ['api DE', ['DELETE']],
    ['wf list --active --act', []],
    ['wf list --tag a --ta', ['--tag']],
    ['wf run x --no-w', ['--no-wait']],
    ['wf get x --', expect.not.arrayContaining(['--workflow'])],
    ['wf get x ', ['--live']],
  ])('%s', (line, expected) => expect(offered(line)).toEqual(expected));
});

test('whatever the name and the open quote, bash reads the completed word as that name', () => {
  const name = fc.string({ unit: fc.constantFrom(...'a é😀"\'\\$`!*?~#&;|<>(){}[]=:,'), minLength: 1 });
  const cases = fc.sample(fc.tuple(name, fc.constantFrom('', '"', "'")), { seed: 1, numRuns: 500 });
  const words = cases.map(([text, quote]) => {
    const typed = quoteForBash(text, quote);
    return quote + typed + (typed.endsWith(quote) ? '' : quote);
  });
  const printed = execFileSync('bash', ['-c', `printf '%s\\n' ${words.join(' ')}`], { encoding: 'utf8' });
  const names = cases.map(([text]) => text);
  expect(printed.split('\n').slice(0, -1)).toEqual(names);
  expect(splitLine(`${words.join(' ')} `).words).toEqual(names);
});

describe('names', () => {
  const complete = (user, line, timeout = '1m') =>
    user.run(['__complete', '--line', line, '--timeout', timeout]);

  test('come from the instance on the line, with ids for those that a name cannot stand for', async () => {
    const [user, first, second] = [createUser(), await createStub(), await createStub()];
    user.write('../home/instances.json', {
      version: 1,
      default: 'first',
      instances: [first, second].map(({ url, key }, index) => ({
        alias: index ? 'second' : 'first',
        url,
        key: { value: key },
      })),
    });
    const names = ['Lead capture', 'Twin', 'Twin', 'Two\nlines\x1b[2J', '--yes'];
    second.on(
      'GET /api/v1/workflows',
      page(names.map((name, index) => ({ id: `id${index}`, name, nodes: [] }))),
    );
    expect((await complete(user, 'n8nctl -i second wf get ')).stdout.split('\n')).toEqual([
      'words',
      'Lead capture\tid0',
      'id1\tTwin',
      'id2\tTwin',
      'id3\tTwo lines\\u001b[2J',
      'id4\t--yes',
      '',
    ]);
  });

  test.each([
    ['credentials get', '/api/v1/credentials'],
    ['data-tables rows', '/api/v1/data-tables'],
  ])('are offered after %s', async (command, route) => {
    const stub = (await createStub()).on(`GET ${route}`, page([{ id: '1', name: 'Orders', columns: [] }]));
    expect((await complete(createUser(stub.env), `n8nctl ${command} O`)).stdout).toMatch(/^words\nOrders\t/);
  });

  test('of triggers come from the file on the line', async () => {
    const user = createUser();
    user.write('hub.yaml', 'sources: [{ id: tests, kind: procedure, every: 6h, command: "true" }]');
    const { stdout } = await complete(user, 'n8nctl trigger next --config hub.yaml ');
    expect(stdout).toBe('words\ntests\tprocedure\n');
  });

  test.each([
    ['refuses the key', reply(401, { message: 'unauthorized' })],
    ['never answers', () => {}],
  ])('are left out, in silence, when the instance %s', async (_, answer) => {
    const { url, close } = await serve(answer);
    onTestFinished(close);
    const result = await complete(
      createUser({ N8N_URL: url, N8N_API_KEY: stubKey }),
      'n8nctl wf get ',
      '300ms',
    );
    expect(result).toMatchObject({ code: 0, stdout: 'words\n', stderr: '' });
  });
});

test('the script is a script whatever N8NCTL_OUTPUT says', async () => {
  const { stdout } = await createUser().run(['completion', 'bash'], { env: { N8NCTL_OUTPUT: 'json' } });
  expect(stdout).toMatch(/^# Tab completion.*\ncomplete -o default -F _n8nctl n8nctl\n$/s);
});

test('a redirection is followed by a file', async () => {
  const { stdout } = await createUser().run(['__complete', '--line', 'n8nctl wf list > ']);
  expect(stdout).toBe('files\n');
});
