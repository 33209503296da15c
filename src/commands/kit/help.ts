import {
  type CommandTree,
  commandName,
  type Field,
  type Fields,
  flagName,
  type Noun,
  placeholderOf,
  type Spec,
} from '../../core/command.ts';
import type { Screen } from '../../core/view.ts';
import { globalFields } from './fields.ts';
import { type Located, topLevelCommands, verbsOf } from './locate.ts';

type Entry = readonly [term: string, meaning: string];
type Section = readonly [title: string, body: string | readonly Entry[]];

const valueWords: Partial<Record<Field['type'], string>> = {
  duration: 'DURATION',
  json: 'JSON',
  integer: 'N',
};

/** The field as it is typed: `-f, --file FILE` or `WORKFLOW...`. */
export function termOf(key: string, field: Field): string {
  if (field.positional) return placeholderOf(key, field) + (field.type === 'list' ? '...' : '');
  const value = field.placeholder ?? valueWords[field.type] ?? placeholderOf(key, field);
  return `${field.short ? `-${field.short}, ` : ''}${flagName(key, field)}${field.type === 'boolean' ? '' : ` ${value}`}`;
}

export function meaningOf(key: string, field: Field): string {
  const notes = [
    field.orFlag && `or ${flagName(key, field)}`,
    field.choices?.join(', '),
    field.default !== undefined && field.type !== 'boolean' && `default: ${field.default}`,
    field.type === 'list' && !field.positional && 'repeatable',
    field.required && !field.positional && 'required',
    field.raises &&
      !field.raisesUnless &&
      `makes the call ${field.raises === 'write' ? 'a write' : field.raises}`,
    field.peopleOnly && 'for people only',
  ].filter(Boolean);
  return notes.length ? `${field.help} (${notes.join('; ')})` : field.help;
}

export function usageOf(spec: Spec): string {
  const words = Object.entries(spec.input).flatMap(([key, field]) => {
    const term = termOf(key, field).replace(/^-\w, /, '');
    if (field.required) return term;
    return field.positional ? `[${term}]` : [];
  });
  return ['n8nctl', commandName(spec), ...words, '[flags]'].join(' ');
}

export const effectLabel = (spec: Spec): string => spec.effect + (spec.peopleOnly ? ', for people only' : '');

const fieldEntries = (fields: Fields, positional: boolean): Entry[] =>
  Object.entries(fields)
    .filter(([, field]) => Boolean(field.positional) === positional)
    .map(([key, field]) => [
      (positional || field.short ? '' : '    ') + termOf(key, field),
      meaningOf(key, field),
    ]);

const commandEntries = (specs: Spec[]): Entry[] =>
  specs.filter(({ hidden }) => !hidden).map(({ path, summary }) => [path[1] ?? path[0], summary]);

const exampleLines = (examples: readonly string[]) => examples.map((line) => `n8nctl ${line}`).join('\n');

function rootPage(tree: CommandTree): [string, Section[]] {
  const examples = [
    'instances add prod --url https://n8n.example.com',
    'workflows create --file lead.json --publish',
    `workflows run "Lead capture" --data '{"email":"a@example.com"}'`,
  ];
  return [
    'Operate n8n from a terminal, a script, cron or a coding agent.',
    [
      ['Usage', 'n8nctl <noun> <verb> [flags]'],
      ['Nouns', tree.nouns.map(({ name, summary }) => [name, summary])],
      ['Commands', commandEntries(topLevelCommands(tree))],
      ['Global flags', [...fieldEntries(globalFields, false), ['    --version', 'Show the version']]],
      ['Examples', exampleLines(examples)],
      [
        'Exit codes',
        '0 done, 1 failed, 2 bad usage, 3 not found, 4 refused, 5 key or licence,\n6 unreachable, 7 outcome unknown',
      ],
    ],
  ];
}

function nounPage(tree: CommandTree, noun: Noun): [string, Section[]] {
  const verbs = verbsOf(tree, noun).filter(({ hidden }) => !hidden);
  return [
    `${noun.summary}.`,
    [
      ['Usage', `n8nctl ${noun.name} <verb> [flags]`],
      ['Aliases', noun.aliases?.join(', ') ?? ''],
      ['Verbs', commandEntries(verbs)],
      ['Examples', exampleLines(verbs.slice(0, 3).map(({ examples }) => examples[0]))],
    ],
  ];
}

function commandPage(spec: Spec): [string, Section[]] {
  return [
    `${spec.summary}.${spec.details ? `\n\n${spec.details}` : ''}`,
    [
      ['Usage', usageOf(spec)],
      ['Aliases', spec.aliases?.join(', ') ?? ''],
      ['Effect', effectLabel(spec)],
      ['Arguments', fieldEntries(spec.input, true)],
      ['Flags', fieldEntries(spec.input, false)],
      ['Extra output formats', spec.formats?.join(', ') ?? ''],
      ['Global flags', fieldEntries(globalFields, false)],
      ['Examples', exampleLines(spec.examples)],
    ],
  ];
}

const wrap = (text: string, width: number): string =>
  text.replace(new RegExp(`(?![^\\n]{1,${width}}$)([^\\n]{1,${width}}) `, 'gm'), '$1\n');

function entryLines(entries: readonly Entry[], width: number): string {
  const indent = Math.max(...entries.map(([term]) => term.length)) + 2;
  const meaningLines = (meaning: string) =>
    wrap(meaning, Math.max(width - indent - 2, 30)).replaceAll('\n', `\n${' '.repeat(indent)}`);
  return entries.map(([term, meaning]) => term.padEnd(indent) + meaningLines(meaning)).join('\n');
}

export function helpText(tree: CommandTree, { noun, spec }: Located, screen: Screen): string {
  const [intro, sections] = spec ? commandPage(spec) : noun ? nounPage(tree, noun) : rootPage(tree);
  const width = Math.min(screen.width, 100);
  const blocks = sections
    .filter(([, body]) => body.length > 0)
    .map(([title, body]) => {
      const text = typeof body === 'string' ? body : entryLines(body, width);
      return `${screen.color.bold(title.toUpperCase())}\n${text.replace(/^/gm, '  ')}`;
    });
  return `${[wrap(intro, width), ...blocks].join('\n\n')}\n`;
}
