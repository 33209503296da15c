import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { timeCases } from '../cases.mjs';
import { cleanEnv, sandbox, scratch } from '../harness.mjs';

const fresh = () => `n${randomUUID().slice(0, 8)}`;
const columns = [{ name: 'total', type: 'number' }];
const secret = { name: 'X-Token', value: 'not-a-real-token' };
const filter = JSON.stringify({ type: 'and', filters: [{ columnName: 'total', condition: 'eq', value: 7 }] });

/** The commands on tags, credentials, tables, users and packages. Licensed ones need a server that we lack. */
export async function run() {
  const { api, env: server } = sandbox();
  const env = cleanEnv(server);
  const folder = scratch();
  const fileOf = (name, value) => {
    writeFileSync(join(folder, name), JSON.stringify(value));
    return join(folder, name);
  };
  const maker = (path, body) => async () => (await api('POST', path, { name: fresh(), ...body })).id;
  const newTag = maker('/tags');
  const newCredential = maker('/credentials', { type: 'httpHeaderAuth', data: secret });
  const newTable = maker('/data-tables', { columns });
  const newWorkflow = maker('/workflows', { nodes: [], connections: {}, settings: {} });
  const newUser = async () => (await api('POST', '/users', [{ email: `${fresh()}@example.com` }]))[0].user.id;
  const makers = [newTag, newCredential, newTable, newWorkflow, newUser];

  const [tag, credential, table, workflow, user] = await Promise.all(makers.map((make) => make()));
  const addRows = (totals) =>
    api('POST', `/data-tables/${table}/rows`, { data: totals.map((total) => ({ total })) });
  const dataFile = fileOf('data.json', secret);
  const bodyFile = fileOf('credential.json', { data: secret });
  const changeFile = fileOf('change.json', { filter: JSON.parse(filter), data: { total: 7 } });
  const archive = join(folder, 'flow.n8np');
  const rowChange = (verb) => ({
    ours: `data-tables ${verb} ${table} --filter total=7 --set total=7`,
    theirs: `data-table ${verb} ${table} --file ${changeFile}`,
  });
  /** For the words that both programs take. */
  const alike = (words, prepare) => ({ ours: words, theirs: words, prepare });
  const deleting = (noun, prepare) => ({
    ours: (id) => `${noun} delete ${id} --yes`,
    theirs: (id) => `${noun} delete ${id}`,
    prepare,
  });
  // The peer lacks these, so their floor is one read of the same resource.
  const columnChange = (words) => ({ ours: words, prepare: newTable, floor: (id) => `/data-tables/${id}` });

  const cases = {
    'tags list': alike('tag list'),
    'tags create': alike((name) => `tag create --name ${name}`, fresh),
    'tags update': alike((name) => `tag update ${tag} --name ${name}`, fresh),
    'tags delete': deleting('tag', newTag),
    'credentials list': alike('credential list'),
    'credentials get': alike(`credential get ${credential}`),
    'credentials schema': alike('credential schema postgres'),
    'credentials create': {
      ours: `credential create --name Shop --type httpHeaderAuth --file ${bodyFile}`,
      theirs: `credential create --name Shop --type httpHeaderAuth --file ${dataFile}`,
    },
    'credentials update': {
      ours: `credential update ${credential} --file ${bodyFile}`,
      floor: `/credentials/${credential}`,
    },
    'credentials usage': { ours: `credential usage ${credential}`, floor: '/workflows?limit=250' },
    'credentials delete': deleting('credential', newCredential),
    'data-tables list': alike('data-table list'),
    'data-tables get': alike(`data-table get ${table}`),
    'data-tables create': {
      ours: (name) => `data-table create --name ${name} --column total:number`,
      theirs: (name) => `data-table create --name ${name} --columns ${JSON.stringify(columns)}`,
      prepare: fresh,
    },
    'data-tables update-rows': rowChange('update-rows'),
    'data-tables upsert-rows': rowChange('upsert-rows'),
    'data-tables delete-rows': {
      ours: () => `data-table delete-rows ${table} --filter ${filter} --yes`,
      theirs: () => `data-table delete-rows ${table} --filter ${filter}`,
      prepare: () => addRows([7]),
    },
    'data-tables add-column': columnChange((id) => `data-table add-column ${id} note`),
    'data-tables rename-column': columnChange((id) => `data-table rename-column ${id} total sum`),
    'data-tables delete-column': columnChange((id) => `data-table delete-column ${id} total --yes`),
    'data-tables delete': deleting('data-table', newTable),
    'users list': alike('user list'),
    'users get': alike(`user get ${user}`),
    'users invite': {
      ours: (name) => `user invite ${name}@example.com`,
      prepare: fresh,
      floor: `/users/${user}`,
    },
    'users delete': {
      ours: (id) => `user delete ${id} --yes`,
      prepare: newUser,
      floor: (id) => [`DELETE /users/${id}`],
    },
    'packages export': {
      ours: `package export ${workflow} --out ${archive} --force --yes`,
      theirs: `package export --workflowId ${workflow} --output ${archive}`,
    },
    'packages import': {
      ours: `package import --file ${archive} --on-conflict skip`,
      theirs: `package import --file ${archive} --workflowConflictPolicy skip`,
    },
    audit: alike('audit --categories credentials,database,nodes,filesystem'),
    doctor: { ours: 'doctor', floor: '/workflows?limit=1 /discover' },
  };

  let stored = 1;
  for (const size of [20, 200]) {
    for (; stored < size; stored++) for (const make of makers) await make();
    await addRows(Array.from({ length: size * 50 }, (_, index) => index));
    await timeCases(`${size} of each resource`, env, cases);
  }
}
