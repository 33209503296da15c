import type { JsonObject } from '../json.ts';
import { conditionText, matches } from './conditions.ts';
import { type Conditional, defaultOf, longText, type Parameter } from './types.ts';

/** What is decided, by the key that conditions use for it, such as `@version` or `operation`. */
export type Settled = JsonObject;

const mostChoices = 24;

/** Values that have a structure of their own, which the descriptions do not spell out. */
const shapes: Record<string, string> = {
  filter:
    '{"combinator":"and|or","options":{"version":2,"caseSensitive":true,"typeValidation":"strict|loose"},' +
    '"conditions":[{"leftValue":"={{ $json.a }}","rightValue":"b","operator":{' +
    '"type":"string|number|boolean|dateTime|array|object","operation":"equals|notEquals|contains|regex|gt|lt|exists|empty|true|…"}}]}',
  assignmentCollection:
    '{"assignments":[{"id":"1","name":"a","type":"string|number|boolean|array|object","value":"b"}]}',
  resourceMapper:
    '{"mappingMode":"defineBelow|autoMapInputData","value":{"column":"a"},"matchingColumns":[],"schema":[]}',
  workflowSelector: '{"__rl":true,"mode":"id","value":"…"}',
  credentialsSelect: 'credential type, such as httpHeaderAuth',
};

const unwritten = new Set<string | undefined>(['hidden', 'curlImport', 'credentials', 'button']);

function shapeOf(parameter: Parameter, isWhole: boolean): string {
  const { name, type = 'string', options, modes, editor } = parameter;
  if (options) {
    const shown = (isWhole ? options : options.slice(0, mostChoices)).map((value) =>
      value === '' ? '""' : value,
    );
    const choices = shown.join('|') + (shown.length < options.length ? '|…' : '');
    return type === 'multiOptions' ? `[${choices}]` : choices;
  }
  if (modes) return `{"__rl":true,"mode":"${Object.keys(modes).join('|')}","value":"…"}`;
  if (type === 'options') return name === 'fallbackOutput' ? 'none|extra|output index' : 'name or id';
  if (type === 'multiOptions') return '[name or id]';
  const single = shapes[type] ?? editor ?? (parameter.fields || parameter.groups ? 'object' : type);
  return parameter.many && !parameter.groups ? `[${single}]` : single;
}

/** Whether what is settled leaves the thing a chance to apply. */
export const mayApply = ({ show = {}, hide = {} }: Conditional, settled: Settled): boolean =>
  Object.entries(settled).every(
    ([key, value]) => (!show[key] || matches(show[key], value)) && !(hide[key] && matches(hide[key], value)),
  );

/** The text, followed by those of its conditions that are still open. */
export function withCondition(text: string, conditional: Conditional, settled: Settled): string {
  const when = conditionText(conditional, Object.keys(settled));
  return when ? `${text} when ${when}` : text;
}

function membersOf({ fields, groups = {}, many }: Parameter, path: string): [prefix: string, Parameter[]][] {
  const list = many ? '[]' : '';
  if (fields) return [[`${path}${list}.`, fields]];
  return Object.entries(groups).map(([group, members]) => [`${path}.${group}${list}.`, members]);
}

function linesFor(parameter: Parameter, prefix: string, settled: Settled, isWhole: boolean): string[] {
  const path = prefix + parameter.name;
  const members = membersOf(parameter, path);
  // Options within options are rarely needed, and would be most of the text.
  if (members.length > 0 && !isWhole && /options\./i.test(prefix)) {
    return [
      withCondition(`${path}: object (see --parameter ${prefix.split(/[.[]/)[0]})`, parameter, settled),
    ];
  }
  const value = defaultOf(parameter);
  const isTelling = typeof value !== 'object' && value !== '' && value !== false && value !== longText;
  const head = `${path}${parameter.required ? '*' : ''}: ${shapeOf(parameter, isWhole)}`;
  const line = withCondition(isTelling ? `${head} = ${JSON.stringify(value)}` : head, parameter, settled);

  // A member called "operation" is not the node's.
  const below = Object.fromEntries(Object.entries(settled).filter(([key]) => /^[@/]/.test(key)));
  const memberLines = members.flatMap(([start, list]) => parameterLines(list, below, isWhole, start));
  return members.length > 0 && line === head ? memberLines : [line, ...memberLines];
}

/** A line for each parameter: `path*: values = default when condition`, where * marks a required one. */
export function parameterLines(
  parameters: Parameter[],
  settled: Settled,
  isWhole: boolean,
  prefix = '',
): string[] {
  const blocks = parameters
    .filter((parameter) => !(parameter.name in settled) && !unwritten.has(parameter.type))
    .filter((parameter) => mayApply(parameter, settled))
    .map((parameter) => linesFor(parameter, prefix, settled, isWhole));
  return [...new Map(blocks.map((lines) => [lines.join('\n'), lines])).values()].flat();
}
