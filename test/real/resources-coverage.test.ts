import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { catalog } from '../../src/commands/catalog.ts';
import { commandName } from '../../src/core/command.ts';
import { isSecretField } from '../../src/core/resources/credential-data.ts';
import { installedModules, readDescription } from '../resources/openapi.ts';
import { newest } from '../support/n8n.ts';

/** Each operation, and a command that does its job. */
const covered = {
  'POST /audit': 'audit',
  'GET /workflows': 'workflows list',
  'POST /workflows': 'workflows create',
  'GET /workflows/{}': 'workflows get',
  'PUT /workflows/{}': 'workflows update',
  'DELETE /workflows/{}': 'workflows delete',
  'POST /workflows/{}/publish': 'workflows publish',
  'POST /workflows/{}/activate': 'workflows publish',
  'POST /workflows/{}/unpublish': 'workflows unpublish',
  'POST /workflows/{}/deactivate': 'workflows unpublish',
  'POST /workflows/{}/archive': 'workflows archive',
  'POST /workflows/{}/unarchive': 'workflows unarchive',
  'PUT /workflows/{}/transfer': 'workflows transfer',
  'GET /workflows/{}/history': 'workflows history',
  'GET /workflows/{}/versions/{}': 'workflows history',
  'GET /workflows/{}/{}': 'workflows history',
  'GET /workflows/{}/tags': 'workflows tags',
  'PUT /workflows/{}/tags': 'workflows tags',
  'GET /executions': 'executions list',
  'GET /executions/{}': 'executions get',
  'DELETE /executions/{}': 'executions delete',
  'POST /executions/stop': 'executions stop',
  'POST /executions/{}/stop': 'executions stop',
  'POST /executions/{}/retry': 'executions retry',
  'GET /executions/{}/tags': 'executions tags',
  'PUT /executions/{}/tags': 'executions tags',
  'GET /tags': 'tags list',
  'GET /tags/{}': 'tags list',
  'POST /tags': 'tags create',
  'PUT /tags/{}': 'tags update',
  'DELETE /tags/{}': 'tags delete',
  'GET /credentials': 'credentials list',
  'POST /credentials': 'credentials create',
  'GET /credentials/{}': 'credentials get',
  'PATCH /credentials/{}': 'credentials update',
  'DELETE /credentials/{}': 'credentials delete',
  'PUT /credentials/{}/transfer': 'credentials transfer',
  'POST /credentials/{}/test': 'credentials test',
  'GET /credentials/schema/{}': 'credentials schema',
  'GET /variables': 'variables list',
  'POST /variables': 'variables create',
  'PUT /variables/{}': 'variables update',
  'DELETE /variables/{}': 'variables delete',
  'GET /data-tables': 'data-tables list',
  'POST /data-tables': 'data-tables create',
  'GET /data-tables/{}': 'data-tables get',
  'PATCH /data-tables/{}': 'data-tables update',
  'DELETE /data-tables/{}': 'data-tables delete',
  'GET /data-tables/{}/rows': 'data-tables rows',
  'POST /data-tables/{}/rows': 'data-tables add-rows',
  'PATCH /data-tables/{}/rows/update': 'data-tables update-rows',
  'POST /data-tables/{}/rows/upsert': 'data-tables upsert-rows',
  'DELETE /data-tables/{}/rows/delete': 'data-tables delete-rows',
  'DELETE /data-tables/{}/rows/clear': 'data-tables delete-rows',
  'GET /data-tables/{}/columns': 'data-tables get',
  'POST /data-tables/{}/columns': 'data-tables add-column',
  'PATCH /data-tables/{}/columns/{}': 'data-tables rename-column',
  'DELETE /data-tables/{}/columns/{}': 'data-tables delete-column',
  'GET /projects': 'projects list',
  'POST /projects': 'projects create',
  'PUT /projects/{}': 'projects update',
  'DELETE /projects/{}': 'projects delete',
  'GET /projects/{}/users': 'projects members',
  'POST /projects/{}/users': 'projects add-member',
  'PATCH /projects/{}/users/{}': 'projects set-role',
  'DELETE /projects/{}/users/{}': 'projects remove-member',
  'GET /projects/{}/folders': 'folders list',
  'POST /projects/{}/folders': 'folders create',
  'GET /projects/{}/folders/{}': 'folders get',
  'PATCH /projects/{}/folders/{}': 'folders update',
  'DELETE /projects/{}/folders/{}': 'folders delete',
  'GET /users': 'users list',
  'POST /users': 'users invite',
  'GET /users/{}': 'users get',
  'DELETE /users/{}': 'users delete',
  'PATCH /users/{}/role': 'users set-role',
  'POST /n8n-packages/export': 'packages export',
  'POST /n8n-packages/import': 'packages import',
  'GET /source-control/status': 'source-control status',
  'POST /source-control/pull': 'source-control pull',
  'POST /source-control/push': 'source-control push',
};

/** Families of operations by their path, how many each has, and why `api` is enough for them. */
const leftToApi = [
  ['/settings/', 20, 'LDAP, SSO, log streaming, tracing and security policy are set up once, by an admin'],
  ['/roles', 5, 'custom roles are licensed, and designed once'],
  ['/role-mapping-rules', 5, 'part of setting up SSO'],
  ['/node-type-policies/', 10, 'licensed policy documents, which a command would only pass through'],
  ['/promotions/', 22, 'licensed; `workflows sync` moves workflows between instances on any plan'],
  ['/community-packages', 4, 'installs third-party code on the server, so it stays a destructive `api` call'],
  ['/workflows/{}/test-runs', 5, 'evaluations are read in the editor, beside their data sets'],
  ['/insights/summary', 1, '`executions stats` answers this on any plan'],
  ['/discover', 1, 'describes the API itself'],
];

test("every operation of n8n's API has a command, or is left to `api` on purpose", async () => {
  const { operations } = await readDescription(newest);
  const routes = operations.map(({ method, path }) => `${method} ${path.replace(/\{\w+\}/g, '{}')}`);
  const isIn = (prefix) => (route) => route.split(' ')[1].startsWith(prefix);

  const rest = routes.filter((route) => !leftToApi.some(([prefix]) => isIn(prefix)(route)));
  expect(rest.sort()).toEqual(Object.keys(covered).sort());
  for (const [prefix, amount] of leftToApi)
    expect.soft(routes.filter(isIn(prefix)).length, prefix).toBe(amount);
  expect(catalog.commands.map(commandName)).toEqual(expect.arrayContaining(Object.values(covered)));
});

test('every credential field that n8n shows as a password counts as a secret', async () => {
  const modules = await installedModules(newest);
  const passwords = ['n8n-nodes-base', '@n8n/n8n-nodes-langchain']
    .flatMap((name) => JSON.parse(readFileSync(join(modules, name, 'dist/types/credentials.json'), 'utf8')))
    .flatMap(({ properties }) => properties)
    .filter(({ type, typeOptions }) => type !== 'hidden' && typeOptions?.password);
  expect(passwords.length).toBeGreaterThan(300);
  expect(
    passwords.filter(({ name, type }) => !isSecretField(name, { type })).map(({ name }) => name),
  ).toEqual([]);
});
