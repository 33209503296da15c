import { commandName, type Fields, type Noun, type Spec } from '../core/command.ts';
import { catalog } from './catalog.ts';
import { globalFields } from './kit/fields.ts';
import { effectLabel, meaningOf, termOf, usageOf } from './kit/help.ts';
import { topLevelCommands, verbsOf } from './kit/locate.ts';

const notice = '<!-- Generated from the command declarations by `npm run docs`. -->';

const cell = (text: string) => text.replaceAll('|', '\\|');
const shown = (specs: Spec[]) => specs.filter(({ hidden }) => !hidden);
const codeList = (words: readonly string[]) => words.map((word) => `\`${word}\``).join(', ');
const page = (...blocks: (string | false | undefined)[]) =>
  `${[notice, ...blocks].filter(Boolean).join('\n\n')}\n`;

function table(head: string[], rows: string[][]): string | undefined {
  const lines = [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.map(cell).join(' | ')} |`);
  return rows.length > 0 ? lines.join('\n') : undefined;
}

const fieldTable = (fields: Fields) =>
  table(
    ['Argument or flag', 'Meaning'],
    Object.entries(fields).map(([key, field]) => [`\`${termOf(key, field)}\``, meaningOf(key, field)]),
  );

function section(spec: Spec): string {
  const facts = [
    `Effect: ${effectLabel(spec)}.`,
    spec.aliases && `Also: ${codeList(spec.aliases)}.`,
    spec.formats && `Extra output formats: ${codeList(spec.formats)}.`,
    spec.toolset && `MCP toolset: \`${spec.toolset}\`.`,
  ];
  return [
    `## ${commandName(spec)}`,
    `${spec.summary}.${spec.details ? ` ${spec.details}` : ''}`,
    `\`${usageOf(spec)}\``,
    facts.filter(Boolean).join(' '),
    fieldTable(spec.input),
    ['```sh', ...spec.examples.map((example) => `n8nctl ${example}`), '```'].join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function nounPage(noun: Noun): string {
  const intro = `${noun.summary}.${noun.aliases ? ` Also: ${codeList(noun.aliases)}.` : ''}`;
  return page(`# n8nctl ${noun.name}`, intro, ...shown(verbsOf(catalog, noun)).map(section));
}

/** The reference manual, by file name. */
export function referencePages(): Record<string, string> {
  const singles = shown(topLevelCommands(catalog));
  const contents = [
    ...catalog.nouns.map(({ name, summary }) => [`[${name}](${name}.md)`, summary]),
    ...singles.map(({ path: [name], summary }) => [`[${name}](commands.md#${name})`, summary]),
  ];
  return {
    'README.md': page(
      '# Command reference',
      table(['Command', 'For'], contents),
      '## Global flags',
      fieldTable(globalFields),
    ),
    'commands.md': page('# Commands without a noun', ...singles.map(section)),
    ...Object.fromEntries(catalog.nouns.map((noun) => [`${noun.name}.md`, nounPage(noun)])),
  };
}
