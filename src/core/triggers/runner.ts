import { setMaxListeners } from 'node:events';
import type { Context } from '../context.ts';
import { type CliError, toCliError } from '../errors.ts';
import { sleep } from '../time.ts';
import { admitDelivery, type Occasion } from './admission.ts';
import { type Appetite, type Claim, claimRuns, interruptAbandoned } from './claim.ts';
import { type Masks, masksFor } from './config/secrets.ts';
import type { Config, Source } from './config/types.ts';
import type { Ledger } from './ledger/ledger.ts';
import { isAlive } from './ledger/presence.ts';
import { isOpen, type Run } from './ledger/run.ts';
import { perform } from './sinks/perform.ts';

interface Observer {
  /** A run that this process took to its end, found abandoned, or put back for another attempt. */
  onResult(run: Run): void;
  /** The ledger could not be written. */
  onError(error: CliError): void;
}

/** This many deliveries in one commit are more than programs could be started for. */
const burst = 8;
const restMs = 100;

/** Takes waiting runs from the ledger and performs them. The daemon and `trigger run` differ only in how long. */
export class Runner {
  appetite: Appetite;
  config: Config;
  masks: Masks;
  readonly ledger: Ledger;
  readonly #ctx: Context;
  readonly #observer: Observer;
  /** By attempt: the next one may be claimed in the commit that ends the last. */
  readonly #inHand = new Map<Run, Promise<void>>();
  readonly #stopping = new AbortController();
  #step: Promise<void> | undefined;
  #lookedAt = 0;
  #deliveries = 0;
  #resting: NodeJS.Timeout | undefined;
  #wake = () => {};

  constructor(ledger: Ledger, config: Config, ctx: Context, appetite: Appetite, observer: Observer) {
    this.ledger = ledger;
    this.config = config;
    this.masks = masksFor(config, ctx);
    this.appetite = appetite;
    this.#ctx = ctx;
    this.#observer = observer;
    setMaxListeners(0, this.#stopping.signal);
  }

  reconfigure(config: Config): void {
    this.config = config;
    this.masks = masksFor(config, this.#ctx);
    this.ledger.keepRuns = config.keepRuns;
  }

  get isBusy(): boolean {
    return this.#inHand.size > 0;
  }

  /** Looks for work at the end of the next commit, so that it shares that fsync. Never rejects. */
  step(): Promise<void> {
    const look = () => {
      this.#step = undefined;
      this.#lookedAt = Date.now();
      const lost = interruptAbandoned(this.ledger, new Set([...this.#inHand.keys()].map(({ id }) => id)));
      const claims = claimRuns(this.ledger, this.config, this.appetite, this.#resting !== undefined);
      this.#restIfPressed();
      return { lost, claims };
    };
    this.#step ??= this.ledger.transact(look, 'last').then(
      ({ lost, claims }) => {
        for (const run of lost) this.#observer.onResult(run);
        for (const claim of claims) this.#inHand.set(claim.run, this.#carryOut(claim));
      },
      (error) => {
        this.#step = undefined;
        this.#observer.onError(toCliError(error));
      },
    );
    return this.#step;
  }

  /** Starting a program blocks this thread for milliseconds, so in a burst the senders' answers come first. */
  #restIfPressed(): void {
    const isPressed = this.#deliveries >= burst && this.appetite !== 'nothing';
    this.#deliveries = 0;
    if (!isPressed) return;
    this.#resting ??= setTimeout(() => {
      this.#resting = undefined;
      void this.step();
    }, restMs);
  }

  /** Whether a step could find anything new: another process has written or died, or a backoff is over. */
  hasNews(): boolean {
    const now = Date.now();
    for (const { run } of this.ledger.state.open.values()) {
      const { owner, notBefore = 0 } = run;
      if (notBefore > this.#lookedAt && notBefore <= now) return true;
      if (owner && owner !== this.ledger.presence.owner && !isAlive(this.ledger.folder, owner)) return true;
    }
    return this.ledger.hasChanged();
  }

  /** Commits `work`, and starts what it has queued. */
  submit<T>(work: () => T): Promise<T> {
    const result = this.ledger.transact(work);
    void this.step();
    return result;
  }

  /** Resolves once the delivery is on disk, or to undefined where the queue is full. */
  deliver(source: Source, occasion: Occasion): Promise<Run | undefined> {
    this.#deliveries++;
    return this.submit(() => admitDelivery(this.ledger, this.config, source, occasion));
  }

  /** Resolves when a run has ended, or after this long. */
  async pause(ms: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise((wake) => {
      timer = setTimeout(wake, ms);
      this.#wake = () => wake(undefined);
    });
    clearTimeout(timer);
  }

  /** Starts nothing more, and waits for what is running. After `patienceMs` it is interrupted. */
  async drain(patienceMs: number): Promise<void> {
    this.appetite = 'nothing';
    clearTimeout(this.#resting);
    const timer = setTimeout(() => this.#stopping.abort(), patienceMs);
    // A step that is already on its way to the disk may still start runs.
    await this.step();
    await Promise.all(this.#inHand.values());
    clearTimeout(timer);
  }

  async #carryOut({ run, source, payload }: Claim): Promise<void> {
    const { ledger, config, masks } = this;
    const { signal } = this.#stopping;
    const save = (latest: Run) =>
      this.submit(() => ledger.record({ run: latest })).then(
        () => true,
        () => false,
      );
    const job = { run, payload, config, masks, ctx: this.#ctx, signal };
    const result = await perform(source, job, save);
    const staysMine = isOpen(result) && this.appetite === 'own';
    const ended = { ...result, owner: staysMine ? result.owner : undefined };

    // The work is done, so its result is worth waiting for a disk that is full.
    while (!(await save(ended)) && !signal.aborted) await sleep(1000, signal).catch(() => {});
    this.#inHand.delete(run);
    this.#observer.onResult(ended);
    this.#wake();
  }
}
