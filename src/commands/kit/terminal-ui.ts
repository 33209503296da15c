import { type CliError, cancelledError } from '../../core/errors.ts';
import { redact } from '../../core/secrets.ts';
import type { Progress, Ui } from '../../core/surroundings.ts';
import { oneLine, printable, printableJson, shorten } from '../../core/text.ts';
import type { Output } from './output.ts';

interface UiOptions {
  quiet: boolean;
  verbose: boolean;
  /** Errors are printed as JSON. */
  json: boolean;
  /** Messages cannot wait for the end of the command. */
  live: boolean;
  signal: AbortSignal;
}

export interface TerminalUi extends Ui {
  /** Takes any progress line off the screen, so that a result can be written. */
  clearProgress(): void;
  /** Says what is left to say. */
  finish(error?: CliError): Promise<void>;
}

const frames = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const barWidth = 20;

function bar(done: number, total: number | undefined): string {
  if (!total) return String(done);
  const filled = Math.round(Math.min(done / total, 1) * barWidth);
  return `${'█'.repeat(filled)}${'░'.repeat(barWidth - filled)} ${done}/${total}`;
}

export function terminalUi(stderr: Output, options: UiOptions): TerminalUi {
  const { color, width } = stderr.screen;
  // A script that asked for JSON parses stderr on failure, so messages wait to become part of the error.
  const held: string[] | undefined = options.json && !options.live && !stderr.isTerminal ? [] : undefined;
  const active = new Set<{ text: string; tally: string }>();
  let ticker: NodeJS.Timeout | undefined;
  let drawn = false;
  let asking = false;
  let written: Promise<unknown> = Promise.resolve();

  function write(text: string): void {
    written = stderr.write(text).catch(() => {});
  }

  function clearProgress(): void {
    if (drawn) write('\r\x1b[K');
    drawn = false;
  }

  function print(line: string): void {
    clearProgress();
    write(`${line}\n`);
  }

  const say = (line: string) => (held ? held.push(line) : print(line));

  function draw(): void {
    const newest = [...active].at(-1);
    if (!newest || asking) return;
    const frame = frames[Math.floor(Date.now() / 100) % frames.length];
    write(`\r\x1b[K${color.cyan(frame)} ${shorten(oneLine(`${newest.text} ${newest.tally}`), width - 3)}`);
    drawn = true;
  }

  function progress(label: string): Progress {
    const state = { text: label, tally: '' };
    if (stderr.isTerminal && !options.quiet) {
      active.add(state);
      ticker ??= setInterval(draw, 150).unref();
    }
    return {
      update(text) {
        state.text = text;
      },
      count(done, total) {
        state.tally = bar(done, total);
      },
      stop() {
        if (active.delete(state)) clearProgress();
      },
    };
  }

  async function ask<T>(kind: 'confirm' | 'password', question: string): Promise<T> {
    const prompts = await import('@clack/prompts');
    clearProgress();
    asking = true;
    // A terminal that tells no size, as in some containers, would get one letter on each line.
    process.stderr.columns ||= 80;
    const settings = { message: redact(printable(question)), output: process.stderr, signal: options.signal };
    const answer = await (kind === 'confirm'
      ? prompts.confirm({ ...settings, initialValue: false })
      : prompts.password(settings));
    asking = false;
    if (prompts.isCancel(answer)) throw cancelledError();
    return answer as T;
  }

  async function finish(error?: CliError): Promise<void> {
    clearInterval(ticker);
    clearProgress();
    if (error && options.json) {
      const notes = held?.length ? held : undefined;
      print(printableJson(JSON.stringify({ error: { ...error.toJSON(), notes } })));
    } else {
      held?.forEach(print);
      if (error)
        print(`${color.red('Error:')} ${printable(error.message)}\n${color.dim(printable(error.hint))}`);
    }
    await written;
  }

  return {
    get interactive() {
      return stderr.isTerminal && process.getBuiltinModule('node:tty').isatty(0);
    },
    note(text) {
      if (!options.quiet) say(printable(text));
    },
    warn: (text) => void say(`${color.yellow('Warning:')} ${printable(text)}`),
    debug(text) {
      if (options.verbose) print(color.dim(printable(text)));
    },
    progress,
    confirm: (question) => ask<boolean>('confirm', question),
    askSecret: async (question) => (await ask<string | undefined>('password', question)) ?? '',
    clearProgress,
    finish,
  };
}
