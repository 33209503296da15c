import { isObject, type JsonObject, valueAt } from '../json.ts';
import { type Conditional, defaultOf, type Parameter } from './types.ts';

export const isExpression = (value: unknown): value is `=${string}` =>
  typeof value === 'string' && value.startsWith('=');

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
  for (const condition of conditions) {
    if (isObject(condition) && isObject(condition._cnd)) {
      const [test, target] = Object.entries(condition._cnd)[0] ?? [''];
      // An object is compared as a present value that equals nothing.
      const holds = (item: unknown) =>
        passes(test, target, typeof item === 'object' && item ? Number.NaN : item);
      if (Array.isArray(value) ? (value.length > 0 ? value.every(holds) : test === 'not') : holds(value))
        return true;
    } else if (Array.isArray(value) ? value.includes(condition) : value === condition) return true;
  }
  return false;
}

interface Index {
  byName: Map<string, Parameter[]>;
  /** The names that have to be looked at even where no value is given. */
  demanded: string[];
}

const indexes = new WeakMap<readonly Parameter[], Index>();
const none: Parameter[] = [];

function indexOf(parameters: readonly Parameter[]): Index {
  let index = indexes.get(parameters);
  if (!index) {
    const byName = new Map<string, Parameter[]>();
    const demanded = new Set<string>();
    for (const parameter of parameters) {
      if (!byName.get(parameter.name)?.push(parameter)) byName.set(parameter.name, [parameter]);
      if (parameter.required || parameter.leastItems) demanded.add(parameter.name);
    }
    index = { byName, demanded: [...demanded] };
    indexes.set(parameters, index);
  }
  return index;
}

/**
 * One level of a node's parameters as n8n sees it. A name can have many definitions, and only those whose
 * display conditions hold count: a hidden value is dropped, and a missing one takes its default.
 */
export class Scope {
  readonly given: JsonObject;
  readonly index: Index;
  private readonly root: Scope;
  private readonly node: { type: string; typeVersion?: number };
  private readonly shown = new Map<string, Parameter[]>();

  constructor(parameters: readonly Parameter[], given: JsonObject, parent: Scope | Scope['node']) {
    this.given = given;
    this.index = indexOf(parameters);
    this.root = parent instanceof Scope ? parent.root : this;
    this.node = parent instanceof Scope ? parent.node : parent;
  }

  /** The definitions of this name that apply. */
  definitions(name: string): Parameter[] {
    const known = this.shown.get(name);
    if (known) return known;
    const all = this.index.byName.get(name) ?? none;
    // Conditions can form a circle. Inside one, every definition counts.
    this.shown.set(name, all);
    const shown = all.filter((parameter) => this.displays(parameter));
    this.shown.set(name, shown);
    return shown;
  }

  /** The value in effect for a name or a dotted path. */
  value(path: string): unknown {
    const dot = path.indexOf('.');
    if (dot > 0) return valueAt(this.value(path.slice(0, dot)), path.slice(dot + 1));
    const definition = this.definitions(path).at(-1);
    if (!definition) return undefined;
    const value = this.given[path] ?? defaultOf(definition);
    return definition.literal && isExpression(value) ? value.slice(1) : value;
  }

  displays({ show, hide }: Conditional): boolean {
    for (const key in show) {
      const value = this.compared(key);
      if (isExpression(value)) return true;
      if (!matches(show[key] as unknown[], value)) return false;
    }
    for (const key in hide) {
      const value = this.compared(key);
      if (!(Array.isArray(value) && value.length === 0) && matches(hide[key] as unknown[], value))
        return false;
    }
    return true;
  }

  private compared(key: string): unknown {
    if (key === '@version') return this.node.typeVersion;
    if (key === '@tool') return this.node.type.endsWith('Tool');
    const value = key.startsWith('/') ? this.root.value(key.slice(1)) : this.value(key);
    return isObject(value) && 'mode' in value && 'value' in value ? value.value : value;
  }
}
