import { execFileSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { loadConfig } from '../../src/core/triggers/config/load.ts';
import { problemsOf } from '../../src/core/triggers/config/rules.ts';
import { masksFor } from '../../src/core/triggers/config/secrets.ts';
import { warningsOf } from '../../src/core/triggers/config/warnings.ts';
import { scan } from '../../src/core/triggers/sources/listing.ts';
import { mapTokens } from '../../src/core/triggers/tokens.ts';
import { createUser } from '../support/cli.ts';
import { createHub, hook, procedure, receiver, token } from './hub.ts';

// Nothing here fires a source that has this sink.
const sink = { kind: 'http', url: 'https://router.invalid/events' };
const schedule = (more) => ({ id: 'a', kind: 'schedule', sink, ...more });

test.each([
  [schedule({}), 'needs "cron" or "every"'],
  [schedule({ cron: '0 9 * * *', every: '1h' }), 'stands beside "cron"'],
  [schedule({ cron: '0 0 9 * * *' }), 'does not have five fields'],
  [schedule({ cron: '61 * * * *' }), 'minute: 61'],
  [schedule({ cron: '0 0 30 2 *' }), 'no such day'],
  [schedule({ every: 30 }), 'an interval with a unit'],
  [schedule({ every: '0s' }), '1s or more'],
  [schedule({ every: '1h', timezone: 'Europe/Berln' }), 'Did you mean "Europe/Berlin"'],
  [schedule({ every: '1h', token }), 'does not apply to the kind schedule'],
  [schedule({ every: '1h', quietHours: { from: '25:00', to: '07:00' } }), 'a time from'],
  [schedule({ every: '1h', sink: { kind: 'session', prompt: 'x' } }), 'needs "host"'],
  [schedule({ every: '1h', sink: { kind: 'session', host: 'codex' } }), 'needs "prompt"'],
  [schedule({ cron: '0 9 * * *', timezone: 'Berlin' }), 'is not a time zone'],
  [schedule({ every: '1h', quietHours: { from: '7:00', to: '07:00' } }), 'ends when it starts'],
  [schedule({ every: '1h', sink: { ...sink, headers: { 'X-A': 'b\n' } } }), 'cannot be sent as a header'],
  [schedule({ every: '1h', sink: { ...sink, headersEnv: { 'X A': 'B' } } }), 'cannot be sent as a header'],
  [{ id: 'a', kind: 'webhook', sink }, 'needs exactly one of token'],
  [hook('a', sink.url, { token: '' }), 'not empty'],
  [hook('a', sink.url, { token: 1234 }), 'in quotes'],
  [hook('a', 'router.example.com'), 'HTTP or HTTPS'],
  [procedure('../a', 'true'), 'letters, digits'],
])('%j is refused: %s', (source, expected) => {
  const problems = problemsOf({ sources: [source] });
  expect(problems.map(({ message, suggestion }) => `${message} ${suggestion}`)).toEqual([
    expect.stringContaining(expected),
  ]);
});

test('any value in any field gives problems or none, and never a crash', () => {
  const fields = 'id kind cron every timezone quietHours retry sink onFailure token'.split(' ');
  const property = fc.property(fc.constantFrom(...fields), fc.jsonValue(), (field, value) => {
    for (const document of [value, { sources: [value] }, { sources: [schedule({ [field]: value })] }])
      for (const { message } of problemsOf(document)) expect(message).not.toContain('undefined');
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test('a masked payload is still JSON, without the secret', () => {
  const secrets = fc.constantFrom('1234567890123', 'quo"te\\slash-secret', token);
  const property = fc.property(secrets, fc.string(), (secret, text) => {
    const masks = masksFor(
      { sources: new Map([['a', hook('a', sink.url, { token: secret })]]) },
      { env: {} },
    );
    const masked = masks.payload(JSON.stringify({ text: `${text} ${secret}`, number: 1234567890123 }));
    expect(JSON.parse(masked)).toEqual({ text: `${text} [masked]`, number: 1234567890123 });
  });
  fc.assert(property, { seed: 4 });
});

test('a secret is masked however the JSON spells it, and the rest keeps its spelling', () => {
  const masks = masksFor(
    { sources: new Map([['a', hook('a', sink.url, { token: 'abc/déf+123' })]]) },
    { env: {} },
  );
  expect(masks.payload(String.raw`["abc\/d\u00e9f+123", "a\/b"]`)).toBe(String.raw`["[masked]", "a\/b"]`);
});

test('the tokens of any JSON are found, also behind millions of escapes', () => {
  const text = fc.string({ unit: fc.constantFrom('\\', '"', '\n', '1', ' ') });
  const property = fc.property(fc.array(fc.oneof(text, fc.integer())), (values) => {
    const lengths = mapTokens(JSON.stringify(values), (token) => String(token.length));
    expect(JSON.parse(lengths)).toEqual(values.map((value) => JSON.stringify(value).length));
  });
  fc.assert(property, { seed: 6 });
  for (const character of ['\n', '\\'])
    expect(mapTokens(JSON.stringify(character.repeat(4e6)), () => '0')).toBe('0');
});

test('only variables that are named like secrets are masked', () => {
  const secret = ['AUTHORIZATION', 'NPM_AUTH', 'APIKEY', 'AWS_ACCESS_KEY_ID', 'DB_PASS', 'PGPASSWORD'];
  const plain = ['GIT_AUTHOR_NAME', 'KEYWORDS', 'CACHE_BYPASS', 'PASSENGER'];
  const isMasked = (name) => {
    const source = { sink: { kind: 'procedure', env: { [name]: 'some value' } } };
    return (
      masksFor({ sources: new Map([['a', source]]) }, { env: {} }).payload('"some value"') === '"[masked]"'
    );
  };
  expect([...secret, ...plain].filter(isMasked)).toEqual(secret);
});

test.each(['*/5 * * * *', '* * * * *', '@daily'])('the pattern %s is told to take quotes', async (cron) => {
  const hub = createHub(`sources:\n  - id: a\n    cron: ${cron}\n`);
  await expect(loadConfig({ file: hub.path('triggers.yaml') })).rejects.toThrow(/line 3: .* needs quotes/);
});

test('validate names the file, the line and the likely word', async () => {
  const hub = createHub(`sources:
  - id: a
    kind: procedure
    command: "true"
    timeoutMS: 5
  - { id: b, kind: webhok }
`);
  const [checked, listed] = await Promise.all([hub.run('validate'), hub.run('list')]);
  expect(checked.code).toBe(1);
  expect(checked.stdout).toMatch(/^triggers.yaml:5: error: .*timeoutMS .*Did you mean "timeoutMs"\?$/m);
  expect(checked.stdout).toMatch(/^triggers.yaml:6: error: .*Did you mean "webhook"\?$/m);
  expect(listed).toMatchObject({ code: 2, stderr: expect.stringContaining('triggers.yaml:5:') });
});

test('init writes a private file that runs, and never overwrites one', async () => {
  const user = createUser();
  const { file } = await user.json(['trigger', 'init']);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const [again, run] = await Promise.all([
    user.run(['trigger', 'init']),
    user.json(['trigger', 'run', 'hello']),
  ]);
  expect(again.code).toBe(4);
  expect(run.output).toContain('Got {}');
});

test('next gives the times on both sides of a clock change', async () => {
  const hub = createHub({ sources: [schedule({ cron: '30 2 * * *', timezone: 'America/New_York' })] });
  expect(await hub.json('next', 'a', '--from', '2027-03-13T00:00:00Z', '--count', '2')).toEqual([
    '2027-03-13T07:30:00.000Z',
    '2027-03-14T07:00:00.000Z',
  ]);
});

test('exports start this n8nctl on this file, and hold no token', async () => {
  const { url } = await receiver();
  const hub = createHub({ sources: [hook('ci', url)] }, { N8NCTL_HOME: "it's 100% home" });
  const texts = await Promise.all(
    ['crontab', 'systemd', 'kubernetes'].map((to) => hub.json('export', '--to', to)),
  );
  const [crontab, systemd, kubernetes] = texts.map(({ text }) => text);
  expect(JSON.stringify(texts)).not.toContain(token);

  execFileSync('/bin/sh', ['-c', crontab.split('\n').at(-1).slice('* * * * * '.length)], { env: {} });
  expect(existsSync(join(hub.path("it's 100% home"), 'state'))).toBe(true);
  expect(systemd).toContain(`"serve" "--config" "${hub.path('triggers.yaml')}"`);
  expect(systemd).toContain('100%% home');
  const kinds = parseAllDocuments(kubernetes).map((document) => document.toJS().kind);
  expect(kinds).toEqual(['PersistentVolumeClaim', 'Deployment', 'Service']);
});

test('exports keep the instance and the time zone, and a line that cron would refuse is not printed', async () => {
  const { user } = createHub({ sources: [] }, { N8N_URL: 'https://n8n.invalid', N8N_API_KEY: token });
  const exported = (to, env) =>
    user.run(['trigger', 'export', '--config', 'triggers.yaml', '--to', to], { env });
  const [pair, alias, zone, long] = await Promise.all([
    exported('crontab', { PATH: '/bin:'.repeat(300) }),
    exported('systemd', { N8NCTL_INSTANCE: 'staging' }),
    exported('kubernetes', { TZ: 'America/St_Johns' }),
    exported('crontab', { PATH: '/long'.repeat(200) }),
  ]);
  expect(pair.stdout).toMatch(/Set N8N_API_KEY .*\n.* N8N_URL=https:..n8n.invalid /);
  expect(pair.stdout).not.toContain(token);
  expect(alias.stdout).toContain('Environment="N8NCTL_INSTANCE=staging"');
  expect(zone.stdout).toMatch(/name: TZ\s+value: America.St_Johns/);
  expect(long).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('998 bytes') });
});

test('the locale and the zone of the process move no named zone, quiet hour or recorded time', async () => {
  const clock = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString().slice(11, 16);
  const quiet = { timezone: 'UTC', quietHours: { from: clock(-1), to: clock(1) } };
  const timing = { cron: '30 23 * * FRI,SAT', timezone: 'America/Nuuk' };
  const { user } = createHub({ sources: [procedure('a', 'true', timing), procedure('q', 'true', quiet)] });
  const started = Date.now();
  const settings = [
    { LC_ALL: 'ar_EG.UTF-8', TZ: 'Asia/Kathmandu' },
    { LC_ALL: 'tr_TR.UTF-8', TZ: 'Pacific/Kiritimati' },
  ];
  for (const env of settings) {
    const trigger = (...args) => user.run(['trigger', ...args, '--config=triggers.yaml', '-ojson'], { env });
    const [next, run] = await Promise.all([
      trigger('next', 'a', '--from', '2027-03-26T00:00Z', '--count', '2'),
      trigger('run', 'q'),
    ]);
    expect(next.json).toEqual(['2027-03-27T01:30:00.000Z', '2027-03-28T01:00:00.000Z']);
    expect(run.json.reason).toContain('quiet hours');
    expect(Date.parse(run.json.startedAt)).toSatisfy((moment) => moment >= started && moment <= Date.now());
  }
});

test('a watch ignores a name however its accents are encoded, and a pattern with a slash is warned of', async () => {
  const watch = { id: 'w', kind: 'watch', path: 'in', ignore: ['Entwürfe', 'e\u0301té*', 'build/'], sink };
  const hub = createHub({ sources: [watch] });
  for (const name of ['Entwu\u0308rfe/a', 'été 1', 'kept']) hub.user.write(`in/${name}`, '');
  const config = await loadConfig({ file: hub.path('triggers.yaml') });
  expect(JSON.parse(scan(config.sources.get('w'), config).text).files).toEqual([
    ['/kept', expect.any(String)],
  ]);
  expect(warningsOf(config, {})).toMatchObject([{ message: expect.stringContaining('"build/"') }]);
});

test.each([
  ['CR', (text) => text.replaceAll('\n', '\r')],
  ['CRLF and a BOM', (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`],
])('a file saved with %s gives the same command, and the same line for a mistake', async (_, saved) => {
  const { user, path } = createHub('');
  const load = (text) => loadConfig({ file: path(user.write('mes tâches.yaml', saved(text))) });
  const text =
    '# Mine\nsources:\n  - id: a\n    kind: procedure\n    command: |\n      echo é\n      echo 二\n';
  expect((await load(text)).sources.get('a').sink.command).toBe('echo é\necho 二\n');
  await expect(load(`${text}    evry: 1h\n`)).rejects.toThrow('.yaml:8: ');
});

test('a file past the limit is refused unread', async () => {
  const hub = createHub(`sources: []\n${'#'.repeat(1024 * 1024)}`);
  await expect(loadConfig({ file: hub.path('triggers.yaml') })).rejects.toMatchObject({ code: 'too_large' });
});
