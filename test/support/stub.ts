import { createServer } from 'node:http';
import { expect, onTestFinished } from 'vitest';

export const stubKey = 'stub-key-0123456789-wxyz';

/** Serves `handle(request, response)` on loopback, where `request.text` is the body. Call `close` after. */
export async function serve(handle, create = createServer) {
  const server = create(async (request, response) => {
    const chunks = await request.toArray().catch(() => []);
    request.text = Buffer.concat(chunks).toString();
    handle(request, response);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address();
  const close = () => {
    server.closeAllConnections();
    return new Promise((resolve) => server.close(resolve));
  };
  return { server, port, url: `http://127.0.0.1:${port}`, close };
}

/** A reply of any status; a body that is not text or bytes is sent as JSON. */
export const reply =
  (status, body = '', headers = {}) =>
  (_, response) => {
    const isRaw = typeof body === 'string' || Buffer.isBuffer(body);
    response.writeHead(status, { 'content-type': isRaw ? 'text/html' : 'application/json', ...headers });
    response.end(isRaw ? body : JSON.stringify(body));
  };

export const page = (data, nextCursor = null) => ({ data, nextCursor });

/**
 * A strict stand-in for n8n, for faults and licensed features. The test fails on a request that was not
 * expected, and on an expected one that never came.
 *
 * `on('GET /api/v1/tags', answer, { times })` expects one request, or `times` of them (Infinity: one or
 * more). An answer is a JSON value, or a function of (request, response).
 */
export async function createStub(create) {
  const expected = [];
  const unexpected = [];
  const requests = [];
  const server = await serve((request, response) => {
    const url = new URL(request.url, 'http://stub');
    const route = `${request.method} ${url.pathname}`;
    const seen = {
      route,
      url: request.url,
      query: Object.fromEntries(url.searchParams),
      headers: request.headers,
    };
    requests.push(Object.assign(seen, { text: request.text }));

    const match = expected.find((entry) => entry.route === route && entry.used < entry.times);
    if (!match) {
      unexpected.push(route);
      return reply(418, { message: `unexpected ${route}` })(request, response);
    }
    match.used++;
    (typeof match.answer === 'function' ? match.answer : reply(200, match.answer))(seen, response);
  }, create);

  onTestFinished(async () => {
    await server.close();
    const unused = expected.filter(({ used, times }) => used < (times === Infinity ? 1 : times));
    expect({ unexpected, unused: unused.map(({ route }) => route) }).toEqual({ unexpected: [], unused: [] });
  });

  const stub = {
    ...server,
    key: stubKey,
    env: { N8N_URL: server.url, N8N_API_KEY: stubKey },
    requests,
    on(route, answer, { times = 1 } = {}) {
      expected.push({ route, answer, times, used: 0 });
      return stub;
    },
  };
  return stub;
}
