import { once, setMaxListeners } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Context } from '../../core/context.ts';
import { CliError, type ErrorKind, messageOf, systemCode, toCliError } from '../../core/errors.ts';
import { redact } from '../../core/secrets.ts';
import { isSameSecret } from '../../core/serving.ts';
import { printableJson } from '../../core/text.ts';
import { sleep } from '../../core/time.ts';
import { Commands } from './calls.ts';
import { checkOrigin, checkToken, newToken, readCappedBody, tokenOf } from './fence.ts';
import { page, replyHeaders } from './page.ts';
import { answer } from './routes.ts';

export interface ConsoleOptions {
  /** Any free port if left out. */
  port?: number | undefined;
  /** The trigger configuration. */
  config?: string | undefined;
  /** How long its runs have to end, once it is told to stop. */
  drainMs?: number;
}

interface RunningConsole {
  /** Holds the token, so it is for the user's eyes only. */
  url: string;
  /** A URL that leads to `url` once, within a minute. Other processes can read a browser's command line. */
  oneTimeUrl(): string;
  /** Resolves once the commands that it started have ended. */
  close(): Promise<void>;
}

const ticketLifeMs = 60_000;

const statuses: Record<ErrorKind, number> = {
  usage: 400,
  not_found: 404,
  refused: 409,
  failed: 500,
  denied: 502,
  unreachable: 502,
  cancelled: 503,
  unknown: 504,
};

function send(response: ServerResponse, status: number, type: string, text: string): void {
  response.writeHead(status, { ...replyHeaders, 'content-type': `${type}; charset=utf-8` }).end(text);
}

const sendJson = (response: ServerResponse, status: number, value: unknown) =>
  send(response, status, 'application/json', redact(printableJson(JSON.stringify(value))));

function sendError(request: IncomingMessage, response: ServerResponse, error: CliError): void {
  // Other errors carry the status that n8n gave.
  const isFence = ['fence', 'token', 'too_large'].includes(error.code);
  const status = (isFence && error.status) || statuses[error.kind];
  if (!request.headers.accept?.includes('text/html')) sendJson(response, status, { error });
  else send(response, status, 'text/plain', redact(`${error.message}\n${error.hint}\n`));
}

async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
    return (server.address() as AddressInfo).port;
  } catch (error) {
    const causes: Record<string, string> = {
      EADDRINUSE: 'it is in use',
      EACCES: 'permission denied',
      ERR_SOCKET_BAD_PORT: 'ports end at 65535',
    };
    const cause = causes[systemCode(error) ?? ''] ?? messageOf(error);
    const hint = 'Choose another, or name none to get a free one.';
    throw new CliError('usage', `The console cannot listen on port ${port}: ${cause}.`, hint);
  }
}

export async function startConsole(ctx: Context, options: ConsoleOptions = {}): Promise<RunningConsole> {
  const token = newToken();
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const drain = () => void sleep(options.drainMs ?? 0).then(() => stopping.abort());
  ctx.signal.addEventListener('abort', drain);
  const commands = new Commands({ ...ctx, signal: stopping.signal }, options.config);
  // A file that was named must be there. The usual one may well not be, and the page says so.
  if (options.config !== undefined) await commands.call('trigger status');
  let ticket: { token: string; until: number } | undefined;

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    checkOrigin(request);
    const url = new URL(`http://console/${request.url?.slice(1)}`);
    const given = tokenOf(request, url);
    if (ticket && Date.now() < ticket.until && isSameSecret(given, ticket.token)) {
      ticket = undefined;
      response.writeHead(303, { ...replyHeaders, location: `/?token=${token}` }).end();
      return;
    }
    checkToken(given, token);
    const body = await readCappedBody(request);
    const route = `${request.method} ${url.pathname}`;
    if (route === 'GET /') return send(response, 200, 'text/html', page);

    url.searchParams.delete('token');
    const visit = { route, query: Object.fromEntries(url.searchParams), body };
    const { status, json } = await answer(visit, commands, ctx.ui);
    sendJson(response, status, json);
  }

  const server = createServer((request, response) => {
    serve(request, response).catch((thrown) => {
      const error = toCliError(thrown);
      if (error.code === 'internal' && thrown instanceof Error) ctx.ui.debug(thrown.stack ?? '');
      sendError(request, response, error);
    });
  });
  const base = `http://127.0.0.1:${await listen(server, options.port ?? 0)}`;

  return {
    url: `${base}/?token=${token}`,
    oneTimeUrl() {
      ticket = { token: newToken(), until: Date.now() + ticketLifeMs };
      return `${base}/?token=${ticket.token}`;
    },
    async close() {
      server.close().closeAllConnections();
      drain();
      await commands.settled();
    },
  };
}
