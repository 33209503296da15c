import { type CommandTree, type Field, flagName, type Noun, type Spec } from '../../core/command.ts';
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

export function locate(argv: readonly string[], tree: CommandTree): Located {
  const first = nextWordIndex(argv);
  const word = argv[first];
  if (word === undefined) return { rest: [...argv] };
  const rest = argv.toSpliced(first, 1);

  const single = topLevelCommands(tree).find((spec) => spellingsOf(spec).includes(word));
  if (single) return { spec: single, rest };
  const noun = tree.nouns.find((candidate) => nounSpellingsOf(candidate).includes(word));
  if (!noun) {
    const known = [...tree.nouns.map(({ name }) => name), ...visible(topLevelCommands(tree))];
    throw unknownCommand(word, `${didYouMean(word, known)}See \`n8nctl --help\`.`);
  }

  const second = nextWordIndex(rest, first);
  const verb = rest[second];
  if (verb === undefined) return { noun, rest };
  const spec = verbsOf(tree, noun).find((candidate) => spellingsOf(candidate).includes(verb));
  if (spec) return { noun, spec, rest: rest.toSpliced(second, 1) };

  const verbs = visible(verbsOf(tree, noun));
  const match = closest(verb, verbs);
  const hint = match ? `Did you mean "${match}"?` : `Its commands are ${verbs.join(', ')}.`;
  throw unknownCommand(`${noun.name} ${verb}`, hint);
}

const visible = (specs: Spec[]) =>
  specs.filter(({ hidden }) => !hidden).map(({ path }) => path[1] ?? path[0]);

const unknownCommand = (name: string, hint: string) =>
  new CliError('usage', `There is no command "${name}".`, hint, { code: 'unknown_command' });
