import { isObject, type JsonObject, valueAt } from '../json.ts';
import { type Conditional, defaultOf, type Parameter } from './types.ts';

export const isExpression = (value: unknown): value is `=${string}` =>
  typeof value === 'string' && value[0] === '=';

function passes(test: string, target: unknown, value: unknown): boolean {
  const number = value as number;
  switch (test) {
    case 'eq':
      return value === target;
    case 'not':
      return value !== target;
    case 'gt':
      return number > Number(target);
    case 'gte':
      return number >= Number(target);
    case 'lt':
      return number < Number(target);
    case 'lte':
      return number <= Number(target);
    case 'between':
      return isObject(target) && number >= Number(target.from) && number <= Number(target.to);
    case 'exists':
      return value !== undefined && value !== null && value !== '';
    case 'includes':
    case 'startsWith':
    case 'endsWith':
      return typeof value === 'string' && value[test](String(target));
    case 'regex':
      return typeof value === 'string' && new RegExp(String(target)).test(value.slice(0, 1000));
    default:
      return false;
  }
}

/** Whether any of the conditions holds for a value, or for the items of a list. */
export function matches(conditions: readonly unknown[], value: unknown): boolean {
  if (conditions.includes(value)) return true;
  for (let at = 0; at < conditions.length; at++) {
    const condition = conditions[at];
    if (typeof condition === 'object' && isObject(condition) && isObject(condition._cnd)) {
      const [test, target] = Object.entries(condition._cnd)[0] ?? [''];
      // An object is compared as a present value that equals nothing.
      const holds = (item: unknown) =>
        passes(test, target, typeof item === 'object' && item ? Number.NaN : item);
      if (Array.isArray(value) ? (value.length > 0 ? value.every(holds) : test === 'not') : holds(value))
        return true;
    } else if (Array.isArray(value) && value.includes(condition)) return true;
  }
  return false;
}

/** One display condition on another parameter. */
interface Test {
  key: string;
  conditions: unknown[];
  hides: boolean;
}

/** The definitions of one name, with what is left of their conditions once the version is known. */
interface Entry {
  position: number;
  parameters: Parameter[];
  tests: Test[][];
  isConditional: boolean;
}

interface Index {
  entries: Map<string, Entry>;
  /** The names that have to be looked at even where no value is given. */
  demanded: string[];
}

interface NodeIdentity {
  type: string;
  typeVersion?: number;
}

/** Undefined where the node's version, or its being a tool, rules the thing out. */
function testsOf({ show = {}, hide = {} }: Conditional, node: NodeIdentity): Test[] | undefined {
  const tests: Test[] = [];
  for (const [rules, hides] of [
    [show, false],
    [hide, true],
  ] as const) {
    for (const [key, conditions] of Object.entries(rules)) {
      const isFixed = key === '@version' || key === '@tool';
      if (!isFixed) tests.push({ key, conditions, hides });
      else if (
        matches(conditions, key === '@tool' ? node.type.endsWith('Tool') : node.typeVersion) === hides
      ) {
        return undefined;
      }
    }
  }
  return tests;
}

/** Gives all definitions one shape, which makes reading their fields several times faster. */
const uniform = (parameter: Parameter): Parameter => ({
  name: parameter.name,
  label: parameter.label,
  type: parameter.type,
  default: defaultOf(parameter),
  required: parameter.required,
  many: parameter.many,
  show: parameter.show,
  hide: parameter.hide,
  options: parameter.options,
  fields: parameter.fields,
  groups: parameter.groups,
  modes: parameter.modes,
  editor: parameter.editor,
  literal: parameter.literal,
  validateType: parameter.validateType,
  leastItems: parameter.leastItems,
  inserts: parameter.inserts,
});

