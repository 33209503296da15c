import { CliError } from '../errors.ts';
import type { JsonObject } from '../json.ts';
import { didYouMean } from '../suggest.ts';
import type { Catalog } from './catalog.ts';
import { mayApply, parameterLines, withCondition } from './parameter-lines.ts';
import { portsOf } from './ports.ts';
import { Scope } from './scope.ts';
import {
  basePackage,
  type NodeType,
  type Port,
  type Scalar,
  type Variant,
  variantOf,
  versionsOf,
} from './types.ts';

export interface Selection {
  version?: number | undefined;
  resource?: string | undefined;
  operation?: string | undefined;
  /** One parameter, shown with all that is below it. */
  parameter?: string | undefined;
}

export function findType(catalog: Catalog, name: string): NodeType {
  const namesakes = [name, ...catalog.named(name)].flatMap((type) => catalog.get(type) ?? []);
  const found = catalog.get(name) ?? namesakes.find(({ hidden }) => !hidden) ?? namesakes[0];
  if (found) return found;
  const guess = catalog.closestTo(name.includes('.') ? name : `${basePackage}.${name}`);
  const hint = `${guess ? `Did you mean "${guess}"? ` : ''}Look for it with \`n8nctl nodes search\`.`;
  throw new CliError('not_found', `The catalog has no node type "${name}".`, hint);
}

function refuseUnlisted(what: string, value: unknown, choices: unknown[], known: NodeType): void {
  if (value === undefined || choices.includes(value)) return;
  const names = [...new Set(choices.map(String))];
  const guess = typeof value === 'string' ? didYouMean(value, names) : '';
  const hint = names.length > 0 ? `${guess}It has ${names.join(', ')}.` : `Leave the ${what} out.`;
  throw new CliError('not_found', `${known.label} has no ${what} "${value}" here.`, hint);
}

/** Settles the resource and the operation. An operation that is named alone finds its resource. */
function chooseAction(known: NodeType, selection: Selection, scopeFor: (given: JsonObject) => Scope) {
  const choicesOf = (name: string, resource?: unknown) =>
    scopeFor({ resource })
      .definitions(name)
      .flatMap(({ options = [] }) => options);
  const resources = choicesOf('resource');
  refuseUnlisted('resource', selection.resource, resources, known);
  const offersIt = (resource: unknown) =>
    choicesOf('operation', resource).includes(selection.operation as string);
  const resource = selection.resource ?? [scopeFor({}).value('resource'), ...resources].find(offersIt);
  refuseUnlisted('operation', selection.operation, choicesOf('operation', resource), known);

  const operations: Scalar[] | Record<string, Scalar[]> =
    resources.length > 0
      ? Object.fromEntries(resources.map((each) => [each, choicesOf('operation', each)]))
      : choicesOf('operation');
  return { scope: scopeFor({ resource, operation: selection.operation }), operations };
}

const portText = ({ type, label, required }: Port) =>
  type === 'main' ? type + (label ? ` (${label})` : '') : type + (required ? ' (required)' : '');

/** What it takes to write one node, for one version, resource and operation. */
export function describeType(known: NodeType, selection: Selection) {
  const versions = versionsOf(known);
  const { version = versions.includes(known.latest) ? known.latest : versions.at(-1), parameter } = selection;
  refuseUnlisted('version', version, versions, known);
  const variant = variantOf(known, version) as Variant;
  const names = variant.parameters.map(({ name }) => name);
  refuseUnlisted('parameter', parameter, names, known);

  const node = { type: known.type, typeVersion: version };
  const { scope, operations } = chooseAction(known, selection, (given) =>
    Scope.of(variant.parameters, given, node),
  );
  const action = { resource: scope.value('resource'), operation: scope.value('operation') };
  const settled: JsonObject = { '@version': version, '@tool': known.type.endsWith('Tool') };
  for (const [name, value] of Object.entries(action)) {
    if (value !== undefined) Object.assign(settled, { [name]: value, [`/${name}`]: value });
  }

  const wanted = variant.parameters.filter(({ name }) => name === (parameter ?? name));
  return {
    type: known.type,
    label: known.label,
    typeVersion: version,
    versions,
    ...action,
    operations,
    inputs: portsOf('inputs', node, variant, scope)?.map(portText),
    outputs: portsOf('outputs', node, variant, scope)?.map(portText),
    portsVary: variant.inputs === 'computed' || variant.outputs === 'computed' || undefined,
    credentials: variant.credentials
      .filter((use) => mayApply(use, settled))
      .map((use) => withCondition(use.name, use, settled)),
    tool: known.derived?.includes('Tool') ? `${known.type}Tool` : undefined,
    retired: known.hidden || known.removed,
    parameters: parameterLines(wanted, settled, parameter !== undefined),
  };
}
