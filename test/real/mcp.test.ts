import { describe, expect, test, vi } from 'vitest';
import { connect, partIn, piped, repliesIn } from '../mcp/client.ts';
import { createUser } from '../support/cli.ts';
import { newest, oldest, useN8n, versions } from '../support/n8n.ts';
import { chain, node, set, stopWith, uniqueName, wait, webhook } from '../support/workflows.ts';

describe.each(versions.filter((version) => [newest, oldest].includes(version)))('n8n %s', (version) => {
  const n8n = useN8n(version);
  async function agent(flags) {
    const user = createUser();
    await user.register('lab', n8n);
    return { user, ...(await connect(user, flags)) };
  }

  test('an agent builds, validates, publishes, runs and inspects with the default tools', async () => {
    const { client, call, ok, user } = await agent();
    const [{ alias: instance }] = await ok('n8n_instances_list');
    const template = await client.readResource({ uri: 'n8nctl://templates/lead-capture' });
    const data = { ...JSON.parse(template.contents[0].text), name: uniqueName('Leads') };

    expect(JSON.stringify(await ok('n8n_nodes_search', { query: 'webhook' }))).toContain(
      'n8n-nodes-base.webhook',
    );
    const broken = await call('n8n_workflows_validate', { data: { ...data, nodes: data.nodes.slice(0, 2) } });
    expect(broken).toMatchObject({
      isError: true,
      json: [{ findings: expect.arrayContaining([expect.objectContaining({ severity: 'error' })]) }],
    });
    expect(await ok('n8n_workflows_validate', { data })).toMatchObject([{ findings: [] }]);

    const { id, active } = await ok('n8n_workflows_create', { instance, data });
    expect(active).toBe(false);
    await ok('n8n_workflows_publish', { instance, workflow: [id], dryRun: true });
    expect((await n8n.api('GET', `/workflows/${id}`)).active).toBe(false);
    const published = await call('n8n_workflows_publish', { instance, workflow: [id] });
    expect(published.notes.join()).toContain('/webhook/lead-capture');

    const lead = { name: 'Ada', email: 'ada@example.com' };
    const run = await ok('n8n_workflows_run', { instance, workflow: data.name, data: lead });
    expect(run).toMatchObject({ status: 'success', response: { body: { lead } } });
    expect(await ok('n8n_executions_list', { workflow: id })).toMatchObject([{ id: run.executionId }]);
    expect(await ok('n8n_executions_get', { id: run.executionId })).toMatchObject({
      status: 'success',
      workflowId: id,
    });

    const { node: first } = await ok('n8n_executions_get', { id: run.executionId, node: data.nodes[0].name });
    expect(first.runs[0].outputs[0][0].json.body).toEqual(lead);

    const copy = await ok('n8n_workflows_get', { workflow: id });
    Object.assign(copy.nodes[1], stopWith(copy.nodes[1].name, 'no more leads'));
    await ok('n8n_workflows_update', { workflow: id, data: copy, publish: true });
    const failed = await call('n8n_workflows_run', { workflow: id, data: lead });
    expect(failed).toMatchObject({
      isError: true,
      json: { status: 'error', error: { node: copy.nodes[1].name, message: 'no more leads' } },
    });

    await ok('n8n_tags_create', { name: 'sales' });
    expect(await ok('n8n_workflows_tags', { workflow: id, add: ['sales'] })).toMatchObject([
      { name: 'sales' },
    ]);
    const secret = 'a-token-that-stays-secret';
    const credential = await call('n8n_credentials_create', {
      name: 'CRM',
      type: 'httpHeaderAuth',
      file: user.write('crm.json', { data: { name: 'x-token', value: secret } }),
    });
    expect(credential).toMatchObject({ isError: false, json: { name: 'CRM' } });
    expect(credential.text).not.toContain(secret);

    await ok('n8n_workflows_unpublish', { workflow: id });
    await (await agent(['--allow-destructive'])).ok('n8n_workflows_delete', { workflow: id });
    await expect(n8n.api('GET', `/workflows/${id}`)).rejects.toThrow('404');
  });

  test('a shortened workflow is refused as an update, over MCP and from a file', async () => {
    const notes = Array.from({ length: 60 }, (_, index) => set(`Step ${index}`, { text: 'x'.repeat(600) }));
    const stored = await n8n.api('POST', '/workflows', chain(uniqueName('Large'), notes));
    const { ok, error, user } = await agent();
    const view = await ok('n8n_workflows_get', { workflow: stored.id });
    expect(await error('n8n_workflows_update', { workflow: stored.id, data: view })).toMatchObject({
      code: 'loss',
    });

    const { stderr } = await user.run([
      'workflows',
      'update',
      stored.id,
      '--file',
      user.write('view.json', view),
    ]);
    expect(stderr).toContain('shortened view');
    expect((await n8n.api('GET', `/workflows/${stored.id}`)).versionId).toBe(stored.versionId);
  });

  test.runIf(version === newest)('a 50 MB execution is read in parts', async () => {
    const name = uniqueName('huge');
    const steps = [...'ABCDE'].map((step) =>
      set(step, { text: `={{ '${step}'.padEnd(1e7, 'x') + 'END' }}` }),
    );
    const { ok } = await agent(['--toolsets', 'admin']);
    const data = chain(name, [webhook(name, { responseMode: 'lastNode' }), ...steps]);
    await ok('n8n_workflows_create', { data, publish: true });
    const run = await ok('n8n_workflows_run', { workflow: name });
    expect(run.nodes).toHaveLength(6);

    const { node: one } = await ok('n8n_executions_get', { id: run.executionId, node: 'C' });
    expect(one.runs[0].outputs[0][0].json.text).toMatch(/^Cx+\[n8nctl-shortened/);

    const path = `/executions/${run.executionId}`;
    const whole = await ok('n8n_api', { method: 'GET', path, query: ['includeData=true'] });
    expect(whole).toMatchObject({ id: run.executionId, status: 'success' });
    const { text } = whole.data.resultData.runData.C[0].data.main[0][0].json;
    const [, shown, left] = /^(Cx+)\[n8nctl-shortened: (\d+) more characters/.exec(text);
    expect(shown.length + Number(left)).toBe(1e7 + 3);
    expect(await ok('n8n_mcp_more', { part: partIn(text), offset: left - 4 })).toBe('xEND');
  });

  test.runIf(version === newest)(
    'a piped run that outlasts the end of input still gets a reply',
    async () => {
      const name = uniqueName('late');
      const { ok, user } = await agent();
      await ok('n8n_workflows_create', {
        data: chain(name, [webhook(name), wait('Wait', 3600)]),
        publish: true,
      });
      const stdin = piped(['tools/call', { name: 'n8n_workflows_run', arguments: { workflow: name } }]);
      const { code, stdout } = await user.run(['mcp', 'start'], { stdin });
      expect(code).toBe(0);
      // How far the run got by then depends on the machine, and so does the error.
      expect(JSON.parse(repliesIn(stdout)[1].result.content[0].text)).toHaveProperty('error.hint');
    },
  );

  test.runIf(version === newest)(
    'a host that stops the server in the middle of a draft run leaves no copy behind',
    async () => {
      const name = uniqueName('slow');
      const { client, call, ok } = await agent();
      await ok('n8n_workflows_create', {
        data: chain(name, [node('Start', 'manualTrigger', 1), wait('Wait', 50)]),
      });
      const count = async () => (await n8n.api('GET', '/workflows')).data.length;
      const before = await count();
      const running = call('n8n_workflows_run', { workflow: name, draft: true }).catch(() => {});
      const patience = { timeout: 120_000, interval: 200 };
      await vi.waitFor(
        async () => expect((await n8n.api('GET', '/executions?status=running')).data).toHaveLength(1),
        patience,
      );
      expect(await count()).toBe(before + 1);

      process.kill(client.transport.pid, 'SIGTERM');
      await running;
      expect(await count()).toBe(before);
    },
  );
});
