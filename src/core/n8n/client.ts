import type { Effect } from '../command.ts';
import { CliError, isError } from '../errors.ts';
import { TransportError } from '../http/failure.ts';
import { type Query, queryString } from '../http/query.ts';
import { type HttpReply, type HttpRequest, send } from '../http/transport.ts';
import type { Instance } from '../instances/instance.ts';
import { isObject } from '../json.ts';
import type { Change, Env, Ui } from '../surroundings.ts';
import { isCutJson, isTurnedAway, replyJson } from './replies.ts';
import { withRetries } from './retry.ts';
import { inTurn } from './turns.ts';

export const defaultTimeoutMs = 30_000;
export const largestPage = 250;

/** What the client needs from the call that it serves. */
export interface Caller {
  env: Env;
  ui: Ui;
  signal: AbortSignal;
  timeoutMs: number;
  dryRun: boolean;
  stateFolder: string;
  permit(change: Change, instance: Instance): Promise<void>;
}

export interface ApiRequest extends Pick<HttpRequest, 'onSent'> {
  method: string;
  /** Below /api/v1. Build it with `apiPath`. */
  path: string;
  query?: Query | undefined;
  /** A string or a Buffer is sent as it is, anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  timeoutMs?: number;
}

/** A request that may change something. The method does not give the effect: an audit is a POST. */
export interface Operation extends ApiRequest {
  effect: Effect;
  /** What it does, as `Change.summary` words it. */
  summary: string;
  /** The body holds secrets, so a dry run must not show it. */
  secret?: true;
  /** The reply comes only when a run has ended, so other writes do not wait for it. */
  slow?: true;
}

export interface ListOptions extends Pick<HttpRequest, 'onSent'> {
  limit?: number | undefined;
  pageSize?: number | undefined;
}

interface Page<T> {
  data: T[];
  nextCursor?: string | null;
}

/** The public API of one instance, for one call. */
export class N8n {
  readonly instance: Instance;
  readonly caller: Caller;

  constructor(instance: Instance, caller: Caller) {
    this.instance = instance;
    this.caller = caller;
  }

  /** The same client under another signal: a sink's own, or one that lets a clean-up outlive Ctrl-C. */
  withSignal(signal: AbortSignal): N8n {
    return new N8n(this.instance, { ...this.caller, signal });
  }

  /** Announces a change on this instance. Call it before the first of several steps, to name them as one. */
  permit(change: Omit<Change, 'instance'>): Promise<void> {
    return this.caller.permit({ ...change, instance: this.instance.alias }, this.instance);
  }

  async get<T>(path: string, query?: Query, onSent?: () => void): Promise<T> {
    const reply = await this.getRaw({ path, query, onSent });
    return replyJson(reply, { instance: this.instance, method: 'GET', path }) as T;
  }

  /** A GET whose reply the caller judges. */
  getRaw(request: Omit<ApiRequest, 'method' | 'body'>): Promise<HttpReply> {
    return withRetries(() => this.sendToApi({ ...request, method: 'GET' }), this.caller.signal);
  }

  /** Every page of a list, without the repeats that offset paging gives while items are being added. */
  async *pages<T>(path: string, query: Query = {}, options: ListOptions = {}): AsyncGenerator<T[]> {
    let left = options.limit ?? Number.POSITIVE_INFINITY;
    const limit = Math.min(options.pageSize ?? largestPage, left);
    const ids = new Set<unknown>();
    const cursors = new Set<string>();
    const isNew = (item: T) => !isObject(item) || item.id === undefined || ids.size < ids.add(item.id).size;

    let { cursor } = query;
    while (left > 0) {
      // A cursor carries no filters, so they are sent again.
      const page = await this.get<Page<T>>(path, { ...query, limit, cursor }, options.onSent);
      if (!Array.isArray(page?.data) || (page.nextCursor && cursors.has(page.nextCursor))) {
        const message = `${this.instance.url} answered GET ${path} with JSON that is not a page of n8n's.`;
        throw new CliError('unreachable', message, "Check that the URL is n8n's, and any cache before it.", {
          code: 'not_n8n',
        });
      }
      const items = page.data.filter(isNew).slice(0, left);
      left -= items.length;
      yield items;
      if (!page.nextCursor) return;
      cursor = page.nextCursor;
      cursors.add(cursor);
    }
  }

