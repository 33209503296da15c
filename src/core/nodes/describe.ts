import { CliError } from '../errors.ts';
import type { JsonObject } from '../json.ts';
import { didYouMean } from '../suggest.ts';
import type { Catalog } from './catalog.ts';
import { conditionText } from './conditions.ts';
import { portsOf } from './ports.ts';
import { matches, Scope } from './scope.ts';
import {
  basePackage,
  type Conditional,
  defaultOf,
  longText,
  type NodeType,
  type Parameter,
  type Port,
  type Scalar,
  versionsOf,
} from './types.ts';

export interface Selection {
  version?: number | undefined;
  resource?: string | undefined;
  operation?: string | undefined;
  /** One parameter, shown with all that is below it. */
  parameter?: string | undefined;
}

const mostChoices = 24;

/** Values that have a structure of their own, which the descriptions do not spell out. */
const shapes: Record<string, string> = {
  filter:
    '{"combinator":"and|or","options":{"version":2,"caseSensitive":true,"typeValidation":"strict|loose"},"conditions":[{"leftValue":"={{ $json.a }}","operator":{"type":"string|number|boolean|dateTime|array|object","operation":"equals|notEquals|contains|regex|gt|lt|exists|empty|true|…"},"rightValue":"b"}]}',
  assignmentCollection:
    '{"assignments":[{"id":"1","name":"a","type":"string|number|boolean|array|object","value":"b"}]}',
  resourceMapper:
    '{"mappingMode":"defineBelow|autoMapInputData","value":{"column":"a"},"matchingColumns":[],"schema":[]}',
  workflowSelector: '{"__rl":true,"mode":"id","value":"…"}',
};

export function findType(catalog: Catalog, name: string): NodeType {
  const namesakes = catalog.named(name);
  const type = catalog.get(name)
    ? name
    : (namesakes.find((known) => !catalog.get(known)?.hidden) ?? namesakes[0]);
  const found = type === undefined ? undefined : catalog.get(type);
  if (found) return found;
  const guess = catalog.closestTo(name.includes('.') ? name : `${basePackage}.${name}`);
  const hint = `${guess ? `Did you mean "${guess}"? ` : ''}Look for it with \`n8nctl nodes search\`.`;
  throw new CliError('not_found', `The catalog has no node type "${name}".`, hint);
}

function refuseUnlisted(what: string, value: unknown, choices: unknown[], known: NodeType): void {
  if (value === undefined || choices.includes(value)) return;
  const names = choices.map(String);
  const hint =
    names.length > 0
      ? `${didYouMean(String(value), names)}It has ${names.join(', ')}.`
      : `Leave the ${what} out.`;
  throw new CliError('not_found', `${known.label} has no ${what} "${value}" here.`, hint);
}

function shapeOf(parameter: Parameter, isWhole: boolean): string {
  const { type = 'string', options, modes, editor } = parameter;
  if (options) {
    const shown = isWhole ? options : options.slice(0, mostChoices);
    const choices =
      shown.map((value) => (value === '' ? '""' : value)).join('|') +
      (shown.length < options.length ? '|…' : '');
    return type === 'multiOptions' ? `[${choices}]` : choices;
  }
  if (modes) return `{"__rl":true,"mode":"${Object.keys(modes).join('|')}","value":"…"}`;
  if (type === 'options' || type === 'multiOptions')
    return type === 'options' ? 'name or id' : '[name or id]';
  const single = shapes[type] ?? editor ?? (parameter.fields || parameter.groups ? 'object' : type);
  return parameter.many && !parameter.groups ? `[${single}]` : single;
}

const portText = ({ type, label, required }: Port) =>
  type + (label && type === 'main' ? ` (${label})` : '') + (required && type !== 'main' ? ' (required)' : '');

