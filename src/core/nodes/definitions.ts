import { matches } from './conditions.ts';
import { type Conditional, type Conditions, defaultOf, isToolName, type Parameter } from './types.ts';

/** One display condition on another parameter. */
export interface Test {
  key: string;
  /** The number of the key within its level, under which a scope remembers the value. */
  slot: number;
  conditions: unknown[];
  /** The conditions are only values to compare with. */
  isPlain: boolean;
  hides: boolean;
}

/** The definitions of one name. */
export interface Entry {
  name: string;
  position: number;
  parameters: Parameter[];
  isPrepared: boolean;
  /** For each definition, or none if no definition has any. Filled in by `prepare`. */
  tests: Test[][] | undefined;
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

const isScalar = (condition: unknown) => typeof condition !== 'object';

/** One level of parameters, as one version of a node has it. */
export class Definitions {
  readonly entries = new Map<string, Entry>();
  /** Those that have to be looked at even where no value is given. */
  readonly demanded: Entry[] = [];
  private readonly slots = new Map<string, number>();
  readonly version: number | undefined;
  readonly isTool: boolean;

  constructor(parameters: readonly Parameter[], version: number | undefined, isTool: boolean) {
    this.version = version;
    this.isTool = isTool;
    // n8n applies the pattern for a tool's name also in the versions that do not declare it.
    const toolName = parameters.find(isToolName);
    parameters.forEach((declared) => {
      if (!this.allows(declared)) return;
      const { name } = declared;
      const parameter =
        name === toolName?.name ? { ...declared, validateType: toolName.validateType } : declared;
      let entry = this.entries.get(name);
      if (entry) entry.parameters.push(parameter);
      else {
        const position = this.entries.size;
        entry = { name, position, parameters: [parameter], isPrepared: false, tests: undefined };
        this.entries.set(name, entry);
      }
      const isDemanded = parameter.required || parameter.leastItems || isToolName(parameter);
      if (isDemanded && !this.demanded.includes(entry)) this.demanded.push(entry);
    });
  }

  /** False where the node's version, or its being a tool, rules the thing out. */
  allows({ show, hide }: Conditional): boolean {
    if (show?.['@version'] && !matches(show['@version'], this.version)) return false;
    if (show?.['@tool'] && !matches(show['@tool'], this.isTool)) return false;
    if (hide?.['@version'] && matches(hide['@version'], this.version)) return false;
    return !(hide?.['@tool'] && matches(hide['@tool'], this.isTool));
  }

  /** The conditions that `allows` leaves open. */
  testsOf({ show, hide }: Conditional): Test[] {
    const tests: Test[] = [];
    if (show) this.addTests(tests, show, false);
    if (hide) this.addTests(tests, hide, true);
    return tests;
  }

  /** A workflow uses few of a node's names, so each is prepared when it is first needed. */
  prepare(entry: Entry): void {
    entry.isPrepared = true;
    entry.parameters = entry.parameters.map(uniform);
    const tests = entry.parameters.map((parameter) => this.testsOf(parameter));
    if (tests.some(({ length }) => length > 0)) entry.tests = tests;
  }

  private addTests(tests: Test[], rules: Conditions, hides: boolean): void {
    for (const key in rules) {
      if (key === '@version' || key === '@tool') continue;
      const conditions = rules[key] as unknown[];
      const slot = this.slots.get(key) ?? this.slots.size;
      this.slots.set(key, slot);
      tests.push({ key, slot, conditions, isPlain: conditions.every(isScalar), hides });
    }
  }
}

const built = new WeakMap<readonly Parameter[], Map<number, Definitions>>();

export function definitionsOf(
  parameters: readonly Parameter[],
  version: number | undefined,
  isTool: boolean,
): Definitions {
  let editions = built.get(parameters);
  if (!editions) {
    editions = new Map();
    built.set(parameters, editions);
  }
  // A node and its tool form share their nested definitions, so the tool's versions count as negative.
  const edition = (version ?? 0) * (isTool ? -1 : 1);
  let definitions = editions.get(edition);
  if (!definitions) {
    definitions = new Definitions(parameters, version, isTool);
    editions.set(edition, definitions);
  }
  return definitions;
}
