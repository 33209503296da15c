import type { SyntaxNode } from 'unbash';
import { madeFrom, unknown } from './text.ts';

/** One start of n8nctl that a line may lead to. */
export interface Invocation {
  args: string[];
  /**
   * `direct`: typed as `n8nctl ...` in the line itself. `indirect`: by a path, wrapper or nested script.
   * `argument`: the name may be just a flag's value. `unnamed`: the program's name is not known.
   */
  how: 'direct' | 'indirect' | 'argument' | 'unnamed';
}

export interface FileUse {
  path: string;
  access: 'read' | 'write' | 'remove';
}

/** What a line may do, as far as the guard cares. */
export interface Trace {
  invocations: Invocation[];
  /** Why the line must not run, whatever it starts. */
  objections: string[];
  /** The words that may name a file. */
  files: FileUse[];
}

/** What is learnt while one line is walked. */
export interface Line extends Trace {
  /** Every value that a variable is given anywhere in the line. */
  variables: Map<string, Set<string>>;
  /** The text of the files that the line itself writes. */
  written: Map<string, string>;
  functions: Map<string, { body: SyntaxNode; isCalled: boolean }>;
  /** Names under which the line copies or links n8nctl. */
  copies: Set<string>;
  /** Where the last `cd` has led. */
  folder: string;
  steps: number;
  /** These follow a part of the line, and give what it prints. They call one another. */
  walk(node: SyntaxNode, scope: Scope): string;
  walkText(script: string, scope: Scope): string;
  run(argv: string[], scope: Scope): string;
}

export interface Scope {
  line: Line;
  stdin: string;
  /** `$0`, `$1` and on. */
  params: string[];
  /** The variables that are sure to have been set by now: here, and in the scopes around this one. */
  bound: readonly [Set<string>, ...Set<string>[]];
  /** How many wrappers, functions and nested scripts lie around this place. */
  depth: number;
  /** Whether a wrapper has emptied the environment. */
  isCleared: boolean;
}

export const deeper = (scope: Scope, changes: Partial<Scope> = {}): Scope => ({
  ...scope,
  depth: scope.depth + 1,
  ...changes,
});

/** For what may not run, or runs in a shell of its own: the variables that it sets are not sure afterwards. */
export const branch = (scope: Scope): Scope => ({ ...scope, bound: [new Set(), ...scope.bound] });

const mostSteps = 200_000;
const deepest = 32;

/** Counts work against the limits. Past them it throws a RangeError, as an overflowing stack does. */
export function spend({ line, depth }: Scope, steps: number): void {
  line.steps += steps;
  if (line.steps > mostSteps || depth > deepest) throw new RangeError('The line is too complex.');
}

export const guardVariable = /\bN8NCTL_(AGENT_POLICY|HOME|UNATTENDED)\b/;

export function objectToVariable(line: Line): void {
  line.objections.push(
    'This line changes or drops N8NCTL_AGENT_POLICY or N8NCTL_HOME, on which the guard depends. Leave both as they are.',
  );
}

/** Each with the way to rewrite the line. */
const obstacles = {
  invalid: 'it is not valid Bash. Check its quotes and brackets.',
  made: 'it runs text that is only made when the line runs. Write each n8nctl call out.',
  large: 'it is too long or nests too deeply. Split it into several lines.',
};

export function objectAsUndecidable(line: Line, obstacle: keyof typeof obstacles): void {
  line.objections.push(`The guard cannot tell what this line does with n8nctl, since ${obstacles[obstacle]}`);
}

export function assign({ line, bound }: Scope, name: string, values: readonly string[]): void {
  if (guardVariable.test(name)) objectToVariable(line);
  const known = line.variables.get(name) ?? new Set();
  for (const value of values) known.add(value);
  line.variables.set(name, known);
  bound[0].add(name);
}

/** Notes a start of n8nctl, and gives what it prints. */
export function invoke(args: string[], how: Invocation['how'], scope: Scope): string {
  spend(scope, args.length / 16);
  scope.line.invocations.push({ args, how });
  if (scope.isCleared) objectToVariable(scope.line);
  // The completion script is meant to be given to a shell.
  return args[0] === 'completion' ? '' : madeFrom('n8nctl');
}

/** Follows text as a script of its own. */
export function runScript(script: string, scope: Scope, params = scope.params): string {
  const stdin = script === scope.stdin ? unknown : scope.stdin;
  return scope.line.walkText(script, deeper(scope, { params, stdin }));
}
