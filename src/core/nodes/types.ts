// What the catalog knows about a node type: facts only, with no descriptions and no code.

export type Scalar = string | number | boolean;

/** By parameter path, or `@version`, `@tool` or `@feature`: the values or `{_cnd}` tests that match. */
export type Conditions = Record<string, unknown[]>;

export interface Conditional {
  show?: Conditions;
  hide?: Conditions;
}

export interface Parameter extends Conditional {
  name: string;
  /** Only where it says more than the name. */
  label?: string;
  /** Left out for text, which most parameters are. */
  type?: string;
  /** Left out where it is the first option, or the usual one for the type. */
  default?: unknown;
  required?: true;
  /** Takes a list. n8n treats an explicit false differently from no setting. */
  many?: boolean;
  /** The allowed values. Absent where n8n loads them at run time, or takes any. */
  options?: Scalar[];
  /** The members of a collection. */
  fields?: Parameter[];
  /** The members of a fixed collection, by group. */
  groups?: Record<string, Parameter[]>;
  /** The patterns that a locator's value must match, by mode. */
  modes?: Record<string, string[]>;
  editor?: 'javascript' | 'python' | 'sql' | 'html';
  /** n8n drops a leading "=" here. */
  literal?: true;
  validateType?: string;
  leastItems?: number;
  /** A resource mapper that inserts rows, and so needs every required column. */
  inserts?: true;
}

export interface Port {
  type: string;
  label?: string;
  required?: true;
  /** Takes one connection at most. */
  single?: true;
}

export interface CredentialUse extends Conditional {
  name: string;
  required?: true;
}

/** The node as some of its versions have it. */
export interface Variant<P = Parameter> {
  versions: number[];
  /** `computed` where n8n works the ports out from the parameters. */
  inputs: Port[] | 'computed';
  outputs: Port[] | 'computed';
  credentials: CredentialUse[];
  parameters: P[];
}

/** What is known about a type without loading it. */
export interface TypeSummary {
  type: string;
  label: string;
  /** Other names of the node, and its resources and operations. */
  aliases: string[];
  actions: string[];
  /** The version that the editor gives a new node. */
  latest: number;
  trigger?: true;
  /** Suffixes of the types that n8n derives from this one. */
  derived?: ('Tool' | 'HitlTool')[];
  /** Still runs, but the editor no longer offers it. */
  hidden?: true;
  /** Only in n8n 1.x. */
  removed?: true;
}

export interface NodeType extends TypeSummary {
  /** n8n refuses a version that is not listed. Other types run with any. */
  exactVersions?: true;
  variants: Variant[];
}

export interface NodePackage {
  name: string;
  version: string;
  types: NodeType[];
}

/** Stands for a default that is too long to be a plain fact. */
export const longText = '…';

const usualDefaults: Record<string, unknown> = {
  boolean: false,
  collection: {},
  fixedCollection: {},
  multiOptions: [],
};

export const usualDefault = ({ type = 'string', options }: Pick<Parameter, 'type' | 'options'>): unknown =>
  usualDefaults[type] ?? options?.[0] ?? '';

export const defaultOf = (parameter: Parameter): unknown =>
  parameter.default === undefined ? usualDefault(parameter) : parameter.default;

export const packageOf = (type: string): string => type.slice(0, Math.max(0, type.lastIndexOf('.')));

export const shortName = (type: string): string => type.slice(type.lastIndexOf('.') + 1);

export const basePackage = 'n8n-nodes-base';
export const aiPackage = '@n8n/n8n-nodes-langchain';
export const builtInPackages = [basePackage, aiPackage];

export const versionsOf = ({ variants }: NodeType): number[] =>
  variants.flatMap(({ versions }) => versions).sort((a, b) => a - b);

export const variantOf = ({ variants }: NodeType, version: number | undefined): Variant | undefined =>
  variants.find(({ versions }) => versions.includes(version as number));

/** n8n demands letters, digits and "_" here, so the name is required although it is not marked so. */
export const isToolName = ({ validateType }: Parameter): boolean => validateType === 'string-alphanumeric';
