import { CliError } from '../../errors.ts';
import { type RunReport, verdictOf } from '../../executions/report.ts';
import { TransportError } from '../../http/failure.ts';
import type { RunRequest } from '../../runs/call.ts';
import { runDraft } from '../../runs/draft.ts';
import { runWorkflow } from '../../runs/run.ts';
import { findWorkflow } from '../../workflows/lookup.ts';
import type { Workflow } from '../../workflows/types.ts';
import { liveGraph } from '../../workflows/versions.ts';
import { webhookRoutes } from '../../workflows/webhooks.ts';
import type { WorkflowSink } from '../config/types.ts';
import type { Result } from '../ledger/run.ts';
import type { Job } from './job.ts';

/** A Webhook node listens for GET unless told otherwise, and a GET has no body. */
function requestFor(workflow: Workflow, { node, draft }: WorkflowSink, payload: string): RunRequest {
  const graph = (!draft && liveGraph(workflow)) || workflow;
  const methods = webhookRoutes(graph, workflow.id)
    .filter((route) => node === undefined || route.node.name === node)
    .flatMap((route) => route.methods);
  const takesNoBody = methods.length > 0 && methods.every((method) => /^(GET|HEAD)$/.test(method));
  return takesNoBody ? { node, query: { payload } } : { node, body: payload };
}

function errorOf(report: RunReport): string | undefined {
  if (!verdictOf(report)) return undefined;
  if (!report.error) return report.reason ?? `The execution is ${report.status}.`;
  const { node, message, description } = report.error;
  return [node, message, description].filter(Boolean).join(': ');
}

export async function runInN8n(sink: WorkflowSink, job: Job): Promise<Result> {
  const n8n = (await job.ctx.n8n(sink.instance)).withSignal(job.signal);
  const instance = n8n.instance.alias;
  const onFound = (executionId: string) => job.note({ instance, executionId });
  try {
    const workflow = await findWorkflow(n8n, sink.workflow);
    const request = requestFor(workflow, sink, job.payload);
    const options = { wait: true, timeoutMs: sink.timeoutMs, onFound };
    const report = await (sink.draft ? runDraft : runWorkflow)(n8n, workflow, request, options);
    return {
      instance,
      executionId: report.executionId ?? undefined,
      error: errorOf(report),
      uncertain: verdictOf(report) === 'unknown' || undefined,
    };
  } catch (error) {
    if (!(error instanceof CliError) || error instanceof TransportError) throw error;
    throw error.retold(
      error.message,
      error.hint.replace('--draft', '"draft: true"').replace('--node', '"node"'),
    );
  }
}
