import { describe, expect, onTestFinished, test } from 'vitest';
import { createUser } from '../support/cli.ts';
import { newest, oldest, useN8n, versions } from '../support/n8n.ts';
import { reply, serve } from '../support/stub.ts';
import { chain, node, set, uniqueName, webhook } from '../support/workflows.ts';

const secret = 'token-0123456789-abcdef';

describe.each(versions)('n8n %s', (version) => {
  const n8n = useN8n(version);
  const newUser = () => createUser({ ...n8n.env, TOKEN: secret });
  const failure = async (...args) => {
    const { code, error } = await newUser().run([...args, '-o', 'json']);
    return { exit: code, ...error };
  };
  const onNewest = test.runIf(version === newest);
  const fromV2 = test.runIf(version !== oldest);

  /** The editor's own API, for what the public one cannot set up. */
  async function asEditor(method, path, body) {
    const send = (verb, to, data, cookie = '') =>
      fetch(`${n8n.url}/rest${to}`, {
        method: verb,
        headers: { 'content-type': 'application/json', cookie },
        body: data && JSON.stringify(data),
      });
    const { email, password } = n8n.login;
    n8n.cookie ??= (await send('POST', '/login', { emailOrLdapLoginId: email, password })).headers
      .getSetCookie()[0]
      .split(';')[0];
    return (await (await send(method, path, body, n8n.cookie)).json()).data;
  }

  test('tags', async () => {
    const user = newUser();
    const { id } = await user.json(['tags', 'create', '--name', '2027']);
    expect(await failure('tags', 'create', '--set', 'name=2027')).toMatchObject({ exit: 4 });
    expect(await failure('tags', 'create', ' 2027', '--dry-run')).toMatchObject({
      exit: 4,
      code: 'conflict',
    });
    await user.json(['tags', 'update', id, '--name', '2027', '--dry-run']);
    expect(await failure('tags', 'update', id, '--name', 'x'.repeat(25))).toMatchObject({
      exit: 2,
      message: expect.stringContaining('1 to 24 characters'),
    });
    await user.json(['tags', 'update', '2027', '--name', 'billing']);
    await user.json(['tags', 'delete', 'billing', '--dry-run']);
    expect(await user.json(['tags', 'list'])).toMatchObject([{ id, name: 'billing' }]);
    await user.json(['tags', 'delete', 'billing', '--yes']);
    expect((await n8n.api('GET', '/tags')).data).toEqual([]);
  });

  test('a credential reaches its service, shows its users, and is never printed', async () => {
    const user = newUser();
    const received = [];
    const service = await serve((request, response) => {
      received.push(request.headers['x-token']);
      reply(200, {})(request, response);
    });
    onTestFinished(service.close);

    const create = [
      'credentials',
      'create',
      'Shop',
      '--type',
      'httpHeaderAuth',
      '--set',
      'data.name=X-Token',
    ];
    const withSecret = [...create, '--secret-env', 'value=TOKEN', '-v', '-o', 'json'];
    const [rehearsed, created] = [await user.run([...withSecret, '--dry-run']), await user.run(withSecret)];
    expect(JSON.stringify([rehearsed, created])).not.toContain(secret.slice(-4));
    const { id } = created.json;

    const parameters = {
      url: service.url,
      authentication: 'genericCredentialType',
      genericAuthType: 'httpHeaderAuth',
    };
    const call = node('Call', 'httpRequest', 4.2, parameters, {
      credentials: { httpHeaderAuth: { id, name: 'Shop' } },
    });
    const file = user.write('caller.json', chain('Caller', [webhook('caller'), call]));
    await user.json(['workflows', 'create', '--file', file, '--publish']);
    await user.json(['workflows', 'run', 'Caller']);
    expect(received).toEqual([secret]);
    expect(await user.json(['credentials', 'usage', 'Shop'])).toMatchObject([
      { name: 'Caller', nodes: ['Call'], live: true },
    ]);

    if (version !== oldest) {
      await user.json(['credentials', 'update', 'Shop', '--secret-stdin', 'value'], { stdin: 'rotated\n' });
      await user.json(['workflows', 'run', 'Caller']);
      expect(received).toEqual([secret, 'rotated']);
      expect(await user.json(['credentials', 'get', 'Shop'])).toMatchObject({ id, type: 'httpHeaderAuth' });
      expect(await user.json(['credentials', 'list', '--type', 'httpHeaderAuth'])).toMatchObject([{ id }]);
    }
    const deleted = await user.run(['credentials', 'delete', id, '--yes', '-o', 'json']);
    expect(deleted).toMatchObject({ code: 0, stderr: expect.stringContaining('Caller') });
    expect(deleted.stdout).not.toContain('"data"');
  });

  test('a credential with conditional fields is created, or the error says what to add', async () => {
    const create = ['credentials', 'create', 'Database', '--type', 'postgres', '--set', 'data.host=db'];
    if (version === oldest) expect((await failure(...create)).hint).toContain('sshTunnel');
    const switches = ['--set', 'data.sshTunnel=false', '--set', 'data.allowUnauthorizedCerts=false'];
    const args = [...create, ...switches, '--set', 'data.ssl=require', '--secret-env', 'password=TOKEN'];
    expect(await newUser().json(args)).toMatchObject({ type: 'postgres' });
  });

  onNewest('a credential test exits by its verdict', async () => {
    const user = newUser();
    const service = await serve((request, response) =>
      reply(request.headers['x-n8n-api-key'] === secret ? 200 : 401, {})(request, response),
    );
    onTestFinished(service.close);
    const verdict = async (name, type, data) => {
      await user.json(['credentials', 'create', '--file', '-'], {
        stdin: JSON.stringify({ name, type, data }),
      });
      return (await user.run(['credentials', 'test', name])).code;
    };
    expect(await verdict('Good', 'n8nApi', { baseUrl: service.url, apiKey: secret })).toBe(0);
    expect(await verdict('Bad', 'n8nApi', { baseUrl: service.url, apiKey: 'wrong' })).toBe(1);
    expect(await verdict('Untestable', 'httpBasicAuth', { user: 'a', password: 'b' })).toBe(7);
  });

  const columns = ['--column', 'note,total:number,paid:boolean,due:date'];
  const own = ({ note, total, paid, due }) => ({ note, total, paid, due });

  fromV2('rows survive export and import in every format', async () => {
    const user = newUser();
    const notes = ['=1+1', "'=1", '', null, ' a,"b"\r\nc ', '007', 'null', '😀', '-5'];
    const rows = Array.from({ length: 1300 }, (_, index) => ({
      note: notes[index % notes.length],
      total: [1.234, -5, null, 1e21, 0][index % 5],
      paid: [true, false, null][index % 3],
      due: index % 2 ? '2027-01-31T09:30:00.123Z' : null,
    }));
    await user.json(['data-tables', 'create', 'source', ...columns]);
    await user.json(['data-tables', 'add-rows', 'source', '--file', user.write('rows.json', rows)]);
    const definition = user.write('table.json', await user.json(['data-tables', 'get', 'source']));
    for (const format of ['csv', 'json', 'jsonl']) {
      await user.json(['data-tables', 'create', format, '--file', definition]);
      const { stdout } = await user.run(['data-tables', 'rows', 'source', '-o', format]);
      await user.json(['data-tables', 'add-rows', format, '--file', '-'], { stdin: stdout });
      expect((await user.json(['data-tables', 'rows', format])).map(own), format).toEqual(rows);
    }
  });

  fromV2('rows are filtered, updated, upserted and deleted', async () => {
    const user = newUser();
    const run = (verb, ...args) => user.json(['data-tables', verb, 'orders', ...args]);
    const notes = async (...args) => (await run('rows', ...args)).map(({ note }) => note);
    await run('create', ...columns);
    const sheet =
      "\ufeffNOTE;Total;Due\r\nit's (a);5,5;31.01.2027\r\n;;\r\nb;20;\r\nc;1.030,5;01.03.2027\r\n";
    expect(await run('add-rows', '--file', user.write('sheet.csv', sheet))).toMatchObject({
      insertedRows: 3,
    });

    expect(await notes('--filter', 'total>10', '--sort', 'total:desc')).toEqual(['c', 'b']);
    expect(await notes('--filter', "note~IT'S (", '--filter', 'due=null', '--any')).toEqual([
      "it's (a)",
      'b',
    ]);
    expect(await notes('--sort', 'due')).toEqual(['b', "it's (a)", 'c']);
    expect(await notes('--sort', 'due:desc', '--limit', '2')).toEqual(['c', "it's (a)"]);
    expect(await notes('--any', '--filter', 'note=b', '--filter', 'note=c', '--search', 'c')).toEqual(['c']);
    expect(await failure('dt', 'create', 'orders', '--dry-run')).toMatchObject({ exit: 4 });
    expect(await failure('dt', 'create', 'twice', '--column', 'a,A')).toMatchObject({ exit: 4 });
    expect(await notes('--filter', 'due>=2027-03-01')).toEqual(['c']);
    expect(
      await notes('--filter', '{"filters":[{"columnName":"total","condition":"eq","value":20}]}'),
    ).toEqual(['b']);

    expect(await run('update-rows', '--filter', 'note=b', '--set', 'paid=true')).toMatchObject([
      { paid: true, total: 20 },
    ]);
    expect(
      await failure('dt', 'update-rows', 'orders', '--filter', 'note=z', '--set', 'paid=true'),
    ).toMatchObject({ exit: 3 });
    expect(await run('update-rows', '--filter', 'note=c', '--set', 'due=null')).toMatchObject([
      { due: null },
    ]);
    await run('upsert-rows', '--filter', 'note=d', '--set', 'total=1');
    await run('upsert-rows', '--key', 'note', '--data', '[{"note":"d","total":2},{"note":"e"}]');
    expect(await notes('--filter', 'total<3')).toEqual(['d']);

    expect((await run('delete-rows', '--filter', 'total>10', '--dry-run')).change).toContain('2 rows');
    expect(await failure('dt', 'delete-rows', 'orders', '--yes')).toMatchObject({ exit: 2 });
    expect(await run('delete-rows', '--filter', 'total>10', '--yes')).toHaveLength(2);
    expect(await notes()).toEqual(["it's (a)", 'd', 'e']);
    expect(await run('delete-rows', '--all', '--yes')).toHaveLength(3);

    if (version === newest) {
      await run('add-column', 'extra', '--type', 'number', '--index', '0');
      expect(await failure('dt', 'add-column', 'orders', 'Extra')).toMatchObject({ exit: 4 });
      await run('rename-column', 'extra', 'rank');
      await run('delete-column', 'due', '--yes');
      const { stdout } = await user.run(['dt', 'get', 'orders']);
      expect(stdout).toContain('rank:number, note:string, total:number, paid:boolean\n');
    }
    const { id, name, columns: stored } = await run('get');
    expect(await user.json(['dt', 'get', id])).toMatchObject({
      name,
      columns: expect.arrayContaining(stored.map((column) => expect.objectContaining(column))),
    });
    await run('update', '--name', 'done');
    await user.json(['data-tables', 'delete', 'done', '--yes']);
    expect(await failure('data-tables', 'get', 'done')).toMatchObject({ exit: 3 });
  });

  fromV2('a filter on a date is exact within its day', async () => {
    const user = newUser();
    const run = (verb, ...args) => user.json(['data-tables', verb, 'dated', ...args]);
    const ids = async (verb, ...args) => (await run(verb, ...args)).map(({ id }) => id).sort((a, b) => a - b);
    const moments = ['2027-02-28T23:59:59.999Z', '2027-03-01', '2027-03-01T12:00Z', '2027-03-02', null];
    await run('create', ...columns);
    await run('add-rows', '--data', JSON.stringify(moments.map((due) => ({ due }))));

    const matches = {
      'due<2027-03-01': [1],
      'due<=2027-03-01': [1, 2],
      'due=2027-03-01': [2],
      'due!=2027-03-01': [1, 3, 4, 5],
      'due>=2027-03-01': [2, 3, 4],
      'due>2027-03-01T06:00Z': [3, 4],
    };
    for (const [filter, expected] of Object.entries(matches)) {
      expect(await ids('rows', '--filter', filter), filter).toEqual(expected);
    }
    expect(await ids('rows', '--any', '--filter', 'due=2027-03-01', '--filter', 'due=null')).toEqual([2, 5]);
    expect(await ids('upsert-rows', '--key', 'due', '--set', 'due=2027-03-01', '--set', 'total=1')).toEqual([
      2,
    ]);
    expect(await ids('upsert-rows', '--key', 'due', '--set', 'due=2027-04-01')).toEqual([6]);

    await run('add-rows', '--data', JSON.stringify(Array(120).fill({ due: '2027-03-01T01:00Z' })));
    expect(await run('delete-rows', '--filter', 'due<2027-03-01T06:00Z', '--yes')).toHaveLength(122);
    expect(await ids('rows')).toEqual([3, 4, 5, 6]);
  });

  test('a user who was handed work is deleted only by force', async () => {
    const user = newUser();
    const [{ id }] = await user.json(['users', 'invite', 'Ops@example.com']);
    expect(await user.json(['users', 'get', 'ops@example.com'])).toMatchObject({ id, role: 'global:member' });
    for (const flags of [[], ['--dry-run']])
      expect((await user.run(['users', 'invite', n8n.login.email, ...flags])).code).toBe(4);

    const theirs = (await asEditor('GET', '/projects')).find(({ name }) => !name.includes(n8n.login.email));
    const workflow = await n8n.api('POST', '/workflows', chain('Handed over', []));
    const credential = await n8n.api('POST', '/credentials', {
      name: 'Handed over',
      type: 'httpBasicAuth',
      data: { user: 'a', password: 'b' },
    });
    await user.json(['workflows', 'transfer', 'Handed over', '--to', theirs.id]);
    await user.json(['credentials', 'transfer', credential.id, '--to', theirs.id]);

    expect(await failure('users', 'delete', id, '--yes')).toMatchObject({
      exit: 4,
      message: expect.stringContaining('1 workflow (Handed over)'),
    });
    await user.json(['users', 'delete', id, '--yes', '--force']);
    await expect(n8n.api('GET', `/workflows/${workflow.id}`)).rejects.toThrow('404');
    expect(await user.json(['users', 'list'])).toHaveLength(1);
  });

  test('a user who may own what the API does not show is deleted only by force', async () => {
    const user = newUser();
    const [{ id, inviteAcceptUrl }] = await user.json(['users', 'invite', 'maker@example.com']);
    const invitation = Object.fromEntries(new URL(inviteAcceptUrl).searchParams);
    const profile = { ...invitation, firstName: 'M', lastName: 'M', password: 'Maker-0123456789' };
    await asEditor('POST', invitation.token ? '/invitations/accept' : `/invitations/${id}/accept`, profile);
    const theirs = (await asEditor('GET', '/projects')).find(({ name }) => name.includes('maker@'));
    if (version === newest) await user.json(['dt', 'create', 'theirs', '--project', theirs.id]);

    expect(await failure('users', 'delete', id, '--yes')).toMatchObject({
      exit: 4,
      message: expect.stringContaining('data tables that the API does not show'),
    });
    await user.json(['users', 'delete', id, '--yes', '--force']);
  });

  test('the audit is a list, with findings and without', async () => {
    const user = newUser();
    expect(await user.json(['audit', '--categories', 'database'])).toEqual([]);
    await n8n.api('POST', '/workflows', chain('Coded', [node('Code', 'code', 2)]));
    expect(await user.json(['audit', '--categories', 'nodes'])).toMatchObject([{ risk: 'nodes' }]);
  });

  test('one version of a workflow can be read', async () => {
    const { id, versionId } = await n8n.api('POST', '/workflows', chain('Versioned', [set('First', {})]));
    expect(await newUser().json(['workflows', 'history', id, versionId])).toMatchObject({
      nodes: [{ name: 'First' }],
    });
  });

  onNewest('a package goes live only when asked; history and execution tags follow', async () => {
    const user = newUser();
    const name = uniqueName('packaged');
    const save = (text) =>
      user.write(
        'flow.json',
        chain(name, [webhook(name, { responseMode: 'lastNode' }), set('Say', { text })]),
      );
    const run = () => user.json(['workflows', 'run', name]);
    await user.json(['workflows', 'create', '--file', save('one'), '--publish']);
    await user.json(['packages', 'export', name, '--out', 'one.n8np']);
    expect((await user.run(['packages', 'export', name, '--out', 'one.n8np'])).code).toBe(4);
    await user.json(['workflows', 'update', name, '--file', save('two'), '--publish']);
    expect(await user.json(['workflows', 'history', name])).toMatchObject([
      { published: true },
      { published: false },
    ]);

    const importing = ['packages', 'import', '--file', 'one.n8np'];
    expect(await user.run(importing)).toMatchObject({
      code: 4,
      stderr: expect.stringContaining('--on-conflict'),
    });
    const replacing = [...importing, '--on-conflict', 'new-version'];
    expect(await user.run(replacing)).toMatchObject({
      code: 4,
      stderr: expect.stringContaining('--publish'),
    });
    const { response, executionId } = await run();
    expect(response.body).toEqual({ text: 'two' });
    await user.json([...replacing, '--publish']);
    expect((await run()).response.body).toEqual({ text: 'one' });

    const tag = await asEditor('POST', '/annotation-tags', { name: 'reviewed' });
    await user.json(['executions', 'tags', executionId, '--set', tag.id]);
    expect(await user.json(['executions', 'tags', executionId])).toMatchObject([{ name: 'reviewed' }]);
    expect(await failure('executions', 'tags', executionId, '--set', 'other')).toMatchObject({ exit: 3 });
    expect(await user.json(['executions', 'tags', executionId, '--set', ''])).toEqual([]);

    await user.json(['workflows', 'delete', name, '--yes']);
    expect((await user.json(importing)).workflows).toMatchObject([
      { status: 'created', activeVersionId: null },
    ]);
  });

  test('a missing feature or licence is named', async () => {
    const { id } = await n8n.api('POST', '/workflows', chain('Any', []));
    const added = (since) => (since ? 'unlicensed' : 'unsupported');
    const cases = [
      [['variables', 'list'], 'unlicensed'],
      [['projects', 'create', 'Finance'], 'unlicensed'],
      [['projects', 'create', 'Finance', '--dry-run'], 'unlicensed'],
      [['variables', 'create', 'A', 'b', '--dry-run'], 'unlicensed'],
      [['folders', 'create', 'Billing', '--dry-run'], added(version === newest)],
      [['source-control', 'pull'], 'unlicensed'],
      [['source-control', 'status'], added(version === newest)],
      [['folders', 'list'], added(version === newest)],
      ...(version === newest
        ? [[['source-control', 'pull', '--dry-run'], 'unlicensed']]
        : [
            [['workflows', 'history', id], 'unsupported'],
            [['executions', 'tags', '1'], 'unsupported'],
            [['packages', 'export', id, '--out', 'a.n8np'], 'unsupported'],
          ]),
      ...(version === oldest
        ? [
            [['credentials', 'list'], 'unsupported'],
            [['data-tables', 'create', 'orders', '--dry-run'], 'unsupported'],
          ]
        : []),
    ];
    for (const [args, code] of cases)
      expect(await failure(...args), args.join(' ')).toMatchObject({ exit: 5, code });
  });
});
