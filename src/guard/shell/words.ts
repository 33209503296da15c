import { forEachChild, type ParameterExpansionPart, type Word, type WordPart } from 'unbash';
import { programNamed } from './programs.ts';
import { assign, type Scope } from './scope.ts';
import { madeFrom, mentionsUs, oneField, unknown, unknownWords, wordBreak } from './text.ts';

const mostAlternatives = 64;
const longestValue = 2 ** 21;
const braces = /\uE005([^\uE006]*)\uE006/;

/** Every way to pick one text of each list. Past the limit, the choices left over count as unknown. */
function combinations(lists: readonly string[][]): string[][] {
  let picks: string[][] = [[]];
  for (const list of lists) {
    const options = picks.length * list.length > mostAlternatives ? [blurred(list)] : list;
    if (options.length === 1) for (const pick of picks) pick.push(options[0] as string);
    else picks = picks.flatMap((pick) => options.map((option) => [...pick, option]));
  }
  return picks;
}

/** One text that stands for any of these. */
function blurred(texts: readonly string[]): string {
  const maySplit = texts.some((text) => text.includes(wordBreak) || text.includes(unknownWords));
  return (maySplit ? unknownWords : '') + madeFrom(texts.join(' '));
}

export const concatenations = (lists: readonly string[][]): string[] =>
  combinations(lists)
    .map((pick) => pick.join(''))
    .map((text) => (text.length > longestValue ? unknownWords + madeFrom(text) : text));

const split = (text: string) => text.replace(/\s+/g, wordBreak).replaceAll(unknown, unknownWords);

function valuesOf(name: string, { line, bound, params }: Scope): string[] {
  if (name === '@' || name === '*') return [params.slice(1).join(name === '@' ? wordBreak : ' ')];
  if (/^\d+$/.test(name)) {
    const upToIt = params.slice(0, Number(name) + 1).join(' ');
    return [upToIt.includes(unknownWords) ? madeFrom(upToIt) : (params[Number(name)] ?? '')];
  }
  if (name === 'N8NCTL_HOME') return [`${oneField}/.config/n8nctl/`];
  if (name === 'XDG_CONFIG_HOME') return [`${oneField}/.config`];
  // Numbers, and folders that agents name all the time.
  if (/^([$?#!]|RANDOM|HOME|PWD|TMPDIR)$/.test(name) && !line.variables.has(name)) return [oneField];
  return [
    ...(line.variables.get(name) ?? []),
    ...(bound.some((names) => names.has(name)) ? [] : [programNamed(name) ?? unknown]),
  ];
}

function parameterValues(part: ParameterExpansionPart, scope: Scope): string[] {
  const { parameter, operation, index, prefix } = part;
  const isList = index?.text === '@' || parameter === '@';
  const values = valuesOf(parameter, scope).map((value) =>
    isList && value === unknown ? unknownWords : value,
  );
  if (operation?.type === 'Default' && !prefix) {
    const operand = wordValues(operation.operand, scope);
    if (operation.operator.endsWith('=')) assign(scope, parameter, [...values, ...operand]);
    if (operation.operator.endsWith('?')) return values;
    return [...(operation.operator.endsWith('+') ? [''] : values), ...operand];
  }
  if (!operation && !prefix && (!index || /^[@*]$/.test(index.text))) return values;

  forEachChild(part, (child) => scope.line.walk(child, scope));
  if (prefix === '#') return [oneField];
  const sources = prefix ? [parameter, ...values.flatMap((name) => valuesOf(name, scope))] : values;
  return [(isList ? unknownWords : '') + madeFrom(sources.join(' '))];
}

function partValues(part: WordPart, scope: Scope, isQuoted: boolean): string[] {
  const { line } = scope;
  const expanded = (values: string[]) => (isQuoted ? values : values.map(split));
  switch (part.type) {
    case 'Literal':
      return [isQuoted ? part.value : part.value.replaceAll(unknown, unknownWords)];
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return [part.value];
    case 'DoubleQuoted':
    case 'LocaleString':
      return partsValues(part.parts, scope, true);
    case 'SimpleExpansion':
      return expanded(valuesOf(part.text.slice(1), scope));
    case 'ParameterExpansion':
      return expanded(parameterValues(part, scope));
    case 'CommandExpansion':
      return expanded([part.script ? line.walk(part.script, scope).trimEnd() : madeFrom(part.text)]);
    case 'ProcessSubstitution': {
      const path = `pipe-${line.written.size}`;
      line.written.set(path, part.script ? line.walk(part.script, scope) : madeFrom(part.text));
      return [path];
    }
    default: {
      const list = /^\{([^{}$`'"\\]*,[^{}$`'"\\]*)\}$/.exec(part.text);
      if (list) return [`\uE005${list[1]}\uE006`];
      forEachChild(part, (child) => line.walk(child, scope));
      return [mentionsUs(part.text) ? madeFrom(part.text) : oneField];
    }
  }
}

export const partsValues = (parts: readonly WordPart[], scope: Scope, isQuoted: boolean): string[] =>
  concatenations(parts.map((part) => partValues(part, scope, isQuoted)));

/** What a word may be where it is not split: in an assignment or a redirection. */
export const wordValues = (word: Word, scope: Scope): string[] =>
  word.parts ? partsValues(word.parts, scope, true) : [word.value];

function expandBraces(text: string): string[] {
  let texts = [text];
  while (braces.test(texts[0] as string)) {
    if (texts.length > mostAlternatives) return [unknownWords + madeFrom(text)];
    texts = texts.flatMap((each) =>
      (braces.exec(each)?.[1] ?? '').split(',').map((item) => each.replace(braces, () => item)),
    );
  }
  return texts;
}

/** Each list of arguments that these words may turn into. */
export function argumentLists(words: readonly Word[], scope: Scope): string[][] {
  const alternatives = words.map((word) =>
    word.parts ? partsValues(word.parts, scope, false) : [word.value.replaceAll(unknown, unknownWords)],
  );
  const fieldsOf = (text: string, index: number) => {
    const fields = text.split(wordBreak).filter(Boolean).flatMap(expandBraces);
    const isEmptyString = fields.length === 0 && /^(?!.*@).*["']/s.test(words[index]?.text ?? '');
    return isEmptyString ? [''] : fields.map((field) => field.replaceAll(oneField, unknown));
  };
  return combinations(alternatives).map((pick) => pick.flatMap(fieldsOf));
}
