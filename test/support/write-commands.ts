import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { chain, set, stopWith, webhook } from './workflows.ts';

export const answering = (name, version) =>
  chain(name, [webhook(name, { responseMode: 'lastNode' }), set('Answer', { version })]);

/**
 * One command of each kind that writes to n8n. Each entry takes a user and a fresh name, sets the server up, and
 * gives the command's `args` and `isDone`, which asks the server whether the job was done exactly once.
 */
export function writeCommands(n8n) {
  const list = async (path) => (await n8n.api('GET', path)).data;
  const named = async (path, name) => (await list(`${path}?limit=250`)).filter((item) => item.name === name);
  const isSingle = async (path, name) => (await named(path, name)).length === 1;
  const job = (line, isDone) => ({ args: line.split(' '), isDone });

  const workflow = (name, version = 'v0') => n8n.api('POST', '/workflows', answering(name, version));
  const stored = (name) => list(`/workflows?name=${name}`);
  const holds = async (name, version) => {
    const found = await stored(name);
    return found.length === 1 && JSON.stringify(found[0].nodes).includes(`"${version}"`);
  };
  const runsOf = (id) => list(`/executions?workflowId=${id}`);

  async function live(document) {
    const { id } = await n8n.api('POST', '/workflows', document);
    await n8n.api('POST', `/workflows/${id}/activate`, {});
    const headers = { origin: 'http://localhost', 'access-control-request-method': 'POST' };
    const ask = () => fetch(`${n8n.url}/webhook/${document.name}`, { method: 'OPTIONS', headers });
    await vi.waitUntil(async () => (await ask()).status === 204, { timeout: 60_000 });
    return id;
  }

  async function failedRun(name) {
    const id = await live(chain(name, [webhook(name, { responseMode: 'lastNode' }), stopWith('Stop', 'no')]));
    await fetch(`${n8n.url}/webhook/${name}`, { method: 'POST' });
    const isOver = async () => (await runsOf(id)).find(({ status }) => status === 'error');
    const execution = await vi.waitUntil(isOver, { timeout: 60_000 });
    const mended = chain(name, [webhook(name, { responseMode: 'lastNode' }), set('Stop', { a: 'b' })]);
    return { id, execution: execution.id, mend: () => n8n.api('PUT', `/workflows/${id}`, mended) };
  }

  const credential = (name) => ({ name, type: 'httpHeaderAuth', data: { name: 'X-Token', value: 'old' } });

  /** A table that holds the row a=1, and what the command must leave in it. */
  const onRows = (line, wanted) => async (user, name) => {
    const columns = ['key', 'value'].map((column) => ({ name: column, type: 'string' }));
    const { id } = await n8n.api('POST', '/data-tables', { name, columns });
    await n8n.api('POST', `/data-tables/${id}/rows`, { data: [{ key: 'a', value: '1' }] });
    user.write('rows.csv', 'key,value\na,2\nb,3\n');
    const rows = async () => (await list(`/data-tables/${id}/rows`)).map(({ key, value }) => key + value);
    return job(
      `data-tables ${line.replace('TABLE', id)}`,
      async () => (await rows()).sort().join() === wanted,
    );
  };

  return {
    'tags create': async (_, name) => job(`tags create ${name}`, () => isSingle('/tags', name)),
    async 'workflows tags'(_, name) {
      const { id } = await workflow(name);
      return job(`workflows tags ${id} --set ${name}`, async () => (await stored(name))[0].tags.length === 1);
    },
    'credentials create': async (user, name) =>
      job(`credentials create -f ${user.write('credential.json', credential(name))}`, () =>
        isSingle('/credentials', name),
      ),
    async 'credentials delete'(_, name) {
      const { id } = await n8n.api('POST', '/credentials', credential(name));
      return job(`credentials delete ${id} --yes`, async () => !(await isSingle('/credentials', name)));
    },
    'data-tables add-rows': onRows('add-rows TABLE -f rows.csv', 'a1,a2,b3'),
    'data-tables upsert-rows': onRows('upsert-rows TABLE --key key -f rows.csv', 'a2,b3'),
    'data-tables delete-rows': onRows('delete-rows TABLE --filter key=a --yes', ''),
    async 'workflows undo'(user, name) {
      const { id } = await workflow(name);
      await user.json(['workflows', 'update', id, '-f', user.write('flow.json', answering(name, 'v1'))]);
      return job(`workflows undo ${id}`, () => holds(name, 'v0'));
    },
    async 'workflows sync'(user, name) {
      const { id } = await workflow(name, 'v1');
      // Source and target are one server, so --map keeps the workflow from matching itself.
      const target = await workflow(`${name}-copy`);
      await user.run(['instances', 'add', 'source', '--url', n8n.url, '--api-key-stdin'], { stdin: n8n.key });
      const isDone = async () =>
        JSON.stringify(await n8n.api('GET', `/workflows/${target.id}`)).includes('"v1"');
      return job(`workflows sync ${id} -i source --to prod --map ${name}=${target.id}`, isDone);
    },
    restore: async (user, name) =>
      job(
        `restore --in ${user.write(`${name}.json`, [{ id: name, ...answering(name, 'v1'), tags: [{ name }] }])}`,
        async () => (await holds(name, 'v1')) && (await stored(name))[0].tags.length === 1,
      ),
    async 'workflows apply --prune'(user, name) {
      user.write(`${name}/kept.json`, answering(`${name}-kept`, 'v0'));
      const gone = user.write(`${name}/gone.json`, answering(`${name}-gone`, 'v0'));
      await user.json(['workflows', 'apply', '--dir', name]);
      rmSync(join(user.cwd, gone));
      return job(
        `workflows apply --dir ${name} --prune --yes`,
        async () => (await stored(name)).length === 1,
      );
    },
    async 'executions retry'(_, name) {
      const { id, execution, mend } = await failedRun(name);
      await mend();
      return job(`executions retry ${execution} --latest`, async () => (await runsOf(id)).length === 2);
    },
    async 'executions prune'(_, name) {
      const { id } = await failedRun(name);
      return job(
        `executions prune --workflow ${id} --older-than 1ms --yes`,
        async () => (await runsOf(id)).length === 0,
      );
    },
    async 'a workflow sink'(user, name) {
      const id = await live(answering(name, 'v0'));
      const sink = { kind: 'workflow', instance: 'prod', workflow: id };
      user.write('../home/triggers.yaml', { sources: [{ id: name, kind: 'schedule', every: '6h', sink }] });
      return job(`trigger run ${name}`, async () => (await runsOf(id)).length === 1);
    },
  };
}
