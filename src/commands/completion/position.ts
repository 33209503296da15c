import {
  type CommandTree,
  type Field,
  type Fields,
  flagName,
  isGiven,
  type RawInput,
  type Spec,
} from '../../core/command.ts';
import { globalFields, outputFormats } from '../kit/fields.ts';
import {
  type Located,
  locate,
  nounSpellingsOf,
  spellingsOf,
  topLevelCommands,
  verbsOf,
} from '../kit/locate.ts';
import { parseArguments } from '../kit/parser.ts';

export interface Candidate {
  value: string;
  description?: string | undefined;
}

/** What belongs at the cursor: words of the tree, or a value of a field. */
type Position =
  | { candidates: Candidate[] }
  | {
      field: Field;
      /** What the word holds before the value, such as `--tag=a,`. */
      lead: string;
      /** The flags and arguments so far. */
      given: RawInput;
    };

function fieldsOf(spec: Spec | undefined): Fields {
  const output = { ...globalFields.output, choices: [...outputFormats, ...(spec?.formats ?? [])] };
  return { ...spec?.input, ...globalFields, output };
}

function fieldOfFlag(word: string | undefined, fields: Fields): Field | undefined {
  // In a group such as `-qi`, the last letter is the one that takes a value.
  const short = /^-[a-z]*([a-z])$/i.exec(word ?? '')?.[1];
  return Object.entries(fields).find(
    ([key, field]) =>
      !field.positional &&
      (short
        ? field.short === short
        : [flagName(key, field), `--${field.alias ?? key}`].includes(word ?? '')),
  )?.[1];
}

/** Each command under its name, or under another spelling where only that fits what is typed. */
function commandCandidates(tree: CommandTree, { noun }: Located, typed: string): Candidate[] {
  const specs = (noun ? verbsOf(tree, noun) : topLevelCommands(tree)).filter(({ hidden }) => !hidden);
  return [
    ...(noun ? [] : tree.nouns).map((item) => ({ spellings: nounSpellingsOf(item), summary: item.summary })),
    ...specs.map((spec) => ({ spellings: spellingsOf(spec), summary: spec.summary })),
  ].flatMap(({ spellings, summary }) => {
    const value = spellings.find((spelling) => spelling.startsWith(typed));
    return value === undefined ? [] : { value, description: summary };
  });
}

const flagCandidates = (fields: Fields, given: RawInput): Candidate[] =>
  Object.entries(fields)
    .filter(([key, field]) => !field.positional && (field.type === 'list' || !isGiven(field, given[key])))
    .map(([key, field]) => ({ value: flagName(key, field), description: field.help }));

/** `words` follow the program's name, and `typed` is the word at the cursor. Throws on an unknown command. */
export function positionOf(tree: CommandTree, words: readonly string[], typed: string): Position {
  const located = locate(words, tree);
  const { spec, rest } = located;
  const fields = fieldsOf(spec);
  const takesFlags = !rest.includes('--');

  const lastFlag = takesFlags ? fieldOfFlag(words.at(-1), fields) : undefined;
  const awaiting = lastFlag?.type === 'boolean' ? undefined : lastFlag;
  const { globals, input } = parseArguments(spec, awaiting ? rest.slice(0, -1) : rest);
  const given = { ...globals, ...input };
  const valueOfField = (field: Field, start = 0): Position => {
    const isSplit = field.type === 'list' && (field.commas || field.placeholder === 'A,B');
    return { field, given, lead: typed.slice(0, Math.max(start, isSplit ? typed.lastIndexOf(',') + 1 : 0)) };
  };
  if (awaiting) return valueOfField(awaiting);

  if (takesFlags && typed.startsWith('-')) {
    const flag = /^(--[^=]+)=/.exec(typed)?.[1];
    const field = fieldOfFlag(flag, fields);
    return flag && field
      ? valueOfField(field, flag.length + 1)
      : { candidates: flagCandidates(fields, given) };
  }
  if (!spec) return { candidates: commandCandidates(tree, located, typed) };
  const [, argument] =
    Object.entries(spec.input).find(
      ([key, field]) => field.positional && (field.type === 'list' || input[key] === undefined),
    ) ?? [];
  return argument ? valueOfField(argument) : { candidates: flagCandidates(spec.input, given) };
}
