import { commandName, effectOf, type Handler, type RawInput, type Spec } from '../../core/command.ts';
import type { Context, Session } from '../../core/context.ts';
import { CliError, type ErrorKind, exitCodes } from '../../core/errors.ts';
import { enforceAgentPolicy } from '../../guard/policy.ts';
import { createContext, DryRunEnd, placeOf } from './context.ts';
import { readInput } from './input.ts';

/** How a result is shown. */
export type Presenter = Omit<Handler, 'run'>;

export interface Outcome {
  /** May be a stream, which can still fail while it is read. */
  result: unknown;
  presenter: Presenter;
  /** Final once a streamed result has been read. */
  exitCode(): number;
}

/** The one way to run a command, for every front end: check, apply policy, load, run. */
export async function dispatch(spec: Spec, raw: RawInput, session: Session): Promise<Outcome> {
  const { dryRun = false, yes = false } = session.options;
  enforceAgentPolicy({ spec, input: raw, dryRun }, session.agentPolicy);
  const input: RawInput = readInput(spec.input, raw, `See \`n8nctl ${commandName(spec)} --help\`.`);

  const effect = effectOf(spec, input);
  if (effect === 'destructive' && !dryRun && !yes && !session.ui.interactive) {
    throw new CliError(
      'refused',
      `This use of \`n8nctl ${commandName(spec)}\` is destructive, and there is no terminal to ask on.`,
      'Add --yes to go ahead, or --dry-run to see what it would do.',
      { code: 'confirmation_required' },
    );
  }

  let failure: ErrorKind | undefined;
  const exitCode = () => (failure ? exitCodes[failure] : 0);
  const ctx = createContext(spec, effect, session, (kind) => {
    failure ??= kind;
  });
  checkPaths(spec, input, ctx);

  let handler = await spec.load();
  if (input.allInstances) handler = (await import('./fleet.ts')).onEveryInstance(handler);
  try {
    return { result: await handler.run(input as never, ctx), presenter: handler, exitCode };
  } catch (error) {
    if (!(error instanceof DryRunEnd)) throw error;
    const { summary, instance, details } = error.change;
    const view = () => `Dry run: would ${summary}${placeOf(error.change)}.`;
    return { result: { dryRun: true, change: summary, instance, details }, presenter: { view }, exitCode };
  }
}

function checkPaths(spec: Spec, input: RawInput, ctx: Context): void {
  for (const [key, { path: access }] of Object.entries(spec.input)) {
    if (!access) continue;
    for (const path of [input[key] ?? []].flat()) {
      if (path !== '-') ctx.userPath(String(path), access);
    }
  }
}
