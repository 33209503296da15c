import { isObject, type JsonObject, valueAt } from '../json.ts';
import { matches } from './conditions.ts';
import { type Definitions, definitionsOf, type Entry, type Test } from './definitions.ts';
import type { Conditional, Parameter } from './types.ts';

export const isExpression = (value: unknown): value is `=${string}` =>
  typeof value === 'string' && value[0] === '=';

const none: Parameter[] = [];

/**
 * One level of a node's parameters as n8n sees it. A name can have many definitions, and only those whose
 * display conditions hold count: a hidden value is dropped, and a missing one takes its default.
 */
export class Scope {
  readonly given: JsonObject;
  readonly index: Definitions;
  private readonly root: Scope;
  private readonly shown: (Parameter[] | undefined)[] = [];
  private readonly compared: unknown[] = [];

  private constructor(index: Definitions, given: JsonObject, root?: Scope) {
    this.given = given;
    this.index = index;
    this.root = root ?? this;
  }

  /** The top level of a node. */
  static of(
    parameters: readonly Parameter[],
    given: JsonObject,
    node: { type: string; typeVersion?: number },
  ): Scope {
    return new Scope(definitionsOf(parameters, node.typeVersion, node.type.endsWith('Tool')), given);
  }

  /** The members of a collection at this level. */
  below(parameters: readonly Parameter[], given: JsonObject): Scope {
    const { version, isTool } = this.index;
    return new Scope(definitionsOf(parameters, version, isTool), given, this.root);
  }

  /** The definitions of this name that apply. */
  definitions(name: string): Parameter[] {
    const entry = this.index.entries.get(name);
    return entry ? this.applying(entry) : none;
  }

  applying(entry: Entry): Parameter[] {
    if (!entry.isPrepared) this.index.prepare(entry);
    const { position, parameters, tests } = entry;
    if (!tests) return parameters;
    const known = this.shown[position];
    if (known) return known;
    // Conditions can form a circle. Inside one, every definition counts.
    this.shown[position] = parameters;
    let shown = none;
    for (let at = 0; at < tests.length; at++) {
      if (!this.passes(tests[at] as Test[])) continue;
      const parameter = parameters[at] as Parameter;
      shown = shown === none ? [parameter] : [...shown, parameter];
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
    return this.index.allows(conditional) && this.passes(this.index.testsOf(conditional));
  }

  private passes(tests: Test[]): boolean {
    for (let at = 0; at < tests.length; at++) {
      const test = tests[at] as Test;
      const { conditions, hides } = test;
      const value = this.compared[test.slot] ?? this.comparedValue(test);
      if (!hides && isExpression(value)) return true;
      if (test.isPlain && typeof value !== 'object') {
        if (conditions.includes(value) === hides) return false;
      } else {
        if (hides && Array.isArray(value) && value.length === 0) continue;
        if (matches(conditions, value) === hides) return false;
      }
    }
    return true;
  }

  private comparedValue({ key, slot }: Test): unknown {
    let value = key[0] === '/' ? this.root.value(key.slice(1)) : this.value(key);
    if (isObject(value) && 'mode' in value && 'value' in value) value = value.value;
    this.compared[slot] = value;
    return value;
  }
}
