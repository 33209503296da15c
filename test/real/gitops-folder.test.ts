import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { cache, createUser, launcher, root, scratch, start } from '../support/cli.ts';
import { faults, faultyProxy, nth } from '../support/faulty-proxy.ts';
import { middle, newest, oldest, useN8n, versions } from '../support/n8n.ts';
import { filesOf } from '../support/stored-folders.ts';
import { chain, node, set, uniqueName, webhook } from '../support/workflows.ts';

const code = (text) =>
  node('Code', 'code', 2, { jsCode: `const word = '${text}';\nreturn [{ json: { word } }];` });
const manual = (name, text = 'one') =>
  chain(name, [node('Start', 'manualTrigger', 1), code(text), { ...set('Off', {}), disabled: true }]);
const answering = (name, text, settings) =>
  chain(name, [webhook(name, { responseMode: 'lastNode' }), set('Answer', { text })], settings);
const called = (name, text = 'one') =>
  chain(name, [
    node('Called', 'executeWorkflowTrigger', 1.1, { inputSource: 'passthrough' }),
    set('Answer', { text }),
  ]);
const call = (value) =>
  node('Call', 'executeWorkflow', 1.2, { workflowId: { __rl: true, mode: 'id', value }, options: {} });
const calling = (name, callee) => chain(name, [webhook(name, { responseMode: 'lastNode' }), call(callee)]);

const guide = readFileSync(join(root, 'docs/workflows-as-code.md'), 'utf8');
const [, jobFile] = /```yaml\n(# \.github\/workflows\/[^`]*)```/.exec(guide);

/** Runs the job's n8nctl steps as a runner would, in a new clone. Gives the result of the last that ran. */
async function runJob(repository, event, settings) {
  const [{ steps }] = Object.values(parse(jobFile).jobs);
  const [home, cwd] = [scratch(), scratch()];
  const depth = steps[0].with['fetch-depth'] ?? 1;
  const history = depth > 0 ? ['--depth', String(depth)] : [];
  execFileSync('git', ['clone', '-q', '-c', 'core.autocrlf=true', ...history, `file://${repository}`, cwd]);
  symlinkSync(launcher, join(home, 'n8nctl'));
  const filledIn = (text) => text.replace(/\$\{\{ (?:vars|secrets)\.(\w+) \}\}/, (_, name) => settings[name]);

  let result;
  for (const step of steps.filter(({ run }) => run?.startsWith('n8nctl '))) {
    if (step.if && step.if !== `github.event_name == '${event}'`) continue;
    const given = Object.entries(step.env ?? {}).map(([name, value]) => [name, filledIn(value)]);
    const env = { PATH: `${home}:${process.env.PATH}`, HOME: home, ...Object.fromEntries(given) };
    result = await start('bash', ['-e', '-c', step.run], { cwd, env }).done;
    if (result.code !== 0) break;
  }
  return result;
}

test("the guide's GitHub Actions workflow passes actionlint", async () => {
  const actionlint = join(cache, 'tools/actionlint/bin/actionlint');
  expect(await start(actionlint, ['-'], { stdin: jobFile }).done).toMatchObject({ code: 0, stdout: '' });
});

