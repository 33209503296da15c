import { exitCodes } from '../../core/errors.ts';

const names = ['SIGINT', 'SIGTERM'];

/** The first Ctrl-C or SIGTERM lets the command clean up; a second ends it at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  process.getBuiltinModule('node:events').setMaxListeners(0, controller.signal);
  for (const name of names) {
    process.on(name, () =>
      controller.signal.aborted ? process.exit(exitCodes.cancelled) : controller.abort(),
    );
  }
  return controller.signal;
}

/** Before work that needs no clean-up and may never pause, so that a listener would not be heard. */
export function dieOnInterrupt(): void {
  for (const name of names) process.removeAllListeners(name);
}
