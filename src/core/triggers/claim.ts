import { type Config, isProgram, type Source } from './config/types.ts';
import type { Ledger } from './ledger/ledger.ts';
import { isAlive } from './ledger/presence.ts';
import { abandoned, type Run } from './ledger/run.ts';

// Everything here runs inside a transaction.

/** What a process takes on: the runs it queued for itself, also the shared ones, or deliveries too. */
export type Appetite = 'nothing' | 'own' | 'shared' | 'everything';

export interface Claim {
  run: Run;
  source: Source;
  payload: string;
}

/** Frees the slots of runs that nobody is running. `inHand` has the ids of those in this process. */
export function interruptAbandoned(ledger: Ledger, inHand: ReadonlySet<string>): Run[] {
  const lost = [...ledger.state.running.values()]
    .filter(
      ({ id, owner = '' }) =>
        !(owner === ledger.presence.owner ? inHand.has(id) : isAlive(ledger.folder, owner)),
    )
    .map(abandoned);
  for (const run of lost) ledger.record({ run });
  return lost;
}

function started(run: Run, owner: string): Run {
  const { id, source, cause, queuedAt, slot, retryOf, attempt = 0 } = run;
  const facts = { id, source, cause, queuedAt, slot, retryOf };
  return { ...facts, status: 'running', owner, attempt: attempt + 1, startedAt: Date.now() };
}

/**
 * Starts as many waiting runs as the limit allows. Scheduled and manual runs go before deliveries, and
 * `holdPrograms` leaves those deliveries waiting that would start a process.
 */
export function claimRuns(ledger: Ledger, config: Config, appetite: Appetite, holdPrograms = false): Claim[] {
  const { state } = ledger;
  const me = ledger.presence.owner;
  const now = Date.now();
  const claims: Claim[] = [];
  const busy = new Set([...state.running.values()].map((run) => run.source));
  let free = appetite === 'nothing' ? 0 : config.concurrency - state.running.size;

  const hasTurn = (source: Source) => source.overlap === 'allow' || !busy.has(source.id);
  const isActive = (source: Source) => source.enabled && !state.isPaused(source.id);
  const occupy = (source: Source) => {
    busy.add(source.id);
    free--;
  };
  function take(source: Source, queued: Run, payload = '{}'): void {
    const run = started(queued, me);
    ledger.record({ run });
    claims.push({ run, source, payload });
    occupy(source);
  }

  for (const kept of state.open.values()) {
    if (free <= 0) break;
    const { status, notBefore = 0, owner } = kept.run;
    const source = config.sources.get(kept.run.source);
    if (status !== 'queued' || notBefore > now || !source || !hasTurn(source)) continue;
    // The slot is left for the process that waits for it, which a busy daemon would otherwise starve.
    if (owner && owner !== me && isAlive(ledger.folder, owner)) occupy(source);
    else if (owner === me || (appetite !== 'own' && isActive(source)))
      take(source, kept.run, ledger.payloadOf(kept));
  }

  while (free > 0 && appetite === 'everything') {
    const [oldest] = [...config.sources.values()]
      .flatMap((source) => {
        const span = state.of(source.id).backlog.at(0);
        const isHeld = holdPrograms && isProgram(source.sink);
        return span && !isHeld && isActive(source) && hasTurn(source) ? [{ source, span }] : [];
      })
      .sort((a, b) => a.span.serial - b.span.serial);
    if (!oldest) break;
    const entry = ledger.entryAt(oldest.span);
    take(oldest.source, entry.run, entry.payload);
  }
  return claims;
}
