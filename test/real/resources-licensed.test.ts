import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, expect, test } from 'vitest';
import { createDescribedStub, readDescription } from '../resources/openapi.ts';
import { createUser } from '../support/cli.ts';
import { newest } from '../support/n8n.ts';
import { page } from '../support/stub.ts';

let description;
beforeAll(async () => {
  description = await readDescription(newest);
});

async function setUp() {
  const stub = await createDescribedStub(description);
  return { stub, user: createUser(stub.env) };
}

const always = { times: Infinity };
const times = { createdAt: '2027-01-01T00:00:00.000Z', updatedAt: '2027-01-01T00:00:00.000Z' };
const project = {
  id: 'p1',
  name: 'Finance',
  type: 'team',
  icon: null,
  description: null,
  customTelemetryTags: [],
  creatorId: null,
  ...times,
};
const member = { id: 'u1', email: 'ops@example.com', firstName: 'Ops', lastName: 'Team', ...times };
const workflow = {
  id: 'w1',
  name: 'Intake',
  description: null,
  active: false,
  isArchived: false,
  nodes: [],
  connections: {},
  nodeGroups: [],
  settings: {},
  staticData: null,
  pinData: null,
  meta: null,
  versionId: 'v1',
  versionCounter: 1,
  activeVersionId: null,
  activeVersion: null,
  sourceWorkflowId: null,
  triggerCount: 0,
  tags: [],
  shared: [{ role: 'workflow:owner', workflowId: 'w1', projectId: 'p1', project, ...times }],
  ...times,
};
const savedCopies = (user) =>
  readdirSync(join(user.home, 'state/snapshots'), { recursive: true }).filter((name) =>
    name.endsWith('.json'),
  );

test('the stub notices a request and a reply that break the description', async () => {
  const { stub, user } = await setUp();
  stub.answer('POST /projects', { id: 'p1' }, { status: 201 });
  await user.json(['api', 'POST', '/projects', '--data', '{"title":"x"}', '--query', 'a=b', '--yes']);
  expect(stub.problems.splice(0)).toEqual([
    expect.stringContaining('unknown ?a'),
    expect.stringContaining("request: data must have required property 'name'"),
    expect.stringContaining("reply: data must have required property 'name'"),
  ]);
});

test('variables: a key is global or of a project, and a write prints what is stored', async () => {
  const { stub, user } = await setUp();
  const global = { id: 'g', key: 'REGION', value: 'eu', type: 'string', project: null };
  const scoped = { ...global, id: 's', value: '007', project };
  stub
    .answer('GET /projects', page([project]), always)
    .answer('POST /variables', undefined, { status: 201 })
    .answer('GET /variables', page([global, scoped]), { times: 3 })
    .answer('GET /variables', page([scoped]), always)
    .answer('PUT /variables/s', undefined, { status: 204 })
    .answer('DELETE /variables/s', undefined, { status: 204 });

  expect(await user.json(['variables', 'create', 'REGION', '007', '--project', 'Finance'])).toEqual(scoped);
  expect(stub.sent('POST /variables').body).toEqual({ key: 'REGION', value: '007', projectId: 'p1' });
  expect((await user.run(['variables', 'get', 'REGION', '-o', 'json'])).error.code).toBe('ambiguous');

  const again = ['variables', 'create', '--key', 'REGION', '--value', 'x', '--dry-run'];
  expect((await user.run(again)).code).toBe(4);

  expect(await user.json(['variables', 'list', '--project', 'Finance'])).toEqual([scoped]);
  expect(stub.sent('GET /variables').query.projectId).toBe('p1');
  await user.json(['variables', 'update', 'REGION', '--key', 'ZONE']);
  expect(stub.sent('PUT /variables/s').body).toEqual({ key: 'ZONE', value: '007' });
  await user.json(['variables', 'delete', 'REGION', '--yes']);
});

