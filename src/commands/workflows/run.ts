import { type BodyInput, queryOfPairs, readBodyText, splitPair } from '../../core/body.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { type RunReport, verdictOf } from '../../core/executions/report.ts';
import { isOver } from '../../core/executions/types.ts';
import { type HeaderFlags, isSecretHeader, readHeaderFlags } from '../../core/http/headers.ts';
import type { RunRequest } from '../../core/runs/call.ts';
import { runWorkflow } from '../../core/runs/run.ts';
import { rememberSecret } from '../../core/secrets.ts';
import { withProgress } from '../../core/surroundings.ts';
import { findWorkflow } from '../../core/workflows/lookup.ts';

export { columns, idOf, view } from '../executions/report-view.ts';

interface Input
  extends BodyInput,
    HeaderFlags,
    Pick<RunRequest, 'method' | 'node' | 'test' | 'instanceHeaders'> {
  workflow: string;
  query: string[] | undefined;
  param: string[] | undefined;
  draft: boolean | undefined;
  wait: boolean;
  waitTimeout: number;
  interval: number | undefined;
}

async function readRequest(input: Input, ctx: Context): Promise<RunRequest> {
  const headers = readHeaderFlags(input, ctx.env);
  // The workflow may well echo them in its response.
  for (const [name, value] of headers) if (isSecretHeader(name)) rememberSecret(value);
  return {
    body: await readBodyText(input, ctx),
    query: queryOfPairs(input.query),
    headers: Object.fromEntries(headers),
    params: Object.fromEntries((input.param ?? []).map((pair) => splitPair(pair, '--param'))),
    method: input.method,
    node: input.node,
    test: input.test,
    instanceHeaders: input.instanceHeaders,
  };
}

export async function run(input: Input, ctx: Context): Promise<RunReport> {
  if (input.draft && (input.test || !input.wait)) {
    const message = `--draft cannot go with ${input.test ? '--test' : '--no-wait'}.`;
    throw new CliError(
      'usage',
      message,
      'A draft runs in a copy of its own, which is removed when the command ends.',
    );
  }
  const request = await readRequest(input, ctx);
  const n8n = await ctx.n8n();
  const workflow = await findWorkflow(n8n, input.workflow);
  const start = input.draft ? (await import('../../core/runs/draft.ts')).runDraft : runWorkflow;

  const report = await withProgress(ctx.ui, `Running ${workflow.name}`, (progress) =>
    start(n8n, workflow, request, {
      wait: input.wait,
      timeoutMs: input.waitTimeout,
      intervalMs: input.interval,
      onFound: (id) => progress.update(`Waiting for execution ${id}`),
    }),
  );
  const isLeftRunning = !input.wait && !isOver(report) && !report.outdated;
  const verdict = isLeftRunning ? undefined : verdictOf(report);
  if (verdict) ctx.exitAs(verdict);
  return report;
}
