import { Command, CommanderError, Option } from 'commander';
import {
  commandName,
  type Field,
  type Fields,
  flagName,
  type RawInput,
  type Spec,
} from '../../core/command.ts';
import { CliError } from '../../core/errors.ts';
import { didYouMean } from '../../core/suggest.ts';
import { capitalise, count, sentence } from '../../core/text.ts';
import { globalFields } from './fields.ts';

/** The words of a call, sorted into fields but not yet checked: a required one may be missing. */
export interface ParsedArguments {
  globals: RawInput;
  input: RawInput;
  /** Words that belong to no field. */
  unknownFlags: string[];
  extraWords: string[];
  /** A flag that took another flag for its value, as `--name $UNSET --dry-run` does. */
  starvedFlag: string | undefined;
}

function optionFor(key: string, field: Field): Option {
  const other = field.short ? `-${field.short}, ` : field.alias ? `--${field.alias}, ` : '';
  const option = new Option(`${other}${flagName(key, field)}${field.type === 'boolean' ? '' : ' <value>'}`);
  if (field.type === 'list') option.argParser((value, earlier?: string[]) => [...(earlier ?? []), value]);
  return option;
}

const flagsOf = (fields: Fields) =>
  Object.entries(fields).filter(([, field]) => !field.positional || field.orFlag);

function findStarvedFlag(options: readonly Option[], argv: readonly string[]): string | undefined {
  const optionOf = (word = '') => options.find(({ long, short }) => word === long || word === short);
  const end = argv.indexOf('--');
  return argv
    .slice(0, end < 0 ? undefined : end)
    .find((word, index) => optionOf(word)?.required && optionOf(argv[index + 1]?.replace(/=.*/s, '')));
}

/** Parses what follows a command's name; without a spec, global flags alone. */
export function parseArguments(spec: Spec | undefined, argv: readonly string[]): ParsedArguments {
  const fields = spec?.input ?? {};
  const command = new Command().exitOverride().configureOutput({ writeErr: () => {} });
  for (const [key, field] of flagsOf({ ...globalFields, ...fields }))
    command.addOption(optionFor(key, field));

  const words: string[] = [];
  const unknownFlags: string[] = [];
  try {
    // commander hands back an unknown flag with all that follows it, less the flags that it knows.
    for (let pending = [...argv]; pending.length > 0; ) {
      const { operands, unknown } = command.parseOptions(pending);
      words.push(...operands);
      unknownFlags.push(...unknown.slice(0, 1));
      pending = unknown.slice(1);
    }
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    const flag = /--[\w-]+/.exec(error.message)?.[0];
    const message = flag
      ? `${flag} needs a value.`
      : sentence(capitalise(error.message.replace('error: ', '')));
    throw new CliError('usage', message, helpHint(spec));
  }

  const values = command.opts();
  const valuesOf = (own: Fields) => Object.fromEntries(flagsOf(own).map(([key]) => [key, values[key]]));
  const input = valuesOf(fields);
  for (const [key, field] of Object.entries(fields)) {
    if (field.positional && input[key] === undefined && words.length > 0)
      input[key] = field.type === 'list' ? words.splice(0) : words.shift();
  }
  return {
    globals: valuesOf(globalFields),
    input,
    unknownFlags,
    extraWords: words,
    starvedFlag: findStarvedFlag(command.options, argv),
  };
}

export const helpHint = (spec: Spec | undefined): string =>
  `See \`n8nctl ${spec ? `${commandName(spec)} ` : ''}--help\`.`;

const otherToolsFlags: [RegExp, advice: string][] = [
  [/^--(api-?)?(key|token)$/, 'No flag takes a key, since other users could see it in the process list. '],
  [/^--(json|format)$/, 'Choose the format with -o, as in `-o json`. '],
];

/** Neither a flag's value nor a stray word is repeated: it may be a key typed in the wrong place. */
export function refuseStrayWords(
  spec: Spec | undefined,
  { unknownFlags, extraWords, starvedFlag }: ParsedArguments,
): void {
  if (starvedFlag) {
    const hint = `If the next word is meant as its value, join the two with "=". ${helpHint(spec)}`;
    throw new CliError('usage', `${starvedFlag} needs a value.`, hint);
  }
  const flag = unknownFlags[0]?.replace(/=.*/s, '').replace(/^(-[^-]).+/s, '$1');
  if (flag !== undefined) {
    const known = flagsOf({ ...globalFields, ...spec?.input }).map(([key, field]) => flagName(key, field));
    const advice = otherToolsFlags.find(([pattern]) => pattern.test(flag))?.[1] ?? didYouMean(flag, known);
    throw new CliError('usage', `Unknown flag ${flag}.`, advice + helpHint(spec));
  }
  if (extraWords.length > 0) {
    const advice = extraWords.some((word) => /^[–—]/.test(word))
      ? 'One starts with a long dash, where a flag has two hyphens. '
      : 'Put a name that has spaces in quotes. ';
    throw new CliError('usage', `${count(extraWords.length, 'argument')} too many.`, advice + helpHint(spec));
  }
}