test('projects, their members and roles', async () => {
  const { stub, user } = await setUp();
  stub
    .answer('POST /projects', { ...project, role: 'project:admin', scopes: [] }, { status: 201 })
    .answer('GET /projects', page([project]), always)
    .answer('PUT /projects/p1', undefined, { status: 204 })
    .answer('GET /users', page([member]), always)
    .answer('GET /users/ops%40example.com', member, always)
    .answer('POST /projects/p1/users', undefined, { status: 201 })
    .answer('GET /projects/p1/users', page([{ ...member, role: 'project:editor' }]))
    .answer('PATCH /projects/p1/users/u1', undefined, { status: 204 })
    .answer('DELETE /projects/p1/users/u1', undefined, { status: 204 })
    .answer('PATCH /users/u1/role', undefined, { status: 204 });

  expect(await user.json(['projects', 'create', 'Finance'])).toMatchObject(project);
  expect(await user.json(['projects', 'list'])).toEqual([project]);
  await user.json(['projects', 'update', 'Finance', '--name', 'Accounting']);
  expect(stub.sent('PUT /projects/p1').body).toEqual({ name: 'Accounting' });

  await user.json(['projects', 'add-member', 'Finance', 'Ops@example.com', '--role', 'editor']);
  expect(stub.sent('POST /projects/p1/users').body).toEqual({
    relations: [{ userId: 'u1', role: 'project:editor' }],
  });
  expect(await user.json(['projects', 'members', 'Finance'])).toMatchObject([{ role: 'project:editor' }]);
  await user.json(['projects', 'set-role', 'Finance', 'u1', '--role', 'viewer']);
  expect(stub.sent('PATCH /projects/p1/users/u1').body).toEqual({ role: 'project:viewer' });
  await user.json(['projects', 'remove-member', 'Finance', 'u1']);

  await user.json(['users', 'set-role', 'ops@example.com', '--role', 'admin']);
  expect(stub.sent('PATCH /users/u1/role').body).toEqual({ newRoleName: 'global:admin' });
});

test('a project that holds a workflow is deleted only by force, after the workflow is saved', async () => {
  const { stub, user } = await setUp();
  stub
    .answer('GET /projects', page([project]), always)
    .answer('GET /workflows', page([workflow]), always)
    .answer('GET /credentials', page([]), always)
    .answer('GET /data-tables', page([]), always);
  const refused = await user.run(['projects', 'delete', 'Finance', '--yes']);
  expect(refused).toMatchObject({ code: 4, stderr: expect.stringContaining('1 workflow (Intake)') });

  stub.answer('GET /workflows/w1', workflow).answer('DELETE /projects/p1', undefined, { status: 204 });
  await user.json(['projects', 'delete', 'Finance', '--yes', '--force']);
  expect(savedCopies(user)).toHaveLength(1);
});

const folder = (id, name, parentFolderId = null) => ({ id, name, parentFolderId, ...times });

test('folders are paged, named by path, and not emptied unasked', async () => {
  const { stub, user } = await setUp();
  const [billing, reports] = [folder('f1', 'Billing'), folder('f2', 'Reports', 'f1')];
  stub
    .answer('GET /projects', page([project]), always)
    .answer('GET /projects/p1/folders', { count: 2, data: [reports] })
    .answer('GET /projects/p1/folders', { count: 2, data: [billing] })
    .answer('GET /projects/p1/folders', { count: 2, data: [billing, reports] }, always)
    .answer('POST /projects/p1/folders', folder('f3', 'Monthly', 'f2'), { status: 201 })
    .answer('PATCH /projects/p1/folders/f2', folder('f2', 'Reports'))
    .answer('GET /projects/p1/folders/f2', { ...reports, totalWorkflows: 3, totalSubFolders: 0 }, always)
    .answer('DELETE /projects/p1/folders/f2', undefined, { status: 204 });

  expect((await user.json(['folders', 'list'])).map(({ path }) => path)).toEqual([
    'Billing',
    'Billing/Reports',
  ]);
  expect(stub.sent('GET /projects/p1/folders').query.skip).toBe('1');
  expect(await user.json(['folders', 'get', 'Reports'])).toMatchObject({ id: 'f2', totalWorkflows: 3 });
  await user.json(['folders', 'create', 'Monthly', '--parent', 'Billing/Reports']);
  expect(stub.sent('POST /projects/p1/folders').body).toEqual({ name: 'Monthly', parentFolderId: 'f2' });
  await user.json(['folders', 'update', 'Reports', '--parent', '/']);
  expect(stub.sent('PATCH /projects/p1/folders/f2').body).toEqual({ parentFolderId: '0' });

  expect((await user.run(['folders', 'delete', 'Reports', '--yes'])).code).toBe(4);
  await user.json(['folders', 'delete', 'Reports', '--yes', '--move-to', 'Billing']);
  expect(stub.sent('DELETE /projects/p1/folders/f2').query).toEqual({ transferToFolderId: 'f1' });
});

const spared = { ...workflow, id: 'w2', name: 'Spared', shared: [] };

test('a folder that is deleted by force leaves a copy of each workflow that n8n archived', async () => {
  const { stub, user } = await setUp();
  const billing = folder('f1', 'Billing');
  stub
    .answer('GET /projects', page([project]), always)
    .answer('GET /projects/p1/folders', { count: 1, data: [billing] })
    .answer('GET /projects/p1/folders/f1', { ...billing, totalWorkflows: 1, totalSubFolders: 0 })
    .answer('GET /workflows', page([workflow, spared]))
    .answer('GET /workflows/w1', workflow)
    .answer('GET /workflows/w2', spared)
    .answer('DELETE /projects/p1/folders/f1', undefined, { status: 204 })
    .answer('GET /workflows', page([{ ...workflow, isArchived: true }, spared]));
  await user.json(['folders', 'delete', 'Billing', '--yes', '--force']);
  expect(savedCopies(user)).toEqual([expect.stringContaining('/w1/')]);
});

