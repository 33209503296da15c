import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { createUser } from '../support/cli.ts';
import { newest, oldest, useN8n, versions } from '../support/n8n.ts';
import {
  chain,
  link,
  node,
  schedule,
  set,
  stopWith,
  uniqueName,
  wait,
  webhook,
} from '../support/workflows.ts';

const versioned = (name, version, settings) =>
  chain(name, [webhook(name, { responseMode: 'lastNode' }), set('Answer', { version })], settings);

/** Answers 200 at once, and then fails if the body asks for it. */
function failsOnRequest(name) {
  const condition = {
    id: 'c',
    leftValue: '={{ $json.body.fail }}',
    operator: { type: 'boolean', operation: 'true', singleValue: true },
  };
  const options = { caseSensitive: true, typeValidation: 'loose', version: 2 };
  const check = node('Check', 'if', 2.2, {
    conditions: { options, combinator: 'and', conditions: [condition] },
    options: {},
  });
  const workflow = chain(name, [webhook(name), check, stopWith('Fail', '=order {{ $json.body.n }} is bad')]);
  workflow.nodes.push(set('Done', { n: '={{ $json.body.n }}' }));
  workflow.connections.Check.main.push([link('Done')]);
  return workflow;
}

describe.each(versions)('n8n %s', (version) => {
  const n8n = useN8n(version);
  const savesDrafts = version === newest;
  let user;
  beforeAll(() => {
    user = createUser(n8n.env);
  });

  const create = (workflow, ...flags) =>
    user.json(['workflows', 'create', '--file', '-', ...flags], { stdin: JSON.stringify(workflow) });
  const update = (id, workflow, ...flags) =>
    user.run(['workflows', 'update', id, '--file', '-', '-o', 'json', ...flags], {
      stdin: JSON.stringify(workflow),
    });
  const run = (...args) => user.run(['workflows', 'run', ...args, '-o', 'json']);
  const stored = (id) => n8n.api('GET', `/workflows/${id}`);
  const callWebhook = (path) => fetch(`${n8n.url}/webhook/${path}`, { method: 'POST' });
  const liveVersion = async (path) => (await (await callWebhook(path)).json()).version;
  const temporaryCopies = async () => (await n8n.api('GET', '/workflows?name=temporary')).data;

  test('the instance tests well, and a wrong key or path is named', async () => {
    expect(await user.json(['instances', 'test'])).toMatchObject({ ok: true, version });
    const wrongKey = await user.run(['instances', 'test', '-o', 'json'], {
      env: { N8N_API_KEY: 'not-the-key-at-all' },
    });
    expect([wrongKey.code, wrongKey.error.code]).toEqual([5, 'unauthorized']);
    const wrongPath = await user.run(['instances', 'test', '-o', 'json'], {
      env: { N8N_URL: `${n8n.url}/elsewhere` },
    });
    expect([wrongPath.code, wrongPath.error.code]).toEqual([6, 'wrong_path']);
  });

  test('a workflow runs at once after create --publish, and so does each new version', async () => {
    const name = uniqueName('fresh');
    const { id, active } = await create(versioned(name, 'v0'), '--publish');
    expect(active).toBe(true);
    expect((await run(name)).json).toMatchObject({
      status: 'success',
      workflowId: id,
      draftAhead: false,
      response: { status: 200, body: { version: 'v0' } },
      nodes: [
        { name: 'Webhook', status: 'success', items: 1 },
        { name: 'Answer', status: 'success', items: 1 },
      ],
    });
    for (const next of ['v1', 'v2', 'v3']) {
      const { json: saved } = await update(id, versioned(name, next), '--publish');
      expect(await liveVersion(name)).toBe(next);
      const { code, json } = await run(id);
      expect([code, json.response.body.version, json.versionId]).toEqual([0, next, saved.versionId]);
    }
  });

  test('each of 20 parallel runs reports its own execution and exit code', async () => {
    const { id } = await create(failsOnRequest(uniqueName('parallel')), '--publish');
    const bodies = Array.from({ length: 20 }, (_, n) => ({ n, fail: n % 3 === 0 }));
    const results = await Promise.all(bodies.map((body) => run(id, '--data', JSON.stringify(body))));

    for (const [n, { code, json }] of results.entries()) {
      expect([code, json.status, json.response.status]).toEqual(
        bodies[n].fail ? [1, 'error', 200] : [0, 'success', 200],
      );
      if (bodies[n].fail) expect(json.error).toMatchObject({ node: 'Fail', message: `order ${n} is bad` });
      const execution = await n8n.api('GET', `/executions/${json.executionId}?includeData=true`);
      expect(execution.data.resultData.runData.Webhook[0].data.main[0][0].json.body).toEqual(bodies[n]);
    }
  });

  test('get piped into update changes nothing, as JSON and as YAML', async () => {
    const name = uniqueName('round');
    const source = {
      ...versioned(name, 'v0', { timezone: 'Asia/Tokyo', callerPolicy: 'any' }),
      tags: [{ name: 'kept' }],
    };
    const { id } = await create(
      { ...source, description: 'About', staticData: { global: { seen: 3 } } },
      '--publish',
    );
    const before = await stored(id);
    expect(before).toMatchObject({ staticData: { global: { seen: 3 } }, tags: [{ name: 'kept' }] });

    for (const format of [[], ['-o', 'yaml']]) {
      const { stdout } = await user.run(['workflows', 'get', id, ...format]);
      expect(
        (await user.json(['workflows', 'update', id, '--file', '-'], { stdin: stdout })).changed,
      ).toEqual([]);
    }
    expect(await stored(id)).toEqual(before);
  });

  test('an update keeps ids, static data and untouched settings, and leaves a snapshot', async () => {
    const name = uniqueName('keep');
    const settings = { timezone: 'Asia/Tokyo', callerPolicy: 'any', availableInMCP: true };
    const before = await create({ ...versioned(name, 'v0', settings), staticData: { global: { seen: 3 } } });
    const bare = versioned(name, 'v1');
    const nodes = bare.nodes.map(({ id: _id, webhookId: _webhookId, ...rest }) => rest);
    expect(
      (await update(name, { nodes, connections: bare.connections, staticData: { global: { seen: 0 } } }))
        .code,
    ).toBe(0);

    const after = await stored(before.id);
    expect(after).toMatchObject({ name, settings, staticData: { global: { seen: 3 } }, active: false });
    expect(after.nodes.map(({ id, webhookId }) => [id, webhookId])).toEqual(
      before.nodes.map(({ id, webhookId }) => [id, webhookId]),
    );
    const snapshots = readdirSync(join(user.home, 'state/snapshots'), { recursive: true }).filter((path) =>
      path.includes(`${before.id}/`),
    );
    const file = join(user.home, 'state/snapshots', snapshots[0]);
    expect(JSON.parse(readFileSync(file, 'utf8')).workflow.nodes).toEqual(before.nodes);
    expect(statSync(file).mode & 0o777).toBe(0o600);
  });

  test('nothing goes live without --publish', async () => {
    const name = uniqueName('draft');
    const { id } = await create(versioned(name, 'live'), '--publish');
    const saved = await update(id, versioned(name, 'draft'));
    if (savesDrafts) {
      expect(saved.code).toBe(0);
      expect((await run(id)).json).toMatchObject({
        draftAhead: true,
        response: { body: { version: 'live' } },
      });
      expect((await run(id, '--draft')).json).toMatchObject({
        draft: true,
        response: { body: { version: 'draft' } },
      });
      await user.json(['workflows', 'update', id, '--name', `${name} renamed`]);
    } else {
      expect([saved.code, saved.error.code]).toEqual([4, 'publish_required']);
    }
    const setting = await user.run([
      'workflows',
      'update',
      id,
      '--set',
      'settings.timezone=UTC',
      '-o',
      'json',
    ]);
    expect([setting.code, setting.error.code]).toEqual([4, 'publish_required']);
    expect(await liveVersion(name)).toBe('live');
  });

  test('a failed publish leaves the old version live, with its settings', async () => {
    const name = uniqueName('rollback');
    const { id } = await create(versioned(name, 'good', { timezone: 'Asia/Tokyo' }), '--publish');
    const unknownNode = versioned(name, 'bad', { timezone: 'UTC' });
    unknownNode.nodes[1].type = 'n8n-nodes-base.noSuchNode';
    const noTrigger = chain(name, [set('Answer', { version: 'bad' })]);

    for (const broken of [unknownNode, noTrigger]) {
      const { code, error } = await update(id, broken, '--publish', '--no-validate');
      expect([code, error.message]).toEqual([1, expect.stringContaining('The old version is still live')]);
      expect(await liveVersion(name)).toBe('good');
      expect(await stored(id)).toMatchObject({ active: true, settings: { timezone: 'Asia/Tokyo' } });
    }
  });

  test('a path clash names the other workflow', async () => {
    const name = uniqueName('owner');
    const owner = await create(versioned(name, 'owner'), '--publish');
    const clone = await user.json(['workflows', 'clone', name]);
    expect(clone).toMatchObject({ name: `${name} copy`, active: false });
    expect(clone.nodes[0].webhookId).not.toBe(owner.nodes[0].webhookId);
    const { code, error } = await user.run(['workflows', 'publish', clone.id, '-o', 'json']);
    expect([code, error.message]).toEqual([4, expect.stringContaining(`"${name}" (${owner.id})`)]);
    const trial = ['workflows', 'edit', clone.id, '--disable', 'Answer', '--publish', '--dry-run'];
    expect((await user.run(trial)).code).toBe(4);
  });

  test('a schedule is published only if n8n registers it', async () => {
    const every = (expression) =>
      chain(uniqueName('cron'), [schedule({ field: 'cronExpression', expression }), set('Tick', {})]);
    expect((await create(every('0 3 1 1 *'), '--publish')).active).toBe(true);
    const { id } = await create(every('99 99 * * nonsense'));
    expect((await user.run(['workflows', 'publish', id, '--no-validate'])).code).toBe(1);
    expect((await stored(id)).active).toBe(false);
  });

  test('unpublish and delete return only when the webhook is gone', async () => {
    const name = uniqueName('gone');
    const { id } = await create(versioned(name, 'v0'), '--publish');
    await user.json(['workflows', 'unpublish', name]);
    expect((await callWebhook(name)).status).toBe(404);
    expect((await run(name)).error.code).toBe('not_published');

    await user.json(['workflows', 'activate', name]);
    expect(await liveVersion(name)).toBe('v0');
    expect((await user.run(['workflows', 'delete', name])).code).toBe(4);
    await user.json(['workflows', 'delete', name, '--yes']);
    expect((await user.run(['workflows', 'get', id])).code).toBe(3);
  });

  test('the path of a deleted workflow is free at once', async () => {
    const name = uniqueName('reused');
    for (const round of ['v0', 'v1', 'v2']) {
      const { id } = await create(versioned(name, round), '--publish');
      expect(await liveVersion(name)).toBe(round);
      await user.json(['workflows', 'delete', id, '--yes', '--force']);
    }
  });

  test('callees are published first, and cannot be deleted while they are called', async () => {
    const tag = uniqueName('pair');
    const entry = node('Called', 'executeWorkflowTrigger', 1.1, { inputSource: 'passthrough' });
    const calleeNodes = chain(uniqueName('callee'), [entry, stopWith('Inner', 'no price')]);
    // 1.x cannot publish a workflow that has only this trigger, and needs no publishing to call it.
    const callee = await create(calleeNodes, ...(version === oldest ? [] : ['--tag', tag]));
    const call = node('Call', 'executeWorkflow', 1.2, {
      workflowId: { __rl: true, mode: 'id', value: callee.id },
      options: {},
    });
    const caller = await create(chain(tag, [webhook(tag), call]), '--tag', tag);

    await user.json(['workflows', 'tags', callee.id, '--add', `${tag} too`]);
    const both = ['workflows', 'unpublish', '--tag', `${tag} too`, '--tag', tag, '-o', 'id'];
    expect((await user.run(both)).stdout).not.toContain(caller.id);

    expect((await user.json(['workflows', 'publish', '--tag', tag])).at(-1).id).toBe(caller.id);
    expect((await run(caller.id)).json.error).toMatchObject({ node: 'Call', message: 'no price' });
    const refused = await user.run(['workflows', 'delete', callee.id, '--yes', '-o', 'json']);
    expect([refused.code, refused.error.details.callers]).toEqual([4, [{ id: caller.id, name: tag }]]);
  });

  test('archiving works, or is said to be missing', async () => {
    const { id } = await create(versioned(uniqueName('archive'), 'v0'), '--publish');
    const archived = await user.run(['workflows', 'archive', id, '-o', 'json']);
    if (version !== newest) return expect([archived.code, archived.error.code]).toEqual([5, 'unsupported']);
    expect(archived.json).toMatchObject({ isArchived: true, active: false });
    expect((await user.run(['workflows', 'publish', id])).code).toBe(4);
    expect(await user.json(['workflows', 'unarchive', id])).toMatchObject({
      isArchived: false,
      active: false,
    });
  });

  test('files are taken as people have them, and keys that cannot be stored are named', async () => {
    const { nodes, connections } = versioned(uniqueName('file'), 'v0');
    const files = {
      'copied nodes.json': { nodes, connections, pinData: {}, meta: { instanceId: 'x' } },
      'gallery.json': {
        workflow: { id: 7, name: 'From the gallery', nodes: [{ id: 1 }], workflow: { nodes, connections } },
      },
      'windows.json': `\ufeff${JSON.stringify({ name: 'Größe', nodes, connections, settings: { timezone: 'DEFAULT' } }, null, 2).replaceAll('\n', '\r\n')}`,
      'flow.yaml': stringify({ name: 'As YAML', nodes, connections }),
    };
    const names = [];
    for (const [file, content] of Object.entries(files)) {
      const { json, stderr } = await user.run([
        'workflows',
        'create',
        '-f',
        user.write(file, content),
        '-o',
        'json',
      ]);
      expect([json.nodes, stderr]).toEqual([nodes, '']);
      names.push(json.name);
    }
    expect(names).toEqual(['copied nodes', 'From the gallery', 'Größe', 'As YAML']);
    expect((await user.json(['workflows', 'list', '--name', 'GRÖ'])).map(({ name }) => name)).toEqual([
      'Größe',
    ]);

    const odd = {
      name: 'Odd',
      nodes: [{ ...nodes[1], color: '#f00' }],
      future: 1,
      settings: { novel: true },
    };
    const { code, stderr } = await user.run(['workflows', 'create', '--data', JSON.stringify(odd)]);
    expect([code, stderr]).toEqual([
      0,
      expect.stringContaining('future, settings.novel, color of the node "Answer"'),
    ]);
  });

  test('a stale copy is a conflict, but saving one file again is not', async () => {
    const { id } = await create(versioned(uniqueName('stale'), 'v0'));
    const copy = await user.json(['workflows', 'get', id]);
    const save = (file, name, ...flags) =>
      user.run(['workflows', 'update', id, '-f', user.write(file, { ...copy, name }), ...flags]);
    expect((await save('mine.json', 'first')).code).toBe(0);
    expect((await save('mine.json', 'second')).code).toBe(0);
    expect(await save('theirs.json', 'third')).toMatchObject({
      code: 4,
      stderr: expect.stringMatching(/- second\n +\+ third/),
    });
    expect((await stored(id)).name).toBe('second');
    const saveWithoutId = (target) => update(target, { ...copy, id: undefined });
    expect((await saveWithoutId(id)).error.code).toBe('conflict');
    expect((await saveWithoutId((await create(versioned(uniqueName('other'), 'v0'))).id)).code).toBe(0);
    expect((await save('theirs.json', 'third', '--force')).code).toBe(0);
  });

  test('an edit changes what it names and nothing else', async () => {
    const workflow = failsOnRequest(uniqueName('edit'));
    workflow.nodes[3] = set('Done', { n: "={{ $('Webhook').first().json.body.n }}" });
    const before = await create(workflow);
    const flags = [
      '--rename-node',
      "Webhook=It's in",
      '--disconnect',
      'Check->Fail',
      '--set',
      'Webhook.responseMode=lastNode',
    ];
    const after = await user.json(['workflows', 'edit', before.id, ...flags, '--publish']);

    expect(after.connections.Check.main).toEqual([[], [link('Done')]]);
    expect(after.nodes.slice(1, 3)).toEqual(before.nodes.slice(1, 3));
    expect((await run(before.id, '--data', '{"n":5,"fail":false}')).json.response.body).toEqual({ n: '5' });
  });

  test('parallel changes of one workflow are all kept', async () => {
    const steps = ['A', 'B', 'C', 'D'];
    const { id, name } = await create(
      chain(
        uniqueName('shared'),
        steps.map((step) => set(step, {})),
      ),
    );
    await Promise.all([
      ...steps.map((step, n) =>
        user.json(['workflows', 'edit', n % 2 ? id : name, '--property', `${step}.notes=${step}`]),
      ),
      ...steps.map((step) => user.json(['workflows', 'tags', id, '--add', step])),
      user.json(['workflows', 'update', id, '--set', 'settings.timezone=UTC']),
    ]);
    const { nodes, tags, settings } = await stored(id);
    expect(nodes.map(({ notes }) => notes)).toEqual(steps);
    expect(tags.map((tag) => tag.name).sort()).toEqual(steps);
    expect(settings.timezone).toBe('UTC');
  });

  test('what a write prints is what n8n has stored', async () => {
    const name = uniqueName('printed');
    const essence = ({ active, versionId, activeVersionId, nodes, settings, tags, shared }) => [
      active,
      versionId,
      activeVersionId,
      nodes,
      settings,
      tags,
      shared[0].projectId,
    ];
    const created = await create(versioned(name, 'v0'));
    const { id } = created;
    expect(essence(created)).toEqual(essence(await stored(id)));
    await user.json(['workflows', 'tags', id, '--add', 'printed']);
    const calls = [
      ['edit', '--property', 'Answer.notes=x'],
      ['publish'],
      ['unpublish'],
      ...(savesDrafts ? [['archive']] : []),
    ];
    for (const [verb, ...flags] of calls)
      expect(essence(await user.json(['workflows', verb, id, ...flags]))).toEqual(essence(await stored(id)));
  });

  test('an error workflow may be named, and a setting that n8n ignores is no success', async () => {
    const handler = await create(chain(uniqueName('handler'), [node('Failed', 'errorTrigger', 1)]));
    const { id } = await create(versioned(uniqueName('settings'), 'v0'));
    const change = (pair) => user.run(['workflows', 'update', id, '--set', pair, '-o', 'json']);
    expect((await change(`settings.errorWorkflow=${handler.name}`)).json.settings.errorWorkflow).toBe(
      handler.id,
    );
    expect((await change('settings.errorWorkflow=no such')).code).toBe(3);
    expect((await change('settings.redactionPolicy=all')).code).toBe(savesDrafts ? 5 : 2);
    if (!savesDrafts) return;
    await change('pinData={"Answer":[{"json":{"a":1}}]}');
    expect((await update(id, { ...versioned('Kept', 'v1'), pinData: {} })).json.pinData).toHaveProperty(
      'Answer',
    );
    expect((await change('pinData={}')).json.pinData).toEqual({});
  });

  test('a trigger that cannot start is not published', async () => {
    const credentials = { imap: { id: 'gone', name: 'Gone' } };
    const { id } = await create(
      chain(uniqueName('mail'), [node('Mail', 'emailReadImap', 2, { options: {} }, { credentials })]),
    );
    expect((await user.run(['workflows', 'publish', id])).code).toBe(1);
    expect((await stored(id)).active).toBe(false);
  });

  test('a form is served once published and gone once unpublished, and its clone has its own URL', async () => {
    const path = randomUUID();
    const parameters = {
      path,
      formTitle: 'Ask',
      formFields: { values: [{ fieldLabel: 'Name' }] },
      options: {},
    };
    const form = node('Form', 'formTrigger', 2.1, parameters, { webhookId: path });
    const { id } = await create(chain(uniqueName('form'), [form]), '--publish');
    const status = async () => (await fetch(`${n8n.url}/form/${path}`)).status;
    expect(await status()).toBe(200);
    await user.json(['workflows', 'publish', (await user.json(['workflows', 'clone', id])).id]);
    await user.json(['workflows', 'unpublish', id]);
    expect(await status()).toBe(404);
  });

  test('tags are set by name or id, and filter the list', async () => {
    const [first, second] = [uniqueName('a, b'), uniqueName('c')];
    const made = await n8n.api('POST', '/tags', { name: first });
    const { id } = await create(versioned(uniqueName('tagged'), 'v0'));
    const names = async (...flags) =>
      (await user.json(['workflows', 'tags', id, ...flags])).map(({ name }) => name).sort();
    expect(await names('--set', `${made.id},${second}`)).toEqual([first, second]);
    expect(
      (await user.json(['workflows', 'list', '--tag', `${made.id},${second}`])).map((found) => found.id),
    ).toEqual([id]);
    expect(await names('--add', `${first} `)).toEqual([first, second]);
    expect(await names('--remove', second)).toEqual([first]);
    expect((await user.run(['workflows', 'tags', id, '--add', 'x'.repeat(25)])).stderr).toContain(
      '1 to 24 characters',
    );
    expect(await names('--set', '')).toEqual([]);
  });

  test('a run passes path parameters, query, headers and method, and never the key', async () => {
    const hook = webhook('orders/:id', {
      multipleMethods: true,
      httpMethod: ['PUT', 'GET'],
      responseMode: 'lastNode',
    });
    const { id } = await create(chain(uniqueName('request'), [hook]), '--publish');
    const flags = ['--param', 'id=7', '--query', 'q=x y+(z)', '-H', 'X-Trace: abc', '--data', '{"a":1}'];
    const { json } = await run(id, ...flags);
    expect(json.response.body).toMatchObject({
      params: { id: '7' },
      query: { q: 'x y+(z)' },
      headers: { 'x-trace': 'abc' },
      body: { a: 1 },
    });
    expect(
      JSON.stringify(await n8n.api('GET', `/executions/${json.executionId}?includeData=true`)),
    ).not.toContain(n8n.key);
    expect((await run(id)).error.message).toContain('needs a value for "id"');
    expect((await run(id, '--param', 'id=7', '--test')).error.message).toContain('is not listening');
  });

  test('a webhook that refuses the call is diagnosed', async () => {
    const credential = await n8n.api('POST', '/credentials', {
      name: 'Hook auth',
      type: 'httpHeaderAuth',
      data: { name: 'X-Token', value: 'the-hook-secret-1234' },
    });
    const name = uniqueName('auth');
    const hook = {
      ...webhook(name, { authentication: 'headerAuth', responseMode: 'lastNode' }),
      credentials: { httpHeaderAuth: { id: credential.id, name: 'Hook auth' } },
    };
    await create(chain(name, [hook]), '--publish');
    expect((await run(name)).code).toBe(5);
    const allowed = await user.run(
      ['workflows', 'run', name, '--header-env', 'X-Token=TOKEN', '-o', 'json'],
      { env: { TOKEN: 'the-hook-secret-1234' } },
    );
    expect([allowed.code, allowed.stdout.includes('the-hook-secret')]).toEqual([0, false]);
  });

  test("a workflow's own 403 is a run, and a Webhook node that cannot start is a failure", async () => {
    const [own, broken] = [uniqueName('own'), uniqueName('broken')];
    const hook = (path) => webhook(path, { responseMode: 'responseNode' });
    const refuse = node('Reply', 'respondToWebhook', 1.1, { options: { responseCode: 403 } });
    await create(chain(own, [hook(own), refuse, wait('Pause', 3600)]), '--publish');
    const { json } = await run(own, '--no-wait');
    expect(json.executionId).toMatch(/^\d+$/);

    await create(chain(broken, [hook(broken), set('End', {})]), '--publish', '--no-validate');
    const failed = await run(broken);
    expect([failed.code, failed.json.error]).toMatchObject([
      1,
      { node: 'Webhook', message: expect.stringContaining('No Respond to Webhook node') },
    ]);
  });

  test('a draft starts from the chosen trigger, also where a Respond node follows', async () => {
    const name = uniqueName('several');
    const hook = webhook(`${name}/:id`, { responseMode: 'responseNode' });
    const workflow = chain(name, [hook, node('Reply', 'respondToWebhook', 1.1, { options: {} })]);
    workflow.nodes.push(schedule({ field: 'hours' }));
    workflow.connections.Schedule = workflow.connections.Webhook;
    const { id } = await create(workflow);

    const scheduled = await run(id, '--draft', '--node', 'Schedule', '--data', '{"a":1}');
    expect([scheduled.code, scheduled.json.response.body]).toEqual([0, { a: 1 }]);
    expect((await run(id, '--draft', '--param', 'id=é 1')).json.response.body.params).toEqual({ id: 'é 1' });
    expect((await run(id, '--draft', '--param', 'id=a/b')).code).toBe(2);
    expect((await run(id, '--draft', '--node', 'Schedule', '--data', '7')).code).toBe(2);
  });

  test('an error that quotes a secret header of the call is masked', async () => {
    const name = uniqueName('quoting');
    await create(
      chain(name, [webhook(name), stopWith('Fail', "=bad {{ $json.headers.authorization.split(' ')[1] }}")]),
      '--publish',
    );
    const { json } = await run(name, '-H', 'Authorization: Bearer top-secret-value');
    expect(json.error.message).toBe('bad [n8nctl-masked:header]');
  });

  test('a run that n8n does not save is unknown, not a success', async () => {
    const { id } = await create(
      versioned(uniqueName('unsaved'), 'v0', { saveDataSuccessExecution: 'none' }),
      '--publish',
    );
    const { code, json } = await run(id);
    expect([code, json.status, json.response.status]).toEqual([7, 'unknown', 200]);
  });

  test('a long run can be left, listed, waited for and stopped', async () => {
    const name = uniqueName('slow');
    await create(chain(name, [webhook(name), wait('Pause', 8), set('End', {})]), '--publish');
    const { code, json } = await run(name, '--no-wait');
    expect([code, json.status]).toEqual([0, 'running']);
    const listed = await user.json(['executions', 'list', '--workflow', name]);
    expect(listed).toMatchObject([{ id: json.executionId, workflowName: name }]);
    expect(await user.json(['executions', 'wait', json.executionId])).toMatchObject({ status: 'success' });

    const longer = uniqueName('waiting');
    await create(chain(longer, [webhook(longer), wait('Pause', 3600)]), '--publish');
    const timedOut = await run(longer, '--wait-timeout', '5s');
    const { executionId } = timedOut.json;
    expect([timedOut.code, timedOut.json.status]).toEqual([7, 'waiting']);
    expect((await user.run(['executions', 'retry', executionId])).code).toBe(4);
    const stopped = await user.run(['executions', 'stop', executionId, '-o', 'json']);
    if (version !== newest) return expect(stopped.error.code).toBe('unsupported');
    expect(stopped.json.status).toBe('canceled');
    expect((await user.run(['executions', 'wait', executionId])).code).toBe(1);
  });

  test("a retry outlasts the request timeout, exits by the new run's result, and is not repeated", async () => {
    const name = uniqueName('retry');
    const failing = chain(name, [webhook(name), stopWith('Step', 'not yet')]);
    const { id } = await create(failing, '--publish');
    const { executionId } = (await run(name)).json;
    expect((await user.run(['executions', 'retry', executionId])).code).toBe(1);

    await update(id, chain(name, [failing.nodes[0], set('Step', {}), wait('Pause', 6)]), '--publish');
    const retried = await user.json(['executions', 'retry', executionId, '--latest', '--timeout', '5s']);
    expect(retried).toMatchObject({ status: 'success', mode: 'retry' });
    expect((await user.run(['executions', 'retry', executionId])).code).toBe(4);

    expect(
      (await user.json(['executions', 'list', '-w', name, '--status', 'error', '--since', '1h'])).length,
    ).toBe(2);
    await user.json(['executions', 'delete', executionId, '--yes']);
    expect((await user.run(['executions', 'get', executionId])).code).toBe(3);
  });

  test('a draft with no webhook runs in a copy that is always removed', async () => {
    const echo = stopWith('Tell', "=got {{ $('Schedule').first().json.word }}");
    const { id } = await create(chain(uniqueName('nohook'), [schedule({ field: 'hours' }), echo]));
    expect((await run(id)).error.code).toBe('no_webhook');
    for (const data of ['{"word":"hello"}', '[{"word":"hello"},{"word":"again"}]']) {
      const { code, json } = await run(id, '--draft', '--data', data);
      expect([code, json.workflowId, json.error.message]).toEqual([1, id, 'got hello']);
    }

    const slow = await create(
      chain(uniqueName('slowdraft'), [node('Start', 'manualTrigger', 1), wait('Pause', 3600)]),
    );
    for (const signal of ['SIGINT', 'SIGKILL']) {
      const { child, done } = user.spawn(['workflows', 'run', slow.id, '--draft']);
      await expect.poll(async () => (await temporaryCopies())[0]?.active, { timeout: 60_000 }).toBe(true);
      child.kill(signal);
      await done;
      expect((await temporaryCopies()).length).toBe(signal === 'SIGINT' ? 0 : 1);
    }
    await run(id, '--draft');
    expect(await temporaryCopies()).toEqual([]);
  });

  test('a dry run changes nothing', async () => {
    const name = uniqueName('dry');
    const { id } = await create(versioned(name, 'v0'), '--publish');
    const file = user.write('dry.json', versioned(uniqueName('other'), 'v1'));
    const state = () =>
      Promise.all(
        ['/workflows?limit=250', '/tags', `/executions?workflowId=${id}`].map((path) => n8n.api('GET', path)),
      );
    const before = await state();
    const calls = [
      ['create', '-f', file, '--publish', '--tag', 'never'],
      ['update', id, '-f', file, '--publish'],
      ['edit', id, '--disable', 'Answer', '--publish'],
      ['tags', id, '--set', 'never'],
      ['run', id, '--draft'],
      ...['run', 'clone', 'publish', 'unpublish', 'delete'].map((verb) => [verb, id]),
    ];
    for (const call of calls)
      expect((await user.json(['workflows', ...call, '--dry-run'])).dryRun).toBe(true);
    expect(await state()).toEqual(before);
  });

  test('parallel creates lose nothing, and 600 workflows list completely', async () => {
    const tiny = (name) => ({ name, nodes: [], connections: {}, settings: {} });
    const made = await Promise.all(
      Array.from({ length: 12 }, (_, n) => create(tiny(`bulk ${n}`), '--no-validate')),
    );
    while (made.length < 600) made.push(await n8n.api('POST', '/workflows', tiny(`bulk ${made.length}`)));
    const { stdout } = await user.run(['workflows', 'list', '--name', 'bulk ', '-o', 'id']);
    expect(stdout.trim().split('\n').sort()).toEqual(made.map(({ id }) => id).sort());
    expect((await user.json(['api', 'GET', '/workflows', '--query', 'limit=3'])).data.length).toBe(3);
  });
});
