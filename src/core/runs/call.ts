import { CliError } from '../errors.ts';
import { type Query, queryString } from '../http/query.ts';
import { type HttpReply, headerOf } from '../http/transport.ts';
import type { Instance } from '../instances/instance.ts';
import { isObject, tryParseJson, valueAt } from '../json.ts';
import { isRedirect, isStartingPage, redirectError, stillStarting } from '../n8n/replies.ts';
import { didYouMean } from '../suggest.ts';
import { oneLine, shorten, someOf } from '../text.ts';
import {
  describeRoute,
  isComputed,
  isParameter,
  type WebhookRoute,
  webhookUrl,
} from '../workflows/webhooks.ts';

/** What the caller wants to send. */
export interface RunRequest {
  /** JSON text. */
  body?: string | undefined;
  query?: Query | undefined;
  /** With lower-case names. */
  headers?: Record<string, string> | undefined;
  method?: string | undefined;
  /** Values for the `:name` segments of the path. */
  params?: Record<string, string> | undefined;
  /** The trigger to start from, where there are several. */
  node?: string | undefined;
  /** Call the URL on which the editor listens. */
  test?: boolean | undefined;
  /** n8n stores every header of a call, so the instance's own are sent only on request. */
  instanceHeaders?: boolean | undefined;
}

export interface Call {
  url: URL;
  method: string;
  headers: Record<string, string>;
  body: string | undefined;
}

export function chooseByName<T>(
  options: readonly T[],
  nameOf: (option: T) => string,
  wanted: string | undefined,
): T {
  const names = options.map(nameOf);
  const chosen =
    wanted === undefined ? (options.length === 1 ? options[0] : undefined) : options[names.indexOf(wanted)];
  if (chosen) return chosen;
  const choices = `Choose with --node: ${someOf(names.map((name) => `"${name}"`))}.`;
  throw wanted === undefined
    ? new CliError('usage', `The workflow has ${options.length} triggers that could start this run.`, choices)
    : new CliError(
        'usage',
        `"${wanted}" is not a trigger that can start this run.`,
        didYouMean(wanted, names) + choices,
      );
}

export function chooseRoute(routes: readonly WebhookRoute[], { node, method }: RunRequest): WebhookRoute {
  const fitting = routes.filter(({ methods }) => method !== undefined && methods.includes(method));
  return chooseByName(
    node === undefined && fitting.length > 0 ? fitting : routes,
    (route) => route.node.name,
    node,
  );
}

function chooseMethod(route: WebhookRoute, request: RunRequest): string {
  const preferred = request.body === undefined ? ['GET'] : ['POST', 'PUT', 'PATCH'];
  const method =
    request.method ?? preferred.find((name) => route.methods.includes(name)) ?? route.methods[0] ?? 'GET';
  if (!route.methods.includes(method)) {
    throw new CliError(
      'usage',
      `The webhook is ${describeRoute(route)}, and takes no ${method}.`,
      'Leave --method out.',
    );
  }
  if (request.body !== undefined && (method === 'GET' || method === 'HEAD')) {
    const hint = 'Pass the values with --query name=value, or change the Webhook node to POST.';
    throw new CliError('usage', `The webhook is ${describeRoute(route)}, and a ${method} has no body.`, hint);
  }
  return method;
}

function fillPath(route: WebhookRoute, params: Record<string, string>): string[] {
  const segments = route.path.split('/');
  const names = segments.filter(isParameter).map((segment) => segment.slice(1));
  const missing = names.find((name) => !params[name] || /^\.\.?$/.test(params[name]));
  const stray = Object.keys(params).find((name) => !names.includes(name));
  if (missing !== undefined || stray !== undefined) {
    const problem = missing === undefined ? `has no parameter "${stray}"` : `needs a value for "${missing}"`;
    const hint = names.length
      ? `Give ${names.map((name) => `--param ${name}=VALUE`).join(' ')}.`
      : 'Leave --param out.';
    throw new CliError('usage', `The path of ${describeRoute(route)} ${problem}.`, hint);
  }
  const split = names.find((name) => params[name]?.includes('/'));
  if (split !== undefined) {
    const message = `The value of "${split}" holds a "/", which n8n takes as the end of a path parameter.`;
    throw new CliError('usage', message, 'Pass it in the body or with --query.');
  }
  return segments.map((segment) => (isParameter(segment) ? (params[segment.slice(1)] as string) : segment));
}