describe.each(versions.filter((version) => version !== middle))('n8n %s', (version) => {
  const n8n = useN8n(version);
  const create = (workflow) => n8n.api('POST', '/workflows', workflow);
  const stored = (id) => n8n.api('GET', `/workflows/${id}`);
  const named = async (name) => (await n8n.api('GET', `/workflows?name=${name}`)).data;
  const answer = async (path) =>
    (await (await fetch(`${n8n.url}/webhook/${path}`, { method: 'POST' })).json()).text;

  async function editOnServer(id, from, to) {
    const { name, nodes, connections } = await stored(id);
    const body = JSON.stringify({ name, nodes, connections, settings: { executionOrder: 'v1' } });
    await n8n.api('PUT', `/workflows/${id}`, JSON.parse(body.replace(from, to)));
  }

  /** A user behind a proxy that sees every request. */
  async function setUp(given) {
    const proxy = given ?? (await faultyProxy(n8n));
    const user = createUser(proxy.env);
    const path = (name) => join(user.cwd, 'flows', name);
    return {
      ...user,
      proxy,
      path,
      pull: (...args) => user.json(['workflows', 'pull', '--dir', 'flows', ...args]),
      apply: (...args) => user.json(['workflows', 'apply', '--dir', 'flows', ...args]),
      attempt: (verb, ...args) => user.run(['workflows', verb, '--dir', 'flows', ...args, '-o', 'json']),
      edit: (name, from, to) => writeFileSync(path(name), readFileSync(path(name), 'utf8').replace(from, to)),
      git: (...args) =>
        execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
          cwd: user.cwd,
          env: user.env,
          stdio: 'pipe',
        }),
      takeWrites: () => proxy.seen.splice(0).filter((route) => !/^(GET|OPTIONS)/.test(route)),
    };
  }

  test('pulls are byte-identical, also after a run, and apply then writes nothing', async () => {
    const user = await setUp();
    const name = uniqueName('stable');
    const { id } = await create({ ...answering(name, 'one'), staticData: { cursor: 7 } });
    await user.json(['workflows', 'publish', id]);
    await user.pull(id);
    const first = filesOf(user.path(''));
    expect(Object.keys(JSON.parse(first[`${name}.json`]))).toEqual([
      'name',
      'tags',
      'settings',
      'nodes',
      'connections',
    ]);

    expect(await answer(name)).toBe('one');
    user.takeWrites();
    expect(await user.pull(id)).toMatchObject([{ status: 'unchanged' }]);
    expect(user.proxy.seen).not.toContain(`GET /api/v1/workflows/${id}`);
    await user.json(['workflows', 'pull', id, '--dir', 'other']);
    expect(filesOf(user.path(''))).toEqual(first);
    expect(filesOf(join(user.cwd, 'other'))).toEqual(first);
    expect(await user.apply('--publish')).toMatchObject({ changes: [], unchanged: 1 });
    expect(user.takeWrites()).toEqual([]);
  });

  test('a one-word edit is one line in a side file, and goes back as one update', async () => {
    const user = await setUp();
    const name = uniqueName('side');
    const { id, nodes } = await create(manual(name));
    await user.pull(id, '--format', 'yaml', '--side-files');
    const { 'n8nctl.lock': _, ...before } = filesOf(user.path(''));
    await editOnServer(id, "'one'", "'two'");
    await user.pull(id);
    const side = `${name}.files/code.js`;
    expect(filesOf(user.path(''))).toMatchObject({ ...before, [side]: before[side].replace('one', 'two') });

    user.edit(side, 'two', 'one');
    const drift = await user.attempt('diff', '--exit-code');
    expect(drift.code).toBe(1);
    expect(drift.json).toMatchObject([{ id, differences: [{ node: 'Code', path: 'parameters.jsCode' }] }]);
    await user.apply('--dry-run');
    expect(user.takeWrites()).toEqual([]);
    await user.apply();
    expect(user.takeWrites()).toEqual([`PUT /api/v1/workflows/${id}`]);
    expect((await stored(id)).nodes).toEqual(nodes);
    expect((await user.attempt('diff', '--exit-code')).code).toBe(0);
  });

  test('an edit on the server is a conflict, also in a fresh checkout, and pull keeps local edits', async () => {
    const user = await setUp();
    const name = uniqueName('conflict');
    const { id } = await create(manual(name));
    await user.pull(id);
    user.edit(`${name}.json`, "'one'", "'mine'");
    expect(await user.pull(id)).toMatchObject([{ status: 'edited' }]);
    await editOnServer(id, "'one'", "'theirs'");

    const ci = await setUp(user.proxy);
    cpSync(user.path(''), ci.path(''), { recursive: true });
    const refused = await ci.attempt('apply');
    expect(refused.code).toBe(4);
    expect(refused.error).toMatchObject({
      code: 'conflict',
      message: expect.stringMatching(/- .*theirs.*\n.*\+ .*mine/),
    });
    expect((await user.attempt('pull', id)).error.code).toBe('conflict');
    expect(readFileSync(user.path(`${name}.json`), 'utf8')).toContain('mine');
    expect(user.takeWrites()).toEqual([]);

    await ci.apply('--force');
    expect(JSON.stringify(await stored(id))).toContain('mine');
  });

  test('git revert is no conflict, nor is a CI job that never commits the lock', async () => {
    const user = await setUp();
    const name = uniqueName('revert');
    const { id } = await create(manual(name));
    const commit = () => user.git('add', '-A') && user.git('commit', '-m', 'change');
    async function deployFromClone() {
      const ci = await setUp(user.proxy);
      ci.git('clone', user.cwd, '.');
      await ci.apply();
      return /'(\w+)'/.exec((await stored(id)).nodes[1].parameters.jsCode)[1];
    }
    user.git('init');
    await user.pull(id);
    commit();
    user.edit(`${name}.json`, "'one'", "'two'");
    await user.apply();
    commit();
    user.git('revert', '--no-edit', 'HEAD');
    expect(await deployFromClone()).toBe('one');

    for (const word of ['three', 'four']) {
      user.edit(`${name}.json`, /'\w+'/, `'${word}'`);
      commit();
      expect(await deployFromClone()).toBe(word);
    }
  });

  test("the guide's GitHub Actions job deploys each push, and stops at a broken file or a conflict", async () => {
    const author = await setUp();
    const name = uniqueName('actions');
    const { id } = await create(answering(name, 'one'));
    const commit = () => author.git('add', '-A') && author.git('commit', '-m', 'change');
    const push = () => commit() && runJob(author.cwd, 'push', author.proxy.env);
    author.git('init', '-b', 'main');
    await author.pull(id);
    author.edit(`${name}.json`, /^/, '\ufeff');
    commit();

    author.edit(`${name}.json`, '"one"', '"two"');
    commit();
    expect((await runJob(author.cwd, 'pull_request', author.proxy.env)).code).toBe(0);
    expect(author.takeWrites()).toEqual([]);
    author.git('branch', 'rival');
    author.edit(`${name}.json`, '"two"', '"three"');
    expect((await push()).code).toBe(0);
    expect(await answer(name)).toBe('three');

    // The deployed version is on the side of the merge that loses, and in another format.
    author.git('switch', 'rival');
    author.edit(`${name}.json`, '"two"', '"four"');
    commit();
    author.git('merge', '--strategy=ours', '--no-edit', 'main');
    await author.json(['workflows', 'convert', 'flows', '--to', 'yaml']);
    expect((await push()).code).toBe(0);
    expect(await answer(name)).toBe('four');

    author.edit(`${name}.yaml`, 'node: Answer', 'node: Gone');
    expect(await push()).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`::error file=flows/${name}.yaml`),
    });
    await editOnServer(id, '"four"', '"theirs"');
    author.edit(`${name}.yaml`, 'node: Gone', 'node: Answer');
    expect(await push()).toMatchObject({ code: 4, stderr: expect.stringContaining('changed on the server') });
  });

  test('a fresh checkout needs the list alone, for pulled and for applied files', async () => {
    const user = await setUp();
    const name = uniqueName('listed');
    await user.pull((await create(manual(name))).id);
    user.write('flows/a.json', {
      ...answering(uniqueName('new'), 'one'),
      description: 'New',
      tags: ['b', 'a'],
    });
    user.write('flows/b.json', manual(uniqueName('edited')));
    await user.apply('--publish');
    user.edit('b.json', "'one'", "'two'");
    user.write('flows/c.json', manual(uniqueName('created')));
    await user.apply();

    const ci = await setUp(user.proxy);
    cpSync(user.path(''), ci.path(''), { recursive: true });
    user.takeWrites();
    expect(await ci.apply()).toMatchObject({ changes: [], unchanged: 4 });
    // 1.x cannot store the description, so the file's does not stand for it.
    expect(ci.proxy.seen.filter((route) => route.includes('/workflows/'))).toHaveLength(
      version === oldest ? 1 : 0,
    );
  });

  test('a dry run names what has no id yet', async () => {
    const user = await setUp();
    const [name, callee] = [uniqueName('caller'), uniqueName('callee')];
    await create(calling(name, 'gone'));
    user.write('flows/a.json', calling(name, callee));
    user.write('flows/b.json', called(callee));
    const { stdout } = await user.run(['workflows', 'apply', '--dir', 'flows', '--dry-run']);
    expect(stdout).toContain(`<id of the new ${callee}>`);
  });

  test('a rename updates, and --prune deletes only what the folder manages', async () => {
    const user = await setUp();
    const [name, doomed] = [uniqueName('old'), uniqueName('doomed')];
    const stranger = await create(manual(uniqueName('stranger')));
    user.write(`flows/${name}.json`, manual(name));
    user.write(`flows/${doomed}.json`, manual(doomed));
    const { changes } = await user.apply();
    const { id } = changes.find((change) => change.name === name);

    user.edit(`${name}.json`, name, `${name}-new`);
    renameSync(user.path(`${name}.json`), user.path('moved.json'));
    rmSync(user.path(`${doomed}.json`));
    expect((await user.apply()).changes).toMatchObject([{ id, actions: ['update'], detail: 'name' }]);
    expect((await user.attempt('apply', '--prune')).error.code).toBe('confirmation_required');
    expect((await user.apply('--prune', '--yes')).changes).toMatchObject([
      { name: doomed, actions: ['delete'] },
    ]);
    expect(await named(doomed)).toEqual([]);
    expect(await named(name)).toMatchObject([{ id, name: `${name}-new` }]);
    expect((await stored(stranger.id)).id).toBe(stranger.id);
  });

  test('an interrupted apply says what was done, and the next one finishes the job', async () => {
    const user = await setUp();
    const prefix = uniqueName('cut');
    user.write('flows/a.json', calling(`${prefix}-a`, `${prefix}-b`));
    user.write('flows/b.json', called(`${prefix}-b`));
    user.write('flows/c.json', manual(`${prefix}-c`));
    user.proxy.failWhen(nth(/^POST \/api\/v1\/workflows$/, 3), faults.lostReply);
    const cut = await user.attempt('apply');
    expect(cut.code).toBe(7);
    expect(cut.error.message).toContain(`Done before that: "${prefix}-b", "${prefix}-a".`);

    user.proxy.heal();
    await user.apply('--publish');
    expect(await named(prefix)).toHaveLength(3);
    expect(await answer(`${prefix}-a`)).toBe('one');

    // On 1.x the callee is not published, and yet saving it changes what its caller does.
    user.edit('b.json', '"one"', '"two"');
    const saved = await user.attempt('apply');
    expect(saved.code).toBe(version === oldest ? 4 : 0);
    expect(await answer(`${prefix}-a`)).toBe('one');
    await user.apply('--publish');
    expect(await answer(`${prefix}-a`)).toBe('two');
  });

  test('workflows that name each other get real ids, and what n8n fills in causes no second write', async () => {
    const user = await setUp();
    const [a, b] = [uniqueName('a'), uniqueName('b')];
    const credential = { name: uniqueName('key'), type: 'httpHeaderAuth', data: { name: 'a', value: 'b' } };
    const { id: credentialId } = await n8n.api('POST', '/credentials', credential);
    const fetching = node(
      'Fetch',
      'httpRequest',
      4.2,
      { url: 'http://127.0.0.1:9' },
      { credentials: { httpHeaderAuth: credential.name } },
    );
    const bare = chain(a, [webhook(a), call(b), fetching], { binaryMode: 'separate' });
    user.write('flows/a.json', { ...bare, nodes: bare.nodes.map(({ id, webhookId, ...rest }) => rest) });
    user.write('flows/b.json', {
      ...called(b),
      settings: { callerPolicy: 'workflowsFromAList', callerIds: a },
    });
    await user.apply();

    const [[first], [second]] = [await named(a), await named(b)];
    expect(first.nodes[1].parameters.workflowId.value).toBe(second.id);
    expect(first.nodes[2].credentials.httpHeaderAuth.id).toBe(credentialId);
    expect(second.settings.callerIds).toBe(first.id);
    rmSync(user.path('n8nctl.lock'));
    expect((await user.apply()).changes).toEqual([]);
  });

  test('create, update and apply make the same of one file that has names for ids', async () => {
    const user = await setUp();
    const [caller, callee] = [uniqueName('caller'), uniqueName('callee')];
    const { id: calleeId } = await create(called(callee));
    const { settings, ...bare } = calling(caller, callee);
    const file = user.write('flows/a.json', bare);
    const { id, nodes } = await user.json(['workflows', 'create', '--file', file]);
    expect(nodes[1].parameters.workflowId.value).toBe(calleeId);
    expect((await user.apply()).changes).toEqual([]);

    user.write(file, { ...calling(caller, 'nowhere'), settings: { errorWorkflow: callee } });
    const updated = await user.run(['workflows', 'update', id, '--file', file, '-o', 'json']);
    expect(updated.json.settings.errorWorkflow).toBe(calleeId);
    expect(updated.stderr).toMatch(/may point at nothing.*"nowhere"/);
  });

  test('apply refuses an outdated copy from get, and prints the ids that it changes', async () => {
    const user = await setUp();
    const { id } = await create(manual(uniqueName('copy')));
    user.write('flows/a.json', await user.json(['workflows', 'get', id]));
    await editOnServer(id, "'one'", "'theirs'");
    expect((await user.attempt('apply')).error.code).toBe('conflict');

    user.write('flows/a.json', await user.json(['workflows', 'get', id]));
    user.edit('a.json', 'theirs', 'mine');
    expect(await user.run(['workflows', 'apply', '--dir', 'flows', '-o', 'id'])).toMatchObject({
      code: 0,
      stdout: `${id}\n`,
    });
  });

  test('a validation error stops apply before the first write', async () => {
    const user = await setUp();
    user.write('flows/a.json', answering(uniqueName('good'), 'one'));
    user.write('flows/b.json', answering(uniqueName('bad'), "={{ $('Nowhere').item.json.x }}"));
    const refused = await user.attempt('apply', '--publish');
    expect([refused.code, refused.error.code]).toEqual([1, 'invalid_workflow']);
    user.edit('b.json', '"node": "Answer"', '"node": "Gone"');
    expect((await user.attempt('apply')).error.code).toBe('invalid_workflow');
    expect(user.takeWrites()).toEqual([]);
  });

  test('undo walks back through changes, settings included, and touches production only with --publish', async () => {
    const user = await setUp();
    const name = uniqueName('undo');
    user.write('flows/a.json', answering(name, 'one'));
    const [{ id }] = (await user.apply('--publish')).changes;
    user.write('flows/a.json', { ...answering(name, 'two', { timezone: 'Asia/Tokyo' }), tags: ['undone'] });
    await user.apply('--publish');
    user.edit('a.json', '"two"', '"three"');
    await user.apply('--publish');

    const partial = await user.run(['workflows', 'undo', name]);
    expect(partial.code).toBe(version === newest ? 0 : 4);
    expect(await answer(name)).toBe('three');
    await user.json(['workflows', 'undo', name, '--publish']);
    expect(await answer(name)).toBe('two');
    await user.json(['workflows', 'undo', name, '--publish']);
    expect(await answer(name)).toBe('one');
    const { settings, tags } = await stored(id);
    expect([settings.timezone, tags]).toEqual([undefined, []]);
    expect((await user.run(['workflows', 'undo', name])).code).toBe(3);

    const snapshots = await user.json(['workflows', 'undo', name, '--list']);
    expect(statSync(snapshots[0].path).mode & 0o777).toBe(0o600);
    await user.json(['workflows', 'undo', name, '--snapshot', snapshots[0].id, '--publish']);
    expect(await answer(name)).toBe('two');
  });

  test('undo brings a deleted workflow back, and points its callers at it when asked', async () => {
    const user = await setUp();
    const [caller, callee] = [uniqueName('caller'), uniqueName('callee')];
    user.write('flows/a.json', calling(caller, callee));
    user.write('flows/b.json', called(callee));
    const [{ id: oldId }] = (await user.apply('--publish')).changes;
    await user.json(['workflows', 'delete', callee, '--force', '--yes']);

    const undone = await user.json(['workflows', 'undo', callee]);
    expect(undone.callers).toMatchObject([{ name: caller }]);
    expect((await stored(undone.id)).active).toBe(false);
    await user.json(['workflows', 'undo', oldId, '--repoint', '--publish']);
    expect(await named(callee)).toMatchObject([{ id: undone.id }]);
    expect(await answer(caller)).toBe('one');
    expect((await user.apply('--publish')).changes).toEqual([]);

    // Its webhook has been called, which is when n8n remembers the path longest.
    await user.json(['workflows', 'delete', caller, '--yes']);
    await user.json(['workflows', 'undo', caller, '--publish']);
    expect(await answer(caller)).toBe('one');
  });

  test.runIf(version === newest)('undo brings back a workflow whose project is gone', async () => {
    const user = await setUp();
    const name = uniqueName('homeless');
    const { id, shared } = await create(manual(name));
    await user.json(['workflows', 'delete', id, '--yes']);
    const [{ path }] = await user.json(['workflows', 'undo', id, '--list']);
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll(shared[0].projectId, 'GoneGoneGoneGone'));
    const undone = await user.run(['workflows', 'undo', id]);
    expect(undone).toMatchObject({ code: 0, stderr: expect.stringContaining('goes into your personal one') });
    expect(await named(name)).toHaveLength(1);
  });

  test('no change is sent when its snapshot cannot be written', async () => {
    const user = await setUp();
    const name = uniqueName('nosnap');
    await user.pull((await create(manual(name))).id);
    user.edit(`${name}.json`, "'one'", "'two'");
    writeFileSync(join(user.home, 'state', 'snapshots'), '');
    expect((await user.attempt('apply')).error.message).toContain('no local copy could be saved');
    expect(user.takeWrites()).toEqual([]);
  });

  test.runIf(version === newest)('descriptions travel, and versions compare', async () => {
    const user = await setUp();
    const name = uniqueName('versions');
    user.write('flows/a.json', { ...answering(name, 'one'), description: 'First' });
    const [{ id }] = (await user.apply('--publish')).changes;
    const { versionId } = await stored(id);
    user.edit('a.json', '"one"', '"two"');
    user.edit('a.json', 'First', 'Second');
    await user.apply();
    expect((await stored(id)).description).toBe('Second');

    const change = [{ differences: [{ node: 'Answer', before: 'one', after: 'two' }] }];
    expect(await user.json(['workflows', 'diff', name])).toMatchObject(change);
    await user.apply('--publish');
    expect(await user.json(['workflows', 'diff', name])).toEqual([]);
    expect(await user.json(['workflows', 'diff', name, '--from-version', versionId])).toMatchObject(change);

    await user.json(['workflows', 'update', id, '--set', 'description=Theirs']);
    const ci = await setUp(user.proxy);
    cpSync(user.path(''), ci.path(''), { recursive: true });
    expect((await ci.attempt('apply')).error).toMatchObject({
      code: 'conflict',
      message: expect.stringContaining('Theirs'),
    });
  });
});
