import { fstatSync, statSync, writeSync } from 'node:fs';
import picocolors from 'picocolors';
import { fileError, systemCode } from '../../core/errors.ts';
import { redact } from '../../core/secrets.ts';
import type { Env } from '../../core/surroundings.ts';
import type { Screen } from '../../core/view.ts';

/** Where text goes. Secrets are masked on the way. */
export interface Output {
  isTerminal: boolean;
  screen: Screen;
  write(text: string): Promise<void>;
}

/** The reader has gone, as after `| head`. That is no failure. */
export class OutputClosed {}

/** node:tty takes some milliseconds to load, which files, pipes and /dev/null can do without. */
function isTty(fd: number): boolean {
  const stats = fstatSync(fd);
  if (!stats.isCharacterDevice() || stats.rdev === statSync('/dev/null', { throwIfNoEntry: false })?.rdev)
    return false;
  return process.getBuiltinModule('node:tty').isatty(fd);
}

export function standardOutput(fd: 1 | 2, env: Env, allowColor: boolean): Output {
  // Node builds process.stdout on first use, at a cost of some 4 ms, which files and pipes can do without.
  const stream = () => (fd === 1 ? process.stdout : process.stderr);
  const isTerminal = isTty(fd);
  const hasColor = isTerminal && allowColor && !env.NO_COLOR && env.TERM !== 'dumb';
  let streaming = isTerminal;

  function writeToStream(bytes: Buffer): Promise<void> {
    streaming = true;
    if (stream().listenerCount('error') === 0) stream().on('error', () => {});
    return new Promise((resolve, reject) => {
      stream().write(bytes, (error) => (error ? reject(error) : resolve()));
    });
  }

  async function writeAll(bytes: Buffer): Promise<void> {
    let written = 0;
    try {
      while (!streaming && written < bytes.length) written += writeSync(fd, bytes, written);
    } catch (error) {
      // A pipe that another process made non-blocking is full; the stream knows how to wait for it.
      if (systemCode(error) !== 'EAGAIN') throw error;
    }
    if (written < bytes.length) await writeToStream(bytes.subarray(written));
  }

  return {
    isTerminal,
    screen: {
      color: picocolors.createColors(hasColor),
      width: (isTerminal && stream().columns) || Number.POSITIVE_INFINITY,
    },
    write: (text) =>
      writeAll(Buffer.from(redact(text))).catch((error) => {
        throw systemCode(error) === 'EPIPE' || systemCode(error) === 'ECONNRESET'
          ? new OutputClosed()
          : fileError(error, 'write the output');
      }),
  };
}
