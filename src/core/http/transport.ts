import type { Dispatcher } from 'undici';
import { CliError, cancelledError, systemCode } from '../errors.ts';
import { formatDuration, longestTimerMs } from '../time.ts';
import { version } from '../version.ts';
import { dispatcherFor, type Route } from './dispatchers.ts';
import { TransportError, transportError } from './failure.ts';
import { holdBackWasmOptimiser } from './wasm.ts';

/** Just under the longest string that V8 can hold. */
const largestReplyBytes = 500 * 1024 * 1024;

// A Webhook node's "Ignore Bots" option turns away a bare product name.
const userAgent = `Mozilla/5.0 (compatible; n8nctl/${version})`;

export interface HttpRequest {
  url: URL;
  method: string;
  /** With lower-case names. */
  headers?: Readonly<Record<string, string>>;
  body?: string | Buffer | undefined;
  /** For the whole exchange, body included. */
  timeoutMs: number;
  signal: AbortSignal;
  route: Route;
  /** Called once the request is on its way, for work that can fill the wait. Must not throw. */
  onSent?: (() => void) | undefined;
}

export interface HttpReply {
  status: number;
  headers: Readonly<Record<string, string | string[] | undefined>>;
  body: Buffer;
}

export const headerOf = (reply: HttpReply, name: string): string | undefined =>
  reply.headers[name]?.toString();

export const isOk = (reply: { status: number }): boolean => reply.status >= 200 && reply.status < 300;

export const isLoopback = (url: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);

/** Sends one request once. It follows no redirect, and any status is a reply. */
export async function send(request: HttpRequest): Promise<HttpReply> {
  const reply = await exchange(await dispatcherFor(request.route), request);
  const encoding = headerOf(reply, 'content-encoding');
  if (reply.body.length === 0 || (encoding !== 'gzip' && encoding !== 'br')) return reply;

  const zlib = await import('node:zlib');
  const inflate = encoding === 'br' ? zlib.brotliDecompressSync : zlib.gunzipSync;
  try {
    return { ...reply, body: inflate(reply.body, { maxOutputLength: largestReplyBytes }) };
  } catch (error) {
    throw systemCode(error) === 'ERR_BUFFER_TOO_LARGE'
      ? tooLarge(request.url)
      : transportError(error, request.url, true, request.route.env);
  }
}

function tooLarge(url: URL): TransportError {
  const message = `The reply from ${url.host} is larger than the limit of 500 MiB.`;
  return new TransportError('too_large', message, 'Ask for less at a time.', true);
}

/** A request has its own deadline. These are set on each, as undici's pool for a proxy ignores the agent's. */
const noTimeouts = { headersTimeout: 0, bodyTimeout: 0 };

/** undici creates its parser when the first connection is up. */
let hasParser = false;

function exchange(dispatcher: Dispatcher, request: HttpRequest): Promise<HttpReply> {
  const { url, signal, timeoutMs } = request;
  return new Promise((resolve, reject) => {
    if (signal.aborted) return reject(cancelledError());
    const chunks: Buffer[] = [];
    let size = 0;
    let head: Omit<HttpReply, 'body'> = { status: 0, headers: {} };
    // undici hands this over when the connection is up and it is about to write.
    let controller: Dispatcher.DispatchController | undefined;
    let failure: Error | undefined;

    const releaseOptimiser = hasParser ? undefined : holdBackWasmOptimiser();

    const finish = () => {
      releaseOptimiser?.();
      clearTimeout(timer);
      signal.removeEventListener('abort', cancel);
    };
    const fail = (error: Error) => {
      if (failure) return;
      failure = error;
      finish();
      controller?.abort(error);
      reject(error);
    };
    const cancel = () => fail(cancelledError());
    const timeOut = () => {
      const message = `The request to ${url.host} timed out after ${formatDuration(timeoutMs)}.`;
      const hint = 'Check that the server is healthy, or allow more time with --timeout.';
      fail(new TransportError('timeout', message, hint, controller !== undefined));
    };
    const timer = setTimeout(timeOut, Math.min(timeoutMs, longestTimerMs));
    signal.addEventListener('abort', cancel, { once: true });

    const headers = {
      'user-agent': userAgent,
      // On loopback, compressing takes the server longer than sending the bytes.
      'accept-encoding': isLoopback(url) ? 'identity' : 'gzip, br',
      ...request.headers,
    };
    const { method, body = null } = request;
    dispatcher.dispatch(
      { origin: url.origin, path: url.pathname + url.search, method, headers, body, ...noTimeouts },
      {
        onRequestStart(started) {
          controller = started;
          hasParser = true;
          releaseOptimiser?.();
          if (failure) started.abort(failure);
          else if (request.onSent) setImmediate(request.onSent);
        },
        onResponseStart(_, status, replyHeaders) {
          head = { status, headers: replyHeaders };
        },
        onResponseData(_, chunk) {
          size += chunk.length;
          if (size > largestReplyBytes) fail(tooLarge(url));
          else chunks.push(chunk);
        },
        onResponseEnd() {
          finish();
          resolve({ ...head, body: Buffer.concat(chunks, size) });
        },
        onResponseError(_, error) {
          if (systemCode(error) === 'UND_ERR_INVALID_ARG' && !controller) {
            const hint = 'Header names and values must be plain text on one line.';
            fail(new CliError('usage', `Cannot build the request: ${error.message}.`, hint));
          } else {
            fail(transportError(error, url, controller !== undefined, request.route.env));
          }
        },
      },
    );
  });
}
