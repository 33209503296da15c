import { canonicalJson, mapStrings } from '../json.ts';
import {
  type Conditional,
  longText,
  type NodeType,
  type Parameter,
  type Port,
  type Scalar,
  usualDefault,
  type Variant,
} from './types.ts';

// The parts of n8n's INodeTypeDescription that hold facts.

interface Property {
  name: string;
  displayName?: string;
  type: string;
  default?: unknown;
  required?: boolean;
  noDataExpression?: boolean;
  allowArbitraryValues?: boolean;
  validateType?: string;
  displayOptions?: Conditional;
  options?: (Property & { value: Scalar; values?: Property[] })[];
  modes?: { name: string; validation?: { type: string; properties: { regex: string } }[] }[];
  typeOptions?: {
    multipleValues?: boolean;
    loadOptionsMethod?: string;
    loadOptions?: unknown;
    editor?: string;
    editorLanguage?: string;
    minRequiredFields?: number;
    resourceMapper?: { mode?: string };
  };
}

type Ports =
  string | (string | { type: string; displayName?: string; required?: boolean; maxConnections?: number })[];

export interface Description {
  name: string;
  displayName: string;
  group?: string[];
  version: number | number[];
  defaultVersion?: number;
  hidden?: boolean;
  usableAsTool?: unknown;
  webhooks?: unknown[];
  inputs?: Ports;
  outputs?: Ports;
  outputNames?: string[];
  credentials?: { name: string; required?: boolean; displayOptions?: Conditional }[];
  properties?: Property[];
  codex?: { alias?: string[] };
}

/** One type as its package has it. `classVersions` are the keys of a type that is built from several classes. */
export interface DescribedType {
  descriptions: [Description, ...Description[]];
  classVersions?: number[] | undefined;
}

const longestDefault = 60;
const decorations = new Set(['notice', 'callout']);
const editors: Record<string, Parameter['editor']> = {
  jsEditor: 'javascript',
  codeNodeEditor: 'javascript',
  sqlEditor: 'sql',
  htmlEditor: 'html',
};

const flag = (value: unknown) => (value ? (true as const) : undefined);
const letters = (text: string) => text.toLowerCase().replace(/[^a-z0-9]/g, '');
const distinct = <T>(items: T[]) => [...new Set(items)];

function defaultFact(property: Property): unknown {
  const { type, default: value } = property;
  if (canonicalJson(value) === canonicalJson(usualDefault({ type, options: optionValues(property) })))
    return undefined;
  return mapStrings(value, (text) => (text.length > longestDefault || text.includes('\n') ? longText : text));
}

function optionValues({ type, options, typeOptions, allowArbitraryValues }: Property): Scalar[] | undefined {
  const isOpen = typeOptions?.loadOptionsMethod || typeOptions?.loadOptions || allowArbitraryValues;
  if (isOpen || !options?.length || !['options', 'multiOptions'].includes(type)) return undefined;
  return distinct(options.map(({ value }) => value));
}

function toParameter(property: Property): Parameter {
  const { name, type, displayName = name, options = [], typeOptions = {}, modes } = property;
  const patterns = modes?.map(({ name: mode, validation = [] }) => [
    mode,
    validation.filter((rule) => rule.type === 'regex').map((rule) => rule.properties.regex),
  ]);
  const groups = () => options.map((group) => [group.name, toParameters(group.values)]);
  const [key, words] = [letters(name), letters(displayName.replace(/ Names? or IDs?$/, ''))];
  const addsNothing = words.includes(key) || key.includes(words) || displayName.length > longestDefault;
  return {
    name,
    label: addsNothing ? undefined : displayName,
    type: type === 'string' ? undefined : type,
    default: defaultFact(property),
    required: flag(property.required),
    many: typeOptions.multipleValues,
    show: property.displayOptions?.show,
    hide: property.displayOptions?.hide,
    options: optionValues(property),
    fields: type === 'collection' ? toParameters(options) : undefined,
    groups: type === 'fixedCollection' ? Object.fromEntries(groups()) : undefined,
    modes: patterns && Object.fromEntries(patterns),
    editor: typeOptions.editorLanguage === 'python' ? 'python' : editors[typeOptions.editor ?? ''],
    literal: flag(property.noDataExpression),
    validateType: property.validateType,
    leastItems: typeOptions.minRequiredFields,
    inserts: flag(typeOptions.resourceMapper?.mode === 'add'),
  };
}

const toParameters = (properties: Property[] = []): Parameter[] =>
  properties.filter(({ type }) => !decorations.has(type)).map(toParameter);

function toPorts(ports: Ports = [], labels: string[] = []): Variant['inputs'] {
  if (typeof ports === 'string') return 'computed';
  return ports.map((port, index): Port => {
    if (typeof port === 'string') return { type: port, label: labels[index] || undefined };
    const { type, displayName, required, maxConnections } = port;
    return {
      type,
      label: displayName || undefined,
      required: flag(required),
      single: flag(maxConnections === 1),
    };
  });
}

const toVariant = (description: Description): Variant => ({
  versions: [description.version].flat(),
  inputs: toPorts(description.inputs),
  outputs: toPorts(description.outputs, description.outputNames),
  credentials: (description.credentials ?? []).map(({ name, required, displayOptions }) => ({
    name,
    required: flag(required),
    show: displayOptions?.show,
    hide: displayOptions?.hide,
  })),
  parameters: toParameters(description.properties),
});

/** A class may serve a version that its description does not list. */
function addClassVersions(variants: Variant[], classVersions: number[]): void {
  for (const version of classVersions) {
    if (variants.some(({ versions }) => versions.includes(version))) continue;
    variants.findLast(({ versions }) => Math.min(...versions) < version)?.versions.push(version);
  }
}

export function toNodeType(packageName: string, { descriptions, classVersions }: DescribedType): NodeType {
  const newestOf = (description: Description) => Math.max(...[description.version].flat());
  const sorted = descriptions.toSorted((a, b) => newestOf(a) - newestOf(b));
  const newest = sorted.at(-1) as Description;
  const variants = sorted.map(toVariant);
  addClassVersions(variants, classVersions ?? []);

  const actions = toVariant(newest)
    .parameters.filter(({ name }) => name === 'resource' || name === 'operation')
    .flatMap(({ options = [] }) => options.map(String));
  const derived: NodeType['derived'] = [];
  if (sorted.some(({ usableAsTool }) => usableAsTool)) derived.push('Tool');
  if (newest.webhooks?.length && actions.includes('sendAndWait')) derived.push('HitlTool');

  return {
    type: `${packageName}.${newest.name}`,
    label: newest.displayName,
    aliases: newest.codex?.alias ?? [],
    actions: distinct(actions),
    latest: newest.defaultVersion ?? newestOf(newest),
    trigger: flag(newest.group?.includes('trigger')),
    derived: derived.length > 0 ? derived : undefined,
    hidden: flag(newest.hidden),
    exactVersions: flag(classVersions),
    variants,
  };
}
