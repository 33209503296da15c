import { request as forward } from 'node:http';
import { onTestFinished } from 'vitest';
import { reply, serve } from './stub.ts';

/** Each gets `pass`, which sends the request on to n8n and resolves to n8n's whole reply. */
export const faults = {
  reset: (_, response) => response.destroy(),
  stall: () => {},
  rateLimit: (_, response) => reply(429, 'Too Many Requests', { 'retry-after': '0' })(_, response),
  gatewayPage: (_, response) => reply(502, '<html><h1>502 Bad Gateway</h1></html>')(_, response),
  serverFault: (_, response) => reply(500, { message: 'Internal Server Error' })(_, response),
  startingPage: (_, response) => reply(200, 'n8n is starting up. Please wait')(_, response),
  async lostReply(pass, response) {
    await pass();
    response.destroy();
  },
  async cutBody(pass, response) {
    const { status, body } = await pass();
    response.writeHead(status, { 'content-type': 'application/json', 'content-length': body.length + 1 });
    response.write(body.subarray(0, body.length / 2), () => response.destroy());
  },
  async unmarkedCut(pass, response) {
    const { status, body } = await pass();
    reply(status, body.subarray(0, body.length / 2), { 'content-type': 'application/json' })(pass, response);
  },
  async lateGatewayPage(pass, response) {
    await pass();
    reply(504, '<html><h1>504 Gateway Time-out</h1></html>')(pass, response);
  },
};

/**
 * Stands between n8nctl and a real n8n. `failWhen(test, fault)` spoils each request whose
 * `METHOD /path` passes the test; `seen` lists every request.
 */
export async function faultyProxy(n8n) {
  const seen = [];
  let rule;
  const server = await serve(async (request, response) => {
    const route = `${request.method} ${request.url.split('?')[0]}`;
    seen.push(route);
    const pass = () =>
      new Promise((resolve, reject) => {
        const options = { method: request.method, headers: request.headers, agent: false };
        forward(n8n.url + request.url, options, (answer) =>
          answer
            .toArray()
            .then(
              (chunks) =>
                resolve({ status: answer.statusCode, headers: answer.headers, body: Buffer.concat(chunks) }),
              reject,
            ),
        )
          .on('error', reject)
          .end(request.text);
      });
    try {
      if (rule?.test(route)) return await rule.fault(pass, response);
      const { status, headers, body } = await pass();
      response.writeHead(status, headers).end(body);
    } catch {
      faults.gatewayPage(pass, response);
    }
  });
  onTestFinished(server.close);

  return {
    url: server.url,
    key: n8n.key,
    env: { N8N_URL: server.url, N8N_API_KEY: n8n.key },
    seen,
    failWhen(test, fault) {
      rule = { test, fault };
      seen.length = 0;
    },
    heal() {
      rule = undefined;
    },
  };
}

/** A test for `failWhen` that passes for the nth matching request only. */
export function nth(pattern, position = 1) {
  let matches = 0;
  return (route) => pattern.test(route) && ++matches === position;
}
