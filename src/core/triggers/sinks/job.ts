import type { Context } from '../../context.ts';
import type { Masks } from '../config/secrets.ts';
import type { Config } from '../config/types.ts';
import type { Result, Run } from '../ledger/run.ts';

/** What a sink is given. */
export interface Job {
  run: Run;
  /** JSON text, passed on as it came so that long numbers keep every digit. */
  payload: string;
  config: Config;
  masks: Masks;
  ctx: Context;
  /** Unlike the call's own signal, this one lets a run finish while a daemon drains. */
  signal: AbortSignal;
  /** Records what is already known, so that it survives a crash. */
  note(result: Result): void;
}

/** The JSON of `fields`, with the payload's own text as one more. */
export const withPayload = (fields: { source: string; runId: string }, payload: string): string =>
  `${JSON.stringify(fields).slice(0, -1)},"payload":${payload}}`;