function buildIndex(parameters: readonly Parameter[], node: NodeIdentity): Index {
  const entries = new Map<string, Entry>();
  const demanded = new Set<string>();
  for (const parameter of parameters) {
    const tests = testsOf(parameter, node);
    if (!tests) continue;
    const { name, required, leastItems } = parameter;
    const entry = entries.get(name) ?? {
      position: entries.size,
      parameters: [],
      tests: [],
      isConditional: false,
    };
    entries.set(name, entry);
    entry.parameters.push(uniform(parameter));
    entry.tests.push(tests);
    entry.isConditional ||= tests.length > 0;
    if (required || leastItems) demanded.add(name);
  }
  return { entries, demanded: [...demanded] };
}

const indexes = new WeakMap<readonly Parameter[], Map<number, Index>>();
const none: Parameter[] = [];

/**
 * One level of a node's parameters as n8n sees it. A name can have many definitions, and only those whose
 * display conditions hold count: a hidden value is dropped, and a missing one takes its default.
 */
export class Scope {
  readonly given: JsonObject;
  readonly index: Index;
  private readonly root: Scope;
  private readonly node: NodeIdentity;
  /** A node and its tool form share their nested definitions, so the tool's versions count as negative. */
  private readonly edition: number;
  private readonly shown: (Parameter[] | undefined)[] = [];
  private compared: Map<string, unknown> | undefined;

  constructor(parameters: readonly Parameter[], given: JsonObject, parent: Scope | NodeIdentity) {
    const isNested = parent instanceof Scope;
    this.given = given;
    this.root = isNested ? parent.root : this;
    this.node = isNested ? parent.node : parent;
    this.edition = isNested
      ? parent.edition
      : (parent.typeVersion ?? 0) * (parent.type.endsWith('Tool') ? -1 : 1);

    let editions = indexes.get(parameters);
    if (!editions) {
      editions = new Map();
      indexes.set(parameters, editions);
    }
    const known = editions.get(this.edition);
    this.index = known ?? buildIndex(parameters, this.node);
    if (!known) editions.set(this.edition, this.index);
  }

  /** The definitions of this name that apply. */
  definitions(name: string): Parameter[] {
    const entry = this.index.entries.get(name);
    if (!entry?.isConditional) return entry?.parameters ?? none;
    const { position, parameters, tests } = entry;
    const known = this.shown[position];
    if (known) return known;
    // Conditions can form a circle. Inside one, every definition counts.
    this.shown[position] = parameters;
    let shown = none;
    for (let at = 0; at < tests.length; at++) {
      if (this.passes(tests[at] as Test[])) shown = [...shown, parameters[at] as Parameter];
    }
    this.shown[position] = shown;
    return shown;
  }

  /** The value in effect for a name or a dotted path. */
  value(path: string): unknown {
    const definitions = this.definitions(path);
    if (definitions.length === 0) {
      const dot = path.indexOf('.');
      return dot > 0 ? valueAt(this.value(path.slice(0, dot)), path.slice(dot + 1)) : undefined;
    }
    const definition = definitions[definitions.length - 1] as Parameter;
    const value = this.given[path] ?? definition.default;
    return definition.literal && isExpression(value) ? value.slice(1) : value;
  }

  displays(conditional: Conditional): boolean {
    if (!conditional.show && !conditional.hide) return true;
    const tests = testsOf(conditional, this.node);
    return tests !== undefined && this.passes(tests);
  }

  private passes(tests: Test[]): boolean {
    for (let at = 0; at < tests.length; at++) {
      const { key, conditions, hides } = tests[at] as Test;
      const value = this.comparedValue(key);
      if (!hides && isExpression(value)) return true;
      if (hides && Array.isArray(value) && value.length === 0) continue;
      if (matches(conditions, value) === hides) return false;
    }
    return true;
  }

  private comparedValue(key: string): unknown {
    this.compared ??= new Map();
    let value = this.compared.get(key);
    if (value !== undefined) return value;
    value = key[0] === '/' ? this.root.value(key.slice(1)) : this.value(key);
    if (isObject(value) && 'mode' in value && 'value' in value) value = value.value;
    this.compared.set(key, value);
    return value;
  }
}
