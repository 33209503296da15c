import { CliError } from '../errors.ts';
import { type HttpReply, headerOf, isOk } from '../http/transport.ts';
import { type Instance, keyExpiry } from '../instances/instance.ts';
import { isObject, tryParseJson } from '../json.ts';
import { oneLine, sentence, shorten } from '../text.ts';

/** The request that a reply answers, as far as its wording needs it. */
export interface Asked {
  instance: Instance;
  method: string;
  path: string;
}

const startOf = (reply: HttpReply) => reply.body.toString('utf8', 0, 20_000);

/** While it starts, n8n answers every path with 200 and this page. */
export const isStartingPage = (reply: HttpReply): boolean =>
  reply.body.length < 200 && startOf(reply).startsWith('n8n is starting up');

/** A proxy that marks the end of a reply by closing the connection passes a cut one on as if it were whole. */
export const isCutJson = (reply: HttpReply): boolean =>
  isOk(reply) &&
  /^[[{]/.test(reply.body.toString('latin1', 0, 1)) &&
  tryParseJson(reply.body.toString()) === undefined;

/** n8n's own 503s, which it gives before it does any work. */
export const isTurnedAway = (reply: HttpReply): boolean =>
  reply.status === 503 &&
  /"message":"(Database is not ready|[^"]* module is not enabled)/.test(startOf(reply));

export const stillStarting = (instance: Instance) =>
  new CliError('unreachable', `n8n at ${instance.url} is still starting.`, 'Try again in a few seconds.', {
    code: 'starting',
  });

export function redirectError(reply: HttpReply, from: string): CliError {
  // The query of a login redirect carries tokens and says nothing.
  const target = (headerOf(reply, 'location') ?? 'an unnamed place').replace(/\?.*/s, '');
  const hint = /login|sign-?in|auth|sso|access/i.test(target)
    ? 'That looks like a login page. Give the instance the headers that its gateway wants, with --header-env.'
    : 'Redirects are not followed, so that the key goes nowhere else. If n8n is there, use that URL.';
  return new CliError('unreachable', `${from} redirects to ${target}.`, hint, {
    code: 'redirect',
    status: reply.status,
  });
}

export const isRedirect = (reply: HttpReply) =>
  reply.status >= 300 && reply.status < 400 && reply.status !== 304;

function notN8nError(reply: HttpReply, { instance }: Asked): CliError {
  const { status } = reply;
  const page = startOf(reply);
  const error = (code: string, message: string, hint: string) =>
    new CliError('unreachable', message, hint, { code, status });

  if (isStartingPage(reply)) return stillStarting(instance);
  if (isCutJson(reply)) {
    const hint = 'Check the server and any proxy before it, then try again.';
    return error('reset', `The reply from ${instance.url} was cut short.`, hint);
  }
  if (status === 413) {
    const hint =
      'Send less: n8n takes 16 MiB unless N8N_PAYLOAD_SIZE_MAX says otherwise, and a proxy may take less.';
    return new CliError('usage', `The request is too large for ${instance.alias}.`, hint, {
      code: 'too_large',
      status,
    });
  }
  if (status === 429 || status >= 500) return serverFault(reply, instance, '');
  if (status === 404 || page.includes('n8n:config')) {
    return error(
      'wrong_path',
      `There is no n8n API at ${instance.url}/api/v1 (HTTP ${status}, not JSON): the path is wrong, or n8n is still starting.`,
      'Check the URL and its sub-path, and that the public API is not switched off.',
    );
  }
  if (status === 401 || status === 403 || /password|log ?in|sign[ -]?in/i.test(page)) {
    return error(
      'login_page',
      `${instance.url} answered with a login page (HTTP ${status}), not with n8n's API.`,
      'Give the instance the headers that its gateway wants, with --header-env.',
    );
  }
  return error(
    'not_n8n',
    `${instance.url} did not answer with JSON (HTTP ${status}, ${headerOf(reply, 'content-type') ?? 'no content type'}).`,
    "Check that the URL is n8n's, and any proxy before it.",
  );
}

function serverFault(reply: HttpReply, instance: Instance, said: string): CliError {
  const { status } = reply;
  const message = sentence(`${instance.alias} answered HTTP ${status}${said && `: ${said}`}`);
  const wait = headerOf(reply, 'retry-after');
  return status === 429
    ? new CliError(
        'unreachable',
        message,
        `It limits the rate of requests. Try again later${wait ? ` (Retry-After: ${wait})` : ''}.`,
        {
          code: 'rate_limited',
          status,
        },
      )
    : new CliError('unreachable', message, 'Look at the logs of n8n and of any proxy before it.', {
        code: 'server_fault',
        status,
      });
}

