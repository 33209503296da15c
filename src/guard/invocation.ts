import { commandName, flagName, type Noun, type RawInput, type Spec } from '../core/command.ts';
import type { AgentPolicy } from '../core/context.ts';
import { judge, type Verdict } from './policy.ts';
import type { Invocation } from './shell/scope.ts';
import { isUnknown, unknown, unknownWords } from './shell/text.ts';

/** A command line as n8nctl's own parser reads it. */
export interface Reading {
  noun?: Noun;
  spec?: Spec;
  /** The words that were read to find the command, flags among them. */
  head: string[];
  globals: RawInput;
  input: RawInput;
  unknownFlags: string[];
  extraWords: string[];
}

export type ReadArguments = (args: readonly string[]) => Reading;

export interface Ruling extends Verdict {
  /** The line starts with the command's own words, so a rule on leading words sees it too. */
  isLiteral?: boolean;
}

const maySplit = (word: string) => word.includes(unknownWords);

const undecidable = (cause: string, rewrite: string): Verdict => ({
  decision: 'deny',
  reason: `The guard cannot tell what this n8nctl call does, since ${cause}. ${rewrite}`,
});

const unnamedAdvice =
  "The program's name is only known when the line runs, so it counts as n8nctl. If it is another, write its name out.";

/** The input with every flag set that the call names, even in a form that the parser would reject. */
function namedInput(spec: Spec, { input, unknownFlags }: Reading): RawInput {
  const named = Object.entries(spec.input).filter(([key, field]) =>
    unknownFlags.some((flag) => flag.startsWith(`${flagName(key, field)}=`)),
  );
  return { ...input, ...Object.fromEntries(named.map(([key]) => [key, unknown])) };
}

/**
 * Whether an unknown word stands where no value belongs, as in `apply --dir flows $FLAGS`. One that stands for a
 * value counts as that value: should it hold a destructive flag too, n8nctl itself refuses the call.
 */
function mayAddFlags(
  spec: Spec,
  { input, head, unknownFlags, extraWords }: Reading,
  args: string[],
): boolean {
  const spare = Object.entries(spec.input).flatMap(([key, { positional, type, required }]) => {
    const words = positional && type === 'list' ? ((input[key] ?? []) as string[]) : [];
    // A list has room for any number of words, but only its first is expected.
    return words.slice(required || words[0] === args[head.length] ? 1 : 0);
  });
  const mayBeFlag = (word: string) => isUnknown(word.replace(/^(--[\w-]+)=.*/s, '$1'));
  return spare.some(maySplit) || [...unknownFlags, ...extraWords].some(mayBeFlag);
}

const withEveryFlag = (spec: Spec, input: RawInput): RawInput =>
  Object.fromEntries(
    Object.entries(spec.input).map(([key, field]) => [key, (field.positional && input[key]) || unknown]),
  );

/** Whether no argument can make this command more than a read. */
export const alwaysReads = ({ effect, peopleOnly, input }: Spec): boolean =>
  effect === 'read' && !peopleOnly && !Object.values(input).some((field) => field.raises || field.peopleOnly);

function judgeCommand(spec: Spec, reading: Reading, args: string[], policy: AgentPolicy): Verdict {
  const dryRun = reading.globals.dryRun === true;
  const stated = judge({ spec, input: namedInput(spec, reading), dryRun }, policy);
  if (stated.decision === 'deny' || !mayAddFlags(spec, reading, args)) return stated;
  const worst = judge({ spec, input: withEveryFlag(spec, reading.input), dryRun }, policy);
  if (worst.decision !== 'deny') return worst;
  return undecidable(
    `a variable or substitution could add a flag to \`${commandName(spec)}\``,
    'Write each flag out, and give one value at a time: a variable in double quotes, or `xargs -n 1`.',
  );
}

/** The verdict on one start of n8nctl; undefined where it runs no command. */
export function judgeInvocation(
  { args, how }: Invocation,
  read: ReadArguments,
  policy: AgentPolicy,
): Ruling | undefined {
  const reading = read(args);
  const { spec, head, globals } = reading;
  if (globals.help) return undefined;
  if (how === 'unnamed' && spec?.path[1] === undefined && !(spec && /^[A-Z]+$/.test(args[1] ?? '')))
    return undefined;

  // A flag that is itself unknown may split into another command.
  if (spec && !head.some((word) => /^-[\w-]*\uE001/.test(word))) {
    const verdict = judgeCommand(spec, reading, args, policy);
    if (how === 'unnamed') return { ...verdict, reason: `${verdict.reason} ${unnamedAdvice}` };
    const isLiteral = how === 'direct' && spec.path.every((_, index) => head[index] === args[index]);
    return { ...verdict, isLiteral: isLiteral && head.length === spec.path.length };
  }
  if (head.some(maySplit) || isUnknown(head.at(-1) ?? '')) {
    if (how === 'argument' && !reading.noun && !spec) return undefined;
    return undecidable(
      'its command is only known when the line runs',
      'Write the noun and the verb out, as in `n8nctl workflows get "$ID"`.',
    );
  }
  // The word that names no command may be the value of a flag that another release knows.
  const isValue = /^--?\w[\w-]*$/.test(head.at(-2) ?? '');
  return isValue
    ? judgeInvocation({ args: args.toSpliced(head.length - 2, 2), how }, read, policy)
    : undefined;
}
