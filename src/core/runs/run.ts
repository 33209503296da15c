import { randomUUID } from 'node:crypto';
import { CliError, cancelledError, ifFound, isError } from '../errors.ts';
import { unlessUnreachable, type Waiting, waitForExecution } from '../executions/fetch.ts';
import { type RunReport, reportOf } from '../executions/report.ts';
import { type Execution, isOver } from '../executions/types.ts';
import { TransportError } from '../http/failure.ts';
import type { HttpReply } from '../http/transport.ts';
import type { N8n } from '../n8n/client.ts';
import { label } from '../n8n/named.ts';
import { formatDuration, poll, sleep } from '../time.ts';
import { getWorkflow } from '../workflows/lookup.ts';
import { isRegistered } from '../workflows/registration.ts';
import type { Workflow } from '../workflows/types.ts';
import { isDraftAhead, liveGraph, liveVersionId } from '../workflows/versions.ts';
import { type WebhookRoute, webhookRoutes } from '../workflows/webhooks.ts';
import {
  buildCall,
  type Call,
  chooseRoute,
  choosesStatus,
  type RunRequest,
  rejectionOf,
  responseOf,
  startFailureOf,
} from './call.ts';
import { markerHeader, newestExecutionId, type Search, searchFor } from './search.ts';

export interface RunOptions extends Waiting {
  /** False returns as soon as the execution is known. */
  wait: boolean;
  /** Told the execution's id as soon as it is known. */
  onFound?(executionId: string): void;
}

/** How long a run may stay out of sight after its webhook has answered. */
const searchMs = 6000;
const leastLooks = 6;

function routeToCall(workflow: Workflow, request: RunRequest): WebhookRoute {
  const graph = request.test ? workflow : liveGraph(workflow);
  const routes = webhookRoutes(graph ?? workflow, workflow.id);
  if (routes.length === 0) {
    const version = graph && isDraftAhead(workflow) ? 'The published version of' : 'The workflow';
    const hint =
      "n8n's API can start a run only through a webhook. Add --draft to run it through a temporary copy.";
    throw new CliError('usage', `${version} ${label(workflow)} has no Webhook node.`, hint, {
      code: 'no_webhook',
    });
  }
  if (!graph) {
    const hint = `Publish it with \`n8nctl workflows publish ${workflow.id}\`, or try it with --draft.`;
    const message = `The workflow ${label(workflow)} is not published, so its webhook would answer 404.`;
    throw new CliError('refused', message, hint, { code: 'not_published' });
  }
  return chooseRoute(routes, request);
}

/** The webhook call, which may still be open while its execution is being looked for. */
interface Pending {
  ended: Promise<void>;
  endedAt?: number;
  reply?: HttpReply;
  failure?: unknown;
  abandon(): void;
}

function startCall(n8n: N8n, call: Call, marker: string, timeoutMs: number): Pending {
  const controller = new AbortController();
  const headers = { ...call.headers, [markerHeader]: marker };
  const sending = n8n.withSignal(controller.signal).sendWithoutKey({ ...call, headers, timeoutMs });
  const pending: Pending = {
    abandon: () => controller.abort(),
    ended: sending
      .then(
        (reply) => ({ reply }),
        (failure) => ({ failure }),
      )
      .then((outcome) => void Object.assign(pending, outcome, { endedAt: Date.now() })),
  };
  return pending;
}

/** Waits for the call to end, but no longer than this. */
async function upTo(ms: number, pending: Pending, signal: AbortSignal): Promise<void> {
  const timer = new AbortController();
  const stop = () => timer.abort();
  signal.addEventListener('abort', stop, { once: true });
  if (!signal.aborted) await Promise.race([pending.ended, sleep(ms, timer.signal).catch(() => {})]);
  signal.removeEventListener('abort', stop);
  stop();
  if (signal.aborted) throw cancelledError();
}

/** Looks until the execution turns up, or until it is clear that it will not. */
async function findExecution(
  n8n: N8n,
  search: Search,
  pending: Pending,
  isRejected: () => boolean,
  route: WebhookRoute,
  deadline: number,
) {
  const { signal } = n8n.caller;
  let looksSinceReply = 0;
  for (let pause = 25; ; pause = Math.min(pause * 2, 500)) {
    // Most webhooks answer at once. One that holds its reply for a long run is not waited for.
    await (pending.endedAt ? sleep(pause, signal) : upTo(Math.max(pause, 250), pending, signal));
    if (pending.failure && !(pending.failure instanceof TransportError && pending.failure.sent))
      throw pending.failure;
    const { endedAt } = pending;

    const hasJustEnded =
      pending.reply && looksSinceReply === 0 && route.node.parameters?.responseMode === 'lastNode';
    const ended = hasJustEnded ? await unlessUnreachable(search.glance()) : undefined;
    if (ended) return ended;

    const looked = await unlessUnreachable(search.look().then((execution) => ({ execution })));
    if (looked && endedAt) looksSinceReply++;
    const mayHaveRun = choosesStatus(route) || !isRejected();
    const isProbeDue = looked && mayHaveRun && (looksSinceReply === 2 || looksSinceReply === leastLooks);
    const found =
      looked?.execution ?? (isProbeDue ? await unlessUnreachable(search.probeUnlisted()) : undefined);
    if (found) return found;

    const isHopeless = isRejected()
      ? looksSinceReply >= 2 || !looked
      : looksSinceReply >= leastLooks && Date.now() - (endedAt ?? 0) > searchMs;
    if (isHopeless || Date.now() >= deadline) return undefined;
  }
}

