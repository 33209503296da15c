import { toCliError } from '../../errors.ts';
import { shorten } from '../../text.ts';
import type { Sink, Source } from '../config/types.ts';
import type { Result, Run } from '../ledger/run.ts';
import { type Job, withPayload } from './job.ts';

async function callSink(sink: Sink, job: Job): Promise<Result> {
  switch (sink.kind) {
    case 'http':
      return (await import('./http.ts')).sendEvent(sink, job);
    case 'workflow':
      return (await import('./workflow.ts')).runInN8n(sink, job);
    case 'procedure':
      return (await import('./programs.ts')).runProcedure(sink, job);
    case 'session':
      return (await import('./programs.ts')).runSession(sink, job);
  }
}

async function deliver(sink: Sink, job: Job): Promise<Result> {
  const result = await callSink(sink, job).catch((thrown): Result => {
    const { message, hint } = toCliError(thrown);
    return { error: `${message} ${hint}` };
  });
  return result.error ? { ...result, error: shorten(job.masks.text(result.error), 2000) } : result;
}

/** How long to wait before the next attempt. Undefined where there is none. */
function backoffMs({ retry }: Source, run: Run): number | undefined {
  const attempt = run.attempt ?? 1;
  if (!retry || !run.error || run.uncertain || attempt >= retry.attempts) return undefined;
  return Math.min((retry.backoffMs ?? 1000) * 2 ** (attempt - 1), retry.maxBackoffMs ?? 3_600_000);
}

function followUpPayload(source: Source, run: Run, payload: string): string {
  const {
    status,
    error,
    executionId,
    httpStatus,
    exitCode = null,
    timedOut = false,
    output,
    durationMs,
  } = run;
  const detail =
    source.sink.kind === 'procedure' ? { procedure: { exitCode, timedOut, durationMs, output } } : { output };
  const fields = { source: source.id, runId: run.id, status, error, executionId, httpStatus, ...detail };
  return withPayload(fields, payload);
}

/** Makes one attempt at a run, and gives the run as it then stands. `save` records progress. */
export async function perform(
  source: Source,
  job: Omit<Job, 'note'>,
  save: (run: Run) => void,
): Promise<Run> {
  let { run } = job;
  const note = (known: Result) => {
    run = { ...run, ...known };
    save(run);
  };
  const ended = (status: Run['status']) => ({
    ...run,
    status,
    durationMs: Date.now() - (run.startedAt ?? 0),
  });
  const stopped = (): Run => ({
    ...ended('interrupted'),
    reason: 'n8nctl was stopped before the run ended.',
  });

  const result = await deliver(source.sink, { ...job, note });
  run = { ...run, ...result };
  if (run.error && job.signal.aborted) return { ...stopped(), error: undefined };
  const pause = backoffMs(source, run);
  if (pause !== undefined) return { ...ended('queued'), notBefore: Date.now() + pause };

  const status = run.error ? 'failed' : 'succeeded';
  const kind = run.error ? 'onFailure' : 'onSuccess';
  const sink = source[kind];
  if (!sink) return ended(status);

  save(run);
  const payload = followUpPayload(source, ended(status), job.payload);
  const followed = await deliver(sink, { ...job, payload, note() {} });
  run = { ...run, followUp: { kind, status: followed.error ? 'failed' : 'succeeded', ...followed } };
  if (!followed.error || run.error) return ended(status);
  return job.signal.aborted
    ? stopped()
    : { ...ended('failed'), error: `onSuccess failed: ${followed.error}` };
}