function keyError(instance: Instance): CliError {
  const expiry = keyExpiry(instance.apiKey);
  const store = instance.registered
    ? `store it with \`n8nctl instances update ${instance.alias} --api-key-stdin\``
    : 'put it in N8N_API_KEY';
  const hint = `Create a key in n8n under Settings > n8n API, and ${store}.`;
  return expiry && expiry.getTime() < Date.now()
    ? new CliError('denied', `The API key of ${instance.alias} expired on ${expiry.toISOString()}.`, hint, {
        code: 'key_expired',
        status: 401,
      })
    : new CliError('denied', `${instance.alias} rejected the API key (HTTP 401).`, hint, {
        code: 'unauthorized',
        status: 401,
      });
}

export function unsupportedError(instance: Instance, what: string, status?: number): CliError {
  return new CliError(
    'denied',
    `The n8n at ${instance.alias} has no API for ${what}.`,
    'Upgrade n8n, or do this in its editor.',
    { code: 'unsupported', ...(status && { status }) },
  );
}

function apiError(reply: HttpReply, body: unknown, asked: Asked): CliError {
  const { status } = reply;
  const { instance, method, path } = asked;
  const text = isObject(body) && typeof body.message === 'string' ? body.message : JSON.stringify(body);
  const said = shorten(text.trim(), 2000);
  const extras = (code: string) => ({ code, status, details: body });

  const aboutLicence = [401, 402, 403].includes(status) ? /licen[cs]e|feat:/i : /upgrade to a licen[cs]e/i;
  if (aboutLicence.test(said)) {
    const feature = /feat:[\w:]+/.exec(said)?.[0] ?? oneLine(said);
    const hint = 'This needs a paid n8n plan. See Settings > Usage and plan in n8n.';
    return new CliError(
      'denied',
      `The licence of ${instance.alias} does not cover this (${feature}).`,
      hint,
      extras('unlicensed'),
    );
  }
  if (status === 401) return keyError(instance);
  if (status === 403) {
    const message = sentence(
      `${instance.alias} does not allow this key to ${method} ${path} (HTTP 403): ${said}`,
    );
    return new CliError(
      'denied',
      message,
      'Use a key that has the scope for it, of a user with access.',
      extras('forbidden'),
    );
  }
  if (status === 405) return unsupportedError(instance, `${method} ${path}`, status);
  if (status === 404) {
    const message = sentence(`${method} ${path} was not found on ${instance.alias}: ${said}`);
    return new CliError(
      'not_found',
      message,
      'Check the id, and that this is the right instance.',
      extras('not_found'),
    );
  }
  // n8n 1.x reports trouble in its database as a bad request.
  if (status === 429 || status >= 500 || /SQLITE_(ERROR|BUSY)/.test(said))
    return serverFault(reply, instance, said);
  const message = sentence(`n8n refused: ${said}`);
  return status === 409
    ? new CliError('refused', message, 'Resolve the conflict, then try again.', extras('conflict'))
    : new CliError('failed', message, 'Correct what it names, then try again.', extras('rejected'));
}

/** The error that a reply amounts to, for a caller that expected something else. */
export function replyError(reply: HttpReply, asked: Asked): CliError {
  if (isRedirect(reply)) return redirectError(reply, asked.instance.url);
  const isBodyless = asked.method === 'HEAD' && headerOf(reply, 'content-type')?.includes('json');
  if (isBodyless) return apiError(reply, { message: `HTTP ${reply.status}` }, asked);
  const body = isOk(reply) ? undefined : tryParseJson(reply.body.toString());
  return body === undefined ? notN8nError(reply, asked) : apiError(reply, body, asked);
}

/** The JSON of a successful API reply. Anything else, a 200 that is not JSON included, is an error. */
export function replyJson(reply: HttpReply, asked: Asked): unknown {
  if (isOk(reply)) {
    // n8n answers some writes with a bare status.
    const mayBeEmpty = asked.method === 'HEAD' || (asked.method !== 'GET' && reply.status !== 200);
    if (mayBeEmpty && reply.body.length === 0) return undefined;
    const body = tryParseJson(reply.body.toString());
    if (body !== undefined) return body;
  }
  throw replyError(reply, asked);
}