export function buildCall(instance: Instance, route: WebhookRoute, request: RunRequest): Call {
  if (isComputed(route)) {
    const message = `The path or method of the node "${route.node.name}" is an expression, so its URL is not known.`;
    throw new CliError('usage', message, 'Give it a fixed one, or run it with --draft.');
  }
  const method = chooseMethod(route, request);
  const url = webhookUrl(instance, fillPath(route, request.params ?? {}), request.test);
  url.search = queryString(request.query);
  // A length that was copied from another request would not fit this body.
  const { 'content-length': _, ...given } = request.headers ?? {};
  const headers = {
    ...(request.body !== undefined && { 'content-type': 'application/json' }),
    ...(request.instanceHeaders && instance.headers),
    ...given,
  };
  if (JSON.stringify([url, headers, request.body]).includes(instance.apiKey)) {
    const hint = 'n8n stores all that a webhook receives. Give the workflow an n8n credential instead.';
    throw new CliError(
      'refused',
      "The call holds the instance's API key, which is never sent to a webhook.",
      hint,
      { code: 'policy' },
    );
  }
  return { url, method, headers, body: request.body };
}

export function responseOf(reply: HttpReply): { status: number; body: unknown } {
  const type = headerOf(reply, 'content-type') ?? 'text/plain';
  const isText = /^text\/|json|xml|javascript|urlencoded/.test(type);
  const text = isText ? reply.body.toString() : `(${reply.body.length} bytes of ${type})`;
  return { status: reply.status, body: tryParseJson(text) ?? (text || null) };
}

/** Whether the workflow chooses the reply's status, so that one which looks like a refusal may be its own. */
export const choosesStatus = ({ node: { parameters } }: WebhookRoute): boolean =>
  parameters?.responseMode === 'responseNode' ||
  (parameters?.responseCode ?? valueAt(parameters, 'options.responseCode')) !== undefined;

/** What n8n says where the Webhook node itself failed. No execution then holds the call's headers. */
export function startFailureOf(reply: HttpReply): string | undefined {
  const message = reply.status === 500 ? valueAt(responseOf(reply).body, 'message') : undefined;
  const fromNode = /Respond to Webhook node found in the workflow$|Workflow could not be started!$/;
  return typeof message === 'string' && fromNode.test(message) ? message : undefined;
}

/** Why a call that left no execution was turned away; undefined where the reply does not show that it was. */
export function rejectionOf(
  reply: HttpReply,
  call: Call,
  instance: Instance,
  test: boolean,
): CliError | undefined {
  const { status, body } = responseOf(reply);
  const said = shorten(oneLine(String((isObject(body) ? body.message : body) ?? '')), 200);
  const where = `${call.method} ${call.url.origin}${call.url.pathname}`;
  const error = (kind: 'not_found' | 'denied' | 'usage', cause: string, hint: string) =>
    new CliError(kind, `The workflow did not run: ${where} ${cause}`, hint, {
      code: 'webhook_rejected',
      status,
    });

  if (isStartingPage(reply)) return stillStarting(instance);
  if (isRedirect(reply)) return redirectError(reply, where);
  if (status === 404 && /not registered/.test(said)) {
    return test
      ? error(
          'not_found',
          'is not listening.',
          'Press "Listen for test event" in the editor first, or use --draft.',
        )
      : error(
          'not_found',
          'is not registered, although the workflow is published.',
          'Publish it again, and look at the log of n8n.',
        );
  }
  if (status === 404 && /<html|<!doctype/i.test(said)) {
    const hint =
      'If webhooks are served at another address, set it with `n8nctl instances update ALIAS --webhook-url URL`.';
    return error('not_found', 'answered 404 with a page that is not from a webhook.', hint);
  }
  if (status === 401 || status === 403) {
    const hint =
      "Pass the webhook's credentials with --header-env NAME=VARIABLE, or a gateway's with --instance-headers.";
    return error('denied', `refused the call (HTTP ${status}${said && `: ${said}`}).`, hint);
  }
  if (status === 413 || (status === 422 && /parse/i.test(said))) {
    return error(
      'usage',
      `could not take the body (HTTP ${status}: ${said}).`,
      'Send valid JSON of at most 16 MiB.',
    );
  }
  return undefined;
}
