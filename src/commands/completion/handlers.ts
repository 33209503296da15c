import { defineHandler } from '../../core/command.ts';
import type { Context } from '../../core/context.ts';
import { CliError } from '../../core/errors.ts';
import { readAsset } from '../../core/installation.ts';
import { oneLine } from '../../core/text.ts';
import { readAliases } from '../../guard/aliases.ts';
import { nextWordIndex, withHelpFlag } from '../kit/locate.ts';
import { standardOutput } from '../kit/output.ts';
import { type Candidate, positionOf } from './position.ts';
import { namesOf } from './values.ts';
import { quoteForBash, splitLine } from './words.ts';

export const script = defineHandler({
  // Not a result, which N8NCTL_OUTPUT in a start-up file would turn into JSON for the shell to evaluate.
  run: ({ shell }: { shell: string }, { env }) =>
    standardOutput(1, env, false).write(readAsset(`templates/completion/n8nctl.${shell}`).toString()),
});

/** The words after the program's name, which may follow `NAME=value` words. */
const argumentsOf = (words: string[]) =>
  withHelpFlag(words.slice(words.findIndex((word) => !/^\w+=/.test(word)) + 1));

async function candidatesFor(
  words: readonly string[],
  typed: string,
  ctx: Context,
): Promise<Candidate[] | 'files'> {
  // Bash asks about the target of a redirection too.
  if (/^[\d&]?(<|>>?)$/.test(words.at(-1) ?? '')) return 'files';
  const position = positionOf(ctx.tree, words, typed);
  if ('candidates' in position) {
    const aliases = nextWordIndex(words) < 0 ? [...readAliases(ctx.folders)] : [];
    return [
      ...position.candidates,
      ...aliases.map(([value, meaning]) => ({ value, description: meaning.join(' ') })),
    ];
  }
  const { field, lead, given } = position;
  const values: Candidate[] = field.complete
    ? await namesOf(field.complete, given, ctx)
    : (field.choices ?? []).map((value) => ({ value }));
  const candidates = values
    .map((candidate) => ({ ...candidate, value: lead + candidate.value }))
    .filter(({ value }) => value.startsWith(typed));
  const takesFiles = field.path || field.placeholder === 'FILE';
  return takesFiles && candidates.length === 0 ? 'files' : candidates;
}

/** Prints `files`, or `words` and then a line for each: bash's ready to insert, others' with a description. */
export const complete = defineHandler({
  async run({ line, bashWord }: { line: string; bashWord: string | undefined }, ctx) {
    const { words, current, quote } = splitLine(line);
    const found = await candidatesFor(argumentsOf(words), current, ctx).catch((error) =>
      error instanceof CliError ? [] : Promise.reject(error),
    );
    if (found === 'files') return found;

    // Bash breaks words at `=`, `:` and an opening quote too, and keeps what stands before the break.
    const kept = splitLine(line.slice(0, line.length - (bashWord?.length ?? 0))).current.length;
    const lines = found
      .filter(({ value }) => value.startsWith(current))
      .map(({ value, description = '' }) =>
        bashWord === undefined ? `${value}\t${oneLine(description)}` : quoteForBash(value.slice(kept), quote),
      );
    return ['words', ...lines].join('\n');
  },
  view: (text) => text,
});