  async *list<T>(path: string, query?: Query, options?: ListOptions): AsyncGenerator<T> {
    for await (const page of this.pages<T>(path, query, options)) yield* page;
  }

  async perform<T>(operation: Operation): Promise<T> {
    const reply = await this.performRaw(operation);
    return replyJson(reply, { instance: this.instance, ...operation }) as T;
  }

  /** An operation whose reply the caller judges. A change is sent once; a lost reply is exit 7. */
  async performRaw(operation: Operation): Promise<HttpReply> {
    const { effect, summary, method, path, query, body } = operation;
    if (effect === 'read') return withRetries(() => this.sendToApi(operation), this.caller.signal);

    const shown = operation.secret || Buffer.isBuffer(body) ? undefined : body;
    await this.permit({ effect, summary, details: { method, path: path + queryString(query), body: shown } });

    const sendIt = () => this.sendChange(operation);
    return operation.slow ? sendIt() : inTurn(this.instance.url, this.caller, sendIt);
  }

  /** Sends to any URL of this instance with its CA and proxy, and without its key. */
  async sendWithoutKey(request: Omit<HttpRequest, 'route' | 'signal'>): Promise<HttpReply> {
    const { env, ui, signal } = this.caller;
    const { alias, sandbox, ca } = this.instance;
    const started = Date.now();
    const reply = await send({ ...request, signal, route: { env: sandbox ? {} : env, ca } }).catch(
      (error) => {
        if (!(sandbox && error instanceof TransportError && error.code === 'connection_refused')) throw error;
        const hint = `Start it with \`n8nctl sandbox up --name ${alias}\`.`;
        throw new TransportError('connection_refused', `The sandbox "${alias}" is down.`, hint, false);
      },
    );
    const { origin, pathname } = request.url;
    ui.debug(`${request.method} ${origin}${pathname} ${reply.status} ${Date.now() - started}ms`);
    return reply;
  }

  private async sendChange(operation: Operation): Promise<HttpReply> {
    const unknown = (cause: string) =>
      new CliError(
        'unknown',
        `It is not known whether the request to ${operation.summary} took effect. ${cause}`,
        `Look at ${this.instance.alias} before you repeat it.`,
        { code: 'outcome_unknown' },
      );
    const wasCancelled = this.caller.signal.aborted;
    const reply = await this.sendToApi(operation).catch((error) => {
      if (error instanceof TransportError && error.sent) throw unknown(error.message);
      if (isError(error, 'cancelled') && !wasCancelled) {
        const told = unknown('It was cancelled on its way.');
        throw error.retold(told.message, told.hint);
      }
      throw error;
    });
    // These come from a gateway, which may well have passed the request on.
    if (reply.status >= 502 && !isTurnedAway(reply))
      throw unknown(`A gateway answered HTTP ${reply.status}.`);
    if (isCutJson(reply)) throw unknown('Its reply was cut short.');
    return reply;
  }

  private async sendToApi(request: ApiRequest): Promise<HttpReply> {
    const { method, path, query, body, headers, timeoutMs, onSent } = request;
    // URL would resolve these, and the key would go to another route than the one that was named.
    if (/(^|[/\\])(\.|%2e){1,2}([/\\?#]|$)/i.test(path)) {
      throw new CliError('usage', `The path ${path} holds "." or "..".`, 'Name the resource itself.');
    }
    const isRaw = body === undefined || typeof body === 'string' || Buffer.isBuffer(body);
    return this.sendWithoutKey({
      url: new URL(`${this.instance.url}/api/v1${path}${queryString(query)}`),
      method,
      headers: {
        // With any other Accept, a wrong base path is answered by the editor's page and a 200.
        accept: 'application/json',
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...this.instance.headers,
        ...headers,
        'x-n8n-api-key': this.instance.apiKey,
      },
      body: isRaw ? body : JSON.stringify(body),
      timeoutMs: timeoutMs ?? this.caller.timeoutMs,
      onSent,
    });
  }
}
