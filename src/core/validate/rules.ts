export type Severity = 'error' | 'warning' | 'info';

/** Every rule, with what it finds. */
export const rules = {
  unreadable: 'The file cannot be read, or holds no workflow',
  structure: 'A part of the workflow has the wrong shape',
  'duplicate-name': 'Two nodes have one name',
  'duplicate-id': 'Two nodes have one id',
  'dangling-connection': 'A connection starts or ends at a node that does not exist',
  'unknown-type': 'A node type does not exist, or is not in the catalog',
  'unknown-version': 'A node type does not have that version',
  'unavailable-node': 'A node type is removed or switched off in n8n 2',
  'required-parameter': 'A required parameter is empty',
  'invalid-option': 'A value is not one of the choices',
  'parameter-type': 'A value is of the wrong kind',
  'invalid-value': 'A value does not have the form that the parameter needs',
  'ignored-parameter': 'n8n drops a parameter that is unknown or does not apply',
  'missing-credential': 'A node needs a credential and names none',
  'invalid-cron': 'A schedule cannot be read, or never comes due',
  'secret-in-parameter': 'A key or password is typed into a parameter',
  'no-trigger': 'Nothing starts the workflow',
  unreachable: 'No trigger leads to a node',
  'responder-missing': 'A webhook waits for a Respond to Webhook node that does not follow it',
  'responder-unused': 'A Respond to Webhook node has no webhook that waits for it',
  'output-index': 'A connection leaves an output that the node does not have',
  'input-index': 'A connection enters an input that the node does not have',
  'connection-type': 'A connection is of a type that one of its ends does not have',
  'sub-node': 'A model or other sub-node is missing, or there are too many',
  'loop-not-closed': 'Loop Over Items gets no items back',
  'webhook-conflict': 'Two webhooks listen on one method and path',
  'expression-syntax': 'An expression is not valid JavaScript, or uses what n8n forbids',
  'unbalanced-braces': 'An expression lacks a brace',
  'missing-equals': 'An expression lacks its leading "="',
  'code-syntax': 'JavaScript code does not parse',
  'unknown-node-reference': 'An expression or code names a node that does not exist',
} as const;

export type Rule = keyof typeof rules;

export type Path = readonly (string | number)[];

/** The path of a walk, which grows and shrinks in place. Whatever keeps it must copy it. */
export type Trail = (string | number)[];

/** What a check reports. An error means that n8n would refuse or fail. */
export interface Problem {
  rule: Rule;
  severity: Severity;
  message: string;
  suggestion: string;
  /** Where the one safe repair is known: the value that belongs at the problem's path. */
  repair?: unknown;
}

export interface Finding extends Problem {
  node?: string;
  /** From the root of the workflow. */
  path: Path;
}

/** Reports a problem at a path below the thing that is being checked. */
export type Report = (path: Path, problem: Problem) => void;

export const toFinding = (
  { rule, severity, message, suggestion, repair }: Problem,
  node: string | undefined,
  path: Path,
): Finding => ({ rule, severity, message, suggestion, repair, node, path });

const at =
  (severity: Severity) =>
  (rule: Rule, message: string, suggestion: string, repair?: unknown): Problem => ({
    rule,
    severity,
    message,
    suggestion,
    repair,
  });

export const error = at('error');
export const warning = at('warning');
export const info = at('info');

/** For what n8n may never get to, or may take differently from what the catalog says. */
export const softened =
  (report: Report): Report =>
  (path, problem) =>
    report(path, problem.severity === 'error' ? { ...problem, severity: 'warning' } : problem);

export const pathText = (path: Path): string =>
  path.map((key, index) => (typeof key === 'number' ? `[${key}]` : index > 0 ? `.${key}` : key)).join('');
