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

const undecidable = (cause: string): Verdict => ({
  decision: 'deny',
  reason: `The guard cannot tell what this n8nctl call does, since ${cause}. Spell it out, and put variables in double quotes.`,
});

/** The input with every flag set that the call names, even in a form that the parser would reject. */
function namedInput(spec: Spec, { input, unknownFlags }: Reading): RawInput {
  const named = Object.entries(spec.input).filter(([key, field]) =>
    unknownFlags.some((flag) => flag.startsWith(`${flagName(key, field)}=`)),
  );
  return { ...input, ...Object.fromEntries(named.map(([key]) => [key, unknown])) };
}

/** The worst input that the call's unknown words can give. */
function worstInput(spec: Spec, reading: Reading, args: string[], read: ReadArguments): RawInput {
  const input = namedInput(spec, reading);
  const firstSplit = args.findIndex(maySplit);
  const mayBeFlag = (word: string) => isUnknown(word.replace(/^(--[\w-]+)=.*/s, '$1'));
  if (firstSplit < 0 && ![...reading.unknownFlags, ...reading.extraWords].some(mayBeFlag)) return input;

  const settled = firstSplit < 0 ? input : read(args.slice(0, firstSplit)).input;
  const fields = Object.entries(spec.input);
  return Object.fromEntries(
    fields.map(([key, field]) => [key, (field.positional && settled[key]) || unknown]),
  );
}

/**
 * Whether this is a write to a named thing, as in `update $ID --file $FILE`, in which each unquoted variable
 * stands where one value belongs. The user is asked anyway, and n8nctl itself would refuse a destructive flag.
 */
function fillsValuesOnly(spec: Spec, { input, unknownFlags, extraWords }: Reading): boolean {
  const subjects = Object.entries(spec.input).filter(([, field]) => field.positional);
  const later = subjects.flatMap(([key]) => [input[key] ?? []].flat().slice(1).map(String));
  const hasSubject = subjects.some(([, field]) => field.required || field.type !== 'list');
  return hasSubject && ![...unknownFlags, ...extraWords, ...later].some(isUnknown);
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

  if (head.some(maySplit) || (!spec && isUnknown(head.at(-1) ?? ''))) {
    if (how === 'argument' && !reading.noun && !spec) return undefined;
    return undecidable('its command is only known when the line runs');
  }
  if (!spec) {
    // The word that names no command may be the value of a flag that another release knows.
    const isValue = /^--?\w[\w-]*$/.test(head.at(-2) ?? '');
    return isValue
      ? judgeInvocation({ args: args.toSpliced(head.length - 2, 2), how }, read, policy)
      : undefined;
  }

  const dryRun = globals.dryRun === true;
  const stated = judge({ spec, input: namedInput(spec, reading), dryRun }, policy);
  const isSettled = stated.decision === 'ask' && fillsValuesOnly(spec, reading);
  const worst = isSettled
    ? stated
    : judge({ spec, input: worstInput(spec, reading, args, read), dryRun }, policy);
  if (worst.decision === 'deny' && stated.decision !== 'deny') {
    return undecidable(`a variable or substitution could add a flag to \`${commandName(spec)}\``);
  }
  const isLiteral = how === 'direct' && spec.path.every((_, index) => head[index] === args[index]);
  return { ...worst, isLiteral: isLiteral && head.length === spec.path.length };
}
