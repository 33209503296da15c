import type { Place } from './place.ts';

interface Command {
  command: string;
  cwd: string;
  env?: Record<string, string>;
  timeoutMs: number;
  expectExitCode: number;
  captureChars: number;
}

export interface ProcedureSink extends Command {
  kind: 'procedure';
}

export interface WorkflowSink {
  kind: 'workflow';
  workflow: string;
  instance?: string;
  node?: string;
  draft?: boolean;
  timeoutMs: number;
}

export interface HttpSink {
  kind: 'http';
  url: string;
  method?: string;
  headers?: Record<string, string>;
  /** For each header, the variable that holds its value. */
  headersEnv?: Record<string, string>;
  timeoutMs: number;
}

export interface SessionSink {
  kind: 'session';
  host: 'claude-code' | 'codex' | 'opencode';
  program?: string;
  cwd: string;
  preset?: string;
  prompt: string;
  policy?: 'all-writes' | 'default' | 'none';
  timeoutMs: number;
  captureChars: number;
}

export type Sink = ProcedureSink | WorkflowSink | HttpSink | SessionSink;

export interface Timing {
  cron?: string;
  every?: string;
  timezone?: string;
}

interface Common extends Timing {
  id: string;
  description?: string;
  enabled: boolean;
  quietHours?: { from: string; to: string };
  overlap: 'skip' | 'queue' | 'allow';
  catchUp: 'none' | 'one' | 'all';
  catchUpLimit: number;
  retry?: { attempts: number; backoffMs?: number; maxBackoffMs?: number };
  payload?: unknown;
  /** A procedure's own command is its sink. */
  sink: Sink;
  onFailure?: Sink;
  onSuccess?: Sink;
}

export interface WebhookSource extends Common {
  kind: 'webhook';
  token?: string;
  tokenEnv?: string;
  secret?: string;
  secretEnv?: string;
  maxBodyBytes: number;
  dedupeWindowMs: number;
}

export interface WatchSource extends Common {
  kind: 'watch';
  path: string;
  debounceMs: number;
  pollMs?: number;
  ignore: string[];
}

export type Source = (Common & { kind: 'schedule' | 'procedure' }) | WebhookSource | WatchSource;

/** A checked file, with defaults filled in and every path absolute. */
export interface Config extends Place {
  /** The file's stamp from just before it was read. */
  stamp: string;
  stateDir: string;
  concurrency: number;
  queueLimit: number;
  keepRuns: number;
  sources: ReadonlyMap<string, Source>;
}

export const sinksOf = (source: Source): Sink[] =>
  [source.sink, source.onFailure, source.onSuccess].filter((sink) => sink !== undefined);

export const isProgram = (sink: Sink): sink is ProcedureSink | SessionSink =>
  sink.kind === 'procedure' || sink.kind === 'session';
