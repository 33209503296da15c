// Help and advice are written for the command line. These put them in terms of tools and arguments.
import { commandName, type Fields } from '../../core/command.ts';
import type { OfferedTool } from './tools.ts';

const mentionedFlag = /(?<![\w-])--([a-z][a-z-]*)/g;
const mentionedStdin = /; [^;.]*stdin[^;.]*| \(- \w+ stdin\)/;
const mentionedCommand = /`n8nctl ([a-z-]+) ([a-z-]+)(?: --help)?/;

const keyOf = (kebab: string) => kebab.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());

export function withArgumentNames(text: string, fields: Fields): string {
  return text.replace(mentionedStdin, '').replace(mentionedFlag, (flag, kebab: string) => {
    const [key, negated] = [keyOf(kebab), keyOf(kebab.replace(/^no-/, ''))];
    if (Object.hasOwn(fields, key)) return key;
    return Object.hasOwn(fields, negated) ? `${negated}: false` : flag;
  });
}

/** A command that is no tool stays as it is, flags and all, for the user to run. */
export function forAgents(text: string, tool: OfferedTool, tools: readonly OfferedTool[]): string {
  const reworded = (part: string) => {
    if (!part.startsWith('`n8nctl ')) return withArgumentNames(part, tool.fields);
    const [mention = '', noun, verb] = mentionedCommand.exec(part) ?? [];
    const named = tools.find(({ spec }) => commandName(spec) === `${noun} ${verb}`);
    if (!named) return part;
    const call = part.replace(mention, `\`${named.name}`).replace(' -i ', ' --instance ');
    return withArgumentNames(call, named.fields);
  };
  return text
    .split(/(`n8nctl [^`]*`)/)
    .map(reworded)
    .join('');
}

/** Says so where a hint advises flags that the tool withholds, which an agent would otherwise try. */
export function withheldFlags(hint: string, { spec, fields }: OfferedTool): string {
  const flags = [...hint.matchAll(mentionedFlag)].flatMap(([flag, kebab = '']) =>
    Object.hasOwn(spec.input, keyOf(kebab)) && !Object.hasOwn(fields, keyOf(kebab)) ? flag : [],
  );
  return flags.length > 0
    ? ` Only the user can give ${[...new Set(flags)].join(' or ')}, in a terminal.`
    : '';
}
