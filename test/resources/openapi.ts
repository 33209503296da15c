import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import addFormats from 'ajv-formats';
import { expect, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { resolveRef } from '../../src/core/n8n/openapi.ts';
import { cache } from '../support/cli.ts';
import { startN8n } from '../support/n8n.ts';
import { createStub, reply } from '../support/stub.ts';

/** The installed files of this n8n. The first start installs them. */
export async function installedModules(version) {
  const folder = join(cache, 'n8n', version, 'node_modules');
  if (!existsSync(join(folder, 'n8n'))) await (await startN8n(version)).stop();
  return folder;
}

/** n8n's own description of its API, with its operations as `{ method, path, operation }`. */
export async function readDescription(version) {
  const file = join(await installedModules(version), 'n8n/dist/public-api/v1/openapi.yml');
  const document = parse(readFileSync(file, 'utf8'), { maxAliasCount: -1 });
  const operations = Object.entries(document.paths).flatMap(([path, item]) =>
    Object.entries(resolveRef(document, item)).map(([method, operation]) => ({
      method: method.toUpperCase(),
      path,
      operation,
    })),
  );
  return { document, operations };
}

const isForm = (text) => text.startsWith('--');

/** The fields of a multipart body, with the first line of each value. */
const formOf = (text) =>
  Object.fromEntries(
    Array.from(text.matchAll(/; name="(\w+)"[\s\S]*?\r\n\r\n(.*)/g), ([, ...field]) => field),
  );

const bodyOf = (text) => (text ? (isForm(text) ? formOf(text) : JSON.parse(text)) : undefined);

function createChecker({ document, operations }) {
  const ajv = addFormats(new Ajv({ strict: false, logger: false }));
  // Ajv takes `nullable` only beside a type.
  const inline = (value) => {
    if (Array.isArray(value)) return value.map(inline);
    if (typeof value !== 'object' || value === null) return value;
    const entries = Object.entries(resolveRef(document, value)).filter(
      ([key]) => key !== 'example' && (key !== 'nullable' || value.type),
    );
    return Object.fromEntries(entries.map(([key, item]) => [key, inline(item)]));
  };
  const problemsOf = (holder, value, what) => {
    const { content = {} } = resolveRef(document, holder);
    const schema = (content['application/json'] ?? content['multipart/form-data'])?.schema;
    if (!schema) return value === undefined ? [] : [`${what} has no body`];
    return ajv.validate(inline(schema), value) ? [] : [`${what}: ${ajv.errorsText()}`];
  };

  return ({ route, query, text }, status, body) => {
    const matches = ({ method, path }) =>
      new RegExp(`^${method} /api/v1${path.replace(/\{\w+\}/g, '[^/]+')}$`).test(route);
    const { operation } = operations.find(matches) ?? {};
    // n8n describes one bare 204, that of a role change, as a bare 200.
    const response = operation?.responses[status] ?? (status === 204 ? operation?.responses[200] : undefined);
    if (!response) return [`${route} with ${status} is not described`];
    const parameters = (operation.parameters ?? [])
      .map(inline)
      .filter((parameter) => parameter.in === 'query');
    return [
      ...Object.keys(query).flatMap((key) =>
        parameters.some(({ name }) => name === key) ? [] : `unknown ?${key}`,
      ),
      ...parameters.flatMap(({ name, required }) => (required && !(name in query) ? `missing ?${name}` : [])),
      ...problemsOf(operation.requestBody, bodyOf(text), 'request'),
      ...(status === 403 ? [] : problemsOf(response, body, 'reply')),
    ].map((problem) => `${route}: ${problem}`);
  };
}

/**
 * A strict stub that serves this description, and fails the test on a request or a reply that breaks it.
 * `answer('GET /tags', body, { status, times })` expects a request; `sent(route)` gives the last one.
 */
export async function createDescribedStub(description) {
  const stub = await createStub();
  const check = createChecker(description);
  const problems = [];
  onTestFinished(() => expect(problems).toEqual([]));

  const script = '/api/v1/docs/swagger-ui-init.js';
  const text = `"swaggerDoc": ${JSON.stringify(description.document).slice(0, -1)}\n  }`;
  stub.on(`GET ${script}`, reply(200, text), { times: Infinity });
  // Not every command asks for it, and the stub insists on one request.
  await (await fetch(stub.url + script)).arrayBuffer();

  const full = (route) => route.replace(' ', ' /api/v1');
  const described = {
    env: stub.env,
    problems,
    answer(route, body, { status = 200, times = 1 } = {}) {
      const respond = (request, response) => {
        problems.push(...check(request, status, body));
        reply(status, body)(request, response);
      };
      stub.on(full(route), respond, { times });
      return described;
    },
    sentForms: () => stub.requests.filter(({ text }) => isForm(text)).map(({ text }) => formOf(text)),
    sent(route) {
      const { query, text: body } = stub.requests.findLast((request) => request.route === full(route));
      return { query, body: bodyOf(body) };
    },
  };
  return described;
}
