import { commandName, type Effect, exceeds, type Spec } from '../../core/command.ts';
import type { Context, Session } from '../../core/context.ts';
import { CliError, type ErrorKind } from '../../core/errors.ts';
import { findFolders } from '../../core/folders.ts';
import type { Instance } from '../../core/instances/instance.ts';
import type { Change } from '../../core/surroundings.ts';
import { capitalise } from '../../core/text.ts';
import { pathRules } from '../../guard/paths.ts';
import { enforceInstancePolicy } from '../../guard/policy.ts';

/** Thrown in place of the first change of a dry run. Code that catches errors must let it pass. */
export class DryRunEnd {
  readonly change: Change;

  constructor(change: Change) {
    this.change = change;
  }
}

export const placeOf = (change: Change): string => (change.instance ? ` on ${change.instance}` : '');

export function createContext(
  spec: Spec,
  effect: Effect,
  session: Session,
  exitAs: (kind: ErrorKind) => void,
): Context {
  const { env, ui, signal, options } = session;
  const dryRun = options.dryRun ?? false;
  const folders = findFolders(env);
  let confirmation: Promise<boolean> | undefined;

  async function permit(change: Change, instance?: Instance): Promise<void> {
    if (exceeds(change.effect, effect)) {
      throw new Error(`"${commandName(spec)}" is declared as ${effect}, but tried to ${change.summary}`);
    }
    if (dryRun) throw new DryRunEnd(change);
    // By the effect of the whole call, so that a refused delete does not get as far as unpublishing.
    if (instance) enforceInstancePolicy(instance, effect, change.summary);
    if (effect !== 'destructive' || options.yes) return;
    confirmation ??= ui.confirm(`${capitalise(change.summary)}${placeOf(change)}?`);
    if (!(await confirmation)) {
      throw new CliError('refused', 'Not confirmed, so nothing was changed.', 'Answer yes, or pass --yes.', {
        code: 'not_confirmed',
      });
    }
  }

  async function n8n(alias = options.instance) {
    const { connect } = await import('../../core/n8n/connect.ts');
    return connect(alias, { env, ui, signal, folders, dryRun, timeoutMs: options.timeoutMs, permit });
  }

  return { ...session, effect, dryRun, folders, n8n, permit, exitAs, userPath: pathRules(session, folders) };
}
