import { isUtf8 } from 'node:buffer';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { deepestNesting } from '../../documents.ts';
import { CliError, messageOf, systemCode } from '../../errors.ts';
import { nestsDeeperThan, tryParseJson } from '../../json.ts';
import { readRequest } from '../../serving.ts';
import type { Env } from '../../surroundings.ts';
import { hookSecret } from '../config/secrets.ts';
import type { WebhookSource } from '../config/types.ts';
import type { Runner } from '../runner.ts';
import { hasSignature, hasToken, isSigned, keyOf } from './delivery.ts';

export interface Address {
  host: string;
  port: number;
}

export interface Hub {
  runner: Runner;
  env: Env;
  /** Fields for /health. It is public, so they name nothing. */
  health(): { ok: boolean };
}

export function parseAddress(text: string): Address {
  const [, bracketed, named, port] = /^(?:(?:\[(.+)\]|([^:]*)):)?(\d{1,5})$/.exec(text) ?? [];
  if (port !== undefined && Number(port) <= 65_535)
    return { host: bracketed ?? (named || '127.0.0.1'), port: Number(port) };
  throw new CliError(
    'usage',
    `--listen cannot read "${text}".`,
    'Write it as HOST:PORT, like 127.0.0.1:8787.',
  );
}

export const formatAddress = ({ host, port }: Address): string =>
  `${host.includes(':') ? `[${host}]` : host}:${port}`;

const refusals = {
  400: ['bad_body', 'The body must be JSON in UTF-8.'],
  401: ['unauthorized', 'The token or signature is missing or wrong.'],
  404: ['not_found', 'There is no such hook.'],
  405: ['method_not_allowed', 'A hook takes POST.', 'allow', 'POST'],
  413: ['too_large', "The body is larger than this hook's maxBodyBytes."],
  429: ['queue_full', 'The queue is full. Send it again later.', 'retry-after', '5'],
  503: ['not_recorded', 'The delivery could not be recorded. Send it again later.', 'retry-after', '30'],
} as const;

function answer(response: ServerResponse, status: number, value: object, headers: string[] = []): void {
  const body = JSON.stringify(value);
  const length = String(Buffer.byteLength(body));
  response
    .writeHead(status, ['content-type', 'application/json', 'content-length', length, ...headers])
    .end(body);
}

function refuse(response: ServerResponse, status: keyof typeof refusals): void {
  const [code, message, ...headers] = refusals[status];
  answer(response, status, { error: { code, message } }, headers);
}

function accept(source: WebhookSource, body: Buffer, response: ServerResponse, { runner }: Hub): void {
  // Trimming also drops a byte order mark.
  const text = body.toString().trim() || '{}';
  const value = isUtf8(body) ? tryParseJson(text) : undefined;
  if (value === undefined || nestsDeeperThan(value, deepestNesting)) {
    refuse(response, 400);
    return;
  }
  const key = keyOf(source, response.req.headers, value, text);
  const occasion = { cause: 'webhook', payload: runner.masks.payload(text), key } as const;
  runner.deliver(source, occasion).then(
    (run) =>
      run
        ? answer(response, 202, { runId: run.id, status: run.status, reason: run.reason })
        : refuse(response, 429),
    () => refuse(response, 503),
  );
}

function route(request: IncomingMessage, response: ServerResponse, hub: Hub): unknown {
  const { url = '', method, headers } = request;
  const [, id = '', query = ''] = /^\/hook\/([^/?]+)\/?(?:\?(.*))?$/.exec(url) ?? [];
  const source = hub.runner.config.sources.get(id);
  if (source?.kind !== 'webhook') {
    if (!/^\/health(\?|$)/.test(url) || (method !== 'GET' && method !== 'HEAD')) return refuse(response, 404);
    const health = hub.health();
    return answer(response, health.ok ? 200 : 503, health);
  }

  if (method !== 'POST') return refuse(response, 405);
  const secret = hookSecret(source, hub.env);
  if (!secret || !(isSigned(source) || hasToken(headers, query, secret))) return refuse(response, 401);
  return readRequest(request, source.maxBodyBytes, (body) => {
    if (!body) refuse(response, 413);
    else if (isSigned(source) && !hasSignature(headers, body, secret)) refuse(response, 401);
    else accept(source, body, response, hub);
  });
}

export async function startListener({ host, port }: Address, hub: Hub) {
  // Proxies keep a connection for a minute, and a delivery is lost to whoever closes it first.
  const limits = { requestTimeout: 30_000, connectionsCheckingInterval: 5000, keepAliveTimeout: 65_000 };
  const server = createServer(limits, (request, response) => {
    if (!server.listening) response.shouldKeepAlive = false;
    route(request, response, hub);
  });
  server.maxConnections = 2000;
  await new Promise<void>((resolve, reject) => server.on('error', reject).listen(port, host, resolve)).catch(
    (error) => {
      const isTaken = systemCode(error) === 'EADDRINUSE';
      const message = `Cannot listen on ${host}:${port}: ${isTaken ? 'the port is in use' : messageOf(error)}.`;
      throw new CliError(isTaken ? 'refused' : 'usage', message, 'Choose another address with --listen.');
    },
  );

  return {
    url: `http://${formatAddress({ host, port: (server.address() as AddressInfo).port })}`,
    /** Requests that have arrived are still answered. */
    async close(): Promise<void> {
      const sweep = setInterval(() => server.closeIdleConnections(), 50);
      const giveUp = setTimeout(() => server.closeAllConnections(), 5000);
      await new Promise((closed) => server.close(closed));
      clearInterval(sweep);
      clearTimeout(giveUp);
    },
  };
}