/** What it takes to write one node: for one version, resource and operation, a line for each parameter. */
export function describeType(known: NodeType, selection: Selection) {
  const versions = versionsOf(known);
  const { version = versions.includes(known.latest) ? known.latest : (versions.at(-1) as number) } =
    selection;
  refuseUnlisted('version', version, versions, known);
  const variant = known.variants.find((candidate) =>
    candidate.versions.includes(version),
  ) as NodeType['variants'][0];
  const node = { type: known.type, typeVersion: version };
  const scopeFor = (given: JsonObject) => new Scope(variant.parameters, given, node);
  const choicesOf = (name: string, given: JsonObject) =>
    scopeFor(given)
      .definitions(name)
      .flatMap(({ options = [] }) => options);

  const resources = choicesOf('resource', {});
  refuseUnlisted('resource', selection.resource, resources, known);
  const operations: Record<string, Scalar[]> = Object.fromEntries(
    resources.map((resource) => [resource, choicesOf('operation', { resource })]),
  );
  const having = (resource: unknown) => operations[String(resource)]?.includes(selection.operation as string);
  const resource = selection.resource ?? [scopeFor({}).value('resource'), ...resources].find(having);
  refuseUnlisted('operation', selection.operation, choicesOf('operation', { resource }), known);
  const scope = scopeFor({ resource, operation: selection.operation });

  const chosen = Object.fromEntries(
    ['resource', 'operation']
      .filter((name) => scope.value(name) !== undefined)
      .map((name) => [name, scope.value(name)]),
  );
  const linesOf = (parameters: Parameter[], prefix: string, depth: number): string[] => {
    // A member called "operation" is not the node's.
    const keys = Object.keys(chosen).flatMap((name) => (prefix ? [`/${name}`] : [name, `/${name}`]));
    const settled = ['@version', '@tool', ...keys];
    return parameters.flatMap((parameter) => {
      const isChosen = !prefix && parameter.name in chosen;
      if (isChosen || ['hidden', 'curlImport'].includes(parameter.type ?? '') || !applies(parameter, settled))
        return [];
      const path = prefix + parameter.name;
      const below: [string, Parameter[]][] = Object.entries(parameter.groups ?? {}).map(
        ([group, members]) => [`${path}.${group}${parameter.many ? '[]' : ''}.`, members],
      );
      if (parameter.fields) below.push([`${path}${parameter.many ? '[]' : ''}.`, parameter.fields]);
      const when = conditionText(parameter, settled);
      const isOpened =
        below.length > 0 && (depth < 1 || selection.parameter !== undefined || !prefix.includes('ptions.'));
      const lines = isOpened ? below.flatMap(([start, members]) => linesOf(members, start, depth + 1)) : [];
      return isOpened && !when
        ? lines
        : [lineOf(parameter, path, when, selection.parameter !== undefined), ...lines];
    });
  };
  const settledValue = (key: string) =>
    key === '@version'
      ? version
      : key === '@tool'
        ? known.type.endsWith('Tool')
        : chosen[key.replace('/', '')];
  const applies = ({ show = {}, hide = {} }: Conditional, settled: string[]) =>
    settled.every((key) => {
      const holds = (conditions: unknown[] | undefined) =>
        conditions && matches(conditions, settledValue(key));
      return holds(show[key]) !== false && holds(hide[key]) !== true;
    });

  const names = [...new Set(variant.parameters.map(({ name }) => name))];
  refuseUnlisted('parameter', selection.parameter, names, known);
  const wanted = variant.parameters.filter(({ name }) => name === (selection.parameter ?? name));
  const ports = (side: 'inputs' | 'outputs') => portsOf(side, node, variant, scope)?.map(portText);
  const settled = ['@version', '@tool', 'resource', 'operation'];
  return {
    type: known.type,
    label: known.label,
    typeVersion: version,
    versions,
    ...chosen,
    operations:
      resources.length > 0 ? operations : 'operation' in chosen ? choicesOf('operation', {}) : undefined,
    inputs: ports('inputs'),
    outputs: ports('outputs'),
    portsVary: variant.inputs === 'computed' || variant.outputs === 'computed' || undefined,
    credentials: variant.credentials
      .filter((use) => applies(use, ['@version', ...Object.keys(chosen)]))
      .map((use) => withCondition(use.name, conditionText(use, settled))),
    tool: known.derived?.includes('Tool') ? `${known.type}Tool` : undefined,
    retired: known.hidden || known.removed,
    parameters: [...new Set(linesOf(wanted, '', 0))],
  };
}

const withCondition = (text: string, when: string) => (when ? `${text} when ${when}` : text);

function lineOf(parameter: Parameter, path: string, when: string, isWhole: boolean): string {
  const value = defaultOf(parameter);
  const isTelling = typeof value !== 'object' && value !== '' && value !== false && value !== longText;
  const head = `${path}${parameter.required ? '*' : ''}: ${shapeOf(parameter, isWhole)}`;
  return withCondition(isTelling ? `${head} = ${JSON.stringify(value)}` : head, when);
}