function unsavedOutcomes({ settings }: Workflow): string {
  const kinds = [
    settings?.saveDataSuccessExecution === 'none' && 'successful',
    settings?.saveDataErrorExecution === 'none' && 'failed',
  ];
  return kinds.filter(Boolean).join(' or ');
}

function whyUnknown(workflow: Workflow, pending: Pending, search: Search): string {
  const unsaved = unsavedOutcomes(workflow);
  if (unsaved)
    return `The workflow's settings do not save ${unsaved} executions, and this one cannot be found.`;
  if (search.sawRedacted())
    return "The instance redacts execution data, so this call's execution cannot be told from others.";
  if (pending.failure instanceof CliError)
    return `${pending.failure.message} No execution of this call can be found.`;
  if (pending.reply && pending.reply.status >= 400)
    return `The webhook answered HTTP ${pending.reply.status}, and no execution of this call can be found.`;
  return 'No execution of this call can be found. The instance may be set not to save executions.';
}

/** Says which version ran, and whether that is still the published one. */
function withVersion(report: RunReport, before: Workflow, after: Workflow | undefined): RunReport {
  const live = after && liveVersionId(after);
  // 1.x does not record the version of a run. It is known all the same if none was published meanwhile.
  const versionId = report.versionId ?? (live === liveVersionId(before) ? (live ?? null) : null);
  if (!live || versionId === live) return { ...report, versionId };
  const ran = versionId ? `Version ${versionId} ran, but` : 'The workflow changed during the run, and';
  return { ...report, versionId, outdated: true, reason: `${ran} the published version is now ${live}.` };
}

/** Calls the workflow's webhook once, and reports the execution that this very call started. */
export async function runWorkflow(
  n8n: N8n,
  workflow: Workflow,
  request: RunRequest,
  options: RunOptions,
): Promise<RunReport> {
  const { signal } = n8n.caller;
  const route = routeToCall(workflow, request);
  const call = buildCall(n8n.instance, route, request);
  const details = { method: call.method, url: call.url.href };
  await n8n.permit({ effect: 'write', summary: `run the workflow ${label(workflow)}`, details });

  // Someone may have published it a moment ago.
  const isReady = async () => request.test || (await isRegistered(n8n, route)) !== false || undefined;
  const [floor] = await Promise.all([newestExecutionId(n8n), poll(isReady, { timeoutMs: 3000, signal })]);

  const marker = randomUUID();
  const search = searchFor(n8n, workflow.id, marker, floor, request.test ? 'manual' : 'webhook');
  const deadline = Date.now() + options.timeoutMs;
  const pending = startCall(n8n, call, marker, Math.max(options.timeoutMs, n8n.caller.timeoutMs));
  const rejection = () =>
    pending.reply && rejectionOf(pending.reply, call, n8n.instance, request.test ?? false);
  const startFailure = () => pending.reply && startFailureOf(pending.reply);
  const response = () => pending.reply && responseOf(pending.reply);
  let execution: Execution | undefined;

  const unknown = (reason?: string): RunReport => ({
    executionId: execution?.id ?? null,
    workflowId: workflow.id,
    workflowName: workflow.name,
    status: 'unknown',
    versionId: null,
    draftAhead: isDraftAhead(workflow),
    durationMs: null,
    response: response(),
    nodes: [],
    reason,
  });

  try {
    const isRejected = () => Boolean(rejection() ?? startFailure());
    execution = await findExecution(n8n, search, pending, isRejected, route, deadline);
    if (!execution) {
      const message = startFailure();
      if (message)
        return {
          ...unknown(),
          status: 'error',
          error: { node: route.node.name, message, description: null },
        };
      // A workflow that saves nothing may have run and given this answer itself.
      if (rejection() && !unsavedOutcomes(workflow)) throw rejection();
      return unknown(whyUnknown(workflow, pending, search));
    }
    options.onFound?.(execution.id);
    const timeoutMs = options.wait ? Math.max(deadline - Date.now(), 0) : 0;
    const latest = await ifFound(waitForExecution(n8n, execution, { ...options, timeoutMs }));
    if (!latest)
      return unknown(
        `Execution ${execution.id} has ended, but n8n did not keep it, so its result cannot be read.`,
      );
    if (isOver(latest)) await upTo(2000, pending, signal);

    const after = await unlessUnreachable(ifFound(getWorkflow(n8n, workflow.id)));
    const report = { ...reportOf(latest, after ?? workflow), response: response() };
    if (!isOver(latest) && options.wait)
      report.reason = `It had not ended after ${formatDuration(options.timeoutMs)}.`;
    return request.test ? report : withVersion(report, workflow, after);
  } catch (error) {
    if (isError(error, 'cancelled')) {
      const run = execution ? `Execution ${execution.id}` : 'The webhook was called, and its run';
      throw error.retold(`Cancelled. ${run} goes on in n8n.`, 'See `n8nctl executions list`.');
    }
    // The call has been made, so a fault in reading its result must not look as if nothing had happened.
    const isAfterCall = error instanceof CliError && error !== pending.failure && (execution || !rejection());
    if (isAfterCall)
      return unknown(`The webhook was called, but the result could not be read. ${error.message}`);
    throw error;
  } finally {
    pending.abandon();
  }
}
