import {
  type CommandTree,
  commandName,
  type Field,
  flagName,
  type Noun,
  type Spec,
} from '../../core/command.ts';
import { CliError } from '../../core/errors.ts';
import { closest, didYouMean } from '../../core/suggest.ts';
import { globalFields } from './fields.ts';

/** How far the leading words of a command line reach into the tree. */
export interface Located {
  noun?: Noun;
  spec?: Spec;
  /** The command line without the words that named the command. */
  rest: string[];
}

const flagsWithValue = new Set(
  Object.entries<Field>(globalFields)
    .filter(([, field]) => field.type !== 'boolean')
    .flatMap(([key, field]) => [flagName(key, field), ...(field.short ? [`-${field.short}`] : [])]),
);

// In a group such as `-qi`, only a last letter that wants a value takes the next word.
const takesNextWord = (flag: string) => flagsWithValue.has(flag.replace(/^-[qvyh]+/, '-'));

/** The index of the first word from `start` on that is neither a global flag nor its value; -1 for none. */
export function nextWordIndex(argv: readonly string[], start = 0): number {
  for (let index = start; index < argv.length; index++) {
    const word = argv[index] as string;
    if (!word.startsWith('-') || word === '-') return index;
    if (takesNextWord(word)) index++;
  }
  return -1;
}

export const verbsOf = (tree: CommandTree, noun: Noun): Spec[] =>
  tree.commands.filter(({ path }) => path[0] === noun.name && path[1] !== undefined);

export const topLevelCommands = (tree: CommandTree): Spec[] =>
  tree.commands.filter(({ path }) => path[1] === undefined);

/** Every spelling of the last word of a command's path. */
export const spellingsOf = (spec: Spec): string[] => [spec.path[1] ?? spec.path[0], ...(spec.aliases ?? [])];

export const nounSpellingsOf = (noun: Noun): string[] => [noun.name, ...(noun.aliases ?? [])];

/** A tree with the user's own aliases, which are only read for a word that names no command. */
export interface AliasedTree extends CommandTree {
  aliasWords?(name: string): readonly string[] | undefined;
}

/** `n8nctl help workflows run` is `n8nctl --help workflows run`. */
export function withHelpFlag(argv: readonly string[]): readonly string[] {
  const first = nextWordIndex(argv);
  return argv[first] === 'help' ? ['--help', ...argv.toSpliced(first, 1)] : argv;
}

interface Reached extends Located {
  /** The words that were read to get here, with an alias expanded. */
  head: string[];
  /** Whether the last of them names nothing. */
  isUnknown?: boolean;
}

/** Like `locate`, but it also gives a result for a line that names no command. */
export function reach(argv: readonly string[], tree: AliasedTree): Reached {
  const first = nextWordIndex(argv);
  const word = argv[first];
  if (word === undefined) return { head: [...argv], rest: [...argv] };
  const head = argv.slice(0, first + 1);
  const rest = argv.toSpliced(first, 1);

  const single = topLevelCommands(tree).find((spec) => spellingsOf(spec).includes(word));
  if (single) return { spec: single, head, rest };
  const noun = tree.nouns.find((candidate) => nounSpellingsOf(candidate).includes(word));
  if (!noun) {
    const words = tree.aliasWords?.(word);
    if (!words) return { head, rest, isUnknown: true };
    return reach(argv.toSpliced(first, 1, ...words), { nouns: tree.nouns, commands: tree.commands });
  }

  const second = nextWordIndex(rest, first);
  const verb = rest[second];
  if (verb === undefined) return { noun, head: [...argv], rest };
  const spec = verbsOf(tree, noun).find((candidate) => spellingsOf(candidate).includes(verb));
  return { noun, spec, head: argv.slice(0, second + 2), rest: rest.toSpliced(second, 1), isUnknown: !spec };
}

export function locate(argv: readonly string[], tree: AliasedTree): Located {
  const { head, isUnknown, ...located } = reach(argv, tree);
  if (!isUnknown) return located;
  const word = head.at(-1) as string;
  const { noun } = located;
  if (!noun) {
    const known = [...tree.nouns.map(({ name }) => name), ...visible(topLevelCommands(tree))];
    const withVerb = tree.commands.filter(({ path }) => path[1] === word).map(commandName);
    const advice =
      withVerb.length > 0
        ? `A noun comes first, as in "${withVerb.slice(0, 3).join('" or "')}". `
        : didYouMean(word, known);
    throw unknownCommand(word, `${advice}See \`n8nctl --help\`.`);
  }
  const verbs = visible(verbsOf(tree, noun));
  const match = closest(word, verbs);
  const hint = match ? `Did you mean "${match}"?` : `Its commands are ${verbs.join(', ')}.`;
  throw unknownCommand(`${noun.name} ${word}`, hint);
}

const visible = (specs: Spec[]) =>
  specs.filter(({ hidden }) => !hidden).map(({ path }) => path[1] ?? path[0]);

const unknownCommand = (name: string, hint: string) =>
  new CliError('usage', `There is no command "${name}".`, hint, { code: 'unknown_command' });
