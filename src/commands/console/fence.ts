import { randomBytes } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { CliError } from '../../core/errors.ts';
import { isSameSecret, readRequest } from '../../core/serving.ts';

const largestBodyBytes = 256 * 1024;

const forwardingHeader =
  /^(forwarded(-for)?|via|x-forwarded(-.*)?|x-original-.*|(x-real|x-client|true-client|cf-connecting|fastly-client)-ip)$/;

export const newToken = (): string => randomBytes(16).toString('hex');

const refusal = (status: number, code: string, message: string, hint: string): CliError =>
  new CliError('refused', message, hint, { code, status });

/** Throws unless the request came straight from this machine, and from no page but the console's own. */
export function checkOrigin({ socket, headers }: Pick<IncomingMessage, 'socket' | 'headers'>): void {
  const refuse = (message: string) =>
    refusal(403, 'fence', message, 'Paste the URL that n8nctl printed into a browser on the same machine.');

  if (socket.remoteAddress !== '127.0.0.1') throw refuse('The console answers only its own machine.');
  if (Object.keys(headers).some((name) => forwardingHeader.test(name)))
    throw refuse('The console refuses requests that came through a proxy.');

  // Another name that resolves to 127.0.0.1 would make a stranger's page same-origin.
  const { host = '', origin, 'sec-fetch-site': site = 'none' } = headers;
  const [, port = '80'] = /^(?:127\.0\.0\.1|localhost)(?::(\d+))?$/.exec(host) ?? ['', ''];
  if (port !== String(socket.localPort)) throw refuse('The Host header does not name the console.');
  if ((origin !== undefined && origin !== `http://${host}`) || (site !== 'none' && site !== 'same-origin'))
    throw refuse('The console refuses requests from other sites.');
}

/** Not a cookie, which a browser would also send to every other port of this machine. */
export const tokenOf = ({ headers }: IncomingMessage, url: URL): string =>
  url.searchParams.get('token') ?? /^Bearer (\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';

export function checkToken(given: string, token: string): void {
  if (isSameSecret(given, token)) return;
  const hint = 'Open the URL that n8nctl printed. Its token is new at each start.';
  throw refusal(401, 'token', 'The token is missing or wrong.', hint);
}

export function readCappedBody(request: IncomingMessage): Promise<Buffer> {
  const tooLarge = () =>
    refusal(413, 'too_large', `The body is larger than ${largestBodyBytes / 1024} KiB.`, 'Send less.');
  return new Promise((resolve, reject) => {
    if (Number(request.headers['content-length']) > largestBodyBytes) return reject(tooLarge());
    readRequest(request.on('error', reject), largestBodyBytes, (body) =>
      body ? resolve(body) : reject(tooLarge()),
    );
  });
}