test('a package that overwrites a project leaves a copy of each workflow that n8n removed', async () => {
  const { stub, user } = await setUp();
  const issues = [{ type: 'project-conflict', kind: 'fail-policy', sourceProjectId: 'p1', name: 'Finance' }];
  const imported = {
    package: { sourceN8nVersion: newest, sourceId: 'source', exportedAt: times.createdAt },
    workflows: [],
    removedWorkflows: [
      { workflowId: 'w1', name: 'Intake', projectId: 'p1', parentFolderId: null, deletion: 'deleted' },
    ],
    removedFolders: [],
    folders: [],
    projects: [],
    bindings: { workflows: {}, credentials: {} },
    credentials: { matched: [], stubbed: [] },
    dataTables: { matched: 0, created: 0 },
    variables: { matched: [], missing: [], created: [], stubbed: [], updated: [] },
    tags: { matched: [], created: [], renamed: [], reconciled: [], skipped: [] },
  };
  stub
    .answer('POST /n8n-packages/import', { message: 'Import blocked', issues }, { status: 409 })
    .answer('GET /workflows', page([workflow, spared]))
    .answer('GET /workflows/w1', workflow)
    .answer('GET /workflows/w2', spared)
    .answer('POST /n8n-packages/import', imported)
    .answer('GET /workflows', page([spared]));
  const options = [
    '--set',
    'projectConflictPolicy=overwrite',
    '--set',
    'overwriteDeletionPolicy=hard-delete',
  ];
  const result = await user.run(['packages', 'import', '--file', '-', ...options, '--overwrite', '--yes'], {
    stdin: gzipSync('package'),
  });
  expect(result).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('"Intake" is not in the package'),
  });
  expect(stub.sentForms().map((form) => form.projectConflictPolicy)).toEqual(['fail', 'overwrite']);
  expect(savedCopies(user)).toEqual([expect.stringContaining('/w1/')]);
});

test('folders are found through workflows where the licence has folders but no projects', async () => {
  const { stub, user } = await setUp();
  stub
    .answer(
      'GET /projects',
      { message: 'Your license does not allow for feat:projectRole:admin.' },
      { status: 403 },
    )
    .answer('GET /projects/personal/folders', undefined, { status: 404 })
    .answer('GET /workflows', page([workflow]))
    .answer('GET /projects/p1/folders', { count: 1, data: [folder('f1', 'Billing')] });
  expect(await user.json(['folders', 'list'])).toMatchObject([{ id: 'f1', projectId: 'p1' }]);
});

const change = {
  file: 'workflows/w1.json',
  id: 'w1',
  name: 'Intake',
  type: 'workflow',
  status: 'modified',
  location: 'local',
  conflict: true,
  updatedAt: times.updatedAt,
};

test('source control: status and push', async () => {
  const { stub, user } = await setUp();
  stub
    .answer('GET /source-control/status', { data: [change, { ...change, id: 'w2', name: 'Other' }] }, always)
    .answer('POST /source-control/push', { message: 'Conflict', conflicts: [change] }, { status: 409 })
    .answer('POST /source-control/push', { data: [change] });
  expect(await user.json(['source-control', 'status'])).toHaveLength(2);

  const push = ['source-control', 'push', 'Intake', '-m', 'Fix'];
  expect(await user.run(push)).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('workflow "Intake"'),
  });
  expect(await user.json([...push, '--force', '--yes'])).toEqual([change]);
  expect(stub.sent('POST /source-control/push').body).toEqual({
    commitMessage: 'Fix',
    fileNames: [{ id: 'w1', type: 'workflow' }],
    force: true,
  });
});

test('source control: a pull publishes only when asked, and a forced one saves workflows first', async () => {
  const { stub, user } = await setUp();
  stub
    .answer('POST /source-control/pull', [change], { status: 409 })
    .answer('GET /source-control/status', { data: [change] })
    .answer('GET /workflows/w1', workflow)
    .answer('POST /source-control/pull', [{ ...change, publishingError: 'no trigger' }]);
  expect(await user.run(['source-control', 'pull'])).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('--force'),
  });
  expect(stub.sent('POST /source-control/pull').body).toEqual({ force: false });

  const forced = await user.run(['source-control', 'pull', '--force', '--publish', '--yes']);
  expect(forced).toMatchObject({ code: 1, stderr: expect.stringContaining('not published: no trigger') });
  expect(stub.sent('POST /source-control/pull').body).toEqual({ force: true, autoPublish: 'published' });
  expect(savedCopies(user)).toHaveLength(1);
});
